"""The record by which a job tells the fronts, the pipeline and the report all that they need."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

    from seedscope.core.columns import Column
    from seedscope.core.estimates import Estimates
    from seedscope.core.outlines import Outlines
    from seedscope.core.result import Found, Result, Summary, Table, Totals
    from seedscope.core.settings import Settings
    from seedscope.io.photos import Photo
    from seedscope.results.pooling.run import PooledRun
    from seedscope.results.section import Section


@dataclass(frozen=True)
class Hooks:
    """The part of a job that needs NumPy, and so is imported only when the job runs."""

    columns: Mapping[str, Sequence[Column]]
    """By table: "images", "seeds", any of the job's own, and "samples" for what only they have."""
    derive: Callable[[Summary, Totals, Settings], Estimates]
    """The DERIVED columns of a photo or a sample, from its other columns and its totals."""
    recount: Callable[[Mapping[str, Table]], dict[str, float]]
    """A photo's totals from its tables, for results that the first release stored without them."""
    describe: Callable[[Photo, Found, Settings], Result] | None = None
    """Turns the objects in a photo into rows. The pipeline applies the rules to those."""
    sections: Callable[[PooledRun], list[Section]] = lambda run: []
    """The job's own part of the report."""
    complete: Callable[[np.ndarray, Outlines, Sequence[np.ndarray]], Outlines] | None = None
    """Takes the pixels, the detector's outlines and the discs' rims, and adds what it missed."""


@dataclass(frozen=True)
class Job:
    name: str
    """Its command, and the `job` of Settings."""
    title: str
    summary: str
    """One sentence on what it does."""
    load: Callable[[], Hooks]
    options: tuple[type, ...] = ()
    """Frozen dataclasses whose fields are the options that it takes besides the common ones."""
    headline: tuple[str, ...] = ("count", "mean_length_mm", "mean_width_mm")
    """The columns of images.csv to show first, where they have a value."""
    certified: tuple[str, ...] = ()
    """A sample's main results, by their declared names. They get intervals, and are shown first."""
    method: str = ""
    """What the methods paragraph says of it, beyond outlines, sizes, weight and classes."""
    video: bool = False
    needs_classes: bool = False
    needs_stalks: bool = False
    """The detector is asked for its map of stalks."""
    single_layer: bool = True
    """The seeds should lie in one layer, so that a heap deserves a message."""
    rice: bool = False
    """It is only for rice, so breeding databases get the rice ontology's traits."""
    labels: tuple[str, ...] = ()
    """Those that it gives without teaching."""
    landmarks: tuple[str, ...] = ()
    """The points that a person may move in review."""

    @cached_property
    def hooks(self) -> Hooks:
        return self.load()

    @property
    def noun(self) -> str:
        return "video" if self.video else "photo"

    def column(self, table: str, name: str) -> Column | None:
        """The declaration of a column, or None for one from elsewhere, such as a sample sheet."""
        matches = [each for each in self.hooks.columns.get(table, ()) if each.matches(name)]
        return min(matches, key=lambda each: each.name != name, default=None)

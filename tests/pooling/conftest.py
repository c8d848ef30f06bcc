"""Photos whose every seed is known, described by the real jobs with no detector."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest

from seedscope import Outputs, Settings
from seedscope.calibrate.scale import Scale
from seedscope.classify import load_classes
from seedscope.core.outlines import Kind, Outlines, unit_circle
from seedscope.core.result import Found
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import describe
from seedscope.results.folder import ResultsFolder
from seedscope.results.record import make_record
from seedscope.results.samples import load_samples

ACROSS, PITCH_MM = 8, 12


class Seed(NamedTuple):
    length_mm: float = 7.0
    width_mm: float = 3.0
    label: str = ""
    kind: Kind = Kind.SEED
    by_person: bool = False
    colour: tuple = (200, 170, 110)


class Tray:
    """Lays seeds out in rows. A seed is its length, or the fields of `Seed`."""

    def photo(self, seeds, settings=None, *, mm_per_px=0.2, scaled=True, sample=""):
        """The pixels and the result."""
        seeds = [Seed(*np.atleast_1d(np.array(seed, object))) for seed in seeds]
        rows = max(-(-len(seeds) // ACROSS), 4)
        shape = np.rint(np.array([rows, ACROSS]) * PITCH_MM / mm_per_px).astype(int)
        pixels, points = np.full((*shape, 3), 30, np.uint8), []
        for place, seed in enumerate(seeds):
            centre = (np.array(divmod(place, ACROSS))[::-1] + 0.5) * PITCH_MM
            points.append((unit_circle() * seed[:2] / 2 + centre) / mm_per_px)
            (left, top), (right, bottom) = np.int32([points[-1].min(0), points[-1].max(0) + 1])
            pixels[top:bottom, left:right] = seed.colour
        kinds = np.array([seed.kind for seed in seeds], int)
        outlines = replace(
            Outlines.certain(points, kinds),
            label=np.array([seed.label for seed in seeds], object),
            by_person=np.array([seed.by_person for seed in seeds], bool),
            kind_by_person=np.ones(len(seeds), bool),
        )
        scale = Scale.uniform(mm_per_px) if scaled else None
        found = Found(outlines, scale, sample=sample, classified=True)
        return pixels, describe(Photo(pixels), found, settings or Settings())

    def run(self, out, photos, settings=None, sheet="", **outputs):
        """Write a results folder. A photo is its seeds, the keywords of `photo`, or a Result."""
        settings = settings or Settings()
        if sheet:
            outputs["samples"] = out.with_suffix(".csv")
            outputs["samples"].write_text(sheet, "utf-8")
        outputs = Outputs(**{"overlays": False} | outputs)
        with ResultsFolder(out, settings, outputs) as folder:
            for name, photo in photos.items():
                own, pixels = settings, None
                if sheet and settings.job != "panicles":
                    samples = load_samples(outputs.samples)
                    own = settings.changed(**samples.weighing(samples.row_of(name)))
                if isinstance(photo, list | dict):
                    keywords = photo if isinstance(photo, dict) else {"seeds": photo}
                    pixels, photo = self.photo(settings=own, **keywords)
                folder.add(make_record(name, pixels, photo, outputs))
            return folder.finish()

    @staticmethod
    def rows(saved, table="summary_by_sample"):
        columns = saved.table(table)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.fixture(scope="session")
def tray():
    return Tray()


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A model of five kinds of rice that takes Arborio and Basmati for each other at some rate."""
    folder = tmp_path_factory.mktemp("models")

    def saved(mistakes_in_100):
        path = folder / f"{mistakes_in_100}.classes"
        confusion = None if mistakes_in_100 is None else 100 * np.eye(5, 6, dtype=int)
        if mistakes_in_100:
            confusion[:2, :2] += mistakes_in_100 * np.array([[-1, 1], [1, -1]])
        if not path.exists():
            replace(load_classes("rice-varieties"), confusion=confusion).save(path)
        return path

    return saved

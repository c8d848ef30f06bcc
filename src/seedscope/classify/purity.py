"""The shares of the classes and the purity of a photo or a sample, from totals that add up."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from seedscope.classify.confusion import LEAST_SEPARATION, Confusion
from seedscope.core.columns import Column, Pool, Unit
from seedscope.core.estimates import Estimates, effective_count, wilson
from seedscope.core.kinds import UNKNOWN, kind_of
from seedscope.core.messages import Message
from seedscope.core.outlines import Kind
from seedscope.core.result import Summary, Totals
from seedscope.core.settings import Settings

_NOTICEABLE = 0.1
"""From this share of the labels, the model must tell a class from the others."""
_PARTS = {
    "pure_seed": "Unbroken seeds of the main class",
    "other_seed": "Unbroken seeds of any other class, `unknown` ones included",
    "inert": "Foreign matter, and broken pieces of any size",
}
_BASES = ("count", "mass")


def _percent(name: str, meaning: str, caption: str) -> Column:
    return Column(name, meaning, Unit.PERCENT, Pool.DERIVED, caption=caption)


PER_CLASS = (
    Column("count_{}", "The seeds with each label", pool=Pool.SUM, caption="{}"),
    _percent("percent_{}", "Each class's share by count, corrected for the model's errors", "{}"),
)
PART_COLUMNS = tuple(
    _percent(
        f"{part}_percent_{basis}",
        f"{meaning}: of all objects",
        f"{part} by {basis}".replace("_", " ").capitalize(),
    )
    for part, meaning in _PARTS.items()
    for basis in _BASES
)
CLASS_COLUMNS = (
    Column("main_class", "The commonest class", Unit.TEXT, Pool.DERIVED),
    _percent("purity_percent", "Its corrected share of the seeds, if the model can give one", ""),
    *(
        _percent(f"purity_percent_{end}", "Its 95% interval", f"Purity, {end} end")
        for end in ("low", "high")
    ),
    Column("off_types", "The seeds with another label, `unknown` included", pool=Pool.DERIVED),
    Column("unknown", "The seeds that are unlike every taught class", pool=Pool.SUM),
    *PART_COLUMNS,
    *PER_CLASS,
)


def class_totals(
    labels: np.ndarray, masses: np.ndarray, broken: np.ndarray, by_person: np.ndarray
) -> dict[str, float]:
    """By label: the seeds, those that a person labelled, the broken pieces, and their masses."""
    totals: dict[str, float] = {}
    for name in set(labels) - {""}:
        own = labels == name
        pieces = own & broken
        amounts = {"seeds": own.sum(), "by_person": by_person[own].sum(), "pieces": pieces.sum()}
        amounts |= {"seeds_mass": masses[own].sum(), "pieces_mass": masses[pieces].sum()}
        totals |= {f"{name}:{key}": float(amount) for key, amount in amounts.items()}
    return totals


def inert_totals(masses: np.ndarray) -> dict[str, float]:
    """Of the foreign matter. Without these, the three parts of a purity analysis are empty."""
    return {"inert_count": len(masses), "inert_mass": float(masses.sum())}


@dataclass(frozen=True, eq=False)
class Classes:
    """A sample's seeds by class. Each array has an entry for each of the K names."""

    names: list[str]
    counts: np.ndarray
    """As labelled."""
    origins: np.ndarray
    """(K, K) as in `Confusion.origins`. A person's labels are taken as right."""
    errors: np.ndarray
    """(2, K) as in `Confusion.errors`."""
    doubt: str = ""
    """Why the model cannot support these shares."""

    @classmethod
    def of(cls, totals: Totals, settings: Settings) -> Classes:
        """Every class of the model, even with no seed, then any other label in use."""
        taught, held_out = _taught(settings)
        seen = (key.removesuffix(":seeds") for key in totals if key.endswith(":seeds"))
        names = list(dict.fromkeys([*taught, *sorted(seen)]))
        counts, by_person = (_amounts(totals, names, key) for key in ("seeds", "by_person"))
        by_model = counts - by_person
        if held_out is None or not by_model.any():
            return cls.certain(dict(zip(names, counts, strict=True)))
        confusion = Confusion.of(held_out, len(names))
        origins = confusion.origins(by_model)
        errors = confusion.errors(by_model, by_model @ origins) * by_model.sum() / counts.sum()
        weight = (by_model / np.maximum(counts, 1))[:, None]
        origins = weight * origins + (1 - weight) * np.eye(len(names))
        return cls(names, counts, origins, errors, _doubt(confusion, names, by_model))

    @classmethod
    def certain(cls, counts: Mapping[str, float]) -> Classes:
        """Seeds whose labels are taken as right."""
        size = len(counts)
        return cls(
            [*counts], np.array([*counts.values()], float), np.eye(size), np.zeros((2, size))
        )

    @property
    def corrected(self) -> np.ndarray:
        return (self.counts @ self.origins).round(6)


def class_estimates(totals: Totals, settings: Settings) -> Estimates:
    """The CLASS_COLUMNS, or nothing where no classes are in play."""
    if (
        not (settings.classes or settings.model)
        or not (classes := Classes.of(totals, settings)).names
    ):
        return Estimates()
    names, counts = classes.names, dict(zip(classes.names, map(int, classes.counts), strict=True))
    corrected = dict(zip(names, classes.corrected, strict=True))
    present = sorted(name for name in names if counts[name] and name != UNKNOWN)
    main = max(present, key=corrected.__getitem__, default="")
    total = sum(counts.values())
    by_class = dict(
        zip(names, 100 * wilson(classes.corrected, total, classes.errors).T, strict=True)
    )
    shares = {"purity_percent": by_class.get(main, 100 * wilson(0, total))}
    shares |= _parts(classes, main, totals)
    if classes.doubt:
        shares = {name: np.full(3, np.nan) for name in shares}
    _, low, high = shares["purity_percent"].tolist()
    figures: Summary = {
        "main_class": main,
        "purity_percent": np.nan,
        "purity_percent_low": low,
        "purity_percent_high": high,
        "off_types": total - counts.get(main, 0),
        "unknown": counts.get(UNKNOWN, 0),
    }
    figures |= dict.fromkeys(shares, np.nan) | {f"count_{name}": n for name, n in counts.items()}
    shares |= {f"percent_{name}": share for name, share in by_class.items()}
    return Estimates(
        figures | {name: float(share) for name, (share, _, _) in shares.items()},
        {name: (float(low), float(high)) for name, (_, low, high) in shares.items()},
        (Message(classes.doubt),) if classes.doubt else (),
    )


def held_out_confusion(settings: Settings) -> np.ndarray | None:
    """None for a detector's own classes, and for classes taught by the first release."""
    return _taught(settings)[1]


def _taught(settings: Settings) -> tuple[tuple[str, ...], np.ndarray | None]:
    if not settings.classes:
        return (), None
    from seedscope.classify import load_classes

    model = load_classes(settings.classes)
    return model.labels, model.confusion


def _amounts(totals: Totals, names: list[str], key: str) -> np.ndarray:
    return np.array([totals.get(f"{name}:{key}", 0) for name in names], float)


def _parts(classes: Classes, main: str, totals: Totals) -> dict[str, np.ndarray]:
    """The PART_COLUMNS, each as a share and the ends of its interval."""
    names = classes.names
    inert = np.array([kind_of(name) != Kind.SEED for name in names])
    pure = ~inert & (np.array(names) == main)
    down, up = classes.errors @ pure
    errors = np.transpose(
        [(down, up), (up, down), np.linalg.norm(classes.errors[:, inert], axis=1)]
    )
    objects, parts = classes.counts.sum() + totals.get("inert_count", np.nan), {}
    by_basis = {}
    for basis, ending in zip(_BASES, ("", "_mass"), strict=True):
        seeds, pieces = (_amounts(totals, names, key + ending) for key in ("seeds", "pieces"))
        intact = (seeds - pieces) @ classes.origins
        foreign = totals.get(f"inert_{basis}", np.nan) + pieces.sum() + intact @ inert
        amounts = np.array([intact @ pure, intact @ (~pure & ~inert), foreign])
        shares = (amounts / (amounts.sum() or np.nan)).round(12)
        by_basis[basis] = shares
        n = effective_count(objects, shares, by_basis["count"])
        for part, ends in zip(_PARTS, wilson(shares * n, n, errors).T, strict=True):
            parts[f"{part}_percent_{basis}"] = 100 * ends
    return {column.name: parts[column.name] for column in PART_COLUMNS}


def _doubt(confusion: Confusion, names: list[str], counts: np.ndarray) -> str:
    taught = confusion.tested > 0
    common = (
        taught & (counts >= min(_NOTICEABLE * counts.sum(), counts[taught].max())) & (counts > 0)
    )
    weak = np.array(names)[common & (confusion.separation < LEAST_SEPARATION - 1e-9)].tolist()
    if not weak and confusion.accuracy >= LEAST_SEPARATION:
        return ""
    mistakes = f", and often mistook {' and '.join(weak)}" if weak else ""
    return (
        f"The class model cannot support a purity: it was right on {confusion.accuracy:.0%} of "
        f"held-out seeds{mistakes}. Its shares are rough. Teach it again from more photos, with a "
        "scale or with --fine."
    )

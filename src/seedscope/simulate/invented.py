"""Species that nobody has seen, so that the detector learns what all seeds share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import numpy as np

from seedscope.simulate.random import Rng, any_colour, hsv, log_uniform, pick, sometimes
from seedscope.simulate.species import SPECIES, Colour, Patch, Species, as_colour

Traits = dict[str, Any]
"""Fields of a `Species`, by name."""

_MARKS = (
    "gloss",
    "roughness",
    "ribs",
    "crease",
    "mottle",
    "spots",
    "stripes",
    "hilum",
    "tip",
    "rim",
)


def seed_colour(rng: Rng) -> Colour:
    family = pick(rng, {"tan": 5, "dark": 2.3, "pale": 1.5, "green": 0.7, "red": 0.8, "any": 0.9})
    if family == "any":
        return as_colour(any_colour(rng))
    low, high = {
        "tan": ((0.05, 0.25, 0.35), (0.14, 0.9, 0.98)),
        "dark": ((-0.05, 0.0, 0.03), (0.12, 0.7, 0.3)),
        "pale": ((0.05, 0.0, 0.7), (0.2, 0.25, 1.0)),
        "green": ((0.14, 0.25, 0.3), (0.3, 0.7, 0.8)),
        "red": ((-0.06, 0.4, 0.25), (0.05, 0.85, 0.85)),
    }[family]
    return as_colour(hsv(*rng.uniform(low, high)))


def random_species(rng: Rng, crop_share: float = 0.36) -> Species:
    """A variety of a named crop, or any body with any coat and any appendages."""
    crop = rng.random() < crop_share
    species = random_variety(rng) if crop else _invented(rng)
    if rng.random() < (0.35 if crop else 0.2):
        return plain(species, rng)
    if rng.random() < (0.15 if crop else 0.6):
        for _ in range(1 + (rng.random() < 0.3)):
            species = replace(species, **_bold_coat(rng))
    if not crop and rng.random() < 0.4:
        species = replace(species, **_appendages(species, rng))
    return species


def plain(species: Species, rng: Rng) -> Species:
    """Many real lots are alike and unmarked, so that only an outline shows where a seed ends."""
    faded: Traits = {mark: getattr(species, mark) * rng.uniform(0, 0.4) for mark in _MARKS}
    return replace(species, colour_spread=rng.uniform(0.005, 0.04), **faded)


def random_variety(rng: Rng, name: str | None = None) -> Species:
    """A named crop, a little longer or shorter and of another shade."""
    often = {"paddy": 4, "milled rice": 4, "wheat": 3, "peanut": 1.5, "maize": 2, "grass": 2}
    crop = SPECIES[name or pick(rng, dict.fromkeys(SPECIES, 1.0) | often)]
    tinted = np.array(crop.colour) * rng.normal(1, 0.1) * rng.normal(1, 0.04, 3)
    return replace(
        crop,
        length_mm=max(crop.width_mm, crop.length_mm * rng.uniform(0.75, 1.45)),
        colour=seed_colour(rng) if rng.random() < 0.25 else as_colour(tinted),
        awn=crop.awn or sometimes(rng, 0.25 * (crop.ribs > 0.1), 0.1, 1.5),
        lumps=crop.lumps * log_uniform(rng, 0.7, 4 if crop.lumps < 0.02 else 1.3),
        mottle=crop.mottle * log_uniform(rng, 0.5, 3),
    )


def _invented(rng: Rng) -> Species:
    aspect = 1 + log_uniform(rng, 0.03, 1) if rng.random() < 0.55 else log_uniform(rng, 1.5, 6)
    pointed = rng.uniform(0.33, 1.05, 2) if rng.random() < 0.55 else rng.uniform(0.42, 0.55, 2)
    species = Species(
        length_mm=aspect,
        width_mm=1,
        colour=seed_colour(rng),
        points=(pointed[0], pointed[1]),
        shoulders=rng.uniform(1.8, 2.2 if aspect < 1.3 else 3),
        taper=sometimes(rng, 0.5, 0, 0.45),
        bend=sometimes(rng, 0.35, 0, 0.3),
        notch=sometimes(rng, 0.12, 0.05, 0.25),
        lumps=log_uniform(rng, 0.005, 0.07),
        plumpness=rng.uniform(0.2, 1.1),
        gloss=log_uniform(rng, 0.02, 1.2),
        roughness=log_uniform(rng, 0.005, 0.2),
        ribs=sometimes(rng, 0.25, 0.05, 0.4),
        crease=sometimes(rng, 0.25, 0.2, 1),
        mottle=log_uniform(rng, 0.015, 0.25),
        mark_colour=seed_colour(rng),
        patch_colour=seed_colour(rng),
        spots=sometimes(rng, 0.17, 0.3, 1),
        stripes=sometimes(rng, 0.1, 0.3, 1),
        hilum=sometimes(rng, 0.3, 0.4, 1),
        tip=sometimes(rng, 0.25, 0.3, 1),
        rim=sometimes(rng, 0.15, 0.2, 0.9),
        size_spread=rng.uniform(0.03, 0.17),
        colour_spread=log_uniform(rng, 0.03, 0.25),
    )
    return _with_any_body(species, rng)


def _with_any_body(species: Species, rng: Rng) -> Species:
    body: Callable[..., Species] = partial(replace, species)
    uniform = rng.uniform
    form = pick(
        rng,
        {"oval": 8, "sphere": 2.2, "curled": 3, "kidney": 1, "angular": 2.2, "shrivelled": 1.3,
         "beaked": 1, "pod": 0.9, "winged": 1, "needle": 1.8, "wedge": 1.2},
    )  # fmt: skip
    match form:
        case "sphere":
            return body(
                length_mm=1, points=(0.5, 0.5), shoulders=2, taper=0, bend=0, notch=0, ribs=0,
                crease=0, lumps=uniform(0, 0.012), plumpness=uniform(0.5, 1.1),
                gloss=log_uniform(rng, 0.05, 2.5),
            )  # fmt: skip
        case "curled":
            aspect = 2 + log_uniform(rng, 0.2, 4)
            return body(
                length_mm=aspect, curl=min(uniform(6, 12) / aspect, 1.25 * aspect), bend=0, notch=0,
                points=tuple(uniform(0.35, 0.8, 2)), shoulders=uniform(2, 4.5),
            )  # fmt: skip
        case "kidney":
            return body(
                length_mm=uniform(1.2, 2.3), notch=uniform(0.12, 0.4), bend=uniform(0.05, 0.3),
                points=(0.42, 0.42), shoulders=uniform(2, 2.8),
            )  # fmt: skip
        case "angular":
            flat = {"corners": int(rng.integers(3, 7))} if rng.random() < 0.5 else {"facets": 1}
            return body(length_mm=log_uniform(rng, 1, 2), **flat)
        case "shrivelled":
            return body(
                length_mm=log_uniform(rng, 1, 2.4), lumps=uniform(0.04, 0.1),
                teeth=sometimes(rng, 0.6, 0.02, 0.09), wrinkles=uniform(0.2, 1),
            )  # fmt: skip
        case "beaked":
            return body(length_mm=log_uniform(rng, 1, 2.5), beak=uniform(0.15, 0.55))
        case "pod":
            lobes = int(rng.choice([2, 2, 2, 3, 4]))
            return body(
                length_mm=lobes * uniform(0.95, 1.6), lobes=lobes, waist=uniform(0.05, 0.33),
                shoulders=uniform(3, 3 + lobes), points=tuple(uniform(0.4, 0.8, 2)), notch=0,
            )  # fmt: skip
        case "winged":
            return body(
                length_mm=log_uniform(rng, 1, 3.5), wing=uniform(0.3, 0.65), plumpness=0.3,
                teeth=sometimes(rng, 0.4, 0.01, 0.06),
            )  # fmt: skip
        case "needle":
            return body(
                length_mm=log_uniform(rng, 4, 10), points=tuple(uniform(0.4, 1.1, 2)), notch=0,
                shoulders=uniform(2, 4), ribs=uniform(0, 0.3),
            )  # fmt: skip
        case "wedge":
            return body(
                length_mm=log_uniform(rng, 1, 2.8), taper=uniform(0.3, 0.65),
                points=(uniform(0.4, 0.9), uniform(0.2, 0.4)), shoulders=uniform(2, 3.5),
            )  # fmt: skip
    return species


def _bold_coat(rng: Rng) -> Traits:
    """A pattern that could pass for a seam between two seeds, or for many small ones."""
    strength = rng.uniform(0.5, 1)
    lines = {"wrinkles": 1.5, "streak": 1.3, "stripes": 1, "bands": 0.4}
    pattern = pick(rng, {"patch": 4, "pits": 3, **lines})
    if pattern == "patch":
        second = seed_colour(rng) if rng.random() < 0.65 else (0.95, 0.93, 0.86)
        return {"patch": str(rng.choice(get_args(Patch))), "patch_colour": second}
    if pattern == "pits":
        depth = rng.uniform(0.2, 1) * rng.choice([-1, 1])
        return {"pits": depth, "pit_size": log_uniform(rng, 0.03, 0.25)}
    return {pattern: strength, "mark_colour": seed_colour(rng)}


def _appendages(species: Species, rng: Rng) -> Traits:
    pale = hsv(rng.uniform(0.05, 0.15), rng.uniform(0, 0.65), rng.uniform(0.6, 1))
    colour = species.colour if rng.random() < 0.25 else as_colour(pale)
    lengths = {"tuft": (0.5, 2.8), "hair": (0.15, 1), "spines": (0.12, 0.6), "awn": (0.3, 2.5)}
    sort = pick(rng, {"tuft": 4, "hair": 3, "spines": 1.5, "awn": 2})
    traits: Traits = {sort: rng.uniform(*lengths[sort]), "hair_colour": colour}
    if sort == "tuft" and species.aspect < 1.5 and rng.random() < 0.6:  # most achenes are long
        traits["length_mm"] = species.width_mm * rng.uniform(1.6, 3.5)
    if rng.random() < 0.3:  # the coat pales towards its hair
        traits |= {"rim": rng.uniform(0.5, 1), "mark_colour": colour}
    return traits

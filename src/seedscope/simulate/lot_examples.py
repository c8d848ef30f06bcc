"""The examples for teaching, mixes and grading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from seedscope.simulate.samples import Sample, render_sample

LIGHT_BOX = (0.9, 0.92, 0.95)
COVER_CROPS_TSW_G = {"flax": 5.5, "hairy vetch": 28, "red clover": 1.8, "radish": 13, "rye": 25}

_TARGET_PERCENT = {"flax": 8, "hairy vetch": 30, "red clover": 4, "radish": 13, "rye": 45}
_SIZE_PX, _MM_PER_PX = (900, 700), 0.1

Files = Iterator[tuple[str, np.ndarray | str]]
"""Paths, each with its pixels or its text."""


def pure_lot(species: str, seed: int = 0) -> Sample:
    return render_sample(
        {species: 30},
        size_px=(640, 480),
        mm_per_px=_MM_PER_PX,
        ground=LIGHT_BOX,
        seed=seed,
        touching=0.3,
    )


def cover_crop_mix(counts: dict[str, int], seed: int) -> Sample:
    return render_sample(
        counts, size_px=_SIZE_PX, mm_per_px=_MM_PER_PX, ground=LIGHT_BOX, seed=seed
    )


def mix_files() -> Files:
    """Five pure lots, and four samples from a drill whose red clover runs out first."""
    for number, species in enumerate(COVER_CROPS_TSW_G):
        yield f"lots/{species}/lot-1.jpg", pure_lot(species, number).pixels
    truth = ["image,species,true_count"]
    for number, clover in enumerate((62, 50, 34, 20), 1):
        counts = {"flax": 26, "hairy vetch": 19, "red clover": clover, "radish": 18, "rye": 32}
        sample, name = cover_crop_mix(counts, 10 + number), f"sample-{number}.jpg"
        yield f"mix/{name}", sample.pixels
        truth += [f"{name},{s},{n}" for s, n in sorted(Counter(sample.names).items())]
    yield "mix-truth.csv", "\n".join(truth) + "\n"
    recipe = [f"{name},{g},{_TARGET_PERCENT[name]}\n" for name, g in COVER_CROPS_TSW_G.items()]
    yield "recipe.csv", "".join(["species,tsw_g,target_percent\n", *recipe])


def grade_files() -> Files:
    """A good and a poor lot of milled rice, and wheat with stones and straw."""
    lots = {
        "rice-1": {"milled rice": 90, "broken milled rice": 6},
        "rice-2": {"milled rice": 60, "broken milled rice": 45, "paddy": 2, "stone": 3},
        "wheat": {"wheat": 70, "broken wheat": 8, "stone": 3, "straw": 3},
    }
    for seed, (name, counts) in enumerate(lots.items()):
        sample = render_sample(counts, size_px=_SIZE_PX, mm_per_px=0.12, touching=0.3, seed=seed)
        yield f"grade/{name}.jpg", sample.pixels

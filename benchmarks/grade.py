"""Grading against simulated truth, through the whole product: the figures of docs/grade.md.

python benchmarks/grade.py [spread] [beds] [DETECTOR.onnx]
"""

import sys

import numpy as np
from scipy.spatial import KDTree

from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import analyse
from seedscope.simulate.samples import render_sample

BEDS = {
    "paddy": {"paddy": 1300, "broken milled rice": 70, "straw": 14},
    "wheat": {"wheat": 1500, "broken wheat": 80, "straw": 14},
}
MODELS = [word for word in sys.argv[1:] if word.endswith(".onnx")]
SETTINGS = Settings(job="grade", model=next(iter(MODELS), None))
SCORED_FROM = 0.5
"""Objects with less in view count neither as found nor as missed."""


def tally(sample, result, true, found):
    """Hits, misses and false finds of one sort of object, from a mask on each side."""
    shown = sample.outlines.visible >= SCORED_FROM
    centres, truth = result.outlines.ellipses.centre[found], sample.outlines[true].ellipses
    if not len(centres):
        return np.array([0, (true & shown).sum(), 0])
    distance, nearest = KDTree(truth.centre).query(centres)
    paired = np.zeros(true.sum(), bool)
    paired[nearest[distance < truth.length[nearest] / 2]] = True
    scored = shown[true]
    return np.array(
        [(paired & scored).sum(), (~paired & scored).sum(), len(centres) - paired.sum()]
    )


def scores(samples, foreign):
    """F1 of broken grains, and of the `foreign` objects as impurities."""
    totals = np.zeros((2, 3), int)
    for sample in samples:
        result = analyse(Photo(sample.pixels), SETTINGS)
        label = result.tables["seeds"]["label"]
        broken = np.char.startswith(sample.names, "broken")
        totals[0] += tally(sample, result, broken, label == "broken")
        totals[1] += tally(sample, result, np.isin(sample.names, foreign), label == "impurity")
    return [
        f"{2 * hits / (2 * hits + misses + false):.3f} ({hits} hit, {misses} missed, {false} false)"
        for hits, misses, false in totals
    ]


def spread():
    print("Spread out, half of the objects touching: F1")
    foreign = ["stone", "straw", "husk"]
    for grain in ("milled rice", "paddy", "wheat"):
        counts = {grain: 130, f"broken {grain}": 30} | dict.fromkeys(foreign, 4)
        samples = [render_sample(counts, mm_per_px=0.13, seed=seed) for seed in range(3)]
        print("  {}: broken {}, impurities {}".format(grain, *scores(samples, foreign)))


def bed(grain, seed):
    options = {"size_px": (768, 576), "mm_per_px": 0.15, "ground": (0.1, 0.08, 0.05)}
    return render_sample(BEDS[grain], touching=0, overlap=1, seed=seed, **options)


def beds():
    print("Full beds, objects at least half in view: F1")
    for grain in BEDS:
        samples = [bed(grain, seed) for seed in range(4)]
        print("  {}: broken {}, straw {}".format(grain, *scores(samples, ["straw"])))


if __name__ == "__main__":
    for name in [word for word in sys.argv[1:] if word not in MODELS] or ["spread", "beds"]:
        {"spread": spread, "beds": beds}[name]()

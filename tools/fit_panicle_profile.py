"""Refit the shipped panicle profile to the shipped detector, on simulated panicles.

python tools/fit_panicle_profile.py [PHOTOS_OF_EACH_DENSITY]

By default it takes 100, and about three minutes on one core.
"""

import sys

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from seedscope import Settings
from seedscope.io.photos import read_photo
from seedscope.jobs.panicles.density import DENSITIES, packing
from seedscope.jobs.panicles.fitting import fit_line
from seedscope.jobs.panicles.grouping import find_plants
from seedscope.jobs.panicles.overlap import fit_overlap, overlap_factor, overlap_features
from seedscope.jobs.panicles.profile import BRANCH, SHIPPED, Profile
from seedscope.jobs.panicles.tracing import trace_plant
from seedscope.jobs.pipeline import find
from seedscope.simulate.panicle_trials import FIT, KINDS

PUBLISHED_CUT_OFFS = [50.0, 75.0, 100.0]


def observe(each):
    """For each plant its true density, its features, and its visible and total counts."""
    for kind in KINDS:
        for photo in FIT.photos(kind, each // 4 if kind == "spread" else each):
            found = find(read_photo(photo.pixels), Settings(job="panicles"), threads=1)
            plants = find_plants(photo.pixels, found.outlines, found.stalks)
            if len(plants) == 1:
                packed = packing(plants[0], trace_plant(photo.pixels, plants[0]).axis)
                counts = len(plants[0].rows), len(photo.plans[0].grain_base)
                yield (
                    kind.replace("spread", "loose"),
                    packed,
                    overlap_features(plants[0], packed),
                    *counts,
                )


def main(each=100):
    kinds, features, overlaps, visible, total = map(np.array, zip(*observe(each), strict=True))
    whole = kinds != BRANCH
    model = LinearDiscriminantAnalysis(priors=np.full(3, 1 / 3))
    model.fit(features[whole], [DENSITIES.index(kind) for kind in kinds[whole]])
    # A line serves the panicles that are taken for its density, rightly or not.
    taken_for = np.where(whole, np.array(DENSITIES)[model.predict(features)], BRANCH)
    overlap_weights = fit_overlap(overlaps[whole], visible[whole], total[whole])
    factors, lines = overlap_factor(overlaps, overlap_weights), {}
    for name in (*DENSITIES, BRANCH):
        rows = taken_for == name
        own_factors = None if name == BRANCH else factors[rows]
        lines[name], _ = fit_line(visible[rows], total[rows], "simulation", own_factors)
    weights = np.column_stack([model.coef_, model.intercept_])
    Profile(lines, weights.tolist(), PUBLISHED_CUT_OFFS, overlap_weights).save(SHIPPED)
    print(f"density right on {(taken_for == kinds)[whole].mean():.0%}", *lines.items(), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

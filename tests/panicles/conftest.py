import cv2
import numpy as np
import pytest

from seedscope.calibrate.scale import Scale
from seedscope.core.result import Found
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.panicles.analysis import describe
from seedscope.simulate.panicle_photos import render_panicles
from seedscope.simulate.panicle_plans import HABITS, plan_branch, plan_panicle
from seedscope.simulate.panicles import Look


@pytest.fixture(scope="session")
def shoot():
    """A simulated photo of plants of the named kinds."""

    def render(*kinds, seed=0, **scene):
        rng = np.random.default_rng(seed)
        plans = [plan_branch(rng) if k == "branch" else plan_panicle(rng, HABITS[k]) for k in kinds]
        return render_panicles(plans, rng, **{"width_px": 12, "look": Look(), **scene})

    return render


@pytest.fixture(scope="session")
def from_truth():
    """The job's result where the detector makes no mistake. `changes` replace parts of Found."""

    def run(photo, settings=None, **changes):
        stalks = cv2.resize(photo.stalks, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        known = {"outlines": photo.outlines, "scale": Scale.uniform(photo.mm_per_px)}
        found = Found(**{**known, "stalks": stalks, **changes})
        return describe(Photo(photo.pixels), found, settings or Settings(job="panicles"))

    return run

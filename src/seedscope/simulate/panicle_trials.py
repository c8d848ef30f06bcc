"""Two series of simulated panicle photos: one fits the shipped profile, the other judges it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from seedscope.simulate.panicle_photos import PaniclePhoto, render_panicles
from seedscope.simulate.panicle_plans import HABITS, Range, plan_branch, plan_panicle

KINDS = (*HABITS, "branch")


@dataclass(frozen=True)
class Trial:
    """The settings that a series draws from."""

    seed: int
    stretch: float
    """A factor on the panicles' length."""
    width_px: Range
    blur_px: Range
    grounds: tuple[str, ...]

    def photos(self, kind: str, count: int) -> Iterator[PaniclePhoto]:
        """Photos of one plant each. Detached branches lie outdoors, and a third are blurred."""
        for number in range(count):
            rng = np.random.default_rng([self.seed, KINDS.index(kind), number])
            grounds, lights, blur_px = self.grounds, ("lamp", "shade"), rng.uniform(*self.blur_px)
            if kind in HABITS:
                low, high = HABITS[kind].length
                habit = replace(HABITS[kind], length=(low * self.stretch, high * self.stretch))
                plan = plan_panicle(rng, habit)
            else:
                plan, grounds, lights = plan_branch(rng), ("soil", "concrete"), ("sun", "shade")
                blur_px *= 2 if number % 3 == 2 else 1
            yield render_panicles(
                [plan],
                rng,
                width_px=rng.uniform(*self.width_px),
                ground=rng.choice(grounds),
                light=rng.choice(lights),
                blur_px=blur_px,
            )


FIT = Trial(1, 1.0, (12, 15), (0.45, 0.8), ("cloth", "cloth", "paper"))
TEST = Trial(2, 1.08, (15, 19), (0.8, 1.0), ("cloth", "blue"))

"""The example photos and tables on which the manual's commands run."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from seedscope.simulate.samples import render_sample


def save_photo(path: Path, pixels: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=92)


def _seeds(folder: Path) -> None:
    """Four plots of wheat beside a 23 mm disc, and a sample sheet with the true counts."""
    lines = ["image,plot,treatment,weight_g,true_count"]
    for plot, (treatment, count, tsw_g) in enumerate(
        [("irrigated", 120, 44), ("irrigated", 105, 46), ("dry", 90, 39), ("dry", 80, 38)], 1
    ):
        sample = render_sample({"wheat": count}, disc_mm=23, mm_per_px=0.15, seed=plot)
        save_photo(folder / "seeds" / f"plot-{plot:03}.jpg", sample.pixels)
        shown = int((sample.names == "wheat").sum())
        lines.append(f"plot-{plot:03}.jpg,{plot:03},{treatment},{shown * tsw_g / 1000:.2f},{shown}")
    (folder / "samples.csv").write_text("\n".join(lines) + "\n", "utf-8")


EXAMPLES: dict[str, Callable[[Path], None]] = {
    "seeds": _seeds,
}
"""Each writes its files below the folder that it is given, the same ones every time."""

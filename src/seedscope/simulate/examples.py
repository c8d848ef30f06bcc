"""The example photos and tables on which the manual's commands run."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from seedscope.core.label_formats import LabelFormat
from seedscope.io.labels.export import add_photo, finish
from seedscope.simulate.belts import belt, film, save_video
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import PhoneCamera, blank_page, draw_ellipses
from seedscope.simulate.lot_examples import Files, grade_files, mix_files
from seedscope.simulate.panicle_photos import render_panicles
from seedscope.simulate.panicle_plans import HABITS, plan_panicle
from seedscope.simulate.panicles import Look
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


def _panicles(folder: Path) -> None:
    """Two photos of three panicles beside a 30 mm disc, and their true totals."""
    rng, lines = np.random.default_rng(1), ["image,panicle,grains,maturity"]
    for plot, (ripeness, stage) in enumerate([(0.3, "dough"), (0.65, "full")], 1):
        plans = [plan_panicle(rng, HABITS["loose"]) for _ in range(3)]
        photo = render_panicles(
            plans, rng, width_px=10, angle=-np.pi / 2, look=Look(ripeness), disc_mm=30
        )
        name = f"plot-{plot:03}.jpg"
        save_photo(folder / "panicles" / name, photo.pixels)
        lines += [f"{name},{i},{len(plan.grain_base)},{stage}" for i, plan in enumerate(plans, 1)]
    (folder / "hand-counts.csv").write_text("\n".join(lines) + "\n", "utf-8")


def _sheet(folder: Path) -> None:
    """Three hand-held photos of the printed sheet with 20 beans of 12 x 7 mm."""
    rng, px_per_mm = np.random.default_rng(0), 4
    page = blank_page(px_per_mm)
    centres_mm = np.mgrid[55:170:35, 65:240:40].T.reshape(-1, 2) + rng.uniform(-8, 8, (20, 2))
    axes_px = np.multiply((12, 7), px_per_mm)
    draw_ellipses(page, centres_mm * px_per_mm, axes_px, rng.uniform(0, 3, 20), (0.45, 0.12, 0.1))
    for number, fill in enumerate((0.98, 0.88, 0.8)):
        view = PhoneCamera((900, 1200), 10 * number, 70 * number, 3 * number, fill, k1=0.02)
        pixels = photograph(view.capture(page) * np.array([0.92, 0.87, 0.78], np.float32), rng)
        save_photo(folder / "sheet" / f"beans-{number + 1}.jpg", pixels)


def _labelled(folder: Path) -> None:
    """Four small photos of wheat and vetch, with their outlines as YOLO labels."""
    for number in range(1, 5):
        sample = render_sample(
            {"wheat": 18, "hairy vetch": 12}, size_px=(512, 384), mm_per_px=0.2, seed=number
        )
        name = f"mix-{number}.jpg"
        add_photo(
            folder / "labelled",
            LabelFormat.YOLO,
            name,
            sample.pixels,
            sample.outlines,
            sample.names,
        )
    finish(folder / "labelled", LabelFormat.YOLO)


def _video(folder: Path) -> None:
    """A belt that carries 60 wheat grains, 6 broken ones and 3 stones, at 0.16 mm a pixel."""
    strip, path = belt({"wheat": 60, "broken wheat": 6, "stone": 3}, size_px=(480, 270), cover=0.1)
    shots = film(strip.pixels, strip.outlines, path, (480, 270))
    save_video(folder / "belt.mp4", (shot.pixels for shot in shots))


def _write(files: Callable[[], Files], folder: Path) -> None:
    for name, content in files():
        if isinstance(content, str):
            (folder / name).write_text(content, "utf-8")
        else:
            save_photo(folder / name, content)


EXAMPLES: dict[str, Callable[[Path], None]] = {
    "seeds": _seeds,
    "mix": partial(_write, mix_files),
    "grade": partial(_write, grade_files),
    "sheet": _sheet,
    "video": _video,
    "labelled": _labelled,
    "panicles": _panicles,
}
"""Each writes its files below the folder that it is given, the same ones every time."""

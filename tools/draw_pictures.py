"""Render and analyse the manual's pictures: python tools/draw_pictures.py"""

from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image

from seedscope import Settings, analyse
from seedscope.cli import app
from seedscope.io.photos import read_photo
from seedscope.io.video import open_source
from seedscope.results.overlay import draw_overlay
from seedscope.simulate.samples import render_sample

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
LONG_SIDE_PX = 900


def save(name: str, pixels: np.ndarray) -> None:
    picture = Image.fromarray(pixels)
    picture.thumbnail((LONG_SIDE_PX, LONG_SIDE_PX), Image.Resampling.LANCZOS)
    picture.save(IMAGES / f"{name}.webp", quality=80)


def good_and_bad() -> None:
    """The same wheat: spread on blue card, and heaped on wood in a shaken photo."""
    view = {"size_px": (600, 450), "mm_per_px": 0.15, "disc_mm": 16}
    good = render_sample({"wheat": 60}, touching=0.2, **view).pixels
    bad = render_sample({"wheat": 260}, touching=0.9, overlap=0.8, ground=(0.4, 0.27, 0.13), **view)
    for name, pixels in {"good": good, "bad": cv2.blur(bad.pixels, (9, 3))}.items():
        result = analyse(pixels, Settings(disc_mm=16))
        print(name, result.status, *result.messages)
        save(f"photo-{name}", pixels)


def overlays() -> None:
    for command in (
        "examples examples",
        "teach examples/lots -o cover.classes --mm-per-px 0.1",
        "video examples/belt.mp4 -o belt --grade --line 0.5,0,0.5,1",
    ):
        app(command.split(), standalone_mode=False)
    for settings in (
        Settings(job="seeds", disc_mm=23),
        Settings(job="mix", mm_per_px=0.1, classes=Path("cover.classes")),
        Settings(job="grade", mm_per_px=0.12),
        Settings(job="panicles", disc_mm=30),
    ):
        pixels = read_photo(min(Path("examples", settings.job).glob("*.jpg"))).pixels
        save(f"overlay-{settings.job}", draw_overlay(pixels, analyse(pixels, settings)))
    frames = list(open_source("belt/annotated.webm"))
    save("overlay-video", frames[len(frames) // 2].pixels)


if __name__ == "__main__":
    good_and_bad()
    with TemporaryDirectory() as scratch, chdir(scratch):
        overlays()

"""How exact sizes are, through the whole product: the figures of docs/seeds.md and docs/sheet.md.

python benchmarks/measure.py [gauges] [sheet] [uncertainty] [invariance]

`invariance` needs the real photos in ../shared/data.
"""

import sys
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from seedscope.analyses.common import analyse
from seedscope.analyses.traits import measurable
from seedscope.images import Photo, read_photo
from seedscope.settings import Settings
from seedscope.sheet.pdf import sheet_pdf
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import View, draw_ellipses, gauge_grid
from seedscope.simulate.samples import render_sample
from seedscope.simulate.species import SPECIES

REAL = Path(__file__).parents[2] / "shared" / "data" / "score" / "seeds"
PALE, BROWN, BLACK, WHITE = (0.85, 0.75, 0.5), (0.35, 0.22, 0.1), (0.1,) * 3, (0.92,) * 3


def gauges():
    print("Ellipses at 12 px/mm and 16 angles, JPEG quality 85: mean absolute error in mm")
    rng = np.random.default_rng(0)
    for (name, colours), blur_px in product(
        {"light on dark": (PALE, BLACK), "dark on light": (BROWN, WHITE)}.items(), (0.8, 1.5)
    ):
        errors = []
        for size_mm in np.array([(9, 2.4), (6.5, 3), (4, 3.5), (3, 1.6)]):
            scene, _ = gauge_grid(size_mm * 12, *colours)
            photo = Photo(photograph(scene, rng, blur_px, 0.01, 85))
            seeds = analyse(photo, Settings(mm_per_px=1 / 12)).tables["seeds"]
            errors += list(np.column_stack([seeds["length_mm"], seeds["width_mm"]]) - size_mm)
        length, width = np.abs(errors).mean(axis=0)
        print(f"  {name}, blur {blur_px}: length {length:.3f}, width {width:.3f}, n={len(errors)}")


def sheet():
    print("35 ellipses of 7 x 3 mm across the sheet's field, in 12 MP photos")
    for dark, tilt_deg in [(False, 0), (True, 15), (False, 25), (True, 25)]:
        bitmap = pypdfium2.PdfDocument(sheet_pdf(dark=dark))[0].render(12 * 25.4 / 72)
        page = np.asarray(bitmap.to_pil().convert("RGB")) / np.float32(255)
        places = np.array(list(product(np.linspace(-68, 68, 5), np.linspace(-88, 100, 7))))
        centres = places * 12 + np.divide(page.shape[1::-1], 2)
        draw_ellipses(page, centres, (84, 36), np.arange(35.0), PALE if dark else BROWN)
        view = View(tilt_deg=tilt_deg, tilt_towards_deg=60 * dark, turn_deg=4, fill=0.8)
        scene = view.capture(page) * np.float32([0.92, 0.85, 0.7])
        photo = Photo(photograph(scene, np.random.default_rng(0), 1.0, 0.01, 88))
        length = analyse(photo, Settings(sheet=True)).tables["seeds"]["length_mm"]
        error = np.abs(length - 7)
        print(
            f"  {'dark' if dark else 'light'}, tilt {tilt_deg}: error mean {error.mean():.3f} mm, "
            f"worst {error.max():.3f} mm, spread {length.std() / 7:.2%}, {len(length)} seeds"
        )


def uncertainty():
    errors, shares = [], []
    for seed, (name, species) in enumerate(SPECIES.items()):
        sample = render_sample(
            {name: 25},
            size_px=(640, 640),
            mm_per_px=species.width_mm / (18 + 8 * (seed % 3)),
            ground=(0.16, 0.2, 0.3)
            if sum(species.colour) > 1.5 and seed % 2
            else (0.88, 0.88, 0.9),
            seed=seed,
        )
        seeds = analyse(Photo(sample.pixels), Settings()).tables["seeds"]
        for row in np.flatnonzero(measurable(seeds)):
            apart = sample.outlines.ellipses.centre - (seeds["x_px"][row], seeds["y_px"][row])
            true = sample.outlines.points[np.hypot(*apart.T).argmin()]
            length = np.linalg.norm(true[:, None] - true, axis=2).max()
            errors.append(abs(seeds["length_px"][row] / length - 1))
            shares.append(errors[-1] * length / seeds["length_uncertainty_px"][row])
    one, two = ((np.array(shares) < k).mean() for k in (1, 2))
    print(
        f"{len(errors)} simulated seeds of {len(SPECIES)} species: median length error "
        f"{np.median(errors):.1%}; {one:.0%} within one uncertainty, {two:.0%} within two"
    )


def invariance():
    print("Change of count / of mean length in %: turned, mirrored, halved")
    for folder in sorted(REAL.glob("*/images")):
        pixels = read_photo(sorted(folder.iterdir())[-1]).pixels
        halved = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        versions = [(pixels, 1), (cv2.rotate(pixels, 0), 1), (cv2.flip(pixels, 1), 1), (halved, 2)]
        rows = [analyse(Photo(p), Settings(mm_per_px=s)).summary for p, s in versions]
        values = np.array([(row["count"], row["mean_length_mm"]) for row in rows])
        changes = (f"{n:+.1f} / {mm:+.2f}" for n, mm in 100 * (values[1:] / values[0] - 1))
        print(f"  {folder.parent.name:14} {rows[0]['count']:4} seeds ", *changes, sep="   ")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gauges, sheet, uncertainty, invariance)}
    for name in sys.argv[1:] or parts:
        parts[name]()

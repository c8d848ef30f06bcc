"""How exact sizes are, and what measuring costs: the figures of docs/seeds.md and docs/sheet.md.

python benchmarks/measure.py [gauges] [sheet] [uncertainty] [steps]
python benchmarks/measure.py invariance PHOTO...
"""

import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pypdfium2

from seedscope.calibrate.sheet.pdf import sheet_pdf
from seedscope.core.flags import measurable
from seedscope.core.outlines import Outlines
from seedscope.core.settings import Settings
from seedscope.detect.detection import Detection
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.pipeline import analyse, describe, find_in
from seedscope.simulate.camera import photograph
from seedscope.simulate.gauges import PhoneCamera, draw_ellipses, gauge_grid
from seedscope.simulate.samples import render_sample
from seedscope.simulate.species import SPECIES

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
        view = PhoneCamera(tilt_deg=tilt_deg, tilt_towards_deg=60 * dark, turn_deg=4, fill=0.8)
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


def invariance(paths):
    print("Change of count / of mean length in %: turned, mirrored, halved")
    changes = []
    for path in paths:
        pixels = read_photo(path).pixels
        halved = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        versions = [(pixels, 1), (cv2.rotate(pixels, 0), 1), (cv2.flip(pixels, 1), 1), (halved, 2)]
        rows = [analyse(Photo(p), Settings(mm_per_px=s)).summary for p, s in versions]
        values = np.array([(row["count"], row["mean_length_mm"]) for row in rows])
        changes += list(100 * (values[1:] / values[0] - 1))
        cells = (f"{count:+.1f} / {length:+.2f}" for count, length in changes[-3:])
        print(f"  {Path(path).name[-24:]:24} {rows[0]['count']:4} seeds", *cells, sep="   ")
    sizes = np.abs(changes)
    for name, column in zip(("count", "mean length"), sizes.T, strict=True):
        within = f"{(column <= 1).sum()} of {len(column)}"
        print(f"  {name}: within 1% in {within}, at worst {column.max():.1f}%")


def steps():
    print("CPU time in ms of each step but the detector, on JPEG files of simulated wheat")
    cv2.setNumThreads(1)
    for count, tiles in [(11, (3, 3)), (143, (3, 3)), (143, (14, 10))]:
        tile = render_sample({"wheat": count}, size_px=(1000, 1000), mm_per_px=0.11)
        shifts = [(1000 * x + 1, 1000 * y) for y, x in np.ndindex(tiles)]
        outlines = Outlines.join([tile.outlines.moved(shift=shift) for shift in shifts])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "photo.jpg")
            cv2.imwrite(path, np.tile(tile.pixels[..., ::-1], (*tiles, 1)))
            runs = [_step_times(path, outlines) for _ in range(1 if len(shifts) > 9 else 7)]
        decode, read, refine, traits = 1000 * np.median(runs, axis=0)
        print(
            f"  {len(shifts):3} MP, {len(outlines):5} seeds: bare decode {decode:.0f}, read "
            f"{read:.0f}, snap and checks {refine:.0f}, traits {traits:.0f}"
        )


def _step_times(path, outlines):
    settings, clock = Settings(dpi=600), [time.process_time()]

    def timed(value):
        clock.append(time.process_time())
        return value

    timed(cv2.imread(path))
    photo = timed(read_photo(path))
    found = timed(find_in(photo, Detection(outlines[:]), settings))
    timed(describe(photo, found, settings))
    return np.diff(clock)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gauges, sheet, uncertainty, steps)}
    if sys.argv[1:2] == ["invariance"]:
        invariance(sys.argv[2:])
    else:
        for name in sys.argv[1:] or parts:
            parts[name]()

"""How time and memory grow with the pixels, the seeds and the photos, with overlays and report."""

import math
from functools import partial

import cv2
from inputs import batch_of, mosaic
from timing import command_seconds_and_mb, heading, row, seconds

import seedscope
from seedscope.simulate.examples import save_photo

_COLUMNS = "Seeds", "Counted", "Seconds", "Times the time, for ten times the size", "Peak MB"
_tiles_of_ten = partial(mosaic, {"wheat": 10}, 200, 0.2)


def pixels(scratch, options):
    heading("The same seeds in ever more pixels", "Megapixels", *_COLUMNS)
    small, count = _tiles_of_ten(5, 7)
    table = _Growth()
    for megapixels in (1.4, 14, 140)[: 1 if options.quick else None]:
        zoom = math.sqrt(megapixels / 1.4)
        save_photo(scratch / "photo.jpg", cv2.resize(small, None, fx=zoom, fy=zoom))
        table.add(megapixels, f"{megapixels:g}", count, *_one_photo(scratch, megapixels > 100))


def seeds(scratch, options):
    heading("Ever more seeds of one size, equally dense", "Megapixels", *_COLUMNS)
    table = _Growth()
    for tiles in [(1, 1), (4, 5), (10, 20), (40, 50)][: 2 if options.quick else None]:
        photo, count = _tiles_of_ten(*tiles)
        save_photo(scratch / "photo.jpg", photo)
        table.add(count, f"{photo.size / 3e6:.2g}", count, *_one_photo(scratch, count > 10_000))


def photos(scratch, options):
    heading("Ever more photos of 100 x 100 px, from a cold start", "Photos", *_COLUMNS)
    photo, count = mosaic({"wheat": 2}, 100, 0.2, 1, 1)
    save_photo(scratch / "photo.jpg", photo)
    table = _Growth()
    for number in (1, 10, 100, 1000, 10_000)[: 2 if options.quick else None]:
        batch = batch_of([scratch / "photo.jpg"], number, scratch / f"batch-{number}")
        time_s, peak_mb = command_seconds_and_mb("seeds", batch, "-o", out := batch / "out")
        table.add(number, number, number * count, _counted(out), time_s, peak_mb)


def _one_photo(scratch, once):
    """Time is taken in Python, since the command's start-up would hide how it grows."""
    photo, out = scratch / "photo.jpg", scratch / "out"
    time_s = seconds(lambda: seedscope.run(photo, out, overwrite=True), 1 if once else 3)
    _, peak_mb = command_seconds_and_mb("seeds", photo, "-o", out, "--overwrite")
    return _counted(out), time_s, peak_mb


def _counted(out):
    return seedscope.SavedRun.open(out).table("images")["count"].sum()


class _Growth:
    last = None

    def add(self, size, name, seeds, counted, time_s, peak_mb):
        factor = ""
        if self.last:
            factor = f"{(time_s / self.last[1]) ** (1 / math.log10(size / self.last[0])):.1f}"
        self.last = size, time_s
        row(name, seeds, counted, f"{time_s:.2f}", factor, f"{peak_mb:.0f}")

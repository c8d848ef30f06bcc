"""Seedscope beside a bare decode and its peers, on photos of 10 MP, and how soon it starts."""

import json
import subprocess
from functools import partial
from pathlib import Path
from statistics import mean

import simplejpeg
from inputs import batch_of, mosaic
from timing import command_seconds, heading, row, seconds

from seedscope.batch.executors import cores
from seedscope.simulate.examples import save_photo

PHOTOS = Path(__file__).parents[3] / "shared" / "data" / "score" / "seeds" / "paddy" / "images"


def side_by_side(scratch, options):
    photos = _photos(scratch, options)
    count, repeats = (2, 1) if options.quick else (100 * cores(), 5)
    batch = batch_of(photos, count, scratch / "batch")
    run = partial(command_seconds, "seeds", batch, "-o", scratch / "out", "--overwrite")
    decode_s = mean(
        seconds(lambda p=photo: simplejpeg.decode_jpeg(p.read_bytes()), repeats) for photo in photos
    )
    ours_s = run("--no-overlays") / count
    times = {
        "Decoding alone, one thread": decode_s,
        "Seedscope, `--no-overlays`": ours_s,
        "Seedscope, with overlays": run() / count,
    }
    if options.peers:
        command = [options.peers / "bin" / "python", Path(__file__).with_name("peers.py")]
        said = subprocess.check_output([*command, photos[0], str(cores()), str(repeats)], text=True)
        times |= json.loads(said.splitlines()[-1])
    title = f"{count} photos like {photos[0].name}, start-up and report included"
    heading(title, "", "ms a photo", "Times the decode", "Times Seedscope")
    for name, time_s in times.items():
        row(name, f"{1000 * time_s:.0f}", f"{time_s / decode_s:.2f}", f"{time_s / ours_s:.2f}")


def start(scratch, options):
    repeats = 1 if options.quick else 5
    one = ["seeds", _photos(scratch, options)[0], "-o", scratch / "out", "--overwrite"]
    heading("From a cold start", "Command", "Seconds")
    for name, arguments in {"`--help`": ["--help"], "One photo, overlay and report": one}.items():
        row(name, f"{command_seconds(*arguments, repeats=repeats):.2f}")


def _photos(scratch, options):
    if photos := sorted(options.photos.glob("*.jpg")):
        return photos
    print(f"{options.photos} holds no .jpg photos, so a rendered one stands in.")
    save_photo(scratch / "rendered.jpg", mosaic({"paddy": 7}, 912, 0.09, 3, 4)[0])
    return [scratch / "rendered.jpg"]

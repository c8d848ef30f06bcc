"""Every job, on a small and a large input, through the command line, Python and the web app."""

import contextlib
import re
import secrets
import subprocess
import time
from functools import partial
from pathlib import Path

import httpx
import numpy as np
from inputs import mosaic
from timing import SEEDSCOPE, command_seconds, heading, row, seconds

import seedscope
from seedscope.simulate.belts import belt, film, save_video
from seedscope.simulate.examples import save_photo
from seedscope.simulate.panicle_photos import render_panicles
from seedscope.simulate.panicle_plans import HABITS, plan_panicle

_LOTS = {
    "seeds": {"wheat": 25},
    "mix": {"flax": 9, "hairy vetch": 8, "rye": 8},
    "grade": {"paddy": 20, "broken paddy": 4, "stone": 1},
}


def every_front(scratch, options):
    title = "Seconds for one input. The command starts cold; Python and the web app are running."
    heading(title, "Job", "Input", "Counted", "Command", "Python", "Web app, upload to result")
    out, repeats = scratch / "out", 1 if options.quick else 2
    with _server(scratch / "data") as web:
        for job in (*_LOTS, "panicles", "video"):
            for large in (False,) if options.quick else (False, True):
                path, size = _input(job, large, scratch)
                classes = {"classes": _shipped_classes()} if job == "mix" else {}
                flags = [f"--{name}={value}" for name, value in classes.items()]
                run = seedscope.run_video if job == "video" else seedscope.run
                settings = seedscope.Settings(job=job, **classes)
                times = [
                    command_seconds(job, path, "-o", out, "--overwrite", *flags),
                    seconds(partial(run, path, out, settings, overwrite=True), repeats),
                    seconds(partial(web, path, job=job, **classes), repeats),
                ]
                [count] = seedscope.SavedRun.open(out).table("images")["count"]
                row(job, size, count, *(f"{time_s:.2f}" for time_s in times))


def _shipped_classes():
    """Which classes a model knows does not change its speed."""
    return min(Path(seedscope.__file__).parent.glob("weights/*.classes")).stem


def _input(job, large, scratch):
    if job == "video":
        width, height = size = (1280, 720) if large else (640, 360)
        strip, path = belt({"wheat": 300 if large else 40}, size_px=size, cover=0.1)
        shots = film(strip.pixels, strip.outlines, path, size)
        video = save_video(scratch / "belt.mp4", (shot.pixels for shot in shots))
        return video, f"{len(path)} frames of {width} x {height}"
    if job == "panicles":
        rng = np.random.default_rng(0)
        plan = plan_panicle(rng, HABITS["loose"])
        width_px, size_px = (30, (3024, 4032)) if large else (10, (900, 1200))
        photo = render_panicles([plan], rng, width_px=width_px, angle=-1.57, size_px=size_px).pixels
    else:
        photo, _ = mosaic(_LOTS[job], 500, 0.12, *((6, 8) if large else (2, 2)))
    save_photo(scratch / "photo.jpg", photo)
    return scratch / "photo.jpg", f"{photo.size / 3e6:.0f} MP"


@contextlib.contextmanager
def _server(data):
    """A new web app with one account, as a function that has it analyse a file."""
    command = [*SEEDSCOPE, "serve", "--data", data, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield partial(_analyse, client, _sign_up(client))
        finally:
            server.terminate()


def _sign_up(client):
    """Make the first account, and return the id of a new project."""
    password = secrets.token_urlsafe()
    client.get("setup/")
    client.headers["X-CSRFToken"] = client.cookies["seedscope_csrf"]
    client.post("setup/", data={"username": "timer", "password1": password, "password2": password})
    client.headers["X-CSRFToken"] = client.cookies["seedscope_csrf"]
    return _answer(client.post("api/projects", json={"name": "Speed"}))["id"]


def _analyse(client, project, path, **options):
    batch = _answer(client.post(f"api/projects/{project}/batches", json={"name": "-", **options}))
    upload = {"file": (path.name, path.read_bytes())}
    [photo] = _answer(client.post(f"api/batches/{batch['id']}/photos", files=upload))
    while _answer(client.get(f"api/batches/{batch['id']}"))["tally"]["waiting"]:
        time.sleep(0.03)
    _answer(client.get(f"api/photos/{photo['id']}/result"))


def _answer(response):
    return response.raise_for_status().json()

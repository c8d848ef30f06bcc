"""The web app under load, through a real `seedscope serve`: the figures of docs/server.md.

python benchmarks/web.py                      on SQLite
.ci/with-postgres python benchmarks/web.py    on PostgreSQL

It writes about 1 GB to the temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import cv2
import httpx
import numpy as np
import psutil

from seedscope.results.overlay import encode
from seedscope.simulate.samples import render_sample
from seedscope.web.environment import start_django

USERS, FILES_EACH = 20, 5
BATCH_SIZES = [8000] + [100] * 20
PAGES = {
    "Projects": "/",
    "Project, 21 batches": "/projects/{project}/",
    "Batch of 8,000": "/batches/{batch}/",
    "Batch, last page": "/batches/{batch}/?page=999",
    "Batch, search": "/batches/{batch}/?q=plot-12",
    "Review": "/photos/{photo}/",
    "Review's seeds": "/api/photos/{photo}/result?outlines=true",
    "Compare by sample": "/projects/{project}/compare/",
    "Compare by batch": "/projects/{project}/compare/?by=batch",
    "Exports": "/batches/{batch}/exports/",
    "Models": "/projects/{project}/models/",
}


def sign_in(url, name, project):
    from django.contrib.auth.models import User
    from django.test import Client

    from seedscope.web.models import Role, Token

    user, browser = User.objects.create(username=name), Client()
    project.members.create(user=user, role=Role.ANALYST)
    browser.force_login(user)
    return httpx.Client(
        base_url=url,
        cookies={name: cookie.value for name, cookie in browser.cookies.items()},
        headers={"Authorization": f"Bearer {Token.issue(user=user, name='benchmark')}"},
        event_hooks={"response": [httpx.Response.raise_for_status]},
        timeout=600,
        trust_env=False,
        verify=False,  # Plain HTTP, so the certificates need not be loaded 20 times.
    )


def upload(client, project, *jpegs):
    """The last photo, and the moment just before its upload began."""
    batch = client.post(f"/api/projects/{project.pk}/batches", json={"name": "Upload"}).json()
    for number, jpeg in enumerate(jpegs):
        began = time.perf_counter()
        files = {"file": (f"{number}.jpg", jpeg + bytes(number))}  # The same bytes count once.
        [photo] = client.post(f"/api/batches/{batch['id']}/photos", files=files).json()
    return f"/api/photos/{photo['id']}", began


def analysed(client, photo, pause_s=0.05):
    while (status := client.get(photo).json())["state"] == "waiting":
        time.sleep(pause_s)
    assert status["state"] == "done", status
    return status


def fill(project, photo_id):
    """Copy one real result, with all its seeds, into every photo of every batch."""
    from django.db import transaction

    from seedscope.web.models import Analysis, Photo

    fields = Photo.objects.values().get(pk=photo_id)
    blobs = Analysis.objects.values("found", "result").get(pk=photo_id)
    for number, size in enumerate(BATCH_SIZES):
        batch = project.batches.create(name=f"Batch {number}", author=project.members.first().user)
        photos = []
        for index in range(size):
            own = {"id": uuid.uuid4(), "batch_id": batch.pk, "name": f"{index}.jpg"}
            own |= {"sample": f"plot-{index // 4}", "doubt": index % 97 / 97}
            photos.append(Photo(**fields | own))
        with transaction.atomic():
            Photo.objects.bulk_create(photos, 500)
            Analysis.objects.bulk_create([Analysis(photo=p, **blobs) for p in photos], 50)
    largest = project.batches.get(name="Batch 0")
    return {"project": project.pk, "batch": largest.pk, "photo": largest.photos.first().pk}


def main(data):
    os.environ["SEEDSCOPE_DATABASE_URL"] = os.environ.get("SEEDSCOPE_TEST_DATABASE_URL", "")
    command = [sys.executable, "-m", "seedscope", "serve", "--port", "0", "--data", data]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            start_django(Path(data))
            measure(url, server)
        finally:
            server.terminate()


def measure(url, server):
    from seedscope.web.models import Photo, Project

    def cpu_s():
        return sum(sum(p.cpu_times()[:2]) for p in (server, *server.children()))

    def timed(title, action, repeats=5):
        """`action` may return the moment from which it counts."""
        walls, before = [], cpu_s()
        for _ in range(repeats):
            began = time.perf_counter()
            began = moment if isinstance(moment := action(), float) else began
            walls.append(1000 * (time.perf_counter() - began))
        cpu_ms = 1000 * (cpu_s() - before) / repeats
        print(f"| {title} | {median(walls):.0f} | {max(walls):.0f} | {cpu_ms:.0f} |", flush=True)

    project = Project.objects.create(name="Uploads")
    clients = [sign_in(url, f"user{number}", project) for number in range(USERS)]
    client = clients[0]
    pixels = render_sample({"wheat": 104}, size_px=(800, 600), mm_per_px=0.2).pixels
    small = encode(pixels)
    phone = encode(cv2.resize(np.tile(pixels, (2, 2, 1)), (4000, 3000)))
    first = analysed(client, upload(client, project, small)[0])

    def to_result():
        photo, began = upload(client, project, phone)
        analysed(client, photo)
        return began

    def all_at_once():
        def one(client):
            return upload(client, project, *[small] * FILES_EACH)[0]

        with ThreadPoolExecutor(USERS) as pool:
            list(pool.map(one, clients))
        while Photo.objects.filter(state="waiting").exists():
            time.sleep(0.1)

    print("| | Median, ms | Slowest, ms | Server's CPU, ms |\n|---|---:|---:|---:|")
    timed("A 12 MP photo, from the start of its upload to its result", to_result)
    before = Photo.objects.count()
    timed(f"{USERS} users upload {FILES_EACH} photos each, to the last result", all_at_once, 1)
    assert Photo.objects.filter(state="done").count() == before + USERS * FILES_EACH

    dense = analysed(client, upload(client, project, encode(np.tile(pixels, (7, 7, 1))))[0])
    photo = f"/api/photos/{dense['id']}"
    places = client.get(f"{photo}/result").json()["places"]

    def delete():
        client.post(f"{photo}/corrections", json={"action": "delete", "places": [places.pop()]})

    timed(f"A correction among {dense['count']:,} seeds", delete)

    large = Project.objects.create(name="Large")
    client = sign_in(url, "reader", large)
    ids = fill(large, first["id"])
    for title, page in PAGES.items():
        timed(title, lambda page=page: client.get(page.format(**ids)))
    photos = sum(BATCH_SIZES)
    print(f"\nThe pages' project holds {photos:,} photos and {photos * first['count']:,} seeds.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)

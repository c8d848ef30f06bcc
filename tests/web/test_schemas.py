"""Data folders that earlier releases wrote still open, and still work.

tests/web/schemas holds one for each schema, named by its last migration. Never replace a released
one. To add the next, run this file with SEEDSCOPE_STORE_SCHEMA=1.
"""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.core.management import call_command
from django.db.migrations.loader import MigrationLoader

STORED = Path(__file__).with_name("schemas")
[(_, LATEST)] = MigrationLoader(None).graph.leaf_nodes("seedscope")

pytestmark = pytest.mark.skipif(
    "SEEDSCOPE_TEST_DATABASE_URL" in os.environ, reason="the stored databases are SQLite's"
)


def store(server, photo):
    """Four seeds at 0.15 mm a pixel, of which one is deleted and one labelled."""
    client = server.start("--workers", 1).first_user()
    project = client.post("/api/projects", json={"name": "Trial"}).json()["id"]
    options = {"name": "B", "mm_per_px": 0.15, "options": {"weight_g": 0.12}}
    batch = client.post(f"/api/projects/{project}/batches", json=options).json()["id"]
    [sent] = client.post(
        f"/api/batches/{batch}/photos", files={"file": ("a.jpg", photo.jpeg)}
    ).json()
    url = f"/api/photos/{sent['id']}"
    server.wait_for(lambda: client.get(url).json()["count"])
    for action, centre in zip(("delete", "label"), photo.centres, strict=False):
        client.post(
            f"{url}/corrections", json={"action": action, "places": [centre], "label": "durum"}
        )
    server.stop()
    (server.data / "secret.key").unlink()
    with closing(sqlite3.connect(server.data / "seedscope.sqlite3")) as database:
        database.executescript("DELETE FROM django_session; VACUUM")
    shutil.make_archive(str(STORED / LATEST), "zip", server.data)


def test_the_present_schema_has_its_migrations_and_a_stored_folder(db, server, scene):
    call_command("makemigrations", "seedscope", check=True, dry_run=True)
    if os.environ.get("SEEDSCOPE_STORE_SCHEMA") and not (STORED / f"{LATEST}.zip").exists():
        store(server, scene(count=4, size_px=(200, 160)))
    assert (STORED / f"{LATEST}.zip").exists()


@pytest.mark.parametrize("archive", sorted(STORED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_restored_folder_of_each_schema_can_be_read_corrected_and_exported(server, archive):
    shutil.unpack_archive(archive, server.data)
    client = server.start("--workers", 1).sign_in()
    [project] = client.get("/api/projects").json()
    [batch] = client.get(f"/api/projects/{project['id']}/batches").json()["items"]
    batch = f"/api/batches/{batch['id']}"
    [photo] = client.get(f"{batch}/photos").json()["items"]
    result = client.get(f"/api/photos/{photo['id']}/result").json()
    assert sorted(result["tables"]["seeds"]["label"]) == ["", "", "durum"]
    assert client.get(f"/photos/{photo['id']}/files/view.jpg").status_code == 200

    deletion = f"/api/photos/{photo['id']}/corrections/{result['corrections'][0]['id']}"
    client.patch(deletion, json={"undone": True}).raise_for_status()
    seeds = server.exported_seeds(client, batch)
    assert sorted(seed["label"] for seed in seeds) == ["", "", "", "durum"]
    assert all(5 < float(seed["length_mm"]) < 8 for seed in seeds)


def test_tasks_that_the_first_release_queued_are_done_and_its_corrections_hold(server):
    """The folder holds a task of each kind: a new photo, a batch's run, an export and a model."""
    shutil.unpack_archive(STORED / "unfinished" / "0001_initial.zip", server.data)

    def states():
        tables = (f"SELECT state FROM seedscope_{name}" for name in ("photo", "export", "model"))
        with closing(sqlite3.connect(server.data / "seedscope.sqlite3")) as database:
            return [state for (state,) in database.execute(" UNION ALL ".join(tables))]

    assert states().count("waiting") == 4
    server.start("--workers", 1)
    server.wait_for(lambda: "waiting" not in states(), "the queue to empty")
    assert states() == ["done"] * 6

    # Of its graded photos, the first gave its scale to the batch, and the second has its own.
    client = server.sign_in()
    [project] = client.get("/api/projects").json()
    batch = client.get(f"/api/projects/{project['id']}/batches").json()["items"][0]["id"]
    photos = client.get(f"/api/batches/{batch}/photos").json()["items"]
    assert [photo["own_scale"] for photo in photos] == [False, True]
    result = client.post(f"/api/photos/{photos[0]['id']}/corrections", json={"action": "region"})
    seeds = result.json()["tables"]["seeds"]
    assert (seeds["label"].count("broken"), seeds["class"].count("durum")) == (3, 3)


def test_a_database_from_a_newer_release_is_refused(server):
    shutil.unpack_archive(STORED / f"{LATEST}.zip", server.data)
    with closing(sqlite3.connect(server.data / "seedscope.sqlite3")) as database, database:
        database.execute(
            "INSERT INTO django_migrations VALUES (999, 'seedscope', '9999', '2099-01-01')"
        )
    ended = subprocess.run(
        server.command("serve", "--port", 0), env=server.environment, capture_output=True
    )
    assert (ended.returncode, b"newer Seedscope" in ended.stderr) == (2, True)


def test_every_released_call_is_still_in_the_api():
    from seedscope.web.api import api

    paths = api.get_openapi_schema()["paths"]
    calls = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}
    [*released] = STORED.parents[1].glob("releases/*/calls.txt")
    assert released
    assert {call for path in released for call in path.read_text().splitlines()} <= calls

"""The tests run on SQLite, or on the PostgreSQL server in SEEDSCOPE_TEST_DATABASE_URL.

`lab` and its kin work in this process. `server` is a real `seedscope serve`.
"""

import atexit
import csv
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import uuid
import zipfile
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import httpx
import pytest
from django.conf import settings as django_settings
from PIL import Image

import seedscope
from seedscope.calibrate.scale import Scale
from seedscope.core.result import Found
from seedscope.simulate.samples import render_sample
from seedscope.web.environment import start_django

POSTGRES = os.environ.get("SEEDSCOPE_TEST_DATABASE_URL", "")
PASSWORD = "barley and oats"
PATIENCE_S = 300

# Whatever the developer has set, the tests never touch a real server's data.
_CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("SEEDSCOPE_")}
_scratch = Path(tempfile.mkdtemp(prefix="seedscope-tests-"))
atexit.register(shutil.rmtree, _scratch, ignore_errors=True)
with mock.patch.dict(os.environ, _CLEAN | {"SEEDSCOPE_DATABASE_URL": POSTGRES}, clear=True):
    start_django(_scratch)
django_settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if not POSTGRES:
    django_settings.DATABASES["default"]["TEST"]["NAME"] = _scratch / "test.sqlite3"


def encoded(pixels, form="PNG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), form, **options)
    return file.getvalue()


@cache
def _scene(species="wheat", count=12, seed=0, size_px=(480, 360), **options):
    options = {"touching": 0, "mm_per_px": 0.15} | options
    sample = render_sample({species: count}, size_px=size_px, seed=seed, **options)
    return SimpleNamespace(
        png=encoded(sample.pixels),
        jpeg=encoded(sample.pixels, "JPEG", quality=92),
        pixels=sample.pixels,
        outlines=sample.outlines,
        centres=sample.outlines.ellipses.centre.tolist(),
    )


@pytest.fixture(scope="session")
def scene():
    """A small simulated photo with its true outlines."""
    return _scene


class Lab:
    """A project with a member in each role, and an outsider who owns another."""

    def __init__(self):
        from django.contrib.auth.models import User
        from django.test import Client

        from seedscope.web.models import Project, Role

        self.project = Project.objects.create(name="Trial")
        self.users, self.signed_out = {}, Client()
        for name in ("owner", "analyst", "viewer", "outsider"):
            user = self.users[name] = User.objects.create_user(name, password=PASSWORD)
            own = Project.objects.create(name="Other") if name == "outsider" else self.project
            own.members.create(user=user, role=getattr(Role, name.upper(), Role.OWNER))
            setattr(self, name, Client())
            getattr(self, name).force_login(user)

    def api(self, method, path, body=None, *, by="analyst", status=None):
        options = {} if method == "get" else {"content_type": "application/json"}
        response = getattr(getattr(self, by), method)(f"/api/{path}", body, **options)
        assert response.status_code in ([status] if status else range(200, 300)), response.content
        return response.json()

    def batch(self, **fields):
        path = f"projects/{self.project.pk}/batches"
        return self.api("post", path, {"name": "Batch"} | fields)["id"]

    def upload(self, batch, content, name="a.png", status=201, **fields):
        data = {"file": io.BytesIO(content), "name": name, **fields}
        response = self.analyst.post(f"/api/batches/{batch}/photos", data)
        assert response.status_code == status, response.content
        return response.json()[0]["id"] if status == 201 else response.json()["detail"]

    def work(self):
        """Do all that is in the queue."""
        from django_tasks_db.models import DBTaskResult

        while row := DBTaskResult.objects.ready().first():
            row.task.call(*row.args_kwargs["args"])
            row.delete()

    def result(self, photo):
        return self.api("get", f"photos/{photo}/result")

    def correct(self, photo, action, *, by="analyst", status=None, **fields):
        body = {"action": action, **fields}
        return self.api("post", f"photos/{photo}/corrections", body, by=by, status=status)

    def export(self, batch, **options):
        export = self.api("post", f"batches/{batch}/exports", options)["id"]
        self.work()
        status = self.api("get", f"exports/{export}")
        assert status["state"] == "done", status
        folder = Path(tempfile.mkdtemp(dir=django_settings.DATA))
        content = self.viewer.get(f"/api/exports/{export}/file").getvalue()
        zipfile.ZipFile(io.BytesIO(content)).extractall(folder)
        return folder


@pytest.fixture
def lab(db, settings, tmp_path):
    settings.DATA = tmp_path
    return Lab()


@pytest.fixture
def server_paths_in(settings):
    """The names of the files, in archives too, that tell where things lie on the server."""
    places = [str(place).encode() for place in (settings.DATA, Path(seedscope.__file__).parent)]

    def search(name, content):
        if any(place in content for place in places):
            yield name
        if content.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            for member in archive.namelist():
                yield from search(f"{name}/{member}", archive.read(member))

    def leaks(folder):
        files = [path for path in folder.rglob("*") if path.is_file()]
        assert files
        return [name for path in files for name in search(path.name, path.read_bytes())]

    return leaks


@pytest.fixture
def finds(monkeypatch):
    """Set what the detector finds, so that a test of corrections does not hang on its weights."""

    def set_outlines(outlines, **fields):
        def find(photo, settings, **_):
            scale = settings.mm_per_px and Scale.uniform(settings.mm_per_px)
            return Found(outlines, **{"scale": scale} | fields)

        monkeypatch.setattr("seedscope.web.photos.analysis.find", find)

    return set_outlines


@pytest.fixture
def analysed(lab, scene, finds):
    """A photo of 12 seeds, of which the detector missed the first."""
    finds(scene().outlines[1:])
    batch = lab.batch()
    photo = lab.upload(batch, scene().png)
    lab.work()
    return SimpleNamespace(batch=batch, photo=photo)


def wait_for(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return value


class Server:
    password = PASSWORD
    wait_for = staticmethod(wait_for)

    def __init__(self, data, database_url=""):
        self.data, self.port = data, 0
        self.environment = _CLEAN | {"SEEDSCOPE_DATABASE_URL": database_url}
        self.processes, self.clients = [], []

    def command(self, *arguments):
        return [sys.executable, "-m", "seedscope", *map(str, arguments), "--data", str(self.data)]

    def launch(self, *arguments):
        process = subprocess.Popen(
            self.command(*arguments), env=self.environment, stdout=subprocess.PIPE, text=True
        )
        self.processes.append(process)
        return process

    def start(self, *options):
        self.process = self.launch("serve", "--port", 0, *options)
        self.url = re.search(r"http://\S+(?=/$)", self.process.stdout.readline().strip())[0]
        return self

    def client(self, page, **form):
        """An HTTP client that has sent this sign-in or sign-up form."""
        client = httpx.Client(base_url=self.url, timeout=PATIENCE_S, trust_env=False)
        self.clients.append(client)
        client.get(page)
        client.headers["X-CSRFToken"] = client.cookies["seedscope_csrf"]
        assert client.post(page, data=form).status_code == 302
        client.headers["X-CSRFToken"] = client.cookies["seedscope_csrf"]
        return client

    def first_user(self, name="ana"):
        return self.client("/setup/", username=name, password1=PASSWORD, password2=PASSWORD)

    def sign_in(self, name="ana", password=PASSWORD):
        return self.client("/login/", username=name, password=password)

    def exported_seeds(self, client, batch):
        export = f"/api/exports/{client.post(f'{batch}/exports', json={}).json()['id']}"
        wait_for(lambda: client.get(export).json()["state"] != "waiting", "the export")
        file = client.get(f"{export}/file", params={"name": "seeds.csv"}).raise_for_status()
        return list(csv.DictReader(io.StringIO(file.content.decode("utf-8-sig"))))

    def stop(self):
        for client in self.clients:
            client.close()
        for process in self.processes:
            process.send_signal(signal.SIGTERM)
            process.wait(PATIENCE_S)
            process.stdout.close()


@pytest.fixture
def server(tmp_path):
    """Not yet started, on a new data folder and a new database."""
    url = ""
    if POSTGRES:
        import psycopg

        name = f"seedscope_{uuid.uuid4().hex}"
        with psycopg.connect(POSTGRES, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        url = f"{POSTGRES.rpartition('/')[0]}/{name}"
    server = Server(tmp_path / "data", url)
    yield server
    server.stop()
    if POSTGRES:
        with psycopg.connect(POSTGRES, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

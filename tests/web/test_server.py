"""A real `seedscope serve`, in processes of its own."""

import socket
import subprocess
from contextlib import suppress

import httpx
import psutil
import pytest

PHOTOS = 200


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def workers_of(parent):
    return [
        p for p in psutil.Process(parent.pid).children() if "spawn_main" in " ".join(p.cmdline())
    ]


def test_every_photo_has_one_result_after_a_worker_and_then_the_server_are_killed(server, scene):
    client = server.start("--workers", 0).first_user()
    project = client.post("/api/projects", json={"name": "Trial"}).json()["id"]
    batch = client.post(f"/api/projects/{project}/batches", json={"name": "B"}).json()["id"]
    batch = f"/api/batches/{batch}"
    jpeg = scene(count=4, size_px=(200, 160)).jpeg
    for number in range(PHOTOS):
        file = f"{number}.jpg", jpeg + bytes(number)  # The same bytes would count once.
        client.post(f"{batch}/photos", files={"file": file}).raise_for_status()

    def done():
        return client.get(batch).json()["tally"]["done"]

    crew = server.launch("server", "worker", "--workers", 1)
    server.wait_for(lambda: done() >= 10, "the first results")
    kill(workers_of(crew))
    before = done()
    server.wait_for(lambda: done() >= before + 10, "a worker to replace the killed one")
    workers = workers_of(crew)
    workers[0].suspend()
    assert done() < PHOTOS
    kill([crew, *workers, server.process])

    client = server.start("--workers", 2).sign_in()
    while (so_far := done()) < PHOTOS:  # However slow the machine, only a standstill fails.
        server.wait_for(lambda: done() > so_far, "the rest after the restart")
    photos = client.get(f"{batch}/photos", params={"limit": 999}).json()["items"]
    assert [photo["revision"] for photo in photos] == [1] * PHOTOS
    rows = [(row["image"], row["seed"]) for row in server.exported_seeds(client, batch)]
    assert len(rows) == len(set(rows)) == PHOTOS * photos[0]["count"] > 0

    # A server that is killed alone leaves no worker behind.
    workers = workers_of(server.process)
    server.process.kill()
    server.wait_for(lambda: not any(map(is_alive, workers)), "the workers to end")


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_behind_tls_the_first_account_needs_the_key_and_cookies_are_secure(server):
    server.environment["SEEDSCOPE_URL"] = "https://seeds.example.org"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    printed = server.launch("serve", "--port", port, "--workers", 0).stdout.readline().split()[-1]
    assert printed.startswith("https://seeds.example.org/setup/?key=")
    setup = printed.removeprefix("https://seeds.example.org")

    # What the proxy of docs/server.md passes on.
    headers = {"Host": "seeds.example.org", "Origin": "https://seeds.example.org"}
    with httpx.Client(
        base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=300
    ) as proxy:
        assert proxy.get("/setup/").status_code == 403
        token = proxy.get(setup).cookies["seedscope_csrf"]
        proxy.headers.update({"Cookie": f"seedscope_csrf={token}", "X-CSRFToken": token})
        form = {"username": "ana", "password1": server.password, "password2": server.password}
        made = proxy.post(setup, data=form)
        assert made.status_code == 302
        assert "max-age" in made.headers["Strict-Transport-Security"]
        assert all("Secure" in cookie for cookie in made.headers.get_list("Set-Cookie"))

        output = subprocess.check_output(
            server.command("server", "password", "ana"), env=server.environment, text=True
        )
        form = {"username": "ana", "password": output.split()[-1]}
        assert proxy.post("/login/", data=form).status_code == 302
    assert (server.data / "secret.key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SEEDSCOPE_DATABASE_URL", "mysql://x"),
        ("SEEDSCOPE_MAX_UPLOAD_MB", "lots"),
        ("SEEDSCOPE_DEVICE", "abacus"),
    ],
)
def test_a_wrong_variable_stops_the_start_and_is_named(server, name, value):
    environment = server.environment | {name: value}
    ended = subprocess.run(
        server.command("serve", "--port", 0), env=environment, capture_output=True, text=True
    )
    assert (ended.returncode, ended.stderr.split()[:2]) == (2, ["Error:", name])

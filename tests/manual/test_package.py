"""The package as users install it: built here, and run from outside the checkout, offline."""

import json
import os
import re
import subprocess
import sys
import urllib.request
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "-q", "--disable-pip-version-check"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]

# Runs commands in one process that lacks some modules and has no network.
DRIVER = """
import json, sys
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, *rest):
        return None if name in absent else super().find_spec(name, *rest)

def no_network(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo"), "the network was used"

absent, commands = json.loads(sys.argv[1])
sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
sys.addaudithook(no_network)

import seedscope.cli
from typer.testing import CliRunner

done = [CliRunner().invoke(seedscope.cli.app, c.split(), catch_exceptions=False) for c in commands]
print(json.dumps([seedscope.__file__, [(each.exit_code, each.output) for each in done]]))
"""


def needed_by(name):
    """The distribution, and all that installing it without extras brings."""
    found = {canonicalize_name(name)}
    for need in map(Requirement, requires(name) or ()):
        if not need.marker or need.marker.evaluate({"extra": ""}):
            found |= needed_by(need.name)
    return found


def install(source, folder):
    subprocess.run([*PIP, "install", *OFFLINE, "--target", folder, source], check=True)
    return folder


def in_base_install(site, folder, commands):
    """The exit status and output of each command, with no extra installed."""
    declared = next(site.glob("seedscope-*.dist-info/METADATA")).read_text("utf-8")
    needs = map(Requirement, re.findall(r"^Requires-Dist: (.*)", declared, re.MULTILINE))
    base = {"seedscope"}.union(*(needed_by(need.name) for need in needs if not need.marker))
    absent = [
        module
        for module, names in packages_distributions().items()
        if base.isdisjoint(map(canonicalize_name, names))
    ]
    said = subprocess.check_output(
        [sys.executable, "-c", DRIVER, json.dumps([absent, commands])],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(site)},
    )
    home, outcomes = json.loads(said.splitlines()[-1])
    assert Path(home).is_relative_to(site)
    return outcomes


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT], check=True)
    return install(next(folder.glob("*.whl")), folder / "site")


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return install(f"git+{ROOT.as_uri()}", tmp_path_factory.mktemp("git"))


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_every_job_runs_offline_without_extras(source, request, examples, tmp_path, read_csv):
    (tmp_path / "examples").symlink_to(examples)
    photo = "examples/seeds/plot-004.jpg"
    jobs = {
        "seeds": f"{photo} --disc-mm 23 --samples examples/samples.csv --export xlsx --labels coco",
        "mix": f"{photo} --classes lots.classes",
        "grade": photo,
        "panicles": "examples/panicles/plot-001.jpg",
        "video": "examples/belt.mp4",
    }
    commands = ["sheet", "teach examples/lots -o lots.classes", "evaluate examples/labelled"]
    commands += [f"{job} {arguments} -o {job}" for job, arguments in jobs.items()]
    for status, said in in_base_install(request.getfixturevalue(source), tmp_path, commands):
        assert status == 0, said
    for job in jobs:
        assert int(read_csv(tmp_path / job / "images.csv")[0]["count"]) > 20


def test_a_missing_extra_is_named_with_the_command_that_installs_it(from_wheel, examples, tmp_path):
    (tmp_path / "examples").symlink_to(examples)
    commands = {
        "train": "train examples/labelled -o model.onnx",
        "web": "serve --data data --port 0",
        "parquet": "seeds examples/seeds -o out --export parquet",
        "cluster": "seeds examples/seeds -o out --cluster unused",
    }
    outcomes = in_base_install(from_wheel, tmp_path, list(commands.values()))
    for extra, (status, said) in zip(commands, outcomes, strict=True):
        assert (status, f'pip install ".[{extra}]"' in said) == (2, True), said
    assert [path.name for path in tmp_path.iterdir()] == ["examples"]


def test_the_wheel_holds_every_file_of_the_package_and_small_weights(from_wheel):
    def files(folder):
        paths = (folder / "seedscope").rglob("*")
        return {p.relative_to(folder) for p in paths if p.is_file() and p.suffix != ".pyc"}

    assert files(from_wheel) == files(ROOT / "src")
    assert sum(p.stat().st_size for p in (from_wheel / "seedscope" / "weights").iterdir()) < 15e6


def test_the_installed_web_app_serves_its_pages_and_static_files(from_wheel, tmp_path):
    command = [sys.executable, "-m", "seedscope", "serve", "--data", "data", "--port", "0"]
    clean = {k: v for k, v in os.environ.items() if not k.startswith(("SEEDSCOPE_", "DJANGO_"))}
    environment = clean | {"PYTHONPATH": str(from_wheel)}
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with subprocess.Popen(
        [*command, "--workers", "0"], cwd=tmp_path, env=environment, stdout=subprocess.PIPE
    ) as server:
        try:
            address = re.search(r"(http://\S+)/", server.stdout.readline().decode())[1]
            with fetch(address) as page:
                files = re.findall(r'(?:href|src)="(/static/[^"#]+)', page.read().decode())
            assert len(files) > 1
            for file in files:
                with fetch(address + file) as answer:
                    assert answer.read()
        finally:
            server.terminate()

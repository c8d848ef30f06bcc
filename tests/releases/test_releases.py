"""What each release promised and stored still works. A release's folder here is never changed.

Its `manual/` holds the examples of its manual, which tests/manual runs, and `options.txt` its
commands. The release itself wrote `stored.zip`. tests/web checks `calls.txt` and its data folders.
"""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
import typer

from seedscope import Outputs, SavedRun, Settings, analyse, run, run_video
from seedscope.calibrate.lens import Lens
from seedscope.classify import load_classes
from seedscope.cli import app
from seedscope.core.outlines import Outlines
from seedscope.io.photos import read_photo
from seedscope.jobs.panicles.profile import load_profile

FIRST, FIRST_COMMIT = Path(__file__).with_name("0.1.0"), "bc0111a"
INPUTS = {"panicles": "examples/panicles/plot-001.jpg", "video": "examples/belt.mp4"}


@pytest.fixture
def stored(tmp_path, monkeypatch, examples):
    shutil.unpack_archive(FIRST / "stored.zip", tmp_path / "stored")
    (tmp_path / "examples").symlink_to(examples)
    monkeypatch.chdir(tmp_path)
    return Path("stored")


@pytest.mark.parametrize("line", (FIRST / "options.txt").read_text().splitlines())
def test_every_command_keeps_its_options(line):
    names, options = line.split(":")
    command = typer.main.get_command(app)
    for name in names.split():
        command = command.commands[name]
    known = {flag for each in command.params for flag in (*each.opts, *each.secondary_opts)}
    assert set(options.split()) <= known


@pytest.mark.parametrize("job", ["seeds", "mix", "grade", "panicles", "video"])
def test_results_open_whole_and_their_settings_give_the_same_columns(job, stored, read_csv):
    old = SavedRun.open(stored / job)
    source, outputs = INPUTS.get(job, "stored/mix.jpg"), Outputs(overlays=False)
    new = (run_video if job == "video" else run)(source, "new", old.settings, outputs)
    assert {"images", "seeds"} <= set(old.tables)
    for name in old.tables:
        rows, table = read_csv(stored / job / f"{name}.csv"), old.table(name)
        assert {column: len(rows) for column in rows[0]} == {c: len(v) for c, v in table.items()}
        assert table.keys() <= new.table(name).keys()


def test_a_panicle_profile_opens_and_is_refitted_to_a_stored_run(stored, cli):
    path = stored / "panicle-profile.json"
    written = json.loads(path.read_bytes())
    assert vars(load_profile(path).lines["dense"]) == written["lines"]["dense"] | {
        "uses_overlap": False
    }
    for name, line in written["lines"].items():
        total = round(max(line["intercept"] + line["slope"] * 150, 150))
        assert load_profile(path).lines[name].estimate(150, overlap_factor=1.3)[0] == total
    counts = stored / "hand-counts.csv"
    cli("fit-panicles", stored / "panicles", counts, "-o", "new.json", "--profile", path)
    assert load_profile(Path("new.json")).lines["loose"].basis == "hand counts"


def test_a_camera_profile_opens(stored):
    path = stored / "camera.json"
    assert vars(Lens.load(path)) == json.loads(path.read_bytes())["lens"]


def test_taught_classes_give_the_probabilities_that_they_gave(stored):
    with np.load(stored / "mix-classes.npz") as then:
        pixels, outlines = read_photo(stored / "mix.jpg").pixels, Outlines.certain(then["points"])
        now = load_classes(stored / "mix.classes").probabilities(pixels, outlines)
        assert now == pytest.approx(then["probabilities"], abs=0.01)


def test_a_trained_detector_still_counts_and_names_its_classes(stored):
    """It is the release's own detector, which is too large to keep twice, with a lab's classes."""
    show = ["git", "show", f"{FIRST_COMMIT}:src/seedscope/weights/detector.onnx"]
    shown = shutil.which("git") and subprocess.run(show, cwd=FIRST, capture_output=True).stdout
    if not shown:
        pytest.skip("needs the git history")
    model = onnx.load_from_string(shown)
    for key, value in json.loads((stored / "detector-notes.json").read_bytes()).items():
        model.metadata_props.add(key=key, value=value)
    onnx.save(model, "trained.onnx")
    labels = analyse(stored / "mix.jpg", Settings(model="trained.onnx")).tables["seeds"]["label"]
    assert Counter(labels) == pytest.approx({"wheat": 18, "hairy vetch": 12}, abs=1)

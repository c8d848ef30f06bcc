import errno
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import seedscope
from seedscope.batch import task


def test_a_run_writes_the_tables_overlays_report_and_facts(cli, photos, out, read_csv):
    said = cli("seeds", photos, "-o", out, "--mm-per-px", 0.2).output
    images, seeds = read_csv(out / "images.csv"), read_csv(out / "seeds.csv")
    counts = [int(row["count"]) for row in images]
    assert counts == pytest.approx([6, 12, 18], abs=1)
    assert [row["seed"] for row in seeds] == [str(n + 1) for count in counts for n in range(count)]
    assert float(seeds[0]["length_mm"]) == pytest.approx(0.2 * float(seeds[0]["length_px"]), 1e-3)
    assert sorted(path.name for path in (out / "overlays").iterdir()) == ["a.jpg", "b.jpg", "c.jpg"]
    facts = json.loads((out / "run.json").read_bytes())
    assert (facts["version"], facts["options"]["mm_per_px"]) == (seedscope.__version__, 0.2)
    assert len(facts["checksums"]["model"]) == 64
    assert f"{sum(counts)} counted in 3 photos" in said
    assert "on CPU" in said


def test_python_gives_the_same_numbers_from_a_path_an_array_and_a_run(photos, out):
    settings = seedscope.Settings(dpi=127)
    with Image.open(photos / "b.jpg") as image:
        from_array = seedscope.analyse(np.asarray(image), settings)
    from_path = seedscope.analyse(str(photos / "b.jpg"), settings)
    saved = seedscope.run(photos / "b.jpg", out, settings)
    for seeds in (from_array.tables["seeds"], saved.table("seeds")):
        assert seeds["length_mm"] == pytest.approx(from_path.tables["seeds"]["length_mm"], 1e-3)


def test_an_unreadable_photo_gets_an_error_row_and_the_rest_go_on(cli, photos, out, read_csv):
    (photos / "a.jpg").write_bytes(b"")
    said = cli("seeds", photos, "-o", out, "--no-overlays", "--quiet", status=1).output
    first, *others = read_csv(out / "images.csv")
    assert (first["status"], first["count"]) == ("error", "")
    assert "empty file" in first["message"]
    assert said.count("\n") == 1
    assert all(int(row["count"]) > 0 for row in others)
    assert not (out / "overlays").exists()


def test_a_fault_of_ours_in_one_photo_spares_the_others(cli, photos, out, read_csv, monkeypatch):
    read = task.read_photo
    monkeypatch.setattr(task, "read_photo", lambda p, n: 1 / 0 if p.stem == "b" else read(p, n))
    cli("seeds", photos, "-o", out, status=1)
    failed = [row for row in read_csv(out / "images.csv") if row["status"] == "error"]
    assert [(row["image"], "ZeroDivision" in row["message"]) for row in failed] == [("b.jpg", True)]


def test_a_run_in_which_every_photo_fails_still_has_its_files(cli, tmp_path, out, read_csv):
    (tmp_path / "notes.jpg").write_text("notes")
    exports = [word for name in ("xlsx", "parquet", "brapi") for word in ("--export", name)]
    cli("seeds", tmp_path / "notes.jpg", "-o", out, *exports, status=1)
    assert read_csv(out / "seeds.csv") == []
    assert "notes.jpg" in (out / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--dpi", "300", "--disc-mm", "23"], "one scale only"),
        (["--dpi", "high"], "--dpi must be a number above 0, not 'high'"),
        (["--region", "1,2,3"], "LEFT,TOP,RIGHT,BOTTOM"),
        (["--workers", "0"], "--workers is 1 or more"),
        (["--device", "abacus"], "abacus"),
        (["--classes", "no-such-model"], "no-such-model"),
        (["--model", __file__], "test_command.py"),
        (["--samples", __file__, "--trait-ids", "none.csv"], "none.csv"),
        (["no-such-photo.jpg"], "no-such-photo.jpg does not exist"),
    ],
)
def test_a_wrong_call_says_why_and_writes_nothing(cli, photos, out, options, message):
    assert message in cli("seeds", photos, "-o", out, *options, status=2).output
    assert not out.exists()


def test_a_folder_without_photos_is_a_wrong_call(cli, tmp_path, out):
    assert "No photos in" in cli("seeds", tmp_path, "-o", out, status=2).output


def test_results_inside_the_photo_folder_are_not_taken_for_photos(cli, photos, read_csv):
    for name in ("first", "first", "second"):
        cli("seeds", photos, "-o", photos / name, "--export", "crops")
        assert len(read_csv(photos / name / "images.csv")) == 3


def test_photos_are_never_written_over_even_when_asked_to_overwrite(cli, photos, out):
    inside = shutil.copytree(photos, out / "overlays")
    cli("seeds", inside, "-o", out, "--overwrite", status=2)
    assert (inside / "a.jpg").read_bytes() == (photos / "a.jpg").read_bytes()


def test_a_full_disk_is_named_and_the_run_resumes_after(cli, photos, out, tables, monkeypatch):
    write = Path.write_bytes

    def fill_up(path, content):
        if "b.jpg" in path.name:
            write(path, content[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        assert "No space left" in cli("seeds", photos, "-o", out, status=1).output
    assert "Resumed: 1 photo" in cli("seeds", photos, "-o", out).output
    cli("seeds", photos, "-o", out.with_name("whole"))
    assert tables(out) == tables(out.with_name("whole"))


def test_help_imports_no_heavy_library():
    code = "import sys, seedscope.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "cv2", "PIL", "onnxruntime", "django", "torch"} & set(loaded)


def test_examples_can_be_asked_for_twice_and_write_over_nothing(cli, photos, out):
    assert "not empty" in cli("examples", photos, status=2).output
    cli("examples", out, "--only", "seeds")
    (out / "samples.csv").write_text("my edits")
    assert "samples.csv, seeds" in cli("examples", out, "--only", "seeds").output
    assert (out / "samples.csv").read_text() == "my edits"

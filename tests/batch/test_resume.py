import json
import shutil
import subprocess
import sys
import time

import pytest

from seedscope import Outputs, Settings, UsageError, run


def analysed(*arguments, **options):
    """Run, and name the photos that were not taken from an earlier run."""
    steps = []
    run(*arguments, **options, progress=steps.append)
    return [step.row["image"] for step in steps if not step.resumed]


def test_a_second_run_redoes_only_new_renamed_and_failed_photos(photos, out, tables):
    (photos / "bad.jpg").touch()
    run(photos, out)
    (photos / "a.jpg").rename(photos / "d.jpg")
    shutil.copy(photos / "c.jpg", photos / "e.jpg")
    (photos / "b.jpg").write_bytes((photos / "b.jpg").read_bytes())
    assert analysed(photos, out) == ["bad.jpg", "d.jpg", "e.jpg"]
    assert not (out / "overlays" / "a.jpg").exists()
    assert tables(out) == tables(run(photos, out.with_name("fresh")).folder)


def test_exports_can_be_added_without_analysing_again_but_pictures_cannot(photos, out):
    run(photos, out, outputs=Outputs(overlays=False))
    assert analysed(photos, out, outputs=Outputs(overlays=False, exports=["xlsx"])) == []
    assert (out / "results.xlsx").exists()
    assert len(analysed(photos, out)) == 3
    (out / "overlays" / "b.jpg").unlink()
    assert analysed(photos, out) == ["b.jpg"]


def test_a_moved_project_resumes(photos, out):
    run(photos, out)
    assert analysed(photos.rename(photos.with_name("p")), out.rename(out.with_name("o"))) == []


def test_exported_labels_survive_a_resume(photos, out):
    outputs = Outputs(labels="coco")
    run(photos, out, outputs=outputs)
    [labels] = (out / "labels").rglob("*.json")
    assert len(json.loads(labels.read_bytes())["images"]) == 3
    labels.write_text("corrected")
    assert analysed(photos, out, outputs=outputs) == []
    assert labels.read_text() == "corrected"


def test_a_run_from_before_an_option_existed_resumes(photos, out):
    facts = run(photos, out).facts
    del facts["options"]["crops"]
    (out / "run.json").write_text(json.dumps(facts))
    assert analysed(photos, out) == []


def test_other_options_need_overwrite(photos, out, tables):
    before = tables(run(photos, out).folder)
    with pytest.raises(UsageError, match=r"other settings \(dpi\)"):
        run(photos, out, Settings(dpi=300))
    assert tables(out) == before
    assert len(analysed(photos, out, Settings(dpi=300), overwrite=True)) == 3


def test_another_model_or_an_edited_sheet_needs_overwrite(photos, out):
    sheet = photos / "sheet.csv"
    sheet.write_text("image,plot\na.jpg,1\n")
    facts = run(photos, out, outputs=Outputs(samples=sheet)).facts
    sheet.write_text("image,plot\na.jpg,2\n")
    facts["checksums"]["model"] = "of other weights"
    (out / "run.json").write_text(json.dumps(facts))
    with pytest.raises(UsageError, match=r"other settings \(model, samples\)"):
        run(photos, out, outputs=Outputs(samples=sheet))


def test_the_results_of_other_photos_are_not_dropped_unasked(photos, out):
    run(photos, out)
    other_day = shutil.copytree(photos, photos.with_name("other day"))
    for others in (other_day, photos / "a.jpg"):
        with pytest.raises(UsageError, match="results of other photos"):
            run(others, out)
    shutil.rmtree(photos)
    shutil.copy(other_day / "a.jpg", other_day / "z.jpg")
    images = run(other_day / "z.jpg", out).table("images")
    assert list(images["image"]) == ["a.jpg", "b.jpg", "c.jpg", "z.jpg"]


def test_a_table_that_was_edited_is_not_replaced_unasked(photos, out):
    run(photos, out)
    (out / "seeds.csv").write_text("my corrections")
    with pytest.raises(UsageError, match="was edited"):
        run(photos, out)
    assert (out / "seeds.csv").read_text() == "my corrections"


def test_overwrite_replaces_our_files_and_no_others(photos, out):
    (out / "overlays").mkdir(parents=True)
    (out / "overlays" / "mine.jpg").touch()
    with pytest.raises(UsageError, match="not empty"):
        run(photos, out)
    facts = run(photos, out, outputs=Outputs(exports=["xlsx"]), overwrite=True).facts
    facts["files"]["../photos/a.jpg"] = None
    (out / "run.json").write_text(json.dumps(facts))
    run(photos / "a.jpg", out, overwrite=True)
    assert sorted(path.name for path in (out / "overlays").iterdir()) == ["a.jpg", "mine.jpg"]
    assert not (out / "results.xlsx").exists()
    assert (photos / "a.jpg").exists()


def test_a_killed_run_goes_on_where_it_stopped(photos, out, tables):
    for copy in range(12):
        shutil.copy(photos / "b.jpg", photos / f"copy{copy}.jpg")
    command = [sys.executable, "-m", "seedscope", "seeds", photos, "-o", out, "--workers", "1"]
    with subprocess.Popen(command) as process:
        images = out / "images.csv"
        while process.poll() is None and not (images.exists() and "c.jpg" in images.read_text()):
            time.sleep(0.005)
        process.kill()
    assert not {"a.jpg", "b.jpg", "c.jpg"} & set(analysed(photos, out))
    assert tables(out) == tables(run(photos, out.with_name("fresh")).folder)


def test_a_record_that_a_crash_cut_short_is_done_again(photos, out):
    run(photos, out)
    record = next((out / ".seedscope").glob("*.json"))
    record.write_bytes(record.read_bytes()[:200])
    assert len(analysed(photos, out)) == 1


def test_two_runs_cannot_write_to_one_folder_at_once(photos, out, tables):
    def start_another(_):
        with pytest.raises(UsageError, match="Another run is writing"):
            run(photos, out, overwrite=True)

    run(photos, out, progress=start_another)
    assert tables(out) == tables(run(photos, out.with_name("alone")).folder)

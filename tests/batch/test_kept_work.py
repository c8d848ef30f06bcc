"""Nothing that a person edited, and no finished result, goes unless they ask for it."""

import json
import shutil

import pytest

from seedscope import Outputs, SavedRun, UsageError, run
from seedscope.batch import runs, task
from seedscope.io.labels.datasets import read_dataset
from seedscope.results.folder import ResultsFolder

LABEL_FILES = {"labelme": "images/a.json", "coco": "annotations.json", "yolo": "labels/a.txt"}


def counts(saved):
    images = saved.table("images")
    assert len(saved.table("seeds")["seed"]) == images["count"].sum()
    return pytest.approx(dict(zip(images["image"], images["count"], strict=True)), abs=1)


def correct(out, form):
    """Leave a.jpg with one object."""
    path = out / "labels" / form / LABEL_FILES[form]
    if form == "yolo":
        path.write_text(path.read_text().splitlines()[0])
        return
    content = json.loads(path.read_bytes())
    if form == "labelme":
        del content["shapes"][1:]
    else:
        first, *others = content["annotations"]
        content["annotations"] = [first, *(a for a in others if a["image_id"] != first["image_id"])]
    path.write_text(json.dumps(content))


def objects(root):
    return [len(photo.shapes) for photo in read_dataset(root).photos]


def stop_after(photos):
    def progress(step):
        if step.done == photos:
            raise KeyboardInterrupt

    return progress


@pytest.fixture
def watch(monkeypatch):
    """Watch a folder, do each thing in turn with time between for it to be seen, press Ctrl-C."""

    def start(inbox, out, *events):
        def polls():
            for event in (lambda: None, *events):
                event()
                yield from range(3)
            raise KeyboardInterrupt

        ticks = polls()
        monkeypatch.setattr(runs, "sleep", lambda _: next(ticks))
        return run(inbox, out, watch=True)

    return start


@pytest.mark.parametrize("form", LABEL_FILES)
def test_corrected_labels_outlast_every_rerun(photos, out, form):
    root, labels = out / "labels" / form, Outputs(labels=form)
    run(photos, out, outputs=labels)
    correct(out, form)
    (root / "notes.md").write_text("mine")
    (photos / "a.jpg").write_bytes((photos / "a.jpg").read_bytes())
    shutil.copy(photos / "b.jpg", photos / "d.jpg")
    run(photos, out, outputs=Outputs(labels=form, exports=["crops"]))
    (photos / "a.jpg").rename(photos / "e.jpg")
    run(photos, out)
    run(photos, out, outputs=labels)
    assert objects(root) == pytest.approx([1, 12, 18, 12], abs=1)
    assert (out / "crops" / "a.jpg" / "0001.png").exists()

    saved = run(photos / "e.jpg", out, outputs=labels, overwrite=True)
    [kept] = out.glob(f"earlier/*/labels/{form}")
    assert objects(kept)[0] == 1
    assert kept.relative_to(out).as_posix() in saved.notes[0]
    assert objects(root) == pytest.approx([6], abs=1)
    assert (root / "notes.md").read_text() == "mine"
    run(photos / "e.jpg", out, outputs=labels, overwrite=True)
    assert len(list(out.glob("earlier/*"))) == 1


def test_labels_of_the_first_release_are_kept_as_they_may_be_corrected(photos, out):
    run(photos / "a.jpg", out, outputs=Outputs(labels="coco"))
    (out / ".seedscope" / "pictures.log").unlink()
    run(photos / "b.jpg", out, outputs=Outputs(labels="coco"), overwrite=True)
    assert objects(next(out.glob("earlier/*/labels/coco"))) == pytest.approx([6], abs=1)
    assert objects(out / "labels") == pytest.approx([12], abs=1)


def test_a_camera_that_restarts_its_numbering_costs_no_row(photos, rendered, out):
    run(photos, out)
    overlay = (out / "overlays" / "a.jpg").read_bytes()
    shutil.rmtree(photos)
    photos.mkdir()
    shutil.copy(rendered / "c.jpg", photos / "a.jpg")
    for _ in range(2):
        saved = run(photos, out)
        assert counts(saved) == {"a.jpg": 6, "a.jpg~2": 18, "b.jpg": 12, "c.jpg": 18}
        assert "no longer there keep their rows: 3" in saved.notes[-1]
    assert (out / "overlays" / "a.jpg").read_bytes() == overlay
    assert counts(run(photos, out, overwrite=True)) == {"a.jpg": 18}


def test_a_name_used_again_is_refused_where_a_sheet_could_mean_either_photo(photos, out, tables):
    (sheet := photos / "sheet.csv").write_text("image,weight_g\na.jpg,0.25\n")
    before = tables(run(photos, out, outputs=Outputs(samples=sheet)).folder)
    shutil.copy(photos / "c.jpg", photos / "a.jpg")
    with pytest.raises(UsageError, match=r"another photo named a\.jpg"):
        run(photos, out, outputs=Outputs(samples=sheet))
    assert tables(out) == before


def test_a_result_outlasts_a_failure_to_add_its_pictures(photos, out, tables, monkeypatch):
    before = tables(run(photos, out).folder)
    monkeypatch.setattr(task, "read_photo", lambda *_: 1 / 0)
    saved = run(photos, out, outputs=Outputs(exports=["crops"]))
    assert tables(out) == before
    assert "a.jpg keeps its result" in saved.notes[0]


def test_a_watched_folder_gives_a_log_of_every_photo(rendered, tmp_path, out, watch):
    (inbox := tmp_path / "inbox").mkdir()
    capture = inbox / "capture.jpg"

    def shoot(name):
        return lambda: shutil.copy(rendered / name, capture)

    first = watch(inbox, out, shoot("c.jpg"), shoot("a.jpg")).table("images")
    capture.rename(tmp_path / "archived.jpg")
    saved = watch(inbox, out, shoot("b.jpg"), lambda: capture.rename(inbox / "done.jpg"))
    images = saved.table("images")
    assert list(images["image"]) == ["capture.jpg", "capture.jpg~2", "capture.jpg~3"]
    assert images["count"] == pytest.approx([18, 6, 12], abs=1)
    assert list(images["time"][:2]) == list(first["time"])
    assert images["time"][2] >= images["time"][1] >= saved.facts["started"][:4]
    assert list(run(inbox, out).table("images")["image"]) == list(images["image"])


def test_a_table_saved_over_while_watching_is_set_aside(photos, out, watch):
    saved = watch(photos, out, lambda: (out / "images.csv").write_text("my notes"))
    assert [path.read_text() for path in out.glob("earlier/*/images.csv")] == ["my notes"]
    assert counts(saved) == {"a.jpg": 6, "b.jpg": 12, "c.jpg": 18}


@pytest.mark.parametrize("killed", [False, True])
def test_a_note_typed_into_a_stopped_run_is_not_erased(photos, out, monkeypatch, killed):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        if killed:
            patch.setattr(
                ResultsFolder, "__exit__", lambda self, *_: self._lock.release(force=True)
            )
        run(photos, out, progress=stop_after(2))
    table = out / "images.csv"
    table.write_text(noted := table.read_text().replace("a.jpg,ok,", "a.jpg,ok,mouldy"))
    with pytest.raises(UsageError, match=r"images\.csv was edited"):
        run(photos, out)
    table.rename(out / "mine.csv")
    assert counts(run(photos, out)) == {"a.jpg": 6, "b.jpg": 12, "c.jpg": 18}
    assert (out / "mine.csv").read_text() == noted


def test_a_stopped_rerun_leaves_the_earlier_rows_in_the_tables(photos, out):
    run(photos, out)
    with pytest.raises(KeyboardInterrupt):
        run(photos, out, progress=stop_after(1))
    assert counts(SavedRun.open(out)) == {"a.jpg": 6, "b.jpg": 12, "c.jpg": 18}


def test_an_export_stays_while_it_fits_the_tables_and_is_then_set_aside(photos, out):
    run(photos, out, outputs=Outputs(exports=["xlsx"]))
    run(photos, out)
    workbook = (out / "results.xlsx").read_bytes()
    shutil.copy(photos / "a.jpg", photos / "d.jpg")
    assert "results.xlsx no longer fits" in run(photos, out).notes[0]
    assert [path.read_bytes() for path in out.rglob("*.xlsx")] == [workbook]
    assert not (out / "results.xlsx").exists()


def test_a_copy_of_the_folder_without_its_hidden_part_keeps_its_tables(photos, out):
    before = (run(photos, out).folder / "seeds.csv").read_bytes()
    shutil.rmtree(out / ".seedscope")
    run(photos / "a.jpg", out)
    assert [path.read_bytes() for path in out.glob("earlier/*/seeds.csv")] == [before]

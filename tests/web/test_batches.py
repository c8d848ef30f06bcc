"""Uploads, the queue, settings and exports."""

import errno
import io
import json
import struct
import zlib
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from django_tasks_db.models import DBTaskResult
from openpyxl import load_workbook
from PIL import Image

from seedscope.core.messages import Message
from seedscope.detect.loading import SHIPPED_MODEL
from seedscope.web.common.wording import for_browser
from seedscope.web.models import Analysis, Batch, Export, Heartbeat, Photo
from seedscope.web.photos import analysis, pictures
from seedscope.web.server import sweep

FORM = {"name": "Batch", "job": "seeds", "scale": "none"}


def states(lab, batch):
    photos = lab.api("get", f"batches/{batch}/photos")["items"]
    return {photo["name"]: photo["state"] for photo in photos}


def test_an_export_holds_what_the_command_line_writes(lab, scene, cli, read_csv, tmp_path):
    (tmp_path / "a.png").write_bytes(scene().png)
    formats = ["xlsx", "parquet", "breedbase", "brapi", "crops"]
    options = [word for name in formats for word in ("--export", name)]
    own = tmp_path / "own"
    cli("seeds", tmp_path / "a.png", "-o", own, "--dpi", 169, "--labels", "coco", *options)
    batch = lab.batch(dpi=169)
    lab.upload(batch, scene().png)
    lab.work()
    out = lab.export(batch, overlays=True, formats=formats, labels="coco")

    def files(folder):
        paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        return {path for path in paths if not path.parts[0].startswith(".")}

    assert files(out) == files(own)
    assert (out / "seeds.csv").read_bytes() == (own / "seeds.csv").read_bytes()
    assert read_csv(own / "images.csv")[0].items() <= read_csv(out / "images.csv")[0].items()
    assert len(read_csv(out / "seeds.csv")) > 6


@pytest.mark.parametrize("labels", ["coco", "yolo", "labelme"])
def test_no_export_tells_where_files_lie_on_the_server(lab, scene, finds, server_paths_in, labels):
    finds(scene().outlines)
    files = {
        "samples": SimpleUploadedFile("plots.csv", b"Plot,Dose\na,10\nb,20\n"),
        "rules": SimpleUploadedFile("our rules.toml", b"[alerts]\ncount = { min = 100 }\n"),
    }
    lab.analyst.post(f"/projects/{lab.project.pk}/new-batch/", FORM | files)
    batch = Batch.objects.get().pk
    lab.upload(batch, scene().png)
    lab.upload(batch, scene().png[:999], "cut.png")
    lab.work()
    formats = ["xlsx", "parquet", "breedbase", "brapi", "crops"]
    out = lab.export(batch, overlays=True, formats=formats, labels=labels)
    assert server_paths_in(out) == []
    assert json.loads((out / "run.json").read_text())["options"]["rules"] == "our rules.toml"
    assert "<dd>our rules.toml</dd>" in (out / "report.html").read_text()


def test_a_warning_names_the_photo_and_not_its_place(lab, scene, finds):
    photo = lab.upload(lab.batch(), scene().png)
    finds(scene().outlines, messages=(Message(f"{Photo.objects.get().original} is dim."),))
    lab.work()
    assert lab.api("get", f"photos/{photo}")["message"] == "a.png is dim."


def test_messages_lose_every_kind_of_server_folder(settings, tmp_path):
    settings.DATA = tmp_path / "lab data"
    assert for_browser(f"No {settings.DATA}/projects/1/.a.onnx.2/new.onnx.") == "No new.onnx."
    assert for_browser(f"{SHIPPED_MODEL} is damaged.") == "detector.onnx is damaged."
    assert "lab data" not in for_browser(f"{settings.DATA} is full.")
    assert for_browser("day 1/tmp/a.png is empty.") == "day 1/tmp/a.png is empty."
    settings.DATA = Path("C:\\lab\\data")
    assert for_browser(repr("C:\\lab\\data\\projects\\1\\a.csv")) == "'a.csv'"


def test_bad_files_are_named_with_their_cause_and_the_rest_go_on(lab, scene, finds, read_csv):
    finds(scene().outlines)
    png = scene().png
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    causes = {
        "cut.png": (png[:999], "cut off"),
        "empty.jpg": (b"", "empty"),
        "huge.png": (huge, "megapixels"),
        "text.jpg": (b"hello", "not a JPEG"),
    }
    batch = lab.batch()
    for name, (content, _) in causes.items():
        lab.upload(batch, content, name)
    lab.upload(batch, png, "whole.png")
    assert "notes.txt is not a file for this job" in lab.upload(batch, b"x", "notes.txt", 422)
    lab.work()
    *bad, good = read_csv(lab.export(batch) / "images.csv")
    assert (good["status"], good["count"]) == ("ok", "12")
    for row, (name, (_, cause)) in zip(bad, causes.items(), strict=True):
        assert row["status"] == "error"
        assert row["message"].startswith(name)
        assert cause in row["message"]
        assert cause in lab.viewer.get(Photo.objects.get(name=name).get_absolute_url()).text


def test_a_file_over_the_limit_is_refused_and_not_kept(lab, settings):
    settings.MAX_UPLOAD_MB = 1
    assert "limit of 1 MB" in lab.upload(lab.batch(), bytes(1_000_001), "big.jpg", 413)
    assert not list(settings.DATA.rglob("original*"))


def test_a_full_disk_is_named_and_leaves_no_half_photo(lab, settings, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    assert "a.png: No space left" in lab.upload(lab.batch(), b"x", status=507)
    assert not (Photo.objects.exists() or list(settings.DATA.rglob("original*")))


def test_a_repeated_file_counts_once_and_another_of_its_name_is_kept(lab, settings):
    batch = lab.batch()
    ids = [lab.upload(batch, content, "image.jpg") for content in (b"one", b"two", b"one", b"two")]
    lab.upload(batch, b"three", "IMAGE.JPG")
    assert ids[:2] == ids[2:]
    assert set(states(lab, batch)) == {"image.jpg", "image (2).jpg", "IMAGE (3).JPG"}
    assert len(list(settings.DATA.rglob("original*"))) == 3


def test_each_page_of_a_tiff_is_a_photo(lab, scene, finds):
    finds(scene().outlines)
    pages = [Image.fromarray(scene(seed=seed).pixels) for seed in (0, 1)]
    pages[0].save(file := io.BytesIO(), "TIFF", save_all=True, append_images=pages[1:])
    batch = lab.batch()
    for _ in range(2):
        lab.upload(batch, file.getvalue(), "scan.tif")
    lab.work()
    assert states(lab, batch) == {"scan.tif#1": "done", "scan.tif#2": "done"}
    assert (pictures.read(Photo.objects.get(page=1)).pixels == scene(seed=1).pixels).all()


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("../../up.png", "up.png"),
        ("C:\\lab\\稻 é.PNG", "C_/lab/稻 é.PNG"),
        ("/day 1/./a\n.png", "day 1/a_.png"),
    ],
)
def test_a_name_stays_inside_the_export(lab, scene, finds, sent, kept):
    finds(scene().outlines)
    batch = lab.batch()
    lab.upload(batch, scene().png, sent)
    lab.work()
    assert (lab.export(batch, overlays=True) / "overlays" / f"{kept}.jpg").is_file()


def test_users_text_stays_text_in_pages_and_spreadsheets(lab, scene, finds):
    text = "=1+1\"'><script>alert(1)</script>"
    finds(scene().outlines)
    lab.owner.post(f"/projects/{lab.project.pk}/settings/", {"name": text, "notes": text})
    batch = lab.batch(name=text)
    photo = lab.upload(batch, scene().png, "=cmd&lt;.png", sample=text)
    lab.work()
    lab.api("patch", f"photos/{photo}", {"notes": text})
    lab.correct(photo, "label", places=scene().centres[:1], label=text)
    out = lab.export(batch, formats=["xlsx"])

    tabs = ("", "compare/", "compare/?by=batch", "models/", "settings/")
    paths = [f"/projects/{lab.project.pk}/{tab}" for tab in tabs]
    paths += ["/", f"/batches/{batch}/?q={text}", f"/batches/{batch}/exports/", f"/photos/{photo}/"]
    for page in [*(lab.owner.get(path).text for path in paths), (out / "report.html").read_text()]:
        assert "&lt;script&gt;" in page
        assert "<script>alert" not in page
    for table in out.glob("*.csv"):
        for line in table.read_text().splitlines():
            assert not any(cell.lstrip('"').startswith("=") for cell in line.split(","))
    cells = [cell for sheet in load_workbook(out / "results.xlsx") for row in sheet for cell in row]
    assert {cell.data_type for cell in cells if cell.value == text} == {"s"}


def test_a_batch_can_be_cancelled_continued_and_run_again(lab, analysed, scene):
    def control(action):
        lab.analyst.post(f"/batches/{analysed.batch}/control/", {action: ""})
        lab.work()
        return list(Photo.objects.order_by("name").values_list("state", "revision"))

    lab.upload(analysed.batch, scene(seed=1).png, "b.png")
    assert control("cancel") == [("done", 1), ("cancelled", 0)]
    assert control("continue") == [("done", 1), ("done", 1)]
    assert control("again") == [("done", 2), ("done", 2)]
    assert Analysis.objects.count() == 2


def test_work_begun_before_the_settings_changed_is_thrown_away(lab, scene, monkeypatch):
    batch, find, changes = lab.batch(mm_per_px=0.1), analysis.find, [0.2]

    def find_while_the_scale_changes(*arguments, **options):
        if changes:
            form = FORM | {"scale": "mm_per_px", "mm_per_px": changes.pop()}
            lab.analyst.post(f"/batches/{batch}/settings/", form)
        return find(*arguments, **options)

    monkeypatch.setattr(analysis, "find", find_while_the_scale_changes)
    photo = lab.upload(batch, scene().png)
    lab.work()
    assert lab.result(photo)["photo"]["summary"]["mm_per_px"] == 0.2


def test_renaming_a_batch_keeps_its_results(lab, analysed):
    lab.analyst.post(f"/batches/{analysed.batch}/settings/", FORM | {"name": "Renamed"})
    assert (Batch.objects.get().name, Photo.objects.get().state) == ("Renamed", "done")


def test_a_small_batch_does_not_wait_behind_a_large_one(lab):
    large = lab.batch()
    for number in range(3):
        lab.upload(large, bytes(number), f"{number}.jpg")
    late = lab.upload(lab.batch(), b"x")
    assert DBTaskResult.objects.ready()[1].args_kwargs["args"][0] == late


def test_the_sweep_frees_only_a_dead_workers_task_and_gives_up_after_three(lab):
    photo = lab.upload(lab.batch(), b"x")
    for attempt in range(3):
        DBTaskResult.objects.ready().get().claim(f"worker {attempt}")
        sweep.beat(f"worker {attempt}")
        sweep.sweep()
        assert not DBTaskResult.objects.ready().exists()
        Heartbeat.objects.update(seen=timezone.now() - timedelta(hours=1))
        sweep.sweep()
    assert "stopped three times" in lab.api("get", f"photos/{photo}")["message"]


def test_a_fault_in_one_photo_shows_no_internals_and_can_be_retried(lab, scene, monkeypatch):
    monkeypatch.setattr(analysis, "find", lambda *_, **__: {}["private"])
    photo = lab.upload(lab.batch(), scene().png)
    lab.work()
    status = lab.api("get", f"photos/{photo}")
    assert (status["status"], "private" in status["message"]) == ("error", False)

    monkeypatch.undo()
    lab.api("post", f"batches/{Batch.objects.get().pk}/run?everything=false")
    lab.work()
    assert lab.api("get", f"photos/{photo}")["state"] == "done"


def test_a_sample_sheet_names_weighs_and_groups_the_photos(lab, scene, finds, read_csv):
    finds(scene().outlines)
    sheet = SimpleUploadedFile("plots.csv", b"Plot;Dose;Weight_g\n007;10;0,48\n008;20;0,6\n")
    lab.analyst.post(f"/projects/{lab.project.pk}/new-batch/", FORM | {"samples": sheet})
    batch = Batch.objects.get().pk
    lab.upload(batch, scene().png, "007.png")
    unnamed = lab.upload(batch, scene(seed=1).png, "IMG_1.png")
    lab.work()
    assert lab.api("patch", f"photos/{unnamed}", {"sample": "008"})["summary"]["tsw_g"] == 50
    rows = read_csv(lab.export(batch) / "images.csv")
    assert [(r["sample"], r["Dose"], r["tsw_g"]) for r in rows] == [
        ("007", "10", "40"),
        ("008", "20", "50"),
    ]
    page = lab.viewer.get(f"/projects/{lab.project.pk}/compare/", {"by": "sheet:Dose"})
    assert [row[:3] for row in page.context["rows"]] == [("10", 1, 12), ("20", 1, 12)]


@pytest.mark.parametrize("kind", ["samples", "rules", "recipe", "profile", "camera"])
def test_a_bad_attachment_is_refused_by_name_and_changes_nothing(lab, analysed, settings, kind):
    file = SimpleUploadedFile("mine.csv", b"image\na.jpg\na.jpg\n")
    job = {"recipe": "mix", "profile": "panicles"}.get(kind, "seeds")
    form = FORM | {"job": job, "classes": "rice-varieties", kind: file}
    page = lab.analyst.post(f"/batches/{analysed.batch}/settings/", form)
    [message] = page.context["form"].errors[kind]
    assert "mine.csv" in message
    assert str(settings.DATA) not in message
    assert Photo.objects.get().state == "done"


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"dpi": 300, "disc_mm": 20}, "one scale only"),
        ({"disc_mm": 0}, "disc_mm"),
        ({"job": "mix"}, "needs classes"),
        ({"options": {"model": "/tmp/x"}}, "no option model"),
        ({"options": {"fps": 30}}, "no option fps"),
        ({"options": {"region": "5,5,1,1"}}, "LEFT,TOP,RIGHT,BOTTOM"),
        ({"classes": "/tmp/x"}, "valid choice"),
    ],
)
def test_wrong_options_are_refused_with_the_reason(lab, fields, reason):
    path = f"projects/{lab.project.pk}/batches"
    assert reason in json.dumps(lab.api("post", path, {"name": "B"} | fields, status=422))


def test_the_form_asks_for_the_number_that_its_scale_needs(lab):
    page = lab.analyst.post(f"/projects/{lab.project.pk}/new-batch/", FORM | {"scale": "disc_mm"})
    assert list(page.context["form"].errors) == ["disc_mm"]


def test_an_export_says_when_the_batch_has_changed_since(lab, analysed):
    lab.export(analysed.batch)
    assert "has changed" not in lab.viewer.get(f"/batches/{analysed.batch}/exports/").text
    lab.correct(analysed.photo, "region")
    assert "has changed" in lab.viewer.get(f"/batches/{analysed.batch}/exports/").text


def test_an_export_says_when_results_come_from_an_earlier_release(lab, analysed, monkeypatch):
    assert "earlier Seedscope" not in (lab.export(analysed.batch) / "run.json").read_text()
    monkeypatch.setattr("seedscope.__version__", "99")
    assert "earlier Seedscope" in (lab.export(analysed.batch) / "run.json").read_text()


def test_deleting_a_project_needs_its_name_and_removes_its_files(
    lab, analysed, django_capture_on_commit_callbacks
):
    lab.export(analysed.batch)
    for name, stays in (("trial?", True), ("Trial", False)):
        with django_capture_on_commit_callbacks(execute=True):
            lab.owner.post(f"/projects/{lab.project.pk}/delete/", {"name": name})
        assert lab.project.folder.exists() == Export.objects.exists() == stays


def test_comparing_pools_the_seeds_of_a_samples_photos(lab, scene, finds):
    batch, lengths = lab.batch(), []
    for seed, count in ((0, 12), (1, 4)):
        finds(scene(seed=seed).outlines[:count])
        photo = lab.upload(batch, scene(seed=seed).png, sample="A")
        lab.work()
        lengths += lab.result(photo)["tables"]["seeds"]["length_px"]
    page = lab.viewer.get(f"/projects/{lab.project.pk}/compare/")
    spread = pytest.approx(np.std(lengths, ddof=1), 1e-4)
    assert page.context["rows"] == [("A", 2, 16, pytest.approx(np.mean(lengths)), spread, 16, "")]
    assert f"median {np.median(lengths):.4g} of 16" in page.text

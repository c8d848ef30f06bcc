"""The other jobs, and models taught from a project's photos."""

import functools
import itertools

import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django_tasks_db.models import DBTaskResult

from seedscope.calibrate.scale import Scale
from seedscope.classify.model import ClassModel
from seedscope.core.outlines import Outlines
from seedscope.results.overlay import encode
from seedscope.simulate.belts import belt, film
from seedscope.simulate.panicle_photos import render_panicles
from seedscope.simulate.panicle_plans import HABITS, plan_panicle
from seedscope.simulate.panicles import Look
from seedscope.web.models import Batch, Model, Photo
from seedscope.web.server import sweep


def start_learning(lab, source, batch):
    form = {"name": "Ours", "source": source, "batches": batch}
    return lab.analyst.post(f"/projects/{lab.project.pk}/models/", form)


def learn(lab, source, batch):
    page = start_learning(lab, source, batch).url
    lab.work()
    return page


def test_classes_taught_from_pure_lots_are_scored_accepted_and_used_for_a_mix(
    lab, scene, finds, read_csv, monkeypatch, server_paths_in
):
    lots = lab.batch()
    for species, seed in (("wheat", 0), ("wheat", 1), ("flax", 0), ("flax", 1)):
        finds(scene(species, 3, seed).outlines)
        named = {"name": f"flax/{seed}.png"} if species == "flax" else {"sample": species}
        lab.upload(lots, scene(species, 3, seed).png, **named)
        lab.work()
    page = learn(lab, "samples", lots)
    model = Model.objects.get()
    assert (model.state, model.report["names"]) == ("done", ["flax", "wheat"]), model.message
    assert f'id="score">{model.report["accuracy"]:.1%}' in lab.viewer.get(page).text

    recipe = b"species,tsw_g,target_percent\nwheat,40,80\nflax,6,20\n"
    form = {"name": "Mix", "job": "mix", "scale": "none", "classes": model.pk}
    new = f"/projects/{lab.project.pk}/new-batch/"
    assert "classes" in lab.analyst.post(new, form).context["form"].errors
    lab.analyst.post(page)
    lab.analyst.post(new, form | {"recipe": SimpleUploadedFile("recipe.csv", recipe)})
    mix = Batch.objects.get(job="mix").pk
    wheat, flax = scene("wheat", 3, 0), scene("flax", 3, 0)
    finds(Outlines.join([wheat.outlines, flax.outlines[1:].moved(shift=(480, 0))]))
    photo = lab.upload(mix, encode(np.hstack([wheat.pixels, flax.pixels]), ".png"))
    lab.work()

    looked_at, probabilities = [], ClassModel.probabilities

    def spy(model, pixels, outlines, *scale):
        looked_at.append(len(outlines))
        return probabilities(model, pixels, outlines, *scale)

    monkeypatch.setattr(ClassModel, "probabilities", spy)
    lab.correct(photo, "label", places=wheat.centres[:1], label="flax")
    lab.correct(photo, "add", points=[np.add(flax.centres[0], (480, 0)).tolist()])
    assert sum(looked_at) == 1
    lab.correct(photo, "label", places=[np.add(flax.centres[0], (480, 0)).tolist()], label="flax")
    out = lab.export(mix)
    assert server_paths_in(out) == server_paths_in(model.folder) == []
    [row] = read_csv(out / "images.csv")
    assert (row["count_wheat"], row["count_flax"]) == ("2", "4")
    assert "A batch uses" in lab.analyst.post(f"{page}delete/", follow=True).text


def test_classes_can_be_taught_from_single_labelled_seeds(lab, analysed, scene):
    lab.correct(analysed.photo, "label", places=scene().centres[1:4], label="sound")
    lab.correct(analysed.photo, "label", places=scene().centres[4:7], label="sprouted")
    assert "only one photo" in lab.viewer.get(learn(lab, "labels", analysed.batch)).text
    assert np.sum(Model.objects.get().report["confusion"], axis=1).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("source", "reason"),
    [("samples", "which lot"), ("labels", "have used 0"), ("detector", "needs 3 corrected")],
)
def test_learning_from_too_little_says_what_is_missing(lab, analysed, source, reason):
    assert reason in start_learning(lab, source, analysed.batch).text


def test_only_a_correction_to_a_seed_makes_a_photo_one_to_learn_from(lab, analysed, scene):
    lab.correct(analysed.photo, "scale", points=[[0, 0], [100, 0]], mm=15)
    assert "there are 0" in start_learning(lab, "detector", analysed.batch).text
    lab.correct(analysed.photo, "delete", places=scene().centres[1:2])
    assert "there are 1" in start_learning(lab, "detector", analysed.batch).text


def test_a_fine_tuned_detector_outlasts_a_restart_and_shows_its_score_before_it_is_used(
    lab, scene, monkeypatch, server_paths_in
):
    from seedscope.train import finetune

    # Time goes by steps, so that a slow machine learns the same as a fast one.
    options, clock = finetune.TrainingOptions(minutes=2 / 60), itertools.count().__next__
    brief = functools.partial(finetune.fine_tune, options=options, clock=clock)
    monkeypatch.setattr(finetune, "fine_tune", brief)
    batch = lab.batch()
    photos = [lab.upload(batch, scene(seed=seed).png) for seed in range(4)]
    lab.work()
    for photo in photos[:3]:
        lab.analyst.post(f"/photos/{photo}/finish/")
    for photo in photos:
        lab.correct(photo, "label", places=lab.result(photo)["places"][:1], label="broken")
    lab.correct(photos[3], "region", points=[[0, 0], [200, 0], [0, 200]])
    page = start_learning(lab, "detector", batch).url

    def killed_after_a_round(*arguments, progress, **options):
        def die(_):
            if any(Model.objects.get().folder.rglob("last.pt")):
                raise SystemExit

        return brief(*arguments, progress=die, **options)

    (task := DBTaskResult.objects.get()).claim("the worker before the restart")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(finetune, "fine_tune", killed_after_a_round)
        task.task.call(*task.args_kwargs["args"])
    sweep.sweep()
    assert "Waiting for its turn" in lab.viewer.get(page).text
    lab.work()
    model = Model.objects.get()
    # It went on in the first attempt's folder of checkpoints, or that would still be there.
    assert [path.name for path in model.folder.iterdir() if path.is_dir()] == []
    assert set(model.report["held_out"]) < set(Photo.objects.values_list("name", flat=True))
    assert model.state == "done", model.message
    assert model.report["learned_from"] + len(model.report["held_out"]) == 3
    assert f'id="score">{model.report["after"]["f1"]:.3f}' in lab.viewer.get(page).text

    body = {"name": "B", "detector": str(model.pk)}
    lab.api("post", f"projects/{lab.project.pk}/batches", body, status=422)
    lab.analyst.post(page)
    photo = lab.upload(batch := lab.batch(**body), scene().png)
    lab.work()
    result = lab.result(photo)
    assert result["photo"]["count"] == pytest.approx(12, abs=3)
    assert set(result["tables"]["seeds"]["label"]) == {""}
    assert "main_class" not in result["photo"]["summary"]
    assert server_paths_in(lab.export(batch)) == server_paths_in(model.folder) == []


def test_moving_a_panicles_tip_and_neck_changes_its_length(lab, finds, read_csv):
    rng = np.random.default_rng(0)
    shot = render_panicles([plan_panicle(rng, HABITS["loose"])], rng, width_px=8, look=Look())
    finds(shot.outlines, stalks=shot.stalks, scale=Scale.uniform(shot.mm_per_px))
    batch = lab.batch(job="panicles", mm_per_px=shot.mm_per_px)
    photo = lab.upload(batch, encode(shot.pixels))
    lab.work()
    result = lab.result(photo)
    axis = max((mark["points"] for mark in result["marks"]), key=len)
    lengths = [result["photo"]["summary"]["panicle_length_mm"]]
    for action, share in (("tip", 0.75), ("neck", 0.25)):
        assert (
            "off the panicle" in lab.correct(photo, action, points=[[3, 3]], status=422)["detail"]
        )
        moved = lab.correct(photo, action, points=[axis[int(share * len(axis))]])
        lengths.append(moved["photo"]["summary"]["panicle_length_mm"])
    assert np.divide(lengths, lengths[0]) == pytest.approx([1, 0.75, 0.5], abs=0.1)
    [row] = read_csv(lab.export(batch) / "panicles.csv")
    assert float(row["panicle_length_mm"]) == pytest.approx(lengths[-1], rel=1e-3)


def test_a_video_is_counted_played_and_exported(lab, read_csv, tmp_path, server_paths_in):
    size = (240, 160)
    strip, path = belt({"wheat": 6}, size_px=size, cover=0.1)
    clip = tmp_path / "belt.avi"
    writer = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"MJPG"), 30, size)
    for shot in film(strip.pixels, strip.outlines, path, size):
        writer.write(cv2.cvtColor(shot.pixels, cv2.COLOR_RGB2BGR))
    writer.release()
    batch = lab.batch(job="video")
    video = lab.upload(batch, clip.read_bytes(), "belt.avi")
    bad = lab.upload(batch, b"not a film", "bad.mp4")
    lab.work()

    result = lab.result(video)
    assert len(result["doubt"]) == result["photo"]["count"] == pytest.approx(6, abs=2)
    assert result["titles"]["track"] == "No." != result["titles"]["seed"]
    assert "bad.mp4" in lab.api("get", f"photos/{bad}")["message"]
    part = lab.viewer.get(f"/photos/{video}/files/annotated.webm", headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.getvalue()) == (206, b"\x1aE\xdf\xa3")
    out = lab.export(batch, overlays=True, formats=["xlsx"], labels="coco")
    assert len(read_csv(out / "seeds.csv")) == result["photo"]["count"]
    assert {f.name for f in (out / "videos/belt.avi").iterdir()} == {
        "annotated.webm",
        "tracks.txt",
        "labels",
    }
    assert {f.name.split("-")[0] for f in out.rglob("*.jpg")} == {"belt_avi_frame"}
    assert server_paths_in(out) == []
    assert lab.viewer.get(f"/projects/{lab.project.pk}/compare/").context["rows"]

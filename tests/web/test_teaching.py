"""Which photos a model learns from, and what its pages say of that."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django_tasks_db.models import DBTaskResult

from seedscope.web.models import Batch, Model


@pytest.fixture
def lots(lab, scene, finds):
    """Fills a batch with an analysed photo for each path, of the sample that is given with it."""

    def fill(paths, batch=None, empty=()):
        batch = batch or lab.batch()
        for seed, (path, sample) in enumerate(paths.items()):
            picture = scene("flax" if "flax" in path else "wheat", 3, seed)
            finds(picture.outlines[: 0 if path in empty else 3])
            lab.upload(batch, picture.png, path, sample=sample)
            lab.work()
        return batch

    return fill


def preview(lab, batch, **fields):
    form = {"source": "samples", "batches": batch, **fields}
    path = f"/projects/{lab.project.pk}/models/"
    return lab.analyst.get(path, form, headers={"HX-Request": "true"})


def classes(lab, batch, **fields):
    groups = preview(lab, batch, **fields).context["form"].sources.groups
    return {name: [photo.name for photo in photos] for name, photos in groups.items()}


def start(lab, batch):
    form = {"name": "Ours", "source": "samples", "batches": batch}
    return lab.analyst.post(f"/projects/{lab.project.pk}/models/", form, follow=True)


def test_a_class_is_the_folder_below_the_one_that_holds_all_lots(lab, lots):
    maize, flax = ["lots/maize/day1/a.png", "lots/maize/day2/a.png"], ["lots/flax/a.png"]
    batch = lots(dict.fromkeys([*maize, *flax, "lots/loose.png"], ""))
    assert classes(lab, batch) == {"maize": maize, "flax": flax}
    page = preview(lab, batch).text
    assert "<b>maize</b>, 2 photos" in page
    assert "nothing names their lot: lots/loose.png" in page


def test_a_sheet_leaves_typed_samples_alone_and_its_column_can_be_the_class(lab, lots, read_csv):
    sheet = SimpleUploadedFile(
        "s.csv", b"image,id,Variety\na.png,1,Ria\nb.png,2,Lux\nc.png,3,Lux\n"
    )
    form = {"name": "B", "job": "seeds", "scale": "none", "samples": sheet}
    lab.analyst.post(f"/projects/{lab.project.pk}/new-batch/", form)
    batch = lots({"a.png": "old", "b.png": "old", "c.png": "new"}, Batch.objects.get().pk)
    photos = lab.api("get", f"batches/{batch}/photos")["items"]
    for rows in (photos, read_csv(lab.export(batch) / "images.csv")):
        assert [row["sample"] for row in rows] == ["old", "old", "new"]
    assert classes(lab, batch) == {"old": ["a.png", "b.png"], "new": ["c.png"]}
    by_column = classes(lab, batch, class_from="sheet:Variety")
    assert by_column == {"Ria": ["a.png"], "Lux": ["b.png", "c.png"]}


def test_no_lot_is_left_out_without_a_word(lab, lots):
    batch = lots({"wheat/a.png": "", "flax/a.png": "", "oat/a.png": ""}, empty=["oat/a.png"])
    bad = lab.upload(batch, b"bad", "rye/a.png")
    assert "1 of its photos are still to be sent or analysed" in start(lab, batch).text
    lab.work()
    assert "Every photo of “rye” failed" in start(lab, batch).text
    assert not Model.objects.exists()
    lab.analyst.post(f"/photos/{bad}/delete/")
    start(lab, batch)
    lab.work()
    assert "No seed of “oat” was found" in Model.objects.get().message


def test_a_models_page_says_where_it_stands_what_it_learnt_from_and_what_uses_it(lab, lots):
    batch = lots({"wheat/a.png": "", "flax/a.png": "", "flax/b.png": ""}, empty=["flax/b.png"])
    lab.upload(batch, b"bad", "wheat/bad.png")
    lab.work()
    assert "Waiting for its turn" in start(lab, batch).text
    model = Model.objects.get()
    (task := DBTaskResult.objects.get()).claim("a worker")
    assert "Learning. You can" in lab.viewer.get(model.get_absolute_url()).text
    task.task.call(str(model.pk))
    lab.analyst.post(model.get_absolute_url())
    lab.batch(name="Harvest", classes=str(model.pk))
    page = lab.viewer.get(model.get_absolute_url()).text
    for text in (
        f'/batches/{batch}/">Batch</a>',
        "<b>flax</b>, 1 photo",
        "failed or were cancelled: wheat/bad.png",
        "no seed was found in them: flax/b.png",
        ">Harvest</a>",
    ):
        assert text in page
    assert start(lab, batch).context["model"].name == "Ours (2)"

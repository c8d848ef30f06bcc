"""A batch's samples and Compare give the figures of the export."""

import io
from dataclasses import replace

import numpy as np
import pypdfium2
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from seedscope.calibrate.scale import Scale
from seedscope.results.wording import shown
from seedscope.web.compare.comparison import _numbered
from seedscope.web.models import Analysis, Batch, Photo
from seedscope.web.photos import storage

SHEET = "sample,2024,variety,weight_g,customer\nP1,10,Arina,0.9,Mill\nP2,9,Arina,,\nP3,9,Forno,,\n"


@pytest.fixture
def add(lab, scene, finds):
    """Upload and analyse a photo of so many seeds."""
    sent = []

    def add(batch, name, count, *, scaled=True, labels=None, **fields):
        sent.append(name)
        outlines = scene().outlines[-count:]
        if labels:
            outlines = replace(outlines, label=np.array(labels, object))
        finds(outlines, scale=Scale.uniform(0.15) if scaled else None, classified=bool(labels))
        photo = lab.upload(batch, scene().png + bytes(len(sent)), name, **fields)
        lab.work()
        return photo

    return add


@pytest.fixture
def trial(lab, add):
    """Its first photos have neither a scale nor a row of the sheet."""
    form = {"name": "Trial", "job": "seeds", "scale": "none"}
    form["samples"] = SimpleUploadedFile("plots.csv", SHEET.encode())
    lab.analyst.post(f"/projects/{lab.project.pk}/new-batch/", form)
    batch = Batch.objects.get().pk
    for number in range(3):
        add(batch, f"{number}.png", 2, scaled=False)
    photos = [add(batch, f"P1/{n}.png", count) for n, count in enumerate((12, 6))]
    add(batch, "P2/a.png", 4)
    add(batch, "P2/b.png", 9, scaled=False)
    add(batch, "P3/a.png", 5)
    return batch, photos


def compared(lab, **query):
    return lab.viewer.get(f"/projects/{lab.project.pk}/compare/", query)


def test_screen_tables_certificate_and_exports_agree(lab, trial, read_csv):
    batch, photos = trial
    out = lab.export(batch, formats=["certificates", "brapi"], rice=True)
    table = {row["sample"]: row for row in read_csv(out / "summary_by_sample.csv")}
    assert (table["P1"]["tsw_g"], table["P2"]["count"], table["P2"]["n_length_mm"]) == (
        "50",
        "13",
        "4",
    )

    for row in lab.api("get", f"batches/{batch}/samples")["items"]:
        written = {n: c if isinstance(c, str) else f"{c:.6g}" for n, c in row.items()}
        assert written == {name: cell for name, cell in table[row["sample"]].items() if cell}
    rows = {row.name: row for row in compared(lab).context["rows"]}
    for name in ("P1", "P2", "P3"):
        figures = (float(table[name][c]) for c in ("mean_length_mm", "sd_length_mm", "n_length_mm"))
        assert rows[name][3:6] == pytest.approx(tuple(figures), 1e-5)
    for group, row in zip(
        read_csv(out / "summary_by_variety.csv"),
        compared(lab, by="sheet:variety").context["rows"],
        strict=False,
    ):
        figures = (float(group[f"{kind}_length_mm"] or "nan") for kind in ("mean", "se", "n"))
        assert row[3:6] == pytest.approx(tuple(figures), 1e-5, nan_ok=True)

    length, low, high = (
        shown(float(table["P1"][f"mean_length_mm{end}"])) for end in ("", "_low", "_high")
    )
    assert f"<td>50</td><td>{length}</td>" in lab.viewer.get(f"/batches/{batch}/").text
    assert (
        f"{length}</td><td>{low} to {high}" in lab.viewer.get(f"/photos/{photos[1]}/sample/").text
    )
    download = lab.viewer.get(f"/photos/{photos[1]}/certificate/").getvalue()
    documents = [
        pypdfium2.PdfDocument(f) for f in (io.BytesIO(download), out / "certificates/P1.pdf")
    ]
    screen, exported = (each[0].get_textpage().get_text_range() for each in documents)
    assert screen == exported
    assert f"{length} {low} to {high} 18" in screen
    assert f'"value": "{table["P1"]["mean_length_mm"]}"' in (out / "brapi.json").read_text()
    for each in documents:
        each.close()


def test_a_shared_weight_follows_the_photos_that_share_it(lab, trial):
    batch, (first, second) = trial
    assert lab.result(first)["headline"]["1000 seeds, g"] == pytest.approx(50)
    lab.analyst.post(f"/photos/{second}/delete/")
    assert lab.api("get", f"photos/{first}")["summary"]["tsw_g"] == pytest.approx(75)
    samples = lab.api("get", f"batches/{batch}/samples")["items"]
    assert [row["tsw_g"] for row in samples if "tsw_g" in row] == pytest.approx([75])


def test_menus_cover_every_photo_and_batch_and_numbers_sort_as_numbers(lab, trial):
    for _ in range(21):
        lab.batch()
    page = compared(lab, by="sheet:2024")
    assert [row[:3] for row in page.context["rows"]] == [
        ("9", 3, 18),
        ("10", 2, 18),
        ("(none)", 3, 6),
    ]
    assert page.context["trait"] == "Mean length, mm"
    assert len(page.context["form"].fields["batch"].choices) == 23


@pytest.mark.parametrize("by", ["photo", "sample", "batch"])
def test_what_only_shares_a_name_stays_apart(lab, add, by):
    for count in (3, 5):
        add(lab.batch(), "a.png", count, sample="A")
    rows = compared(lab, by=by).context["rows"]
    assert sorted(row.seeds for row in rows) == [3, 5]
    assert rows[0].name != rows[1].name


def test_a_share_covers_the_photos_that_lack_its_label(lab, add, read_csv):
    batch = lab.batch(job="mix", classes="rice-varieties")
    add(batch, "a.png", 4, labels=["weed", *["Basmati"] * 3])
    add(batch, "b.png", 12, labels=["Basmati"] * 12)
    [row] = compared(lab, by="batch", trait="percent_weed").context["rows"]
    total = {
        r["species"]: r["percent_count"] for r in read_csv(lab.export(batch) / "mix_total.csv")
    }
    assert row.value == float(total["weed"]) == 6.25
    assert [row.value for row in compared(lab, trait="percent_weed").context["rows"]] == [25, 0]


def test_results_stored_without_totals_pool_as_before(lab, trial):
    batch, _ = trial
    before = lab.api("get", f"batches/{batch}/samples")
    for stored in Analysis.objects.all():
        stored.result = storage.pack(replace(storage.unpack(stored.result), totals={}))
        stored.save()
    Photo.objects.update(totals=None, revision=9)
    assert lab.api("get", f"batches/{batch}/samples") == before
    assert not Photo.objects.filter(totals__isnull=True).exists()


def test_the_gallery_of_a_batch_links_each_stray_to_its_photo(lab, trial):
    batch, photos = trial
    page = lab.viewer.get(f"/batches/{batch}/together/")
    assert f'<a href="/photos/{photos[0]}/"><img src="data:image/jpeg;base64,/9j/' in page.text


def test_a_repeated_name_gets_a_number_that_no_other_has():
    assert _numbered(["a", "a", "a (2)"]) == ["a", "a (3)", "a (2)"]

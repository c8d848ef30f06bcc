"""The batch form and the REST schema against the command line, and forms sent twice or late."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from seedscope.core.settings import Settings, options_for
from seedscope.jobs import JOBS
from seedscope.web.batches.form import BatchForm
from seedscope.web.common.wording import for_browser, main_figures
from seedscope.web.models import Batch, Export, Invitation, Project, Token

FORM = {"name": "Batch", "job": "seeds", "scale": "none"}


def hidden_fields(client, path):
    page = client.get(path).text
    return dict(re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page))


def new_batch(lab, **fields):
    return lab.analyst.post(f"/projects/{lab.project.pk}/new-batch/", FORM | fields)


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_the_form_and_the_api_offer_each_job_its_options_and_no_others(lab, job):
    def offered(field):
        when, _, jobs = field.widget.attrs.get("data-when", "").partition(":")
        return when != "job" or job.name in jobs.split(",")

    fields = BatchForm(Batch(project=lab.project)).fields
    shown = {name for name, field in fields.items() if offered(field)}
    shown |= dict(fields["scale"].choices).keys()
    own = {"name", "job", "scale", "none", "file", "samples", "detector"}
    assert shown - own == options_for(job).keys() - {"model", "device"}

    schemas = lab.owner.get("/api/openapi.json").json()["components"]["schemas"]
    in_api = {*schemas["BatchIn"]["properties"], *schemas["BatchOptions"]["properties"]}
    assert {n for n in shown - own if not hasattr(fields.get(n), "allow_empty_file")} <= in_api


@pytest.mark.parametrize(
    ("job", "flags", "options"),
    [
        ("seeds", ["--weight-g", 0.5, "--moisture", 0], {"weight_g": 0.5, "moisture": 0}),
        ("seeds", ["--standard-moisture", 0], {"standard_moisture": 0}),
        ("mix", ["--crops"], {"crops": True}),
        ("grade", ["--crops", "--not-milled"], {"crops": True, "milled": False}),
        ("seeds", ["--region", "0,0,0.5,1"], {"region": "0,0,0.5,1"}),
    ],
)
def test_the_form_the_api_and_the_command_line_make_the_same_settings(
    lab, cli, scene, tmp_path, job, flags, options
):
    (photo := tmp_path / "a.png").write_bytes(scene(count=1, size_px=(120, 100)).png)
    classes = {"classes": "rice-varieties"} if job == "mix" else {}
    flags = [*flags, *(f"--classes={name}" for name in classes.values())]
    cli(job, photo, "-o", tmp_path / "out", *flags)
    typed = Settings(**json.loads((tmp_path / "out" / "run.json").read_text())["options"])
    new_batch(lab, job=job, **options, **classes)
    lab.batch(job=job, options=options, **classes)
    assert [batch.settings.to_json() for batch in Batch.objects.all()] == [typed.to_json()] * 2
    assert typed.given()


@pytest.mark.parametrize(
    ("given", "kept", "shown"),
    [
        ({"ruler": True}, True, "A ruler"),
        ({"card_mm": "85.6x54"}, [85.6, 54], "85.6 by 54"),
        ({"dpi": "file"}, "file", "own DPI tag"),
    ],
)
def test_each_kind_of_scale_outlasts_saving_the_form_unchanged(lab, given, kept, shown):
    batch = lab.batch(**given)
    form = lab.analyst.get(path := f"/batches/{batch}/settings/").context["form"]
    sent = {field.name: field.value() for field in form if field.value()}
    assert shown in lab.analyst.post(path, sent, follow=True).text
    assert Batch.objects.get().options == dict.fromkeys(given, kept)


def test_a_wrong_value_is_explained_beside_its_field_in_the_pages_words(lab):
    errors = (
        new_batch(lab, scale="dpi", dpi=0, moisture=0.14, classes="0" * 32).context["form"].errors
    )
    assert errors == {
        "dpi": ["This must be a number above 0."],
        "moisture": ["This must be a percentage such as 14."],
        "classes": ["This is not a valid choice. It may have been deleted."],
    }


def test_messages_name_fields_and_not_flags(settings):
    assert for_browser("Give --dpi a number. Use --dpi file. Add --overwrite. a --b.jpg") == (
        "Give “Dots per inch” a number. Use “Each scan's own DPI tag”."
    )
    assert for_browser("a --b.jpg is empty.") == "a --b.jpg is empty."


def test_a_graded_videos_headline_has_its_rates():
    row = {"count": 9, "mean_length_px": 4.0, "brokens_percent_mass": 0.0, "frames": 90}
    assert list(main_figures(JOBS["video"], row).values()) == [9, 4.0, 0.0]


def test_an_expired_page_is_told_so_in_plain_words(lab):
    (client := Client(enforce_csrf_checks=True)).force_login(lab.users["owner"])
    assert "page has expired" in client.post("/api/projects").json()["detail"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("recipe", b"species,tsw_g\nwheat,40\n", "'wheat' is not a taught class"),
        ("rules", b"[alerts]\nlenght = { min = 1 }\n", "lenght"),
    ],
)
def test_a_file_that_does_not_fit_the_other_settings_is_refused(lab, name, content, reason):
    file = SimpleUploadedFile("mine.txt", content)
    page = new_batch(lab, job="mix", classes="rice-varieties", **{name: file})
    assert reason in str(page.context["form"].errors.as_data())
    assert not Batch.objects.exists()


@pytest.mark.parametrize(
    ("job", "column"), [("seeds", "tsw_standard_g"), ("panicles", "panicle_length_mm")]
)
def test_rules_may_name_a_column_that_an_empty_photo_lacks(lab, job, column):
    rules = SimpleUploadedFile("rules.toml", f"[alerts]\n{column} = {{ min = 1 }}\n".encode())
    sheet = SimpleUploadedFile("plots.csv", b"sample,weight_g,moisture\nA,3,12\n")
    page = new_batch(lab, job=job, rules=rules, samples=sheet)
    assert Batch.objects.exists(), page.context["form"].errors


def test_options_that_would_fail_every_video_are_refused(lab):
    [error] = new_batch(lab, job="video", milled="True").context["form"].non_field_errors()
    assert error == "“Milled rice” needs “Grade”."


def test_a_form_left_open_keeps_a_colleagues_change(lab):
    path = f"/batches/{lab.batch(disc_mm=23)}/settings/"
    mine = FORM | {"scale": "disc_mm", "disc_mm": 23, "name": "Mine"}
    mine |= hidden_fields(lab.analyst, path)
    lab.owner.post(path, FORM | {"scale": "dpi", "dpi": 300})
    form = lab.analyst.post(path, mine).context["form"]
    assert "“Dots per inch” to 300" in form.non_field_errors()[0]
    assert Batch.objects.get().name == "Batch"
    lab.analyst.post(path, form.data.dict() | {"opened_with": form.opened_with()})
    assert Batch.objects.values_list("name", "options").get() == ("Mine", {"dpi": 300})


def test_a_form_sent_twice_makes_one_record_and_a_fresh_form_another(lab, analysed):
    project = f"/projects/{lab.project.pk}"
    for model, path, form in (
        (Project, "/", {"name": "Twice"}),
        (Batch, f"{project}/new-batch/", FORM),
        (Export, f"/batches/{analysed.batch}/exports/", {"overlays": "on"}),
        (Token, "/tokens/", {"name": "script"}),
        (Invitation, f"{project}/members/", {"role": 1}),
    ):
        before, sent = model.objects.count(), form | hidden_fields(lab.owner, path)
        assert lab.owner.post(path, sent).url == lab.owner.post(path, sent).url
        assert model.objects.count() == before + 1
        lab.owner.post(path, form | hidden_fields(lab.owner, path))
        assert model.objects.count() == before + 2


def test_a_ruler_or_a_card_is_chosen_as_the_scale(lab):
    path = f"/projects/{lab.project.pk}/new-batch/"
    lab.analyst.post(path, FORM | {"scale": "ruler", "name": "a"})
    lab.analyst.post(path, FORM | {"scale": "card_mm", "card_mm": "85.6 x 54", "name": "b"})
    chosen = dict(Batch.objects.values_list("name", "options"))
    assert chosen == {"a": {"ruler": True}, "b": {"card_mm": [85.6, 54]}}

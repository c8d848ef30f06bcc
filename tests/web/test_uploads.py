"""What becomes of each file, and of a batch that is cancelled or run again."""

import pytest

from seedscope.web.models import Photo


def send(lab, batch, content, name, **fields):
    lab.upload(batch, content, name, **fields)
    return lab.viewer.get(f"/batches/{batch}/").text


def control(lab, batch, button):
    answer = lab.analyst.post(
        f"/batches/{batch}/control/", {button: ""}, headers={"HX-Request": "true"}
    )
    assert answer.status_code == 204  # The page stays, with whatever it is still sending.
    return answer["HX-Trigger"]


def states():
    return list(Photo.objects.order_by("name").values_list("state", flat=True))


def test_the_same_bytes_count_once_under_any_name_and_the_page_says_so(lab, analysed, scene):
    page = send(lab, analysed.batch, scene().png, "copies/b.png")
    assert "copies/b.png is the same file as a.png, and counts once." in page
    lab.work()
    assert lab.api("get", f"batches/{analysed.batch}")["tally"]["seeds"] == 11


@pytest.mark.parametrize("analyse_first", [True, False])
def test_a_repeated_file_gains_a_sample_name_but_never_loses_one(lab, scene, finds, analyse_first):
    finds(scene().outlines)
    photo = lab.upload(batch := lab.batch(), scene().png)
    if analyse_first:
        lab.work()
    assert "Its sample is now “A”" in send(lab, batch, scene().png, "a.png", sample="A")
    assert "Its sample stays “A”" in send(lab, batch, scene().png, "a.png", sample="B")
    lab.work()
    assert lab.result(photo)["photo"]["summary"]["sample"] == "A"


def test_a_renamed_file_is_announced(lab, analysed):
    assert "so this one is a (2).png" in send(lab, analysed.batch, b"other", "a.png")


def test_unsent_and_refused_files_stay_listed_until_they_arrive(lab, analysed, scene):
    batch, late = analysed.batch, scene(seed=1).png
    files = [{"name": "b.png", "size": len(late), "sample": "B"}, {"name": "c.txt", "size": 1}]
    assert lab.api("post", f"batches/{batch}/expected", files)["unsent"] == 1
    page = lab.viewer.get(f"/batches/{batch}/").text
    assert "b.png has not arrived" in page
    assert "c.txt is not a file for this job" in page
    assert "1 <small>of 2</small>" in page
    assert "1 of 2 photos, 11 seeds so far" in lab.viewer.get(lab.project.get_absolute_url()).text
    assert "have not arrived: 1" in (lab.export(batch) / "run.json").read_text()

    assert "not arrived" not in send(lab, batch, late, "b.png")
    assert Photo.objects.get(name="b.png").sample == "B"
    control(lab, batch, "dismiss")
    assert "c.txt" not in lab.viewer.get(f"/batches/{batch}/").text


def test_cancelling_a_second_run_brings_back_the_results_and_their_checks(lab, analysed):
    lab.upload(analysed.batch, b"", "empty.png")
    lab.work()
    before = lab.api("patch", f"photos/{analysed.photo}", {"reviewed": True})
    control(lab, analysed.batch, "again")
    assert lab.api("get", f"batches/{analysed.batch}")["tally"]["seeds"] == 0
    assert "With a result from before: 1" in control(lab, analysed.batch, "cancel")
    lab.work()
    assert lab.result(analysed.photo)["photo"] == before
    assert states() == ["done", "failed"]


def test_cancelling_brings_back_no_result_of_other_settings(lab, analysed):
    form = {"name": "Batch", "job": "seeds", "scale": "dpi", "dpi": 300}
    lab.analyst.post(f"/batches/{analysed.batch}/settings/", form)
    control(lab, analysed.batch, "cancel")
    assert states() == ["cancelled"]
    page = lab.viewer.get(lab.project.get_absolute_url()).text
    assert "1 cancelled" in page
    assert "0 of 1 photo, 0 seeds so far" in page


def test_a_check_outlasts_a_run_only_if_the_result_is_the_same(lab, analysed, scene, finds):
    lab.api("patch", f"photos/{analysed.photo}", {"reviewed": True})
    for outlines, checked in ((scene().outlines[1:], True), (scene().outlines, False)):
        finds(outlines)
        control(lab, analysed.batch, "again")
        lab.work()
        assert Photo.objects.get().reviewed == checked


def test_retry_takes_the_failed_photos_and_continue_the_cancelled_ones(lab):
    lab.upload(batch := lab.batch(), b"bad", "a.png")
    lab.work()
    lab.upload(batch, b"late", "b.png")
    for button, expected in (
        ("retry", ["waiting", "cancelled"]),
        ("continue", ["failed", "waiting"]),
    ):
        control(lab, batch, "cancel")
        control(lab, batch, button)
        assert states() == expected


def test_a_cached_part_of_a_page_is_never_taken_for_the_page(lab, analysed):
    part = lab.viewer.get(f"/batches/{analysed.batch}/", headers={"HX-Request": "true"})
    assert "HX-Request" in part["Vary"]

"""Corrections through the API, and on into totals and exports."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from django.db import connection
from openpyxl import load_workbook

from seedscope.core.messages import Message
from seedscope.web.models import Analysis, Correction
from seedscope.web.photos import analysis, storage


def test_corrections_reach_every_total_and_export(lab, analysed, scene, read_csv):
    centres = scene().centres
    lab.correct(analysed.photo, "add", points=[centres[0]])
    lab.correct(analysed.photo, "delete", places=centres[1:4], by="owner")
    lab.correct(analysed.photo, "label", places=[centres[5]], label="sprouted")
    lab.correct(analysed.photo, "scale", points=[[0, 0], [100, 0]], mm=15)

    assert lab.api("get", f"batches/{analysed.batch}")["tally"]["seeds"] == 9
    assert "9 seeds" in lab.viewer.get(lab.project.get_absolute_url()).text
    out = lab.export(analysed.batch, formats=["xlsx", "crops"], labels="labelme", overlays=True)
    [image], seeds = read_csv(out / "images.csv"), read_csv(out / "seeds.csv")
    assert (image["count"], image["mm_per_px"], image["corrections"]) == ("9", "0.15", "4")
    [labelled] = [seed for seed in seeds if seed["label"]]
    assert labelled["label"] == "sprouted"
    assert [float(labelled["x_px"]), float(labelled["y_px"])] == pytest.approx(centres[5], abs=0.1)
    [added] = [s for s in seeds if np.hypot(*np.subtract(centres[0], xy(s))) < 3]
    true_length = 0.15 * scene().outlines.ellipses.length[0]
    assert float(added["length_mm"]) == pytest.approx(true_length, rel=0.06)
    assert load_workbook(out / "results.xlsx")["seeds"].max_row == 10
    assert len(list((out / "crops" / "a.png").iterdir())) == 9
    assert "sprouted" in next((out / "labels").rglob("*.json")).read_text()
    log = [(row["correction"], row["author"]) for row in read_csv(out / "corrections.csv")]
    assert log[:2] == [("Added a seed", "analyst"), ("Deleted 3 seeds", "owner")]


def xy(seed):
    return float(seed["x_px"]), float(seed["y_px"])


def test_the_models_output_is_kept_apart_and_undo_returns_to_it(lab, analysed, scene):
    before, found = lab.result(analysed.photo), bytes(Analysis.objects.get().found)
    [made] = lab.correct(analysed.photo, "delete", places=scene().centres[1:3])["corrections"]
    assert bytes(Analysis.objects.get().found) == found
    path = f"photos/{analysed.photo}/corrections/{made['id']}"
    undone = lab.api("patch", path, {"undone": True}, by="owner")
    assert undone["tables"] == before["tables"]
    assert undone["corrections"][0]["undone_by"] == "owner"
    assert lab.api("patch", path, {"undone": False})["photo"]["count"] == 9


def test_corrections_survive_a_run_that_finds_other_outlines(lab, analysed, scene, finds):
    truth, centres = scene().outlines, scene().centres
    lab.correct(analysed.photo, "add", points=[centres[0]])
    lab.correct(analysed.photo, "delete", places=[centres[1]])
    lab.correct(analysed.photo, "label", places=[centres[2]], label="durum")
    finds(truth[::-1].moved(shift=1.5))
    lab.api("post", f"batches/{analysed.batch}/run")
    lab.api("get", f"photos/{analysed.photo}/result", status=409)
    lab.work()
    result = lab.result(analysed.photo)
    assert result["photo"]["count"] == 11
    place = result["places"][result["tables"]["seeds"]["label"].index("durum")]
    assert place[:2] == pytest.approx(np.add(centres[2], 1.5), abs=0.1)


def test_two_people_who_edit_at_the_same_moment_lose_nothing(lab, analysed, scene, monkeypatch):
    describe, others = analysis.describe, [scene().centres[2]]

    def describe_while_another_saves(*arguments):
        if others:
            lab.correct(analysed.photo, "delete", places=[others.pop()], by="owner")
        return describe(*arguments)

    monkeypatch.setattr(analysis, "describe", describe_while_another_saves)
    result = lab.correct(analysed.photo, "delete", places=[scene().centres[1]])
    assert [c["author"] for c in result["corrections"]] == ["owner", "analyst"]
    assert (
        result["photo"]["count"] == len(storage.unpack(Analysis.objects.get().result).outlines) == 9
    )


def test_edits_from_many_connections_at_once_are_all_kept(transactional_db, lab, analysed, scene):
    def delete(by, places):
        for place in places:
            lab.correct(analysed.photo, "delete", places=[place], by=by)
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(delete, ("owner", "analyst"), (scene().centres[1:5], scene().centres[5:9])))
    result = lab.result(analysed.photo)
    assert (result["photo"]["count"], len(result["places"]), len(result["corrections"])) == (
        3,
        3,
        8,
    )


def test_notes_written_over_an_older_text_keep_what_others_wrote(lab, analysed):
    def write(notes, earlier):
        body = {"notes": notes, "earlier_notes": earlier}
        return lab.api("patch", f"photos/{analysed.photo}", body)["notes"]

    assert write("Wet.", "") == "Wet."
    assert write("Wet.\nMould.", "Wet.") == "Wet.\nMould."
    assert write("Wet.\nWeigh again.", "Wet.") == "Wet.\nMould.\nWeigh again."
    assert write("", "Wet.\nMould.\nWeigh again.") == ""


def test_splitting_and_merging_change_the_count(lab, analysed, scene):
    x, y = scene().centres[1]
    split = lab.correct(analysed.photo, "split", points=[[x - 5, y - 5], [x + 5, y + 5]])
    halves = sorted(split["places"], key=lambda place: place[2])[:2]
    merged = lab.correct(analysed.photo, "merge", places=halves)
    assert (split["photo"]["count"], merged["photo"]["count"]) == (12, 11)


def test_a_drawn_scale_can_serve_the_whole_batch(lab, analysed, scene):
    lab.correct(analysed.photo, "scale", points=[[0, 0], [0, 50]], mm=10, whole_batch=True)
    batch = lab.api("get", f"batches/{analysed.batch}")
    assert (batch["options"], batch["tally"]["waiting"]) == ({"mm_per_px": 0.2}, 1)


def test_a_gesture_that_means_nothing_gets_a_reason_and_is_not_kept(lab, analysed, scene):
    counted, empty = scene().centres[1], [3, 3]
    refusals = {
        "counted already": {"action": "add", "points": [counted]},
        "No seed stands out": {"action": "add", "points": [empty]},
        "outside the photo": {"action": "add", "points": [[-9, 3]]},
        "No seed is there": {"action": "delete", "places": [empty]},
        "crosses no outline": {"action": "split", "points": [empty, [3, 12]]},
        "two pieces or more": {"action": "merge", "places": [counted]},
        "Give a label": {"action": "label", "places": [counted], "label": " "},
        "too short": {"action": "scale", "points": [empty, empty], "mm": 5},
        "in millimetres": {"action": "scale", "points": [empty, counted]},
        "three corners": {"action": "region", "points": [empty, counted]},
        "Only a panicle": {"action": "neck", "points": [empty]},
        "takes 2 points": {"action": "split"},
        "greater than": {"action": "add", "points": [[-1e300, 0]]},
    }
    for reason, gesture in refusals.items():
        assert reason in str(lab.correct(analysed.photo, status=422, **gesture)["detail"])
    assert not Correction.objects.exists()


def test_a_seed_added_outside_the_region_is_refused(lab, analysed, scene):
    assert lab.correct(analysed.photo, "region", points=[[0, 0], [9, 0], [0, 9]])["places"] == []
    refusal = lab.correct(analysed.photo, "add", points=[scene().centres[0]], status=422)
    assert "outside the region" in refusal["detail"]


def test_a_persons_verdict_changes_the_grade(lab, scene, finds):
    finds(scene().outlines)
    photo = lab.upload(lab.batch(job="grade"), scene().png)
    lab.work()
    lab.correct(photo, "label", places=scene().centres, label="whole")
    lab.correct(photo, "label", places=scene().centres[:2], label="impurity")
    result = lab.correct(photo, "label", places=scene().centres[2:5], label="broken")
    summary = result["photo"]["summary"]
    assert (summary["count"], summary["broken_percent_count"]) == (10, pytest.approx(30))
    assert summary["impurity_percent_count"] == pytest.approx(100 / 6)


def test_checking_a_photo_leads_on_to_the_most_doubtful_one(lab, analysed, scene, finds):
    sure = lab.upload(analysed.batch, scene(seed=1).png, "b.png")
    lab.work()
    finds(scene().outlines, messages=(Message("The photo is blurred."),))
    blurred = lab.upload(analysed.batch, scene(seed=2).png, "c.png")
    lab.work()
    page = lab.viewer.get(f"/batches/{analysed.batch}/").text
    assert page.index("c.png") < page.index("a.png")
    chain = [analysed.photo, blurred, sure]
    following = [lab.analyst.post(f"/photos/{photo}/finish/").url for photo in chain]
    assert following == [f"/photos/{blurred}/", f"/photos/{sure}/", f"/batches/{analysed.batch}/"]

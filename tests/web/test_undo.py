"""Undo restores what was there or names what stands in its way, and labels outlast edits."""

import json

import numpy as np
import pytest
from PIL import Image

from seedscope.core.outlines import unit_circle
from seedscope.core.result import Mark
from seedscope.results.overlay import encode
from seedscope.web.models import Batch, Photo
from seedscope.web.photos import analysis


def toggle(lab, photo, correction, undone=True, status=None):
    path = f"photos/{photo}/corrections/{correction['id']}"
    return lab.api("patch", path, {"undone": undone}, status=status)


def cut(place, angle, off_centre=0.0):
    along = np.array([np.cos(angle), np.sin(angle)])
    middle = np.add(place[:2], off_centre * along[::-1] * (1, -1))
    return [(middle - 6 * along).tolist(), (middle + 6 * along).tolist()]


def split(lab, photo, place, angle=0.0):
    """The result, and the two halves with the larger first."""
    before = lab.result(photo)["places"]
    result = lab.correct(photo, "split", points=cut(place, angle, 1))
    return result, sorted((p for p in result["places"] if p not in before), key=lambda p: -p[2])


def seeds_of(result):
    labels = result["tables"]["seeds"]["label"]
    return {tuple(place): label for place, label in zip(result["places"], labels, strict=True)}


@pytest.mark.parametrize("then", ["delete", "split"])
def test_a_split_is_not_undone_under_an_edit_of_its_half(lab, analysed, scene, then):
    photo, whole = analysed.photo, lab.result(analysed.photo)["places"]
    _, [larger, _] = split(lab, photo, scene().centres[1])
    first, second = lab.correct(photo, then, places=[larger], points=cut(larger, 1.5))[
        "corrections"
    ]
    refusal = toggle(lab, photo, first, status=422)["detail"]
    assert f"depends on this one: “{second['summary']}”, by analyst" in refusal
    toggle(lab, photo, second)
    assert toggle(lab, photo, first)["places"] == whole
    assert "Redo it first" in toggle(lab, photo, second, False, status=422)["detail"]


def test_two_people_who_split_one_outline_make_two_seeds(lab, analysed, scene, monkeypatch):
    describe, centre = analysis.describe, scene().centres[1]
    [seen] = [p for p in lab.result(analysed.photo)["places"] if np.allclose(p[:2], centre, atol=1)]
    theirs = [cut(centre, 0)]

    def describe_while_another_saves(*arguments):
        if theirs:
            lab.correct(analysed.photo, "split", points=theirs.pop(), by="owner")
        return describe(*arguments)

    monkeypatch.setattr(analysis, "describe", describe_while_another_saves)
    for places in ([], [seen]):  # At the same moment, and later from a page that is out of date.
        refusal = lab.correct(
            analysed.photo, "split", points=cut(centre, 1.5), places=places, status=422
        )
        assert "Somebody else" in refusal["detail"]
    assert lab.result(analysed.photo)["photo"]["count"] == 12


@pytest.mark.parametrize("seed", range(4))
def test_any_undo_or_redo_reverses_exactly_its_own_edit_or_is_refused(lab, scene, finds, seed):
    """The model is each edit's first effect: the outlines that it took, and those that it gave."""
    rng, picture = np.random.default_rng(seed), scene(count=4, size_px=(200, 160))
    finds(picture.outlines[1:])
    photo = lab.upload(lab.batch(), picture.png)
    lab.work()
    result = lab.result(photo)
    first, effects, outcomes = seeds_of(result), {}, []

    def request(method, path, body):
        answer = getattr(lab.analyst, method)(
            f"/api/photos/{photo}/corrections{path}", body, content_type="application/json"
        )
        assert answer.status_code in (200, 422)
        return answer.json()

    def random_gesture(places):
        action = rng.choice(["add", "split", "split", "delete", "merge", "label"])
        if action == "add" or not places:
            return {"action": "add", "points": [picture.centres[rng.integers(4)]]}
        one = places[rng.integers(len(places))]
        nearest = sorted(places, key=lambda p: np.hypot(p[0] - one[0], p[1] - one[1]))
        return {
            "action": action,
            "places": nearest[: 2 if action == "merge" else 1],
            "points": cut(one, rng.uniform(0, np.pi), rng.uniform(-2, 2)),
            "label": rng.choice(["rye", "oat"]),
        }

    for _ in range(60):
        before = seeds_of(result).keys()
        if effects and rng.random() < 0.55:
            chosen = rng.choice(result["corrections"])
            answer = request("patch", f"/{chosen['id']}", {"undone": not chosen["undone"]})
            outcomes.append("detail" not in answer)
            if "detail" in answer:
                others = (c["summary"] for c in result["corrections"] if c is not chosen)
                assert any(f"“{summary}”" in answer["detail"] for summary in others)
                continue
            taken, given = effects[chosen["id"]][:: 1 if chosen["undone"] else -1]
            assert taken <= before
            assert seeds_of(answer).keys() == before - taken | given
        else:
            if "detail" in (answer := request("post", "", random_gesture(result["places"]))):
                continue
            after = seeds_of(answer).keys()
            effects[answer["corrections"][-1]["id"]] = before - after, after - before
        result = answer

    for correction in reversed(result["corrections"]):
        result = toggle(lab, photo, correction)
    assert seeds_of(result) == first
    assert set(outcomes) == {True, False}


@pytest.mark.parametrize("class_first", [True, False])
def test_a_grade_and_a_class_leave_each_other_alone(lab, scene, finds, class_first):
    finds(scene().outlines)
    photo, at = lab.upload(lab.batch(job="grade"), scene().png), scene().centres
    lab.work()
    grades = [("whole", at[5:]), ("broken", at[:3]), ("impurity", at[3:5])]
    for label, places in [("Basmati", at), *grades] if class_first else [*grades, ("Basmati", at)]:
        result = lab.correct(photo, "label", places=places, label=label)
    seeds = result["tables"]["seeds"]
    assert sorted(seeds["label"]) == ["broken"] * 3 + ["impurity"] * 2 + ["whole"] * 7
    assert (set(seeds["class"]), set(result["doubt"])) == ({"Basmati"}, {0})


def test_a_label_outlasts_redrawing_splitting_and_merging(lab, analysed, scene):
    photo, centre, ellipses = analysed.photo, scene().centres[1], scene().outlines.ellipses
    lab.correct(photo, "label", places=[centre], label="durum")
    along = np.linalg.eigh(ellipses.shape[1])[1][:, 1] * ellipses.length[1] / 2
    redrawn = lab.correct(photo, "add", points=[(centre + s * along).tolist() for s in (-1, 1)])
    assert (redrawn["photo"]["count"], redrawn["corrections"][1]["summary"]) == (
        11,
        "Redrew a seed",
    )
    halved, halves = split(lab, photo, centre)
    merged = lab.correct(photo, "merge", places=halves)
    labelled = [r["tables"]["seeds"]["label"].count("durum") for r in (redrawn, halved, merged)]
    assert labelled == [1, 2, 1]


def draw_scale(lab, photo, mm, whole_batch=False):
    line = {"points": [[0, 0], [100, 0]], "mm": mm, "whole_batch": whole_batch}
    made = lab.correct(photo, "scale", **line)["corrections"][-1]
    lab.work()
    return made


def scales():
    return [photo.summary.get("mm_per_px") for photo in Photo.objects.order_by("name")]


def test_a_scale_for_the_whole_batch_is_the_batchs_to_undo_or_change(lab, scene, finds):
    finds(scene().outlines)
    photo = lab.upload(batch := lab.batch(mm_per_px=0.1), scene().png)
    lab.upload(batch, scene(seed=1).png, "b.png")
    lab.work()
    drawn = draw_scale(lab, photo, 20, whole_batch=True)
    assert scales() == [0.2, 0.2]
    for undone, scale in ((True, 0.1), (False, 0.2)):
        toggle(lab, photo, drawn, undone)
        lab.work()
        assert scales() == [scale, scale]

    form = {"name": "Batch", "job": "seeds", "scale": "mm_per_px", "mm_per_px": 0.3}
    lab.analyst.post(f"/batches/{batch}/settings/", form)
    lab.work()
    assert "changed since" in toggle(lab, photo, drawn, status=422)["detail"]
    assert (scales(), Batch.objects.get().options) == ([0.3, 0.3], {"mm_per_px": 0.3})


def test_a_photo_with_its_own_scale_is_marked(lab, analysed, read_csv):
    def marked():
        return "Own scale" in lab.viewer.get(f"/batches/{analysed.batch}/").text

    assert not marked()
    draw_scale(lab, analysed.photo, 15)
    assert marked()
    assert read_csv(lab.export(analysed.batch) / "images.csv")[0]["own_scale"] == "1"
    draw_scale(lab, analysed.photo, 20, whole_batch=True)
    assert (marked(), scales()) == (False, [0.2])


def test_a_stain_bare_ground_and_the_coin_are_not_added(lab, scene, finds):
    pixels = np.pad(scene().pixels, ((0, 0), (0, 900), (0, 0)), constant_values=235)
    y, x = np.indices(pixels.shape[:2])
    pixels[np.hypot(x - 700, y - 180) < 100] = 190
    pixels[np.hypot(x - 900, y - 60) < 30] = 90
    finds(scene().outlines, marks=(Mark(unit_circle() * 30 + (900, 60), "scale", closed=True),))
    photo = lab.upload(lab.batch(), encode(pixels, ".png"))
    lab.work()
    for reason, points in (
        ("No seed stands out", [[700, 180]]),
        ("No seed of that size", [[1000, 180], [1350, 180]]),
        ("not a seed", [[900, 60]]),
        ("not a seed", [[870, 60], [930, 60]]),
    ):
        assert reason in lab.correct(photo, "add", points=points, status=422)["detail"]
    # A large thing that is really there can still be drawn.
    assert lab.correct(photo, "add", points=[[600, 180], [800, 180]])["photo"]["count"] == 13


def test_a_swipe_is_no_region(lab, analysed):
    swipe = [[x, 100 + x % 3] for x in range(20, 400, 10)]
    assert "no area" in lab.correct(analysed.photo, "region", points=swipe, status=422)["detail"]


def test_a_data_set_shows_no_seed_outside_the_region(lab, scene, finds):
    picture = scene(ground=(0.16, 0.2, 0.3))
    finds(picture.outlines)
    photo = lab.upload(batch := lab.batch(), picture.png)
    lab.work()
    kept = lab.correct(photo, "region", points=[[0, 0], [240, 0], [240, 360], [0, 360]])["places"]
    out = lab.export(batch, labels="labelme")
    assert (
        0 < len(json.loads(next(out.rglob("a.png.json")).read_text())["shapes"]) == len(kept) < 12
    )
    with Image.open(next(out.rglob("a.png.jpg"))) as image:
        pixels = np.asarray(image).astype(int)
    for x, y in np.array(picture.centres, int):
        assert (np.abs(pixels[y, x] - picture.pixels[y, x]).max() < 20) == (x < 240)

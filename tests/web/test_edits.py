"""The pure operations, and the tracing of gestures."""

import json
import zlib
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from seedscope.calibrate.lens import Lens
from seedscope.calibrate.scale import Scale
from seedscope.core.errors import SeedscopeError
from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Kind, Outlines, unit_circle
from seedscope.core.result import Found, Mark, Result
from seedscope.core.srgb import ColourCorrection
from seedscope.web.photos import storage
from seedscope.web.photos.doubts import seed_doubts
from seedscope.web.photos.edits import Edit, correct
from seedscope.web.photos.places import places_of
from seedscope.web.review import tracing


def ellipses(*shapes):
    """From (x, y, half length, half width)."""
    return Outlines.certain([unit_circle() * shape[2:] + shape[:2] for shape in shapes])


def centres(found):
    return sorted(found.outlines.ellipses.centre.round().tolist())


LEFT, RIGHT, BOTH = (40, 50, 20, 8), (80, 50, 20, 8), (60, 50, 40, 9)


def test_a_deletion_follows_its_seed_into_a_run_with_other_numbers_and_outlines():
    delete = Edit("delete", places_of(ellipses(LEFT)).tolist())
    assert centres(correct(Found(ellipses(RIGHT, (42, 51, 21, 9))), [delete])) == [[80, 50]]


def test_a_deletion_spares_the_neighbours_once_its_seed_is_gone():
    speck = (85, 50, 4, 3)
    for gone, stays in ((speck, RIGHT), (LEFT, (40, 57, 20, 8))):
        delete = Edit("delete", places_of(ellipses(gone)).tolist())
        assert centres(correct(Found(ellipses(gone, stays)), [delete, delete])) == [[*stays[:2]]]


def test_an_added_seed_counts_once_when_a_later_run_finds_it_too():
    add = Edit("add", polygons=ellipses(LEFT).points.tolist())
    for run in (ellipses(RIGHT), ellipses(RIGHT, (41, 50, 19, 8))):
        assert centres(correct(Found(run), [add, add])) == [[40, 50], [80, 50]]


def test_a_seed_added_across_another_leaves_it_there():
    add = Edit("add", polygons=ellipses((40, 50, 8, 20)).points.tolist())
    assert len(correct(Found(ellipses(LEFT)), [add]).outlines) == 2


def test_a_region_may_bend_round_a_seed():
    horseshoe = [(0, 0), (99, 0), (99, 20), (60, 20), (60, 80), (99, 80), (99, 99), (0, 99)]
    found = correct(Found(ellipses(LEFT, RIGHT)), [Edit("region", polygons=[horseshoe])])
    assert centres(found) == [[40, 50]]


@pytest.mark.parametrize("later_run", [[BOTH], [LEFT, RIGHT], [LEFT], []])
def test_a_split_and_a_merge_hold_whatever_a_later_run_finds(later_run):
    one, two = ellipses(BOTH), ellipses(LEFT, RIGHT)
    split = Edit("split", places_of(one).tolist(), two.points.tolist())
    merge = Edit("merge", places_of(two).tolist(), one.points.tolist())
    assert centres(correct(Found(ellipses(*later_run)), [split])) == [[40, 50], [80, 50]]
    assert centres(correct(Found(ellipses(*later_run)), [merge])) == [[60, 50]]


def test_a_label_changes_the_kind_only_if_it_names_one():
    found = Found(replace(ellipses(LEFT), kinds=np.eye(4)[[Kind.BROKEN]]))
    for label, kind in (("durum", Kind.BROKEN), ("whole", Kind.SEED), ("stone", Kind.FOREIGN)):
        outlines = correct(found, [Edit("label", [(40, 50)], label=label)]).outlines
        assert (outlines.label[0], outlines.confidence[0], outlines.kind[0]) == (label, 1, kind)
    assert found.outlines.label[0] == ""


def test_the_last_region_holds_and_an_empty_one_lifts_it():
    found = Found(ellipses(LEFT, RIGHT))
    left, right = (
        Edit("region", polygons=[[(x, 0), (x + 60, 0), (x + 60, 99), (x, 99)]]) for x in (0, 60)
    )
    assert centres(correct(found, [left, right])) == [[80, 50]]
    assert len(correct(found, [left, Edit("region")]).outlines) == 2


def test_a_known_distance_replaces_the_scale_and_what_was_said_of_it():
    found = Found(ellipses(LEFT), messages=(Message("No disc.", Cause.SCALE), Message("Blurred.")))
    found = correct(found, [Edit("scale", points=[(0, 0), (30, 40)], mm=10)])
    assert (found.scale.mm_per_px, found.messages) == (0.2, ("Blurred.",))


@pytest.mark.parametrize("ground", [(0.16, 0.2, 0.3), (0.93, 0.93, 0.93)])
@pytest.mark.parametrize(("species", "touching"), [("wheat", 0), ("wheat", 0.9), ("flax", 0.9)])
def test_a_click_traces_the_seed_under_it(scene, ground, species, touching):
    photo = scene(species, count=20, ground=ground, touching=touching)
    truth, errors = photo.outlines, []
    for row, centre in enumerate(truth.ellipses.centre):
        known = truth[np.arange(len(truth)) != row]
        traced = tracing.trace(photo.pixels, known, centre + 2)
        errors.append(abs(traced.ellipses.length[0] / truth.ellipses.length[row] - 1))
    assert np.median(errors) < 0.05
    assert np.percentile(errors, 90) < 0.15


def test_a_click_needs_no_known_seed_but_does_need_a_seed(scene):
    photo, nothing = scene(), Outlines.certain([])
    traced = tracing.trace(photo.pixels, nothing, np.array(photo.centres[0]))
    assert traced.ellipses.area[0] == pytest.approx(photo.outlines.ellipses.area[0], rel=0.1)
    with pytest.raises(SeedscopeError, match="No seed stands out"):
        tracing.trace(photo.pixels, photo.outlines, np.array([3.0, 3.0]))


def test_a_cut_and_a_merge_give_the_outline_back():
    whole = ellipses(BOTH)
    halves = tracing.split(whole, np.array([[60.0, 30], [60, 70]]))
    assert halves.ellipses.area == pytest.approx([whole.ellipses.area[0] / 2] * 2, rel=0.03)
    assert tracing.merge(halves).ellipses.axes == pytest.approx(whole.ellipses.axes, rel=0.03)


def test_a_sliver_and_distant_pieces_are_refused():
    with pytest.raises(SeedscopeError, match="sliver"):
        tracing.split(ellipses(BOTH), np.array([[21.0, 30], [21, 70]]))
    with pytest.raises(SeedscopeError, match="too far apart"):
        tracing.merge(ellipses(LEFT, (200, 50, 20, 8)))


def test_weak_unknown_and_double_sized_seeds_are_the_doubtful_ones():
    seeds = {
        "seed": np.arange(8),
        "score": np.array([0.4, *[0.95] * 7]),
        "confidence": np.full(8, np.nan),
        "label": np.array(["", "unknown", *[""] * 6], object),
        "area_px": np.array([100.0, 100, 200, 98, 104, 95, 101, 30]),
        "flags": np.array([*[""] * 7, "cut"], object),
    }
    assert np.flatnonzero(seed_doubts(seeds) >= 0.5).tolist() == [0, 1, 2]


def test_the_first_releases_messages_and_labels_keep_their_meaning():
    def first_version(value):
        about = json.dumps({"version": 1, "value": value}).encode()
        arrays = {"confidence": np.array([1, 0.9999]), "about": np.frombuffer(about, np.uint8)}
        arrays |= {name: getattr(ellipses(LEFT, LEFT), name) for name in numeric}
        return storage.unpack(zlib.compress(safetensors.numpy.save(arrays)))

    numeric = ("points", "score", "kinds", "visible")
    outlines = {name: {"array": name} for name in (*numeric, "confidence")}
    outlines = {"Outlines": outlines | {"label": {"texts": ["rye", "oat"]}}}
    said = {"messages": ["No disc.", "Blurred."], "scale_messages": ["No disc."]}
    found = first_version({"Found": {"outlines": outlines, **said}})
    assert found.outlines.by_person.tolist() == [True, False]
    assert found.messages == ("No disc.", "Blurred.")
    assert [message.cause == Cause.SCALE for message in found.messages] == [True, False]


def test_a_stored_white_balance_still_corrects_the_colour():
    about = {"version": 2, "value": {"Found": {"outlines": None, "white_balance": [2, 1, 1]}}}
    arrays = {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)}
    found = storage.unpack(zlib.compress(safetensors.numpy.save(arrays)))
    assert found.colour([100, 100, 100]) == pytest.approx([138, 100, 100], abs=1)


def test_what_is_stored_comes_back_the_same():
    scale = replace(Scale.uniform(0.1), lens=Lens(0.1, 0.0, 40, 30))
    marks, stalks = (Mark(np.ones((1, 2)), "tip"),), np.eye(3, dtype=np.uint8)
    for outlines in (ellipses(LEFT), ellipses()):
        found = Found(
            outlines,
            scale,
            ("Blurred.",),
            stalks,
            marks,
            "稻 007",
            ColourCorrection(np.eye(3), 0.8),
        )
        table = {"label": np.array(["=é"], object), "x": np.array([np.nan])}
        for value in (found, Result({"count": 1, "mean": np.nan}, {"seeds": table}, outlines)):
            assert repr(storage.unpack(storage.pack(value))) == repr(value)

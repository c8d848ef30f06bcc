import cv2
import numpy as np
import pytest

from seedscope import analyse
from seedscope.core.errors import UsageError
from seedscope.core.outlines import Kind
from seedscope.detect import load_detector
from seedscope.detect.prediction import Predictor
from seedscope.detect.pyramid import Pyramid
from seedscope.detect.tuning import Tuning
from seedscope.simulate.camera import photograph
from seedscope.simulate.canvas import Canvas
from seedscope.simulate.samples import render_sample
from seedscope.simulate.species import Species
from seedscope.simulate.sprites import seed_sprite


def detect(pixels, **options):
    return load_detector(threads=1).detect(pixels, **options).outlines


def share_found(truth, found):
    """The share of true objects with a found one of their place and size."""
    apart = np.linalg.norm(truth.ellipses.centre[:, None] - found.ellipses.centre, axis=2)
    same_size = (
        np.abs(found.ellipses.length[apart.argmin(axis=1)] / truth.ellipses.length - 1) < 0.2
    )
    return np.mean((apart.min(axis=1) < truth.ellipses.width / 2) & same_size)


@pytest.fixture(scope="module")
def wheat():
    return render_sample({"wheat": 200}, touching=0.7, seed=3)


@pytest.mark.parametrize(
    ("counts", "mm_per_px", "size_px"),
    [
        ({"paddy": 150}, 0.12, (1200, 900)),
        ({"soybean": 60}, 0.12, (1200, 900)),
        ({"sesame": 60}, 0.22, (4000, 3000)),
        ({"wheat": 1}, 0.02, (1200, 900)),
        ({"pumpkin": 8, "red clover": 40}, 0.06, (2000, 1500)),
    ],
    ids=["slender", "round", "8 px wide in 12 MP", "a third of the frame", "mixed sizes"],
)
def test_seeds_of_any_size_are_found_with_no_settings(counts, mm_per_px, size_px):
    sample = render_sample(counts, mm_per_px=mm_per_px, size_px=size_px, touching=0.3)
    found = detect(sample.pixels)
    assert len(found) == pytest.approx(len(sample.outlines), rel=0.03)
    assert share_found(sample.outlines, found) >= 0.95


def test_a_disc_is_told_from_seeds():
    sample = render_sample({"wheat": 60}, disc_mm=23, ground=(0.85, 0.85, 0.85))
    kinds = np.bincount(detect(sample.pixels).kind, minlength=len(Kind))
    assert (kinds[Kind.DISC], kinds[Kind.SEED]) == (1, pytest.approx(60, abs=1))


@pytest.mark.parametrize(
    "change",
    [
        np.rot90,
        np.fliplr,
        lambda p: cv2.resize(p, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    ],
    ids=["turned", "mirrored", "halved"],
)
def test_the_count_does_not_depend_on_how_the_photo_was_taken(wheat, change):
    assert len(detect(change(wheat.pixels))) == pytest.approx(len(wheat.outlines), rel=0.01)


def test_a_tiled_run_equals_an_untiled_one(wheat):
    network = load_detector(threads=1).cells
    whole, tiled = (
        Predictor(network, Pyramid(wheat.pixels), Tuning(), tile_blocks=blocks)
        .predict(0.5)
        .outlines
        for blocks in (100, 5)
    )
    assert len(whole) == len(tiled)
    apart = np.linalg.norm(whole.ellipses.centre[:, None] - tiled.ellipses.centre, axis=2)
    assert np.median(apart.min(axis=1)) < 0.05
    assert apart.min(axis=1).max() < 0.5


def test_an_earlier_frames_scales_find_the_same_seeds(wheat):
    first = load_detector(threads=1).detect(wheat.pixels)
    assert len(detect(wheat.pixels, scales=first.scales)) == pytest.approx(
        len(first.outlines), abs=1
    )


@pytest.mark.parametrize("size_px", [(1, 1), (3, 900), (700, 500)])
@pytest.mark.parametrize("ground", [(0.02, 0.02, 0.02), (0.9, 0.9, 0.9)])
def test_an_empty_surface_of_any_size_has_no_objects(size_px, ground):
    assert len(detect(render_sample({}, size_px=size_px, ground=ground).pixels)) == 0


def test_a_file_that_is_no_model_and_a_missing_device_are_named(tmp_path):
    (tmp_path / "notes.onnx").write_text("hello")
    with pytest.raises(UsageError, match=r"notes\.onnx is not an ONNX model"):
        load_detector(tmp_path / "notes.onnx")
    with pytest.raises(UsageError, match="no device 'abacus'"):
        load_detector(device="abacus")


def lying_apart(species, count, width_px, ground=(0.15, 0.4, 0.75)):
    rng, canvas = np.random.default_rng(0), Canvas(np.ones((600, 800, 3)) * ground)
    places = [(400, 300)] if count == 1 else [(x, y) for x in (160, 400, 640) for y in (160, 440)]
    for place in places:
        canvas.place(seed_sprite(species, width_px, rng), place, rng.uniform(0, 0.5))
    return photograph(canvas.render(), rng)


@pytest.mark.parametrize(
    ("traits", "count", "width_px"),
    [
        ({"length_mm": 1.3}, 1, 500),
        ({"length_mm": 1.4, "pits": 0.8, "pit_size": 0.05}, 1, 380),
        ({"length_mm": 2.5, "tuft": 1.5}, 6, 36),
        ({"length_mm": 1.6, "hair": 0.6}, 6, 60),
        ({"length_mm": 3, "curl": 2.6, "shoulders": 3}, 6, 50),
        ({"length_mm": 1.3, "patch": "end"}, 6, 100),
        ({"length_mm": 2.2, "streak": 1}, 6, 70),
        ({"length_mm": 1, "colour": (0.05, 0.05, 0.05), "gloss": 1.5, "lumps": 0}, 6, 90),
    ],
    ids=["fills the frame", "pitted", "tufted", "hairy", "curled", "two-tone", "striped", "glossy"],
)
def test_a_seed_of_any_form_counts_once(traits, count, width_px):
    species = Species(**{"width_mm": 1, "colour": (0.6, 0.4, 0.2)} | traits)
    assert analyse(lying_apart(species, count, width_px)).summary["count"] == count


def test_seeds_in_a_dish_are_not_the_pattern_of_one_large_seed():
    sample = render_sample({"soybean": 30}, size_px=(500, 500), mm_per_px=0.25, ground=(0.9,) * 3)
    dish = cv2.copyMakeBorder(sample.pixels, *[200] * 4, cv2.BORDER_REPLICATE)
    dish[np.hypot(*(np.indices((900, 900)) - 450)) > 360] = 40
    assert analyse(dish).summary["count"] == len(sample.outlines)


def test_a_models_own_numbers_travel_in_its_file():
    tuning = load_detector(threads=1).tuning
    assert tuning != Tuning()
    assert Tuning.read(tuning.metadata()) == tuning

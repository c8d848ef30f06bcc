"""Purity, corrected for the model's errors."""

import numpy as np
import pytest

from seedscope import Settings
from seedscope.classify.confusion import Confusion
from seedscope.core.estimates import wilson
from seedscope.core.outlines import Kind


def lot(**counts):
    return [(7, 3, name) for name, count in counts.items() for _ in range(count)]


def test_purity_has_three_parts_by_count_and_by_mass(tray, model):
    seeds = [*lot(Arborio=16), *[(3.5, 3, "Basmati")] * 2]
    seeds += [(3.5, 3, "Arborio", Kind.BROKEN), (3.5, 3, "unknown", Kind.FOREIGN)]
    found = tray.photo(seeds, Settings(classes=model(0)))[1].summary
    parts = ("pure_seed", "other_seed", "inert")
    assert [found[f"{part}_percent_count"] for part in parts] == pytest.approx([80, 10, 10])
    by_mass = [found[f"{part}_percent_mass"] for part in parts]
    assert by_mass == pytest.approx([1600 / 18, 100 / 18, 100 / 18], rel=0.01)


def test_a_pure_lot_reads_pure_though_the_model_mistakes_some_of_it(tray, model):
    result = tray.photo(lot(Arborio=92, Basmati=8), Settings(classes=model(8)))[1]
    found = result.summary
    assert (result.status, found["off_types"], found["count_Basmati"]) == ("ok", 8, 8)
    assert found["purity_percent"] == pytest.approx(100, abs=0.5)
    assert found["purity_percent_low"] < 100 * wilson(100, 100)[1] - 3


def test_a_person_s_labels_are_not_corrected(tray, model):
    seeds = [*lot(Arborio=92), *[(7, 3, "Basmati", Kind.SEED, True)] * 8]
    found = tray.photo(seeds, Settings(classes=model(8)))[1].summary
    assert found["purity_percent"] == pytest.approx(92)


def test_a_weak_model_gives_no_purity_and_says_why(tray, model, tmp_path):
    photos = {"a.jpg": lot(Arborio=22, Basmati=18), "b.jpg": lot(Jasmine=39, Basmati=1)}
    saved = tray.run(tmp_path / "out", photos, Settings(classes=model(25)))
    for weak, sound in (tray.rows(saved), tray.rows(saved, "images")):
        assert np.isnan([weak["purity_percent"], weak["pure_seed_percent_mass"]]).all()
        assert weak["message"].count("cannot support a purity") == 1
        assert "mistook Arborio and Basmati" in weak["message"]
        assert (sound["status"], sound["purity_percent"]) == ("ok", pytest.approx(97.5))


def test_classes_without_a_confusion_give_plain_shares_and_the_sample_says_so(
    tray, model, tmp_path
):
    photos = {"a.jpg": lot(Arborio=22, Basmati=18)}
    [row] = tray.rows(tray.run(tmp_path / "out", photos, Settings(classes=model(None))))
    assert (row["purity_percent"], row["status"]) == (55, "warning")
    assert "not corrected" in row["message"]


@pytest.mark.parametrize(("seeds", "held_out"), [(200, 40), (5000, 40), (5000, 1000)])
@pytest.mark.parametrize("purity", [0.995, 0.9, 0.6])
def test_the_interval_covers_the_true_purity(purity, seeds, held_out):
    rng = np.random.default_rng(0)
    rates = np.array([[0.92, 0.05, 0.03], [0.06, 0.92, 0.02]])
    covered = []
    for _ in range(100):
        confusion = Confusion.of([rng.multinomial(held_out, row) for row in rates], 3)
        seen = rng.multinomial(seeds, [purity, 1 - purity] @ rates)
        corrected = seen @ confusion.origins(seen)
        _, low, high = wilson(corrected, seeds, confusion.errors(seen, corrected))[:, 0]
        covered.append(low <= purity <= high)
    assert np.mean(covered) >= 0.92

import numpy as np
import pytest

from seedscope.core.result import table_of
from seedscope.results.groups import summarise_by


def test_a_group_s_traits_are_those_of_all_its_seeds_together():
    rng = np.random.default_rng(0)
    lots = [rng.normal(mean, 0.5, count) for mean, count in ((6, 40), (8, 5), (7, 1))]
    rows = [
        {
            "treatment": "dry",
            "status": "ok",
            "count": len(lot) + 1,
            "measured": len(lot),
            "mean_length_mm": lot.mean(),
            "sd_length_mm": lot.std(ddof=1) if len(lot) > 1 else np.nan,
            "tsw_g": weight,
        }
        for lot, weight in zip(lots, (40.0, 44.0, np.nan), strict=True)
    ]
    rows += [
        {"treatment": "dry", "status": "warning", "count": 9, "measured": 9},
        {"treatment": "dry", "status": "error"},
        {"treatment": "", "status": "ok", "count": 100},
    ]
    summary = {name: cell for name, [cell] in summarise_by(table_of(rows), "treatment").items()}
    seeds = np.concatenate(lots)
    assert (summary["photos"], summary["count"]) == (4, 58)
    assert summary["mean_length_mm"] == pytest.approx(seeds.mean())
    assert summary["sd_length_mm"] == pytest.approx(seeds.std(ddof=1))
    assert (summary["mean_tsw_g"], summary["sd_tsw_g"]) == pytest.approx((42, 8**0.5))

"""The branching, from known grains and stalks."""

import numpy as np
import pytest

from seedscope.jobs.panicles.columns import COLUMNS


@pytest.fixture(scope="module")
def spread(shoot, from_truth):
    """Six plans, each with its result."""
    photos = (shoot("spread", seed=seed) for seed in range(6))
    return [(photo.plans[0], from_truth(photo)) for photo in photos]


def test_a_spread_panicle_gets_its_primary_branches(spread):
    misses, length_errors = [], []
    for plan, result in spread:
        branches = result.tables["branches"]
        misses.append(abs(result.summary["primary_branches"] - len(plan.branch_lengths)))
        length_errors.append(abs(branches["branch_length_px"][0] / plan.branch_lengths[0] - 1))
        on_each = np.bincount(result.tables["seeds"]["branch"].astype(int))[1:]
        assert on_each.tolist() == branches["grains_visible"].tolist()
    assert np.mean(misses) <= 0.5
    assert np.median(length_errors) < 0.06


def test_nodes_lie_where_the_branches_leave_the_rachis(spread):
    rachis_errors, node_errors = [], []
    for plan, result in spread:
        nodes, summary = result.tables["nodes"], result.summary
        rachis_errors.append(abs(summary["rachis_length_px"] / plan.branch_nodes[-2] - 1))
        node_errors += list(np.abs(nodes["from_neck_px"][:, None] - plan.branch_nodes).min(axis=1))
        assert nodes["internode_length_mm"][1:] == pytest.approx(np.diff(nodes["from_neck_mm"]))
        assert nodes["primary_branches"].sum() == summary["primary_branches"]
    assert np.median(rachis_errors) < 0.04
    assert np.median(node_errors) < 12


def test_secondary_branches_have_their_lengths_and_grains(spread):
    counts, lengths = [], []
    for plan, result in (each for each in spread if len(each[0].secondary_lengths) > 3):
        table, seeds = result.tables["secondary_branches"], result.tables["seeds"]
        counts.append(result.summary["secondary_branches"] / len(plan.secondary_lengths))
        lengths.append(result.summary["secondary_length_px"] / plan.secondary_lengths.mean())
        assert table["grains_visible"].tolist() == [
            ((seeds["branch"] == branch) & (seeds["secondary"] == secondary)).sum()
            for branch, secondary in zip(table["branch"], table["secondary"], strict=True)
        ]
    assert len(counts) >= 4
    assert np.median(counts) == pytest.approx(1, abs=0.25)
    assert np.median(lengths) == pytest.approx(1, abs=0.1)


def test_each_row_of_the_branching_is_declared_and_drawn(spread):
    _, result = spread[0]
    rows = 0
    for name in ("nodes", "branches", "secondary_branches"):
        assert list(result.tables[name]) == [column.name for column in COLUMNS[name]]
        rows += len(result.tables[name]["panicle"])
    assert sum(mark.minor for mark in result.marks) == rows


def test_a_loose_panicle_that_was_not_spread_gets_only_the_number(shoot, from_truth):
    misses = []
    for seed in range(5):
        photo = shoot("loose", seed=seed)
        result = from_truth(photo)
        misses.append(abs(result.summary["primary_branches"] - len(photo.plans[0].branch_lengths)))
    assert np.median(misses) <= 1
    assert result.summary["branching"] == "unspread"
    assert np.isnan(
        [result.summary["rachis_length_px"], result.summary["secondary_branches"]]
    ).all()
    assert result.tables.keys() == {"seeds", "panicles"}


def test_branches_that_lie_along_each_other_are_not_counted(shoot, from_truth):
    result = from_truth(shoot("normal"))
    assert np.isnan(result.summary["primary_branches"])
    assert "branches" not in result.tables

"""A panicle's branching as rows of the tables, and as marks on the overlay."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from seedscope.calibrate.scale import Scale
from seedscope.core.result import Mark, Summary
from seedscope.jobs.panicles.branches import Branch, Branching
from seedscope.jobs.panicles.curves import evenly, length_cells, nearest
from seedscope.jobs.panicles.plant import Plant

_ONE_NODE = 1.0  # In grain widths. Branches that leave the rachis this close share a node.


@dataclass(eq=False)
class Architecture:
    """Its rows lack the panicle's number. What cannot be told has no rows, or empty cells."""

    branch: np.ndarray
    """For each of the plant's grains the number of its primary branch, or NaN."""
    secondary: np.ndarray
    cells: Summary = field(default_factory=dict)
    """Of the panicle's own row."""
    nodes: list[Summary] = field(default_factory=list)
    branches: list[Summary] = field(default_factory=list)
    secondaries: list[Summary] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)


def describe_branching(
    plant: Plant, branching: Branching | None, neck: np.ndarray, scale: Scale | None
) -> Architecture:
    found, rachis = Architecture(*np.full((2, len(plant.rows)), np.nan)), None
    if branching and branching.spread:
        rachis = np.vstack([neck, branching.rachis[nearest(branching.rachis, neck) + 1 :]])
        nodes = _add_nodes(found, branching, rachis, plant.grain_width_px, scale)
        for branch, node in zip(branching.primaries, nodes, strict=True):
            _add_branch(found, branch, node, branching.shows_secondaries, scale)
    elif branching:
        found.marks = [Mark(branch.path, minor=True) for branch in branching.primaries]
    found.marks = [
        Mark(evenly(m.points, plant.grain_width_px), m.text, minor=True) if len(m.points) > 1 else m
        for m in found.marks
    ]
    shows_secondaries = branching and branching.shows_secondaries
    found.cells = {
        "branching": ("spread" if branching.spread else "unspread") if branching else "",
        "primary_branches": len(branching.primaries) if branching else np.nan,
        "secondary_branches": len(found.secondaries) if shows_secondaries else np.nan,
        "nodes": len(found.nodes) or np.nan,
        **length_cells("rachis_length", rachis, scale),
        **_means("internode_length", found.nodes[1:]),
        **_means("branch_length", found.branches),
        **_means("secondary_length", found.secondaries),
    }
    return found


def _add_nodes(
    found: Architecture,
    branching: Branching,
    rachis: np.ndarray,
    width_px: float,
    scale: Scale | None,
) -> list[int]:
    """Returns the number of each primary branch's node."""
    numbers: list[int] = []
    below: int | None = None
    for branch in branching.primaries:
        row = nearest(rachis, branch.path[0])
        if below is None or np.hypot(*(rachis[row] - rachis[below])) > _ONE_NODE * width_px:
            internode = None if below is None else rachis[below : row + 1]
            found.nodes.append(
                {
                    "node": len(found.nodes) + 1,
                    "x_px": float(rachis[row, 0]),
                    "y_px": float(rachis[row, 1]),
                    **length_cells("from_neck", rachis[: row + 1], scale),
                    **length_cells("internode_length", internode, scale),
                }
            )
            found.marks.append(Mark(rachis[[row]], minor=True))
            below = row
        numbers.append(len(found.nodes))
    for number, node in enumerate(found.nodes, 1):
        node["primary_branches"] = numbers.count(number)
    return numbers


def _add_branch(
    found: Architecture, branch: Branch, node: int, shows_secondaries: bool, scale: Scale | None
) -> None:
    number = len(found.branches) + 1
    found.branch[branch.grains] = number
    found.branches.append(
        {
            "branch": number,
            **length_cells("branch_length", branch.path, scale),
            "grains_visible": len(branch.grains),
            "node": node,
            "secondary_branches": len(branch.secondaries) if shows_secondaries else np.nan,
        }
    )
    found.marks.append(Mark(branch.path, f"B{number}", minor=True))
    for order, secondary in enumerate(branch.secondaries if shows_secondaries else (), 1):
        below = branch.path[: nearest(branch.path, secondary.path[0]) + 1]
        found.secondary[secondary.grains] = order
        found.secondaries.append(
            {
                "branch": number,
                "secondary": order,
                **length_cells("from_node", below, scale),
                **length_cells("secondary_length", secondary.path, scale),
                "grains_visible": len(secondary.grains),
            }
        )
        found.marks.append(Mark(secondary.path, minor=True))


def _means(length: str, rows: list[Summary]) -> Summary:
    return {
        name: float(np.mean([float(row[name]) for row in rows])) if rows else np.nan
        for name in (f"{length}_px", f"{length}_mm")
    }

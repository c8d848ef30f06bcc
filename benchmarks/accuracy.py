"""The tables of docs/accuracy.md.

python benchmarks/accuracy.py [real] [simulated] [ablation]

`real` and `ablation` need the labelled photos in ../shared/data, and the scorer beside them.
"""

import csv
import functools
import hashlib
import json
import runpy
import sys
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np

from seedscope import Settings, analyse
from seedscope.core.messages import Cause
from seedscope.detect import detector, rescoring
from seedscope.jobs import pipeline
from seedscope.simulate.framings import render_any_seeds

SHARED = Path(__file__).parents[2] / "shared"
SIMULATED_PHOTOS = 200
HEADINGS = {
    "count_error_%": "Count error",
    "f1": "F1",
    "length_error_%": "Length error: median",
    "length_p90_%": "90th percentile",
    "scale_error_%": "Scale error",
    "right_%": "Right",
    "silent_%": "Wrong, with status `ok`",
    "warned_%": "Right, with a warning",
}
RULES = {
    "Grouping by silhouettes": patch.object(detector, "find_groups", lambda *_: None),
    "Joining parts": patch.object(detector, "join_parts", lambda _, outlines: outlines),
    "Dropping overlaps": patch.object(detector, "without_overlaps", lambda outlines: outlines),
    "Confirming by silhouettes": patch.object(detector, "confirmed", lambda found, *_: found),
    "Odd objects as debris": patch.object(rescoring, "_DEBRIS_ODDS", 1),
    "Mending from the photo": patch.object(pipeline, "check", lambda _, detection: detection),
    **{
        f"Penalty: {name.strip('_').lower()}": patch.object(rescoring, name, 0)
        for name in ("_ALONE", "_SMALL", "_HOLLOW", "_FAINT", "_ELSEWHERE")
    },
}


def scorer():
    return runpy.run_path(str(SHARED / "tools" / "score.py"))


def sets(*kinds):
    return [folder for kind in kinds for folder in sorted((SHARED / "data/score" / kind).iterdir())]


def print_table(rows, columns):
    def cell(figures, name):
        if name not in figures:
            return ""
        return f"{figures[name]:.1f}%" if name.endswith("%") else f"{figures[name]:.3f}"

    means = {c: np.mean([row[c] for row in rows.values() if c in row]) for c in columns}
    print("| Set |", " | ".join(HEADINGS[name] for name in columns), "|")
    print("|---|" + "---:|" * len(columns))
    for name, figures in (rows | {"**Mean of the sets**": means}).items():
        print(f"| {name} |", " | ".join(cell(figures, column) for column in columns), "|")
    print()


def real():
    """Through the command line, with each set's own options."""
    run, columns = scorer()["run"], list(HEADINGS)
    for kind, shown in (("seeds", columns[:5]), ("wild", columns[5:])):
        print_table({s.name: run(f"{sys.executable} -m seedscope", s) for s in sets(kind)}, shown)


def simulated():
    """Invented species that lie apart, from one that fills the frame to 40."""
    outcomes = []
    for seed in range(SIMULATED_PHOTOS):
        sample = render_any_seeds(seed)
        result = analyse(sample.pixels)
        right = abs(result.summary["count"] - len(sample.outlines)) <= 0.03 * len(sample.outlines)
        # Many of these photos are truly blurred or badly lit, which says nothing of the count.
        doubted = any(message.cause != Cause.PICTURE for message in result.messages)
        outcomes.append((right, not (right or doubted), right and doubted))
    right, silent, warned = 100 * np.mean(outcomes, axis=0)
    print(
        f"Right {right:.1f}%, wrong and not doubted {silent:.1f}%, right but doubted {warned:.1f}%"
    )


def ablation():
    """F1 on each set without each rule, or the count error where only counts are labelled."""
    score, folders = scorer()["score"], sets("seeds", "mix", "wild")
    remembered, predict = {}, detector.OutlineDetector.cells

    def cells(self, pixels):
        key = hashlib.sha1(pixels.tobytes()).digest()
        if key not in remembered:
            remembered[key] = predict(self, pixels)
        return remembered[key].copy()

    errors = {rule: {} for rule in ("", *RULES)}
    for folder in folders:
        remembered.clear()
        for rule in errors:
            with (
                patch.object(detector.OutlineDetector, "cells", cells),
                RULES.get(rule, nullcontext()),
            ):
                figures = scored(folder, score)
            errors[rule][folder.name] = (
                200 * (1 - figures["f1"]) if "f1" in figures else figures["count_error_%"]
            )
    full = errors.pop("")
    print("| Rule | Sets that it helps | Sets that it harms |\n|---|---|---|")
    for rule, without in errors.items():
        gains = {name: without[name] - full[name] for name in full}
        helps, harms = (
            ", ".join(
                f"{name} {abs(gain):.1f}" for name, gain in gains.items() if sign * gain > 0.05
            )
            for sign in (1, -1)
        )
        print(f"| {rule} | {helps} | {harms} |")


@functools.lru_cache(maxsize=40)
def photo_of(path):
    return pipeline.read_photo(path)


def scored(folder, score):
    """A set's figures from this process, so that a rule can be switched off."""
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    settings = Settings(disc_mm=float(truth["options"][1]) if truth["options"] else None)
    tables = {"images": [("image", "count")], "seeds": [("image", "x_px", "y_px")]}
    for name in truth["images"]:
        result = analyse(photo_of(folder / "images" / name), settings, threads=1)
        tables["images"].append((name, result.summary["count"]))
        tables["seeds"] += [(name, x, y) for x, y in result.outlines.ellipses.centre]
    with TemporaryDirectory() as out:
        for name, rows in tables.items():
            with Path(out, f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows(rows)
        return score(folder, Path(out))


if __name__ == "__main__":
    for part in (real, simulated, ablation):
        if part.__name__ in (sys.argv[1:] or ["real", "simulated"]):
            part()

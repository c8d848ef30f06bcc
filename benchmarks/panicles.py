"""Accuracy and speed of the panicles job, as the tables of docs/panicles.md.

python benchmarks/panicles.py                          a short run on simulated photos
python benchmarks/panicles.py --each 30 --real FOLDER  the manual's figures
python benchmarks/panicles.py --each 0                 only the speed
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from seedscope import Settings, analyse
from seedscope.evaluate.agreement import agreement
from seedscope.evaluate.matching import pair
from seedscope.io.photos import read_photo
from seedscope.simulate.panicle_photos import render_panicles
from seedscope.simulate.panicle_plans import HABITS, plan_panicle
from seedscope.simulate.panicle_trials import TEST

JOB = Settings(job="panicles")


def heading(*names):
    print()
    line(*names)
    print("|---" * len(names) + "|")


def line(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def largest(result):
    """The row of the plant with most grains. Where none was found, every cell is 0."""
    row = defaultdict(int)
    if table := result.tables.get("panicles"):
        row |= {name: column[table["grains_visible"].argmax()] for name, column in table.items()}
    return row


def measure(kind, count):
    """A function that gives any of the job's columns, or of the truth, over the test photos."""
    rows = []
    for photo in TEST.photos(kind, count):
        plan = photo.plans[0]
        truth = {"total": len(plan.grain_base), "shown": len(photo.outlines), "length": plan.length}
        truth |= {"primaries": len(plan.branch_lengths), "secondaries": len(plan.secondary_lengths)}
        truth |= {"rachis": plan.branch_nodes[-2:][0], "branch": plan.branch_lengths.mean()}
        rows.append(largest(analyse(photo.pixels, JOB)) | truth)
    return lambda name: np.array([row[name] for row in rows])


def simulated(each):
    heading(
        *("Simulated", "Panicles", "Total: R²", "Total: error", "In the 90% interval"),
        *("Density right", "Length error: mean", "Median"),
    )
    columns = {kind: measure(kind, each) for kind in HABITS}
    for kind, column in columns.items():
        total, length = column("total"), abs(column("panicle_length_px") / column("length") - 1)
        fit = agreement(total, column("grains_estimated"))
        held = (column("grains_estimated_low") <= total) & (
            total <= column("grains_estimated_high")
        )
        right = column("density") == kind.replace("spread", "loose")
        line(
            *(kind, len(total), f"{fit['r2']:.3f}", f"{fit['mape_percent']:.1f}%"),
            *(f"{held.mean():.0%}", f"{right.mean():.0%}"),
            *(f"{length.mean():.1%}", f"{np.median(length):.1%}"),
        )
    branching(columns)


def branching(columns):
    heading(
        *("Simulated", "Primary branches: exact", "Within one", "Rachis length"),
        *("Mean branch length", "Secondary branches"),
    )
    truths = {"rachis_length_px": "rachis", "branch_length_px": "branch"}
    truths["secondary_branches"] = "secondaries"
    for kind in ("spread", "loose"):
        column = columns[kind]
        off = np.abs(np.nan_to_num(column("primary_branches")) - column("primaries"))
        errors = [
            f"{np.nanmedian(column(name) / np.maximum(column(truth), 1)) - 1:+.0%}"
            if kind == "spread"
            else "not given"
            for name, truth in truths.items()
        ]
        line(kind, f"{(off == 0).mean():.0%}", f"{(off <= 1).mean():.0%}", *errors)


def branches(count):
    column = measure("branch", count)
    found, true = column("grains_visible"), column("shown")
    fit = agreement(true, found)
    heading("Simulated branches", "Grains", "Counted right", "R²", "RMSE", "Exact counts")
    line(
        *(count, true.sum(), f"{1 - fit['mae'] / true.mean():.1%}", f"{fit['r2']:.3f}"),
        *(f"{fit['rmse']:.2f}", f"{(found == true).mean():.0%}"),
    )


def real(folder):
    """Each set's truth.json holds, for each photo, its grains' centres and the panicle's length."""
    heading("Real", "Photos", "Turned by", "Count error", "F1", "Length error", "Scale error")
    for path in sorted(folder.glob("*/truth.json")):
        truth = json.loads(path.read_text("utf-8"))
        settings = replace(JOB, disc_mm=float(truth["options"][1]) if truth["options"] else None)
        for turns in range(3):
            rows = [
                score_photo(path.parent / "images" / name, labels, settings, turns)
                for name, labels in truth["images"].items()
            ]
            found, true, paired, length, scale = np.array(rows).T
            line(
                *(path.parent.name, len(rows), f"{90 * turns}°"),
                f"{np.abs(found - true).sum() / true.sum():.1%}",
                f"{2 * paired.sum() / (found + true).sum():.3f}",
                f"{np.median(length):.1%}",
                f"{scale.mean():.1%}" if settings.disc_mm else "no disc",
            )


def score_photo(path, labels, settings, turns):
    pixels = read_photo(path).pixels
    true = np.array([[grain["x"], grain["y"]] for grain in labels["objects"]], float)
    for _ in range(turns):
        true, pixels = np.column_stack([true[:, 1], pixels.shape[1] - true[:, 0]]), np.rot90(pixels)
    result = analyse(np.ascontiguousarray(pixels), settings)
    found = result.outlines.ellipses.centre
    paired = pair(true, np.array([grain["radius"] for grain in labels["objects"]]), found)
    length = largest(result)["panicle_length_px"] / labels["panicle_length_px"]
    scale = result.summary["mm_per_px"] / labels.get("mm_per_px", np.nan)
    return len(found), len(true), len(paired), abs(length - 1), abs(scale - 1)


def speed():
    rng = np.random.default_rng(0)
    plan = plan_panicle(rng, replace(HABITS["normal"], length=(85, 85)))
    photo = render_panicles([plan], rng, width_px=27, angle=-1.5, disc_mm=30, size_px=(3000, 4000))
    with tempfile.TemporaryDirectory() as folder:
        path, clocks = Path(folder) / "panicle.jpg", []
        Image.fromarray(photo.pixels).save(path, quality=92)
        for _ in range(9):
            result = analyse(path, replace(JOB, disc_mm=30))
            clocks.append((time.perf_counter(), time.process_time()))
    seconds, cpu_seconds = np.median(np.diff(clocks, axis=0), axis=0)
    heading("Simulated JPEG", "Visible grains", "From file to result", "Processor time")
    megapixels = photo.pixels[..., 0].size / 1e6
    line(
        f"{megapixels:.0f} MP", result.summary["count"], f"{seconds:.2f} s", f"{cpu_seconds:.2f} s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--each", type=int, default=12, help="simulated photos of each density")
    parser.add_argument("--real", type=Path, metavar="FOLDER", help="a folder of labelled sets")
    args = parser.parse_args()
    if args.real:
        real(args.real)
    if args.each:
        simulated(args.each)
        branches(3 * args.each)
    speed()

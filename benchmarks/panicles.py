"""Accuracy and speed of the panicles job, and the fit of its shipped profile.

python benchmarks/panicles.py simulated [--each N]   panicles and settings that the fit never saw
python benchmarks/panicles.py branches [--each N]    detached branches on soil and concrete
python benchmarks/panicles.py real FOLDER            labelled sets, upright and turned
python benchmarks/panicles.py speed                  a 12 MP photo, from file to result
python benchmarks/panicles.py fit [--each N]         rewrite the shipped profile
"""

import argparse
import json
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from seedscope import Settings, analyse
from seedscope.analyses.common import find
from seedscope.images import read_photo
from seedscope.panicle.density import DENSITIES, packing
from seedscope.panicle.fitting import fit_line
from seedscope.panicle.plants import find_plants
from seedscope.panicle.profile import BRANCH, SHIPPED, Profile
from seedscope.panicle.tracing import trace_plant
from seedscope.simulate.panicle_photos import render_panicles
from seedscope.simulate.panicle_plans import HABITS, plan_branch, plan_panicle

JOB = Settings(job="panicles")
FIT, TEST = 1, 2


def photos(kind, count, purpose):
    """The test differs from the fit in plant length, ground, grain size and blur."""
    for number in range(count):
        rng = np.random.default_rng([purpose, [*HABITS, BRANCH].index(kind), number])
        testing = purpose == TEST
        scene = {
            "width_px": rng.uniform(15, 19) if testing else rng.uniform(12, 15),
            "ground": rng.choice(["cloth", "blue"] if testing else ["cloth", "cloth", "paper"]),
            "light": rng.choice(["lamp", "shade"]),
            "blur_px": rng.uniform(0.8, 1.1) if testing else rng.uniform(0.4, 0.8),
        }
        if kind == BRANCH:
            plan = plan_branch(rng)
            if testing:
                scene["ground"] = rng.choice(["soil", "concrete"])
                scene["light"] = rng.choice(["sun", "shade"])
                scene["blur_px"] = rng.choice([0.7, 0.7, 1.6])
        else:
            length = np.multiply(HABITS[kind].length, 1.08 if testing else 1)
            plan = plan_panicle(rng, replace(HABITS[kind], length=tuple(length)))
        yield render_panicles([plan], rng, **scene)


def largest(result):
    """The row of the plant with most grains. Where none was found, all numbers are 0."""
    table = result.tables.get("panicles")
    if not table:
        numbers = ("grains_visible", "grains_estimated", "panicle_length_px", "primary_branches")
        return dict.fromkeys(
            (*numbers, "grains_estimated_low", "grains_estimated_high", "density"), 0
        )
    return {name: column[table["grains_visible"].argmax()] for name, column in table.items()}


def measure(kind, count):
    """The job's columns and the truth, over the test photos of one kind."""
    rows = []
    for photo in photos(kind, count, TEST):
        plan = photo.plans[0]
        truth = {"total": len(plan.grain_base), "shown": len(photo.outlines), "length": plan.length}
        rows.append(
            largest(analyse(photo.pixels, JOB)) | truth | {"branches": len(plan.branch_lengths)}
        )
    shared = set.intersection(*map(set, rows))
    return {name: np.array([row[name] for row in rows]) for name in shared}


def r_squared(estimate, true):
    return 1 - ((estimate - true) ** 2).mean() / true.var()


def simulated(each):
    print("kind    n  total_R2  total_error%  covered%  density%  length_error% (mean, median)")
    for kind in HABITS:
        m = measure(kind, each)
        total, length = m["total"], 100 * np.abs(m["panicle_length_px"] / m["length"] - 1)
        covered = (m["grains_estimated_low"] <= total) & (total <= m["grains_estimated_high"])
        print(
            f"{kind:6} {each:3} {r_squared(m['grains_estimated'], total):8.3f}"
            f"{100 * np.abs(m['grains_estimated'] / total - 1).mean():13.1f}"
            f"{100 * covered.mean():10.0f}"
            f"{100 * (m['density'] == kind.replace('spread', 'loose')).mean():10.0f}"
            f"{length.mean():14.2f}{np.median(length):8.2f}"
        )
        if kind == "spread":
            off = np.abs(np.nan_to_num(m["primary_branches"]) - m["branches"])
            print(f"  branches: {(off == 0).mean():.0%} exact, {(off <= 1).mean():.0%} within 1")


def branches(each):
    m = measure(BRANCH, each)
    found, true = m["grains_visible"], m["shown"]
    print(
        f"{each} branches, {true.sum()} grains in view: "
        f"accuracy {100 * (1 - np.abs(found - true).sum() / true.sum()):.1f}%, "
        f"R2 {r_squared(found, true):.3f}, exact on {(found == true).mean():.0%}"
    )


def real(folder):
    """Each set's truth.json holds, for each photo, its grains' centres and the panicle's length."""
    print("set             turn  count_error%     F1  length_error% (median)  scale_error%")
    for path in sorted(folder.glob("*/truth.json")):
        truth = json.loads(path.read_text("utf-8"))
        settings = replace(JOB, disc_mm=float(truth["options"][1]) if truth["options"] else None)
        for turns in range(3):
            rows = [
                score_photo(path.parent / "images" / name, labels, settings, turns)
                for name, labels in truth["images"].items()
            ]
            found, true, paired, length, scale = np.array(rows).T
            print(
                f"{path.parent.name:16}{90 * turns:4}"
                f"{100 * np.abs(found - true).sum() / true.sum():14.1f}"
                f"{2 * paired.sum() / (found + true).sum():7.3f}"
                f"{np.median(length):15.1f}{scale.mean():23.1f}"
            )


def score_photo(path, labels, settings, turns):
    pixels = read_photo(path).pixels
    true = np.array([complex(grain["x"], grain["y"]) for grain in labels["objects"]])
    for _ in range(turns):
        true, pixels = (true - pixels.shape[1]) * -1j, np.rot90(pixels)
    result = analyse(np.ascontiguousarray(pixels), settings)
    found = result.tables["seeds"]["x_px"] + 1j * result.tables["seeds"]["y_px"]
    gaps = np.abs(true[:, None] - found) / [[grain["radius"]] for grain in labels["objects"]]
    paired = 0
    while gaps.size and gaps.min() <= 1:
        row, column = np.unravel_index(gaps.argmin(), gaps.shape)
        gaps[row], gaps[:, column], paired = np.inf, np.inf, paired + 1
    length = largest(result)["panicle_length_px"] / labels["panicle_length_px"]
    scale = result.summary["mm_per_px"] / labels.get("mm_per_px", np.nan)
    return len(found), len(true), paired, 100 * abs(length - 1), 100 * abs(scale - 1)


def speed():
    rng = np.random.default_rng(0)
    plan = plan_panicle(rng, replace(HABITS["normal"], length=(85, 85)))
    photo = render_panicles([plan], rng, width_px=27, angle=-1.5, disc_mm=30, size_px=(3000, 4000))
    with tempfile.TemporaryDirectory() as folder:
        path, seconds = Path(folder) / "panicle.jpg", []
        Image.fromarray(photo.pixels).save(path, quality=92)
        for _ in range(8):
            start = time.perf_counter()
            result = analyse(path, replace(JOB, disc_mm=30))
            seconds.append(time.perf_counter() - start)
    print(
        f"{photo.pixels[..., 0].size / 1e6:.0f} MP, {result.summary['count']} grains: "
        f"{np.median(seconds[1:]):.2f} s a photo; with loading the model {seconds[0]:.2f} s"
    )


def fit(each):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    rows = []
    for kind in (*HABITS, BRANCH):
        for photo in photos(kind, each // 3 if kind == "spread" else each, FIT):
            found = find(read_photo(photo.pixels), JOB).numbered()
            plants = find_plants(found.outlines, found.stalks, photo.pixels.shape)
            if len(plants) == 1:
                features = packing(plants[0], trace_plant(photo.pixels, plants[0]).axis)
                counts = len(plants[0].rows), len(photo.plans[0].grain_base)
                rows.append((kind.replace("spread", "loose"), features, *counts))
    kinds, features, visible, total = map(np.array, zip(*rows, strict=True))
    whole = kinds != BRANCH
    model = LinearDiscriminantAnalysis(priors=np.full(3, 1 / 3))
    model.fit(features[whole], [DENSITIES.index(kind) for kind in kinds[whole]])
    # A line serves the panicles that are taken for its density, rightly or not.
    taken_for = np.where(whole, np.array(DENSITIES)[model.predict(features)], BRANCH)
    lines = {
        name: fit_line(visible[taken_for == name], total[taken_for == name], "simulation")[0]
        for name in (*DENSITIES, BRANCH)
    }
    weights = np.column_stack([model.coef_, model.intercept_])
    Profile(lines, weights.tolist(), [50.0, 75.0, 100.0]).save(SHIPPED)
    print(f"density right on {(taken_for == kinds)[whole].mean():.0%}", *lines.items(), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "what", nargs="?", choices=["simulated", "branches", "real", "speed", "fit"]
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--each", type=int, help="photos of each kind")
    args = parser.parse_args()
    match args.what:
        case "fit":
            fit(args.each or 120)
        case "branches":
            branches(args.each or 150)
        case "real":
            real(args.folder or parser.error("give the folder of labelled sets"))
        case "speed":
            speed()
        case _:
            simulated(args.each or 12)

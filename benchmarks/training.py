"""The five networks side by side, and what fine-tuning gains and forgets. Each takes minutes.

python benchmarks/training.py networks WORK SET... [--seconds N] [--scenes FOLDER]
python benchmarks/training.py fine-tune WORK SET... --boxes SET [--labelled N]

Each SET holds images/ and truth.json. Models stay in WORK, so a second call only scores them.
Training is timed in CPU time on one thread.
"""

import argparse
import json
import shutil
import time
from pathlib import Path

import numpy as np
import torch
from scipy.optimize import curve_fit
from scipy.special import expit

from seedscope import Settings
from seedscope.detect import head, load_detector
from seedscope.evaluate.cost import count_flops, count_parameters
from seedscope.evaluate.matching import pair
from seedscope.io.labels import coco
from seedscope.io.labels.datasets import read_dataset
from seedscope.io.labels.shapes import LabelledPhoto, Shape
from seedscope.io.photos import read_photo, read_size
from seedscope.jobs.pipeline import find
from seedscope.train.designs import CPU_WIDTHS, Design
from seedscope.train.export import load_network, save_model
from seedscope.train.finetune import fine_tune, scores_of
from seedscope.train.loop import Trainer
from seedscope.train.network import Network
from seedscope.train.pool import ScenePool, render_shard
from seedscope.train.rebuild import scene_batch

SHARDS = 12


def train(name, pool, seconds, model):
    torch.manual_seed(0)
    network = Network(Design.for_cpu(name))
    trainer = Trainer(network, seconds, model.with_suffix(".pt"), clock=time.process_time)
    list(trainer.rounds(lambda rng: scene_batch(pool, rng, 4), seconds / 4))
    save_model(trainer.averaged, model)
    model.with_suffix(".steps").write_text(str(trainer.step))


@torch.no_grad()
def calibrated(model, pool):
    """A copy whose score is the chance that a peak on a simulated scene is an object.

    After so short a training, all scores would lie under the detector's cut-off.
    """
    network, rng, logits, true = load_network(model), np.random.default_rng(0), [], []
    for _ in range(8):
        batch = scene_batch(pool, rng)
        said = network(batch.pixels)[:, head.SCORE]
        peaks = ((said == torch.max_pool2d(said, 3, 1, 1)) & (said > -3)).flatten()
        on_core = torch.zeros_like(peaks).index_put((batch.cells,), batch.score > 0.5)
        logits += said.flatten()[peaks].tolist()
        true += on_core[peaks].tolist()
    (gain, shift), _ = curve_fit(lambda x, a, b: expit(a * x + b), logits, true, (1, 0))
    network.head.weight[head.SCORE] *= gain
    network.head.bias[head.SCORE] = gain * network.head.bias[head.SCORE] + shift
    save_model(network, path := model.with_suffix(".calibrated"))
    return path


def score(model, folder, most):
    """One set's count error in percent, and its F1 if it marks where the seeds lie."""
    truth = json.loads((folder / "truth.json").read_bytes())["images"]
    miscounted = counted = hits = total = 0
    for name, photo in list(truth.items())[:most]:
        found = find(read_photo(folder / "images" / name), Settings(model=model), threads=1)
        centres = found.numbered().outlines.ellipses.centre
        count = photo["count"]
        if "objects" in photo:
            true = np.array([(seed["x"], seed["y"], seed["radius"]) for seed in photo["objects"]])
            if box := photo.get("scored_box"):
                true, centres = (
                    rows[((rows[:, :2] >= box[:2]) & (rows[:, :2] <= box[2:])).all(axis=1)]
                    for rows in (true, centres)
                )
            count = len(true)
            hits += len(pair(true[:, :2], true[:, 2], centres))
            total += count + len(centres)
        miscounted, counted = miscounted + abs(len(centres) - count), counted + count
    return 100 * miscounted / counted, 2 * hits / total if total else np.nan


def milliseconds_a_megapixel(model):
    """Of the network alone."""
    detector, pixels = load_detector(model, threads=1), np.zeros((1024, 1024, 3), np.uint8)
    times = []
    for _ in range(4):
        start = time.process_time()
        detector.cells(pixels)
        times.append(time.process_time() - start)
    return 1000 * min(times) / 1.024**2


def compare_networks(args):
    if not args.scenes:
        for shard in range(SHARDS):
            render_shard(args.work / "scenes", shard)
    pool = ScenePool(args.scenes or args.work / "scenes")
    print("| Network | Width | Parameters | GFLOPs | ms a megapixel | Steps | Count error | F1 |")
    print("|---|" + "---:|" * 7)
    for name, width in CPU_WIDTHS.items():
        model = args.work / f"{name}-{args.seconds:g}.onnx"
        if not model.with_suffix(".steps").exists():
            train(name, pool, args.seconds, model)
        model = calibrated(model, pool)
        errors, f1 = np.transpose([score(model, folder, args.photos) for folder in args.sets])
        print(
            f"| `{name}` | {width:g} | {count_parameters(model) / 1e6:.2f} M "
            f"| {count_flops(model)[0] / 1e9:.1f} | {milliseconds_a_megapixel(model):.0f} "
            f"| {model.with_suffix('.steps').read_text()} "
            f"| {np.median(errors):.1f}% | {np.nanmean(f1):.3f} |",
            flush=True,
        )


def write_boxes(folder, photos, out):
    """As a COCO data set."""
    (out / "images").mkdir(parents=True, exist_ok=True)
    labelled = []
    for name, photo in photos:
        path = shutil.copyfile(folder / "images" / name, out / "images" / name)
        shapes = tuple(Shape.of_box(seed["label"], *seed["box"]) for seed in photo["objects"])
        labelled.append(LabelledPhoto(path, name, read_size(path)[0], shapes))
    coco.write(out, labelled)


def compare_fine_tuned(args):
    """Learn from every other photo of a set, and score on the rest and on the other sets."""
    photos = sorted(json.loads((args.boxes / "truth.json").read_bytes())["images"].items())
    write_boxes(args.boxes, photos[::2][: args.labelled], args.work / "learn")
    write_boxes(args.boxes, photos[1::2], args.work / "other")
    tuned, start = args.work / "tuned.onnx", time.process_time()
    if not tuned.exists():
        outcome = fine_tune(args.work / "learn", tuned, clock=time.process_time)
        print("Held-out loss:", *(f"{done.held_out_loss:.3f}" for done in outcome.rounds))
        print(f"Fine-tuning took {time.process_time() - start:.0f} s of CPU time.")
    other = read_dataset(args.work / "other")
    print("| Model | F1 | Labels right | Count error on the other sets | ms a photo |")
    print("|---|" + "---:|" * 4)
    for name, model in (("Shipped", None), ("Fine-tuned", tuned)):
        load_detector(model)
        start = time.process_time()
        scores = scores_of(model, other.photos, other.classes)
        milliseconds = 1000 * (time.process_time() - start) / len(other.photos)
        errors = [round(score(model, folder, args.photos)[0], 1) for folder in args.sets]
        print(
            f"| {name} | {scores.f1:.3f} | {scores.label_accuracy:.1%} "
            f"| {np.mean(errors or np.nan):.1f}% | {milliseconds:.0f} |",
            *errors,
            flush=True,
        )


def main():
    tables = {"networks": compare_networks, "fine-tune": compare_fine_tuned}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("work", type=Path)
    parser.add_argument("sets", type=Path, nargs="*")
    parser.add_argument("--photos", type=int, help="score only the first so many of each set")
    parser.add_argument("--seconds", type=float, default=100, help="for each network")
    parser.add_argument("--scenes", type=Path, help="rendered scenes; by default made in WORK")
    parser.add_argument("--boxes", type=Path, help="the set to fine-tune on")
    parser.add_argument("--labelled", type=int, help="learn from only so many of its photos")
    args = parser.parse_args()
    torch.set_num_threads(1)
    args.work.mkdir(parents=True, exist_ok=True)
    tables[args.table](args)


if __name__ == "__main__":
    main()

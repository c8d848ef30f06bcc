"""Taught classes: the figures of docs/classes.md and docs/mix.md.

python benchmarks/classes.py [speed] [mixes] [strangers] [crops]

`strangers` and `crops` need the real photos in ../shared/data; `crops` takes a few minutes.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from seedscope.batch.lots import find_examples
from seedscope.classify import load_classes
from seedscope.classify.teaching import Examples, teach
from seedscope.core.settings import Settings
from seedscope.evaluate.matching import pair
from seedscope.io.photos import Photo, read_photo
from seedscope.jobs.pipeline import analyse, find
from seedscope.simulate.examples import save_photo
from seedscope.simulate.lot_examples import COVER_CROPS_TSW_G, cover_crop_mix, pure_lot

REAL = Path(__file__).parents[2] / "shared" / "data"


def speed(work):
    for number, species in enumerate([*COVER_CROPS_TSW_G, "wheat"]):
        save_photo(work / "lots" / species / "lot.jpg", pure_lot(species, number).pixels)
    command = [sys.executable, "-m", "seedscope", "teach", work / "lots", "-o", work / "six"]
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    print(f"Teaching from six photos, the whole command: {time.perf_counter() - start:.1f} s")
    model, sample = (
        load_classes(work / "six"),
        cover_crop_mix(dict.fromkeys(COVER_CROPS_TSW_G, 40), 0),
    )
    seconds = []
    for _ in range(5):
        start = time.process_time()
        model.probabilities(sample.pixels, sample.outlines)
        seconds.append(time.process_time() - start)
    print(f"Classifying, on one core: {1000 * min(seconds) / len(sample.outlines):.2f} ms a seed")


def mixes(work):
    for number, species in enumerate(COVER_CROPS_TSW_G):
        save_photo(work / "lots" / species / "lot.jpg", pure_lot(species, number).pixels)
    teach(find_examples(work / "lots", Settings(mm_per_px=0.1), lambda _: None), work / "cover")
    settings = Settings(job="mix", mm_per_px=0.1, classes=work / "cover")
    true, found = Counter(), Counter()
    for seed in range(100, 108):
        sample = cover_crop_mix(dict.fromkeys(COVER_CROPS_TSW_G, 30), seed)
        true.update(sample.names)
        found.update(analyse(Photo(sample.pixels), settings).tables["seeds"]["label"])
    print(f"Eight simulated mixes, half of the seeds touching; {found['unknown']} unknown")
    for name, count in sorted(true.items()):
        print(f"  {name}: {found[name]} of {count}, {found[name] / count - 1:+.1%}")


def strangers(work):
    folder = REAL / "score" / "mix" / "six-species"
    lots = list(find_examples(folder / "examples", Settings(), lambda _: None))
    mixed = []
    for name, truth in json.loads((folder / "truth.json").read_text("utf-8"))["images"].items():
        photo, objects = read_photo(folder / "images" / name), truth["objects"]
        outlines = find(photo, Settings()).outlines
        places = np.array([(one["x"], one["y"], one["radius"]) for one in objects])
        true, found = pair(places[:, :2], places[:, 2], outlines.ellipses.centre).T
        mixed.append(Examples(photo.pixels, outlines[found], [objects[i]["label"] for i in true]))
    truth = np.concatenate([photo.labels for photo in mixed])
    print("Real mixes of six species: species left out, its seeds unknown, other seeds right")
    for left_out in ["none", *sorted(set(truth))]:
        teach([lot for lot in lots if left_out not in lot.labels], work / left_out)
        given, strange = labels_of(work / left_out, mixed), truth == left_out
        unknown, right = (given[strange] == "unknown").sum(), (given == truth).sum()
        print(f"  {left_out}: {unknown} of {strange.sum()}, {right} of {(~strange).sum()}")


def crops(work):
    print("Real crops, taught from train/ and scored on test/")
    for name in ("rice-varieties", "peanut-defects", "wheat-impurities"):
        train, test = (
            list(find_examples(REAL / "classes" / name / part, Settings(crops=True)))
            for part in ("train", "test")
        )
        lessons = {"all": train}
        if name == "rice-varieties":
            lessons["20 a class"] = [crop for i, crop in enumerate(train) if i % 600 < 20]
        for title, examples in lessons.items():
            teach(examples, work / "model", fine=len(examples) < 3000)
            right = labels_of(work / "model", test) == [crop.labels[0] for crop in test]
            print(f"  {name}, {title}: {right.mean():.1%} of {len(test)}")


def labels_of(path, photos):
    model = load_classes(path)
    chances = np.vstack([model.probabilities(photo.pixels, photo.outlines) for photo in photos])
    return np.array(model.labels)[chances.argmax(axis=1)]


if __name__ == "__main__":
    for part in sys.argv[1:] or ["speed", "mixes"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[part](Path(scratch))

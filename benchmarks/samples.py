"""Samples: the figures of docs/samples.md and docs/purity.md.

python benchmarks/samples.py [pooling] [strays] [purity]

`purity` needs the real crops in ../shared/data. It and `strays` take a few minutes.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from seedscope import Outputs, Settings, analyse
from seedscope.batch.lots import find_examples
from seedscope.calibrate.scale import Scale
from seedscope.classify import load_classes
from seedscope.classify.purity import class_estimates, class_totals
from seedscope.classify.teaching import teach
from seedscope.core.result import Found
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import describe
from seedscope.results.folder import ResultsFolder
from seedscope.results.gallery import Gallery
from seedscope.results.record import make_record
from seedscope.simulate.samples import render_sample

REAL = Path(__file__).parents[2] / "shared" / "data"


def pooling(work, photos=10_000, samples=500):
    """Each sample has one weight for its photos. Genotypes lie at two sites, in five replicates."""
    lines = [f"P{n},G{n % 50},site {n // 250},{40 + n % 7}\n" for n in range(samples)]
    (sheet := work / "sheet.csv").write_text("sample,genotype,site,weight_g\n" + "".join(lines))
    outputs = Outputs(overlays=False, samples=sheet, by=("genotype", "genotype,site"))
    results = []
    for seed in range(7):
        scene = render_sample({"wheat": 50}, size_px=(640, 480), mm_per_px=0.2, seed=seed)
        found = Found(scene.outlines, Scale.uniform(0.2))
        results.append(describe(Photo(scene.pixels), found, Settings(weight_g=40)))
    with ResultsFolder(work / "out", Settings(mm_per_px=0.2), outputs) as folder:
        for number in range(photos):
            name = f"P{number * samples // photos}/{number}.jpg"
            folder.add(make_record(name, None, results[number % len(results)], outputs))
        start = time.process_time()
        saved = folder.finish()
        seconds = time.process_time() - start
    rows = {name: saved.facts["tables"][name]["rows"] for name in saved.tables}
    print(f"Pooling, tables, plots and report: {seconds:.1f} s of processor time, for {rows}")


def strays(work, photos=25):
    """The detector finds the seeds. Each stray lies in a further photo of the same lot."""

    def analysed(counts, seed):
        scene = render_sample(counts, size_px=(1600, 1200), mm_per_px=0.2, seed=seed)
        return scene, analyse(scene.pixels, Settings(mm_per_px=0.2))

    lot = [analysed({"wheat": 1000}, seed)[1] for seed in range(photos - 1)]
    for seed, species in enumerate(("barley", "rye", "hairy vetch", "paddy", "flax"), photos):
        scene, result = analysed({species: 1, "wheat": 999}, seed)
        [centre] = scene.outlines.ellipses.centre[scene.names == species]
        gallery = Gallery()
        for number, each in enumerate([result, *lot]):
            gallery.add(str(number), "", each.strays)
        places = (
            place
            for place, each in enumerate(gallery.strays(), 1)
            if each["image"] == "0" and np.hypot(*(centre - (each["x_px"], each["y_px"]))) < 8
        )
        seeds = sum(each.summary["count"] for each in [result, *lot])
        print(f"One {species} in {seeds} seeds of wheat: place {next(places, 'none')}")


def purity(work):
    """Each class's test crops are a pure lot, and another lot with a tenth of the next class."""
    for name, taught in (("rice-varieties", 5), ("rice-varieties", 20), ("peanut-defects", 60)):
        train, test = (crops(REAL / "classes" / name / part, work) for part in ("train", "test"))
        lesson = [crop for each in train.values() for crop in each[:taught]]
        path = work / f"{name}-{taught}"
        print(f"{name}, {taught} a class: {teach(lesson, path).accuracy:.1%} held out")
        model = load_classes(path)
        labels = {
            true: [model.labels[model.probabilities(c.pixels, c.outlines).argmax()] for c in each]
            for true, each in test.items()
        }
        for true, other in zip(labels, np.roll(list(labels), -1), strict=True):
            for lot in (labels[true], labels[true] + labels[other][: len(labels[true]) // 9]):
                none = np.zeros(len(lot), bool)
                totals = class_totals(np.array(lot, object), np.ones(len(lot)), none, none)
                found = class_estimates(totals, Settings(classes=path)).figures
                figure, low, high = (found[f"purity_percent{end}"] for end in ("", "_low", "_high"))
                print(
                    f"  {true}: true {len(labels[true]) / len(lot):.1%}, as labelled "
                    f"{lot.count(true) / len(lot):.1%}, given {figure:.1f}, {low:.1f}-{high:.1f}"
                )


def crops(folder, work, most=100):
    """By class, the first of its crops."""
    root = work / f"{folder.parent.name}-{folder.name}"
    for each in sorted(folder.iterdir()) if not root.exists() else ():
        (root / each.name).mkdir(parents=True)
        for file in sorted(each.iterdir())[:most]:
            (root / each.name / file.name).symlink_to(file)
    found = {}
    for crop in find_examples(root, Settings(crops=True)):
        found.setdefault(crop.labels[0], []).append(crop)
    return found


if __name__ == "__main__":
    for part in sys.argv[1:] or ["pooling"]:
        with tempfile.TemporaryDirectory() as scratch:
            globals()[part](Path(scratch))

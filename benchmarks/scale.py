"""How right the scale is: the figures of docs/scale.md.

python benchmarks/scale.py [impostors] [discs] [rulers] [cards] [--photos N]
"""

import argparse
from collections import Counter, defaultdict
from itertools import cycle, islice

import numpy as np

from seedscope.calibrate.scale import project
from seedscope.calibrate.setup import read_setup
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.pipeline import analyse
from seedscope.measure.shape import measure_shapes
from seedscope.simulate import references, round_things

GROUNDS = [(0.9, 0.9, 0.88), (0.16, 0.2, 0.3), (0.08, 0.08, 0.08)]
RULERS = [("mm", None), ("mm", "1/16 inch"), ("half mm", "1/32 inch"), ("mm", "1/10 inch"), "paper"]


def impostors(photos=500):
    print(f"{photos} rendered photos with no reference, run with --disc-mm")
    outcomes, dropped = defaultdict(Counter), 0
    for thing, shot, result in _round_runs(round_things.IMPOSTORS, photos):
        scaled = np.isfinite(result.summary["mm_per_px"])
        outcomes[thing][f"scale, status {result.status}" if scaled else "no scale"] += 1
        if thing == "round seed":
            centres = analyse(shot.pixels).outlines.ellipses.centre
            dropped += not (np.hypot(*(centres - shot.centre).T) < 10).any()
    for thing, counts in outcomes.items():
        print(f"  {thing}: {dict(counts)}")
    print(f"  false scales with status ok: {sum(c['scale, status ok'] for c in outcomes.values())}")
    print(f"  lone round seeds that have no row when no scale is asked for: {dropped}")


def discs(photos=150):
    print(f"{photos} rendered photos with a round reference")
    errors, doubted = defaultdict(list), Counter()
    for thing, shot, result in _round_runs(round_things.REFERENCES, photos):
        errors[thing].append(abs(result.summary["mm_per_px"] / shot.mm_per_px - 1))
        doubted[thing] += any(message.cause == "scale" for message in result.messages)
    for thing, values in errors.items():
        print(f"  {thing}: {_spread(values)}; {doubted[thing]} missing or doubted")


def rulers(photos=40):
    def draw(number, rng):
        kind = RULERS[number % len(RULERS)]
        paper = kind == "paper"
        return references.draw_millimetre_paper() if paper else references.draw_ruler(*kind)

    _flat_references("rulers", draw, Settings(ruler=True), photos)


def cards(photos=40):
    settings = Settings(card_mm=references.BANK_CARD_MM)
    _flat_references("cards", lambda _, rng: references.draw_card(rng), settings, photos)


def _round_runs(things, photos):
    for number, thing in enumerate(islice(cycle(things), photos)):
        shot = round_things.render_round_thing(thing, np.random.default_rng([1, number]))
        yield thing, shot, analyse(shot.pixels, Settings(disc_mm=round_things.REFERENCE_MM))


def _flat_references(name, draw, settings, photos):
    print(f"{photos} rendered {name}, at any angle, with the camera tilted by 0 to 15 degrees")
    errors = defaultdict(list)
    for number, tilt_deg in enumerate(np.linspace(0, 15, photos)):
        rng = np.random.default_rng(number)
        shot = references.photograph_reference(
            draw(number, rng),
            rng,
            tilt_deg=tilt_deg,
            ground=GROUNDS[number % 3],
            size_px=(1500, 1500),
        )
        # The seeds' true outlines keep the detector's error out of the figure.
        on_reference = project(shot.corners, shot.homography).mean(axis=0) + np.array(
            [[0, 0], [10, 0]]
        )
        along = project(on_reference, np.linalg.inv(shot.homography))
        for focal, focal_px in {"stated": shot.focal_px, "unknown": None}.items():
            scale = read_setup(Photo(shot.pixels, focal_px=focal_px), settings).scale
            lengths, own = np.nan, np.nan
            if scale:
                lengths = measure_shapes(scale.to_mm(shot.seeds.points)).length.mean()
                own = np.hypot(*np.diff(scale.to_mm(along), axis=0)[0])
            errors[f"along the reference, focal length {focal}"].append(abs(own / 10 - 1))
            errors[f"seeds' mean length, focal length {focal}"].append(
                abs(lengths / references.SEED_MM[0] - 1)
            )
    for what, values in sorted(errors.items()):
        print(f"  {what}: {_spread(values)}")


def _spread(errors):
    errors = np.array(errors)
    return (
        f"found in {np.isfinite(errors).sum()} of {len(errors)}, {(errors <= 0.005).sum()} within "
        f"0.5%, median {np.nanmedian(errors):.2%}, worst {np.nanmax(errors):.2%}"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (impostors, discs, rulers, cards)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--photos", type=int)
    arguments = parser.parse_args()
    for name in arguments.parts:
        parts[name](*([arguments.photos] if arguments.photos else []))

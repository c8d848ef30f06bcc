"""From the grains and stalks in a photo to a row for each panicle, branch and grain."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seedscope.calibrate.scale import Scale
from seedscope.classify.labelling import label_found
from seedscope.core.flags import Flag, measurable, set_flag
from seedscope.core.messages import Cause, Message
from seedscope.core.result import Found, Mark, Result, Summary, Table, table_of
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.panicles import pooling
from seedscope.jobs.panicles.architecture import describe_branching
from seedscope.jobs.panicles.columns import GRAIN_SIZES
from seedscope.jobs.panicles.curves import length_cells
from seedscope.jobs.panicles.density import DENSITIES, packing
from seedscope.jobs.panicles.maturity import (
    grey_balance,
    hue_deg,
    husk_colours,
    is_back_lit,
    is_green,
    judge_colour,
    stage,
    yellowness,
)
from seedscope.jobs.panicles.overlap import overlap_factor, overlap_features
from seedscope.jobs.panicles.plant import Plant
from seedscope.jobs.panicles.profile import BRANCH, Profile, load_profile
from seedscope.jobs.panicles.selection import judge_view, select_plants
from seedscope.jobs.panicles.tracing import Trace, trace_plant
from seedscope.measure.colour import to_lab
from seedscope.measure.traits import seed_table, summarise

_MIN_SCORE_TO_MEASURE = 0.6
_MIN_BACK_LIT_SCORE = 0.4  # With no edge between neighbours, a lower score is a guess.
_ON_PLANT = 2.5  # In grain widths: how far from it a person may place a neck or tip.


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    profile = load_profile(settings.profile)
    if settings.grey_at:
        found = replace(found, colour=grey_balance(photo.pixels, settings.grey_at))
    found = found.numbered()
    if is_back_lit(photo.pixels, found.outlines):
        found = replace(found, outlines=found.outlines[found.outlines.score >= _MIN_BACK_LIT_SCORE])
    selection = select_plants(photo.pixels, found)
    plants, messages = selection.plants, list(selection.messages)

    number = np.zeros(len(found.outlines), int)
    for index, plant in enumerate(plants, 1):
        number[plant.rows] = index
    found = replace(found, outlines=found.outlines[number > 0])
    found = label_found(photo, found, settings)
    coloured, colour_doubt = judge_colour(photo.pixels, found.outlines)
    seeds = _grain_table(photo, found, number[number > 0], coloured)
    summary = summarise(seeds, found) | {"panicles": len(plants)}
    if not plants:
        return Result(summary, {"seeds": seeds}, found.outlines, tuple(messages), found.marks)

    rows, doubts, marks = [], [], list(found.marks)
    parts: dict[str, list[Summary]] = {"nodes": [], "branches": [], "secondary_branches": []}
    necks, stray_necks = _placed(found.necks, plants)
    tips, stray_tips = _placed(found.tips, plants)
    if stray_necks or stray_tips:
        doubts.append(
            "A neck or tip that was placed by hand lies off the panicle, and is not used."
        )
    for index, plant in enumerate(plants, 1):
        trace = trace_plant(photo.pixels, plant, necks.get(index), tips.get(index))
        own = np.flatnonzero(seeds["panicle"] == index)
        grains = {name: column[own] for name, column in seeds.items()}
        ends_show, about_view = judge_view(photo.pixels, plant, trace, selection.backing)
        doubts += [f"Panicle {index} {doubt}" for doubt in about_view]
        traits = _panicle_traits(plant, trace, ends_show, found.scale, profile)
        # Unless a panicle is spread or loose, most branches lie on others.
        apart = trace.branching and (trace.branching.spread or traits["density"] == DENSITIES[0])
        branching = trace.branching if apart and ends_show else None
        built = describe_branching(plant, branching, trace.axis[0], found.scale)
        rows.append({"panicle": index} | traits | _grain_traits(grains, profile) | built.cells)
        seeds["branch"][own], seeds["secondary"][own] = built.branch, built.secondary
        for name, added in zip(
            parts, (built.nodes, built.branches, built.secondaries), strict=True
        ):
            parts[name] += [{"panicle": index} | row for row in added]
        marks += [*_marks(trace, ends_show, f" {index}" * (len(plants) > 1)), *built.marks]

    summary |= _photo_totals(rows)
    if settings.classes and all(np.isnan(float(row["seed_setting_percent"])) for row in rows):
        doubts.append("No grain is labelled 'filled' or 'empty', so there is no seed-setting rate.")
    messages += map(Message, doubts)
    if colour_doubt:
        messages.append(Message(colour_doubt, Cause.PICTURE))
    tables = {"seeds": seeds, "panicles": table_of(rows)}
    tables |= {name: table_of(part) for name, part in parts.items() if part}
    totals = pooling.recount(tables)
    return Result(summary, tables, found.outlines, tuple(messages), tuple(marks), totals=totals)


def _grain_table(photo: Photo, found: Found, panicle: np.ndarray, coloured: bool) -> Table:
    seeds = seed_table(photo, found)
    set_flag(seeds, Flag.UNSURE, seeds["score"] < _MIN_SCORE_TO_MEASURE)
    srgb = husk_colours(photo.pixels, found.outlines, found.colour)
    unread = np.isnan(srgb[:, 0]) | (not coloured)
    srgb[unread] = 0
    return seeds | {
        "panicle": panicle,
        "branch": np.full(len(panicle), np.nan),
        "secondary": np.full(len(panicle), np.nan),
        "yellowness": yellowness(srgb),
        "husk_hue_deg": np.where(unread, np.nan, hue_deg(*to_lab(srgb)[:, 1:].T)),
    }


def _placed(
    points: tuple[tuple[float, float], ...], plants: list[Plant]
) -> tuple[dict[int, np.ndarray], int]:
    """A person's last point on each plant, by its number, and how many points lie on none."""
    placed, strays = {}, 0
    for point in np.array(points):
        gaps = [np.hypot(*(plant.centres_px(plant.body) - point).T).min() for plant in plants]
        if min(gaps) <= _ON_PLANT * plants[0].grain_width_px:
            placed[int(np.argmin(gaps)) + 1] = point
        else:
            strays += 1
    return placed, strays


def _panicle_traits(
    plant: Plant, trace: Trace, ends_show: bool, scale: Scale | None, profile: Profile
) -> Summary:
    if trace.detached:
        density, line, factor = DENSITIES[0], profile.lines[BRANCH], 1.0
    else:
        packed = packing(plant, trace.axis)
        density = profile.density(packed)
        line = profile.lines[density]
        factor = float(overlap_factor(overlap_features(plant, packed), profile.overlap_weights))
    total, low, high = line.estimate(len(plant.rows), factor)
    (neck_x, neck_y), (tip_x, tip_y) = np.where(ends_show, trace.axis[[0, -1]], np.nan).tolist()
    return {
        "part": BRANCH if trace.detached else "panicle",
        **length_cells("panicle_length", trace.axis if ends_show else None, scale),
        "grains_visible": len(plant.rows),
        "grains_estimated": total,
        "grains_estimated_low": low,
        "grains_estimated_high": high,
        "estimate_basis": line.basis,
        "density": density,
        "overlap_factor": factor,
        "neck_x_px": neck_x,
        "neck_y_px": neck_y,
        "tip_x_px": tip_x,
        "tip_y_px": tip_y,
    }


def _grain_traits(grains: Table, profile: Profile) -> Summary:
    used = measurable(grains)
    coloured = np.isfinite(grains["yellowness"])
    mean_yellowness = _mean(grains["yellowness"][coloured])
    green_percent = 100 * _mean(is_green(grains["husk_hue_deg"]))
    return {
        "grains_measured": int(used.sum()),
        **{f"grain_{size}": _mean(grains[size][used]) for size in GRAIN_SIZES},
        "yellowness": mean_yellowness,
        "green_percent": green_percent,
        "maturity": stage(mean_yellowness, green_percent, profile.maturity_cut_offs),
        "seed_setting_percent": 100 * _mean(pooling.filled(grains["label"])),
    }


def _photo_totals(rows: list[Summary]) -> Summary:
    """All of a lone panicle's columns; of several, the sums of their counts."""
    if len(rows) == 1:
        return rows[0]
    counts = ("grains_visible", "grains_estimated", "grains_estimated_low", "grains_estimated_high")
    bases = sorted({str(row["estimate_basis"]) for row in rows})
    totals: Summary = {name: sum(int(row[name]) for row in rows) for name in counts}
    return totals | {"estimate_basis": ";".join(bases)}


def _marks(trace: Trace, ends_show: bool, suffix: str) -> list[Mark]:
    neck = Mark(trace.axis[:1], ("base" if trace.detached else "neck") + suffix)
    tip = Mark(trace.axis[-1:], "tip" + suffix)
    if ends_show:
        return [Mark(trace.axis), neck, tip]
    return [neck] * trace.neck_placed + [tip] * trace.tip_placed


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan

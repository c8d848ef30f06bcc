"""From the objects in a photo of grain to their labels and the sample's rates."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from seedscope.classify.labelling import label_found, unknown_messages
from seedscope.classify.purity import class_estimates, class_totals, inert_totals
from seedscope.core.columns import Unit
from seedscope.core.estimates import Estimates
from seedscope.core.flags import Flag, measurable, set_flag
from seedscope.core.kinds import MOST_CONFIDENT, kind_of
from seedscope.core.messages import Cause, Message
from seedscope.core.outlines import Kind, Outlines
from seedscope.core.result import Found, Result, Summary, Table, Totals
from seedscope.core.settings import Settings
from seedscope.io.photos import Photo
from seedscope.jobs.grade import BROKEN, IMPURITY, LABELS, WHOLE, GradeOptions, rice
from seedscope.jobs.grade.beds import bed_doubts
from seedscope.jobs.grade.columns import SEEDS
from seedscope.jobs.grade.defects import Defects, chalk_marks, find_defects
from seedscope.jobs.grade.milling import head_rice_yield
from seedscope.jobs.grade.population import Population
from seedscope.jobs.grade.rates import masses, rates, tally, without_rates
from seedscope.jobs.grade.sorting import sort_objects
from seedscope.jobs.grade.surface import Surface, measure_surface
from seedscope.measure.traits import seed_table, summarise
from seedscope.measure.weighing import weigh, weighing_totals
from seedscope.results.strays import find_strays
from seedscope.results.verdicts import grade_totals

MILLED, BED = "milled", "bed"
_EMPTY = {True: ("", object), False: (np.nan, float)}
_KINDS = {WHOLE: Kind.SEED, BROKEN: Kind.BROKEN, IMPURITY: Kind.FOREIGN}


@dataclass(frozen=True, eq=False)
class Graded:
    table: Table
    facts: Summary
    """What the sample was taken for."""
    messages: tuple[Message, ...] = ()
    defects: Defects | None = None

    @property
    def colour_judged(self) -> bool:
        return not (self.defects and self.defects.no_colour)


def describe(photo: Photo, found: Found, settings: Settings) -> Result:
    found = label_found(photo, found, settings).numbered(foreign=True)
    outlines = found.outlines
    surface = measure_surface(photo.pixels, outlines)
    graded = grade_rows(seed_table(photo, found), outlines, surface, settings)
    table, label = graded.table, graded.table["label"]
    grains = label != IMPURITY
    totals = graded_totals(table, outlines.visible, outlines.by_person, graded.colour_judged)
    if doubts := bed_doubts(outlines) if graded.facts["layout"] == BED else ():
        totals = without_rates(totals)
    chalk = chalk_marks(photo.pixels, outlines, graded.defects) if graded.defects else ()
    summary = summarise(table, found, grains) | rates(totals) | graded.facts
    derived = derive(summary, totals, settings)
    kinds = np.eye(len(Kind), dtype=np.float32)[[_KINDS[name] for name in label]]
    result = Result(
        summary | derived.figures,
        {"seeds": table},
        replace(outlines, kinds=kinds, label=label, confidence=table["confidence"]),
        (
            *found.messages,
            *(doubts or graded.messages),
            *unknown_messages(table["class"][grains]),
            *derived.messages,
        ),
        (*found.marks, *chalk),
        totals=totals,
        strays=find_strays(photo.pixels, table, outlines),
    )
    return weigh(result, settings)


def graded_totals(
    table: Table, visible: np.ndarray, by_person: np.ndarray, colour_judged: bool = True
) -> dict[str, float]:
    """For the rates, the weight and the classes. `by_person` masks a person's classes."""
    label, mass = table["label"], masses(table)
    classes = np.where(label == IMPURITY, "", table["class"])
    return (
        tally(table, visible, colour_judged)
        | weighing_totals(label == WHOLE, mass)
        | class_totals(classes, mass, label == BROKEN, by_person)
        | inert_totals(mass[label == IMPURITY])
    )


def derive(figures: Summary, totals: Totals, settings: Settings) -> Estimates:
    """The size and shape class of the mean milled grain, the yield, and the taught classes."""
    irri: Summary = {
        "irri_size": rice.irri_size(np.array([figures["mean_length_mm"]]))[0],
        "irri_shape": rice.irri_shape(np.array([figures["mean_aspect_ratio"]]))[0],
    }
    if figures.get("grain") != MILLED:
        irri = dict.fromkeys(irri, "")
    return (
        Estimates(irri)
        | head_rice_yield(figures, totals, settings)
        | class_estimates(totals, settings)
    )


def recount(tables: Mapping[str, Table]) -> dict[str, float]:
    """The tables do not say how much of an object is in view, so each counts in full."""
    seeds = tables["seeds"]
    by_person = seeds["class_confidence"] == 1
    return graded_totals(seeds, np.ones(len(by_person)), by_person) | grade_totals(seeds)


def grade_rows(rows: Table, outlines: Outlines, surface: Surface, options: GradeOptions) -> Graded:
    """Grade a seeds table of those objects. A taught label moves to `class`."""
    table = {name: cells.copy() for name, cells in rows.items()}
    for column in sorted(SEEDS, key=lambda column: column.unit is not Unit.TEXT):
        table[column.name] = np.full(len(outlines), *_EMPTY[column.unit is Unit.TEXT])
    facts: Summary = {"layout": "", "grain": "", "not_judged": ""}
    facts |= {"kernel_length_px": np.nan, "kernel_length_mm": np.nan}
    if not len(outlines):
        return Graded(table, facts, (Message("No grain was found.", Cause.NOTHING_FOUND),))

    in_mm = np.isfinite(rows["length_mm"]).all()
    population = Population.of(rows, outlines, surface, options.milled)
    given_mm = options.kernel_length_mm if in_mm else None
    sorting = sort_objects(rows, outlines, population, options.head_rice_ratio, given_mm)
    table["label"] = np.array(LABELS, object)[sorting.chances.argmax(axis=1)]
    table["confidence"] = np.minimum(sorting.chances.max(axis=1), MOST_CONFIDENT)
    _apply_classes(table, outlines)

    label, ratio = table["label"], sorting.length_ratio
    grains = label != IMPURITY
    set_flag(table, Flag.BROKEN, label == BROKEN)
    table["matter"] = np.where(grains, "", sorting.matter)
    table["length_ratio"] = np.where(grains & population.clear, ratio, np.nan)
    head_ratio, bed = options.head_rice_ratio, population.bed
    # Only a milled kernel can be broken and yet be head rice.
    pieces = rice.broken_size(ratio, head_ratio if population.milled else np.inf)
    table["broken_size"] = np.where(label == BROKEN, pieces, "")

    defects = None
    if population.milled and grains.any():
        defects = find_defects(outlines, surface, table["length_ratio"], grains, bed)
        table["defect"], table["chalk_percent"] = defects.worst, defects.chalk_percent
        facts["not_judged"] = ";".join(filter(None, (defects.no_chalk, defects.no_colour)))
        sized = grains & measurable(table)
        table["irri_size"] = np.where(sized, rice.irri_size(table["length_mm"]), "")
        table["irri_shape"] = np.where(sized, rice.irri_shape(table["aspect_ratio"]), "")

    facts["layout"] = BED if bed else "spread"
    facts["grain"] = MILLED if population.milled else "not milled"
    facts["kernel_length_px"] = float(np.median(rows["length_px"] / ratio))
    facts["kernel_length_mm"] = sorting.reference.length if in_mm else np.nan
    messages = []
    if options.kernel_length_mm and not in_mm:
        messages.append("There is no scale, so --kernel-length-mm was not used.")
    if sorting.reference.assumed:
        messages.append(
            "Hardly any kernels are whole, so their length is assumed from the pieces' width. "
            "For exact size classes, give a scale and --kernel-length-mm."
        )
    return Graded(table, facts, tuple(map(Message, messages)), defects)


def _apply_classes(table: Table, outlines: Outlines) -> None:
    """A person's grade decides, and so does a class whose name is that of a kind."""
    names, confidence = outlines.label, outlines.confidence
    by_kind = {Kind.BROKEN: BROKEN, Kind.FOREIGN: IMPURITY}
    meaning = {
        name: WHOLE if name.casefold() == WHOLE else by_kind.get(kind_of(name), "")
        for name in set(names)
    }
    meant = np.array([meaning[name] for name in names], object)
    table["label"] = np.where(meant != "", meant, table["label"])
    table["confidence"] = np.where(meant != "", confidence, table["confidence"])
    graded = outlines.kind_by_person
    table["label"][graded] = [by_kind.get(kind, WHOLE) for kind in outlines.kind[graded]]
    table["confidence"][graded] = 1.0
    is_class = ~(outlines.by_person & np.isin(names, LABELS))
    table["class"] = np.where(is_class, names, "")
    table["class_confidence"] = np.where(is_class, confidence, np.nan)

"""How a run's figures came about, in sentences that can go into a paper or on a certificate."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from seedscope.classify.confusion import Confusion
from seedscope.classify.purity import held_out_confusion
from seedscope.core.options import SCALE, Option
from seedscope.core.settings import OPTIONS, Settings, options_for
from seedscope.results.pooling.run import PooledRun
from seedscope.results.pooling.samples import Pooler, SampleResult
from seedscope.results.wording import counted, shown

_CHECKSUM_DIGITS = 12


def run_methods(run: PooledRun, groupings: Sequence[Sequence[str]], repeatable: bool) -> str:
    """`groupings` are the crossed columns of each summary that the run has."""
    engine = engine_name(run.facts["version"], run.facts["checksums"]["model"])
    samples = sum(sample.status != "error" for sample in run.samples)
    sentences = [
        methods(run.pooler, run.whole, engine),
        f"Results were pooled into {counted(samples, 'sample')}: counts as sums, shares as ratios "
        "of sums, and sizes over seeds.",
    ]
    if groupings:
        names = " and by ".join(" x ".join(by) for by in groupings)
        sentences.append(f"Means and standard errors by {names} were taken over samples.")
    if repeatable:
        sentences.append(
            "Repeatability is the intraclass correlation from an analysis of variance."
        )
    return " ".join(sentences)


def engine_name(version: str, detector_checksum: str) -> str:
    return f"Seedscope {version} (detector {detector_checksum[:_CHECKSUM_DIGITS]})"


def methods(pooler: Pooler, sample: SampleResult, engine: str) -> str:
    """For one sample, or for a whole run taken as one."""
    job, settings, number = pooler.job, pooler.settings, sample.number
    sentences = [
        f"Seeds in {counted(number('photos'), job.noun)} were outlined by a neural network and "
        f"analysed with the {job.name} job of {engine}.",
        _scale(sample, settings),
        "Length is an outline's longest chord, and width its extent at right angles to that. "
        f"Sizes are over the {shown(number('measured'))} of {counted(number('count'), 'seed')} "
        "that were whole and wholly in view.",
        job.method,
    ]
    if number("weight_g") > 0:
        sentences.append(
            "Thousand-seed weight is the weight over the count of whole seeds, after taking off "
            "the estimated mass of the rest."
        )
    if "main_class" in sample.figures:
        sentences.append(_classes(settings))
    used = [each for each in options_for(job).values() if _applies(each, pooler, sample)]
    if used:
        sentences.append(f"Settings: {'; '.join(_setting(each, settings) for each in used)}.")
    return " ".join(filter(None, sentences))


def _applies(option: Option, pooler: Pooler, sample: SampleResult) -> bool:
    """Whether it was given, or has a default that shaped a figure."""
    if option in pooler.settings.given():
        return option.panel != SCALE
    filled = (pooler.column(name) for name in sample.figures if np.isfinite(sample.number(name)))
    return any(column and column.depends_on == option.name for column in filled)


def _setting(option: Option, settings: Settings) -> str:
    title, value = (
        option.title[0].lower() + option.title[1:],
        settings.to_shared_json()[option.name],
    )
    if isinstance(value, bool):
        return f"{title}: {'yes' if value else 'no'}"
    parts = value if isinstance(value, list) else [value]
    return f"{title}: {', '.join(part if isinstance(part, str) else f'{part:g}' for part in parts)}"


def _scale(sample: SampleResult, settings: Settings) -> str:
    scales = [photo.resolution.mm_per_px for photo in sample.photos if photo.in_mm]
    if not scales:
        return "There was no scale, so sizes are in pixels."
    ends = dict.fromkeys(f"{end:.4g}" for end in (min(scales), max(scales)))
    given = [_setting(each, settings) for each in settings.given() if each.panel == SCALE]
    source = f" ({given[0]})" if given and OPTIONS["mm_per_px"] not in settings.given() else ""
    return f"The scale was {' to '.join(ends)} mm a pixel{source}."


def _classes(settings: Settings) -> str:
    masses = "Shares by mass are estimated from the outlines."
    if (held_out := held_out_confusion(settings)) is None:
        return f"Classes were given by a model whose errors are not known. {masses}"
    accuracy = Confusion.of(held_out, held_out.shape[1]).accuracy
    return (
        f"Classes were given by a taught model that was right on {accuracy:.1%} of "
        f"{shown(held_out.sum())} held-out seeds. Shares were corrected by that confusion matrix, "
        f"and their intervals include its error. {masses}"
    )

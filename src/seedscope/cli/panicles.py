import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from seedscope.cli.options import claim


def fit_panicles(
    results: Annotated[Path, Argument(help="The folder that 'panicles' wrote.")],
    counts: Annotated[Path, Argument(help="CSV or XLSX: image, and grains or maturity or both.")],
    out: Annotated[Path, Option("-o", "--out", metavar="FILE", help="Where the profile goes.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False,
    profile: Annotated[
        Path | None,
        Option(metavar="FILE", exists=True, help="Start from this profile, not the shipped one."),
    ] = None,
) -> None:
    """Fit the estimate of hidden grains, and the maturity stages, to your own hand counts."""
    from seedscope.jobs.panicles.hand_counts import fit_profile
    from seedscope.jobs.panicles.profile import load_profile
    from seedscope.results.saved import SavedRun

    claim(out, overwrite)
    fitted, comparisons, notes = fit_profile(SavedRun.open(results), counts, load_profile(profile))
    fitted.save(out)
    for note in notes:
        echo(f"Left out. {note}")
    echo(f"{'':10}{'panicles':>9}{'error before':>14}{'after':>9}")
    for c in comparisons:
        after = "  too few: unchanged" if math.isnan(c.after) else f"{c.after:8.1f}%"
        echo(
            f"{c.name:10}{c.panicles:9}{c.before:13.1f}%{after}{'  (worse)' * (c.after > c.before)}"
        )
    before = profile or "the shipped profile, fitted on simulation"
    echo(f"Before: {before}. After: each panicle judged by a fit that left it out.")
    echo(f"Saved. Use it with: seedscope panicles --profile {out}")

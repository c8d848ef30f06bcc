"""The calculators round a seed test. Each prints metric and US units."""

from typing import Annotated

import typer
from typer import Argument, Option

from seedscope.core.errors import UsageError
from seedscope.measure import sowing

_Amount = Annotated[float | None, Option(show_default=False)]


def replicates(
    grams: Annotated[list[float], Argument(help="The weight of each lot.")],
    seeds: Annotated[int, Option(min=1, help="Seeds in each lot.")] = 100,
    chaffy: Annotated[bool, Option("--chaffy", help="Allow a CV of 6%, not 4%.")] = False,
) -> None:
    """Thousand-seed weight from weighed lots, and whether the lots agree."""
    check = sowing.check_replicates([sowing.tsw_g(lot, seeds) for lot in grams], chaffy=chaffy)
    verdict = "within" if check.passed else "OVER"
    typer.echo(f"Thousand-seed weight: {check.tsw_g:.4g} g")
    typer.echo(f"CV: {check.cv_percent:.2f}%, {verdict} the limit of {check.limit_percent:g}%")


def rate(
    tsw_g: Annotated[float, Option(help="Thousand-seed weight.")],
    plants_per_m2: _Amount = None,
    plants_per_ft2: _Amount = None,
    germination: Annotated[float, Option(metavar="PERCENT")] = 100,
    purity: Annotated[float, Option(metavar="PERCENT")] = 100,
    emergence: Annotated[float, Option(metavar="PERCENT", help="In the field.")] = 100,
) -> None:
    """The seeding rate for a target stand."""
    plants = _one_of(
        plants_per_m2=(plants_per_m2, 1), plants_per_ft2=(plants_per_ft2, 1 / sowing.M2_PER_FT2)
    )
    established = sowing.establishment_percent(germination, purity, emergence)
    typer.echo(f"Establishment: {established:.1f}%")
    typer.echo(f"Seeding rate: {_both(sowing.seeding_rate_kg_ha(plants, tsw_g, established))}")


def drill(
    rows: Annotated[int, Option(min=1, help="Rows that the seed was caught from.")],
    turns: Annotated[float, Option(help="Turns of the drive wheel.")],
    grams: _Amount = None,
    ounces: _Amount = None,
    spacing_cm: _Amount = None,
    spacing_in: _Amount = None,
    wheel_cm: Annotated[float | None, Option(help="The wheel's diameter.")] = None,
    wheel_in: _Amount = None,
    target_kg_ha: _Amount = None,
    target_lb_acre: _Amount = None,
) -> None:
    """The rate that a drill delivered in a catch test, against the target."""
    caught_g = _one_of(grams=(grams, 1), ounces=(ounces, sowing.G_PER_OUNCE))
    spacing_m = _one_of(spacing_cm=(spacing_cm, 0.01), spacing_in=(spacing_in, sowing.M_PER_INCH))
    wheel_m = _one_of(wheel_cm=(wheel_cm, 0.01), wheel_in=(wheel_in, sowing.M_PER_INCH))
    area_m2 = sowing.catch_area_m2(rows, spacing_m, wheel_m, turns)
    delivered = sowing.delivered_kg_ha(caught_g, area_m2)
    lines = [
        f"Area: {area_m2:.2f} m2 ({area_m2 / sowing.M2_PER_FT2:.1f} ft2)",
        f"Delivered: {_both(delivered)}",
    ]
    if target_kg_ha is not None or target_lb_acre is not None:
        target = _one_of(
            target_kg_ha=(target_kg_ha, 1),
            target_lb_acre=(target_lb_acre, sowing.KG_HA_PER_LB_ACRE),
        )
        wanted_g = caught_g * target / delivered
        lines += [
            f"Against the target of {_both(target)}: {delivered / target - 1:+.1%}",
            f"On target, it catches {wanted_g:.1f} g ({wanted_g / sowing.G_PER_OUNCE:.2f} oz)",
        ]
    typer.echo("\n".join(lines))


def _one_of(**options: tuple[float | None, float]) -> float:
    """The one option that was given, times its factor to metric units."""
    given = {name: value * factor for name, (value, factor) in options.items() if value is not None}
    if len(given) != 1:
        raise UsageError(f"Give one of --{' and --'.join(options).replace('_', '-')}.")
    sowing.require_positive(**given)
    return next(iter(given.values()))


def _both(kg_ha: float) -> str:
    return f"{kg_ha:.1f} kg/ha ({kg_ha / sowing.KG_HA_PER_LB_ACRE:.1f} lb/acre)"

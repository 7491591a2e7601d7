"""A plan in words."""

from collections.abc import Iterator

from emberwatch.detect.settings import DutyCycle
from emberwatch.power.board import Board
from emberwatch.power.plan import HARVESTED, USABLE, Cost, Plan, Site

_UNITS = {
    "volts": "V",
    "ma": "mA",
    "seconds": "s",
    "looks": "look(s)",
    "instructions_per_second": "instructions/s",
}


def explain(
    board: Board, cost: Cost, duty: DutyCycle | None, site: Site, plan: Plan
) -> Iterator[str]:
    yield f"{board.description or 'Your board'}."
    yield "A quiet day, modelled and not measured:"
    shares = ", ".join(f"{name} {ma:.3g}" for name, ma in plan.shares_ma.items())
    yield f"  Mean current   {plan.mean_ma:.1f} mA ({shares.replace('_', '-')})"
    yield f"  Energy         {plan.wh_per_day:.2f} Wh a day"
    yield f"  Battery life   {plan.battery_days:.1f} days on {site.battery_wh:g} Wh, with no panel"
    yield f"  Panel          {plan.panel_w:.1f} W, for {site.sun_hours:g} h of full sun a day"
    yield f"  Its battery    {plan.battery_needed_wh:.0f} Wh, for {site.dark_days:g} sunless days"
    if duty:
        yield (
            f"  Added delay    {plan.mean_delay_s:.0f} s on average, {plan.longest_delay_s:.0f} s "
            f"at most, listening {duty.listen_s} s in {duty.period_s} s"
        )
    if cycle := board.alarm_cycle:
        yield f"The four phases, power-on to sent alarm: {cycle[0]:.2f} s at {cycle[1]:.1f} mA."
    yield "Inputs:"
    for name, part in board.inputs.items():
        figures = ", ".join(f"{v:,.10g} {_UNITS[key]}" for key, v in part if key in _UNITS and v)
        yield f"  {name.replace('_', '-'):14} {figures} ({part.source})"
    used = (
        dict(cost) if board.computing else {"looks_per_quiet_hour": cost.looks_per_quiet_hour or 0}
    )
    figures = ", ".join(f"{value:,.10g} {name.replace('_', ' ')}" for name, value in used.items())
    source = "from the options, or else the bundle's record"
    if cost.looks_per_quiet_hour is None:
        source = "assumed, as the bundle records none: give --looks-per-quiet-hour"
    yield f"  {'bundle':14} {figures} ({source})"
    yield f"  {'usable':14} {USABLE:.0%} of a battery, {HARVESTED:.0%} of a panel (assumed)"

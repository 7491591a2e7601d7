"""`emberwatch power`."""

from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import BundleOption, JsonOption, needs_extra, print_json, printable
from emberwatch.errors import EmberwatchError, describe

Measured = Annotated[
    float | None,
    typer.Option(
        metavar="NUMBER", help="As `profile` or `evaluate` gives it.", show_default="the bundle's"
    ),
]


def command(
    board: Annotated[
        str, typer.Option(metavar="NAME", help="paper, portenta-h7, raspberry-pi, or a TOML file.")
    ] = "paper",
    bundle: BundleOption = "default",
    listen: Annotated[
        int | None,
        typer.Option(
            metavar="SECONDS", help="Seconds to listen in each --period.", show_default="a window"
        ),
    ] = None,
    period: Annotated[
        int | None, typer.Option(metavar="SECONDS", help="A duty cycle's length in seconds.")
    ] = None,
    battery_wh: Annotated[
        float, typer.Option(metavar="NUMBER", help="The battery whose life is wanted.")
    ] = 72,
    sun_hours: Annotated[
        float,
        typer.Option(
            metavar="NUMBER", help="Hours of full sun a day on the panel, in the worst month."
        ),
    ] = 1,
    dark_days: Annotated[
        float, typer.Option(metavar="NUMBER", help="Days to last with no sun at all.")
    ] = 7,
    instructions_per_second: Measured = None,
    instructions_per_look: Measured = None,
    looks_per_quiet_hour: Measured = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw life against alarm delay into this new file."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Model a quiet day's current, the battery's life, and the panel to fit."""
    from dataclasses import asdict

    from pydantic import ValidationError

    from emberwatch.detect.bundle import Bundle
    from emberwatch.detect.settings import DutyCycle
    from emberwatch.power.board import Board
    from emberwatch.power.plan import Cost, Site, plan
    from emberwatch.power.text import explain

    if listen is not None and period is None:
        raise typer.BadParameter("--listen needs --period")
    hardware, loaded = Board.load(board), Bundle.load(bundle)
    window_s, duty = loaded.settings.features.window_s, loaded.rule().duty
    given = {
        "instructions_per_second": instructions_per_second,
        "instructions_per_look": instructions_per_look,
        "looks_per_quiet_hour": looks_per_quiet_hour,
    }
    try:
        cost = Cost.model_validate(loaded.settings.provenance.get("cost", {}))
        cost = cost.but(**{name: value for name, value in given.items() if value is not None})
        site = Site(battery_wh=battery_wh, sun_hours=sun_hours, dark_days=dark_days)
        if period is not None:
            duty = DutyCycle(listen_s=window_s if listen is None else listen, period_s=period)
            loaded.but(rule=loaded.rule().but(duty=duty))  # Only one that the detector can run.
    except ValidationError as error:
        raise EmberwatchError(describe(error)) from error

    result = plan(hardware, cost, duty, site)
    if plot:
        with needs_extra("evaluate"):
            from emberwatch.power.plot import plot as draw
        draw(plot, hardware, cost, duty or DutyCycle(listen_s=window_s, period_s=window_s), site)
    if as_json:
        inputs = {
            name: part.model_dump(exclude_none=True) for name, part in hardware.inputs.items()
        }
        print_json(
            {"board": board, "bundle": bundle, "modelled": True}
            | asdict(result)
            | {
                "duty": duty and dict(duty),
                "cost": dict(cost),
                "site": dict(site),
                "inputs": inputs,
            }
        )
    else:
        print("\n".join(map(printable, explain(hardware, cost, duty, site, result))))

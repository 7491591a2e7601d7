"""A quiet day's energy, and the battery and panel that it needs. All of it is modelled."""

from dataclasses import dataclass

from pydantic import ConfigDict, Field

from emberwatch.detect.health import LIVE_CHECK_EVERY_S
from emberwatch.detect.settings import DutyCycle, Settings
from emberwatch.errors import EmberwatchError
from emberwatch.power.board import Board
from emberwatch.radio.policy import DAY_S, SHORTEST_HEARTBEAT_S

USABLE = 0.8  # Assumed share of a battery's rating that the node gets.
HARVESTED = 0.6  # Assumed share of a panel's rating that is left after dirt, heat and charging.


class Cost(Settings):
    """A bundle's, as `provenance.cost` records it."""

    model_config = ConfigDict(extra="ignore")

    instructions_per_second: float | None = Field(None, ge=0)
    instructions_per_look: float | None = Field(None, ge=0)
    looks_per_quiet_hour: float | None = Field(None, ge=0, le=3600)


class Site(Settings):
    battery_wh: float = Field(gt=0, le=1e6)
    sun_hours: float = Field(ge=0.01, le=24)  # Of full sun a day, in the worst month.
    dark_days: float = Field(gt=0, le=366)


@dataclass(frozen=True)
class Plan:
    mean_ma: float
    wh_per_day: float
    battery_days: float  # Of the site's battery, with no panel.
    panel_w: float
    battery_needed_wh: float
    longest_delay_s: float  # That the duty cycle adds, by sleeping when the fire begins.
    mean_delay_s: float
    shares_ma: dict[str, float]  # Each activity's part of `mean_ma`.


def plan(board: Board, cost: Cost, duty: DutyCycle | None, site: Site) -> Plan:
    shares_ma = {name: s * ma / DAY_S for name, (s, ma) in _quiet_day(board, cost, duty).items()}
    mean_ma = sum(shares_ma.values())
    wh_per_day = mean_ma * board.supply.volts * 24 / 1000
    gap_s = duty.period_s - duty.listen_s if duty else 0
    return Plan(
        mean_ma,
        wh_per_day,
        battery_days=site.battery_wh * USABLE / wh_per_day,
        panel_w=wh_per_day / (site.sun_hours * HARVESTED),
        battery_needed_wh=wh_per_day * site.dark_days / USABLE,
        longest_delay_s=gap_s,
        mean_delay_s=gap_s**2 / (2 * duty.period_s) if duty else 0,
        shares_ma=shares_ma,
    )


def _quiet_day(board: Board, cost: Cost, duty: DutyCycle | None) -> dict[str, tuple[float, float]]:
    """The seconds and mA of each activity. The seconds add up to a day."""
    heard_s = DAY_S * (duty.listen_s / duty.period_s if duty else 1)
    looks = 24 * (cost.looks_per_quiet_hour or 0)
    day: dict[str, tuple[float, float]] = {}
    if board.computing:
        if missing := [name for name, value in cost if value is None]:
            options = ", ".join("--" + name.replace("_", "-") for name in missing)
            raise EmberwatchError(
                f"this board needs a cost that the bundle does not record: give {options} "
                "(`emberwatch profile` and `emberwatch evaluate` measure them)"
            )
        work = heard_s * (cost.instructions_per_second or 0)
        work += looks * (cost.instructions_per_look or 0)
        day["computing"] = work / board.computing.instructions_per_second, board.computing.ma
    if camera := board.looking:
        frames = looks + DAY_S / LIVE_CHECK_EVERY_S  # The camera's health is checked too.
        day["looking"] = frames * camera.seconds / camera.looks, camera.ma
    if radio := board.transmitting:  # The fastest data rate has the most heartbeats.
        day["transmitting"] = DAY_S / SHORTEST_HEARTBEAT_S * radio.seconds, radio.ma
    busy_s = sum(seconds for seconds, _ in day.values())
    if busy_s > DAY_S:
        raise EmberwatchError(
            f"this board is too slow: a day's work takes {busy_s / 3600:.0f} hours"
        )

    # Work is taken to fall outside the listening, where it shortens the sleep: the safe side.
    if duty and board.asleep:
        set_up_s = DAY_S / duty.period_s * (board.set_up.seconds if board.set_up else 0)
        asleep_s = max(DAY_S - heard_s - busy_s - set_up_s, 0)
        if asleep_s:
            day["asleep"] = asleep_s, board.asleep.ma
            if board.set_up:
                day["set_up"] = set_up_s, board.set_up.ma
    return {"listening": (DAY_S - sum(s for s, _ in day.values()), board.listening.ma), **day}

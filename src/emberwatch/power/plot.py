"""Battery life against the delay that a duty cycle adds to an alarm."""

from pathlib import Path

from matplotlib.figure import Figure

from emberwatch.detect.settings import DutyCycle
from emberwatch.errors import EmberwatchError
from emberwatch.power.board import Board
from emberwatch.power.plan import Cost, Site, plan

LONGEST_GAP_S = 600


def plot(file: Path, board: Board, cost: Cost, duty: DutyCycle, site: Site) -> None:
    """Varies the period, keeps `duty`'s listening time, and marks `duty`."""
    if file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise EmberwatchError(f"{file}: a plot's name ends in .png, .svg or .pdf")
    longest_s = min(max(duty.listen_s + LONGEST_GAP_S, duty.period_s), 86_400)
    periods = range(duty.listen_s, longest_s + 1, max(longest_s // 300, 1))
    plans = [plan(board, cost, duty.but(period_s=period), site) for period in periods]
    chosen = plan(board, cost, duty, site)

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([each.longest_delay_s for each in plans], [each.battery_days for each in plans])
    axes.plot(
        chosen.longest_delay_s,
        chosen.battery_days,
        "o",
        label=f"This plan: {chosen.battery_days:.1f} days",
    )
    axes.set_title(f"Modelled life of {site.battery_wh:g} Wh, listening {duty.listen_s} s a period")
    axes.set(xlabel="Longest delay added to an alarm (s)", ylabel="Days without sun")
    axes.set_ylim(0, 1.1 * max(each.battery_days for each in (chosen, *plans)))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    with file.open("xb") as out:
        figure.savefig(out, format=file.suffix[1:].lower(), dpi=130)

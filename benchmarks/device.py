"""Rewrites the tables of cost in docs/microcontroller.md and of power in docs/power.md.

Run it after benchmarks/results.py, which records the cost that `emberwatch power` reads.
"""

import re
import sys
from pathlib import Path

from emberwatch.detect.bundle import Bundle, shipped_names
from emberwatch.detect.settings import DutyCycle
from emberwatch.firmware.profile import profile
from emberwatch.firmware.report import UNITS, mismatches
from emberwatch.power.board import Board
from emberwatch.power.plan import Cost, Site, plan

DOCS = Path(__file__).parents[1] / "docs"
DUTY = DutyCycle(listen_s=8, period_s=60)
SITE = Site(battery_wh=72, sun_hours=1, dark_days=7)  # The defaults of `emberwatch power`.
BOARDS = {"paper": (None, DUTY), "portenta-h7": (None, DUTY), "raspberry-pi": (None,)}


def cost_rows(profiles):
    for sensor, unit in UNITS.items():
        for name, result in profiles.items():
            m4, m7 = result["m4"][sensor], result["m7"][sensor]
            before = m4.parts[0].instructions / sum(part.instructions for part in m4.parts)
            yield (
                f"| `{name}` | {sensor.capitalize()}, per {unit} | {m4.instructions / 1e6:.2f} M "
                f"| {before:.1%} | {m7.instructions / 1e6:.2f} M "
                f"| {m4.flash_bytes / 1000:.0f} kB | {m4.ram_bytes / 1000:.0f} kB |"
            )


def power_rows():
    cost = Cost.model_validate(Bundle.load().settings.provenance["cost"])
    for board, duties in BOARDS.items():
        for duty in duties:
            day = plan(Board.load(board), cost, duty, SITE)
            listening = f"{duty.listen_s} s in {duty.period_s} s" if duty else "Always"
            yield (
                f"| `{board}` | {listening} | {day.mean_ma:.1f} mA | {day.wh_per_day:.1f} Wh "
                f"| {day.battery_days:.1f} days | {day.panel_w:.0f} W "
                f"| {day.battery_needed_wh:.0f} Wh |"
            )


def rewrite(page, header, rows):
    """Replaces the rows of the table whose header begins so."""
    body, file = "".join(f"{row}\n" for row in rows), DOCS / page
    table = rf"^({re.escape(header)}.*\n.*\n)(?:\|.*\n)*"
    text, count = re.subn(table, lambda old: old[1] + body, file.read_text("utf-8"), flags=re.M)
    if count != 1:
        sys.exit(f"{file}: needs one table that begins {header}")
    file.write_text(text, "utf-8")
    print(body)


def main():
    profiles = {name: profile(Bundle.load(name)) for name in shipped_names()}
    if wrong := [f"{name}: {why}" for name, p in profiles.items() for why in mismatches(p)]:
        sys.exit("\n".join(wrong))
    rewrite("microcontroller.md", "| Bundle | Work |", cost_rows(profiles))
    rewrite("power.md", "| Board | Listening |", power_rows())


if __name__ == "__main__":
    main()

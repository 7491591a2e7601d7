"""A profile as a JSON line, and as tables."""

from collections.abc import Iterator
from dataclasses import asdict

from rich import box
from rich.table import Column, Table

from emberwatch.detect.scores import Sensor
from emberwatch.firmware.profile import Cost, Profile

UNITS: dict[Sensor, str] = {"sound": "second", "picture": "look"}


def mismatches(profile: Profile) -> list[str]:
    return [
        f"{sensor} on the {core.upper()}: {mismatch}"
        for core, costs in profile.items()
        for sensor, cost in costs.items()
        for mismatch in cost.mismatches
    ]


def as_line(profile: Profile) -> dict[str, object]:
    """The M4's figures at the top, and the M7's in the same form under `m7`."""
    cores: dict[str, dict[str, object]] = {
        core: {sensor: _figures(sensor, cost) for sensor, cost in costs.items()}
        for core, costs in profile.items()
    }
    return {**cores["m4"], "matches_host": not mismatches(profile), "m7": cores["m7"]}


def _figures(sensor: Sensor, cost: Cost) -> dict[str, object]:
    figures = asdict(cost)
    return {
        f"instructions_per_{UNITS[sensor]}": figures.pop("instructions"),
        "flash_bytes": cost.flash_bytes,
        "ram_bytes": cost.ram_bytes,
        **figures,
    }


def as_tables(profile: Profile) -> Iterator[Table]:
    for sensor, unit in UNITS.items():
        m4, m7 = profile["m4"][sensor], profile["m7"][sensor]
        table = Table(
            "",
            *(Column(name, justify="right") for name in ("M4", "M7", "Flash", "RAM")),
            title=f"{sensor.capitalize()}: emulated instructions for one score, and bytes",
            box=box.SIMPLE_HEAD,
        )
        rows = []
        for part, other in zip(m4.parts, m7.parts, strict=True):
            rows.append((part.name, part, other))
            if part.name == "network":
                rows += [
                    (f"  {layer.name} {'×'.join(map(str, layer.shape))}", layer, twin)
                    for layer, twin in zip(m4.layers, m7.layers, strict=True)
                ]
        for name, part, other in rows:
            figures = (part.instructions, other.instructions, part.flash_bytes, part.ram_bytes)
            table.add_row(name, *(f"{figure:,}" if figure else "" for figure in figures))
        totals = (m4.instructions, m7.instructions, m4.flash_bytes, m4.ram_bytes)
        table.add_row(f"all, per {unit}", *(f"{total:,}" for total in totals), style="bold")
        yield table

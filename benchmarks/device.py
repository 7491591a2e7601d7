"""Prints the hardware table of docs/microcontroller.md: python benchmarks/device.py [BUNDLE...]"""

import sys

from emberwatch.detect.bundle import Bundle, shipped_names
from emberwatch.firmware.profile import profile
from emberwatch.firmware.report import UNITS, mismatches


def main() -> None:
    profiles = {name: profile(Bundle.load(name)) for name in sys.argv[1:] or shipped_names()}
    print(
        "| Bundle | Work | M4 instructions | Before the network | M7 instructions | Flash | RAM |"
    )
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for sensor, unit in UNITS.items():
        for name, result in profiles.items():
            m4, m7 = result["m4"][sensor], result["m7"][sensor]
            before = m4.parts[0].instructions / sum(part.instructions for part in m4.parts)
            print(
                f"| `{name}` | {sensor.capitalize()}, per {unit} | {m4.instructions / 1e6:.2f} M "
                f"| {before:.1%} | {m7.instructions / 1e6:.2f} M "
                f"| {m4.flash_bytes / 1000:.0f} kB | {m4.ram_bytes / 1000:.0f} kB |"
            )
    if wrong := [f"{name}: {why}" for name, p in profiles.items() for why in mismatches(p)]:
        sys.exit("\n".join(wrong))


if __name__ == "__main__":
    main()

"""LoRaWAN regions, and how long a frame is on the air."""

from dataclasses import dataclass

from emberwatch.radio.layout import UPLINK
from emberwatch.radio.message import size

OVERHEAD_BYTES = 13  # LoRaWAN's header, port and checksum.
UPLINK_BYTES = size(UPLINK) + OVERHEAD_BYTES
JOIN_BYTES = 23


def airtime_us(frame_bytes: int, spreading: int) -> int:
    """Semtech's formula at 125 kHz and coding rate 4/5, with a header and a CRC."""
    bits_per_block = 4 * (spreading - 2 if spreading >= 11 else spreading)
    blocks = -(-(8 * frame_bytes - 4 * spreading + 44) // bits_per_block)
    quarter_symbols = 49 + 4 * (8 + 5 * blocks)  # The preamble is 12.25 symbols.
    return quarter_symbols * (2 << spreading)  # A symbol takes 8 µs × 2^spreading.


@dataclass(frozen=True)
class Region:
    band: int  # Its number in the modem's AT+BAND.
    slowest: int  # The spreading factor of data rate 0. Each rate above takes one off.
    duty_percent: int | None
    dwell_us: int | None

    def uplink_us(self, data_rate: int) -> int:
        # Rates beyond SF7 at 125 kHz are quicker still, so this errs on the safe side.
        return airtime_us(UPLINK_BYTES, max(self.slowest - data_rate, 7))

    @property
    def join_us(self) -> int:
        return airtime_us(JOIN_BYTES, self.slowest)


REGIONS = {
    "EU868": Region(band=5, slowest=12, duty_percent=1, dwell_us=None),
    "US915": Region(band=8, slowest=10, duty_percent=None, dwell_us=400_000),
}

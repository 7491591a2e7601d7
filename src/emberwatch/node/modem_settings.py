"""What a modem must be told of its network, in the words of either firmware."""

from dataclasses import dataclass, field
from typing import Literal

from emberwatch.node.dialogue import Dialogue, Script
from emberwatch.radio.airtime import Region
from emberwatch.radio.layout import PORT

Firmware = Literal["arduino", "hardwario"]


@dataclass(frozen=True)
class Network:
    region: Region
    join_eui: str
    app_key: str = field(repr=False)
    sub_band: int | None = None

    @property
    def session_settings(self) -> dict[str, str]:
        """A change to one of these needs a new join."""
        return {"BAND": str(self.region.band), "APPEUI": self.join_eui, "APPKEY": self.app_key}

    def other_settings(self, firmware: Firmware) -> dict[str, int]:
        settings = {"MODE": 1, "PORT": PORT, "DFORMAT": 0, "ADR": 1}
        if self.region.duty_percent:
            settings["DUTYCYCLE"] = 1
        if firmware == "hardwario":
            settings |= {"REP": 1, "RTYNUM": 1}  # Repeats of its own would be uncounted airtime.
        return settings


def choose_channels(talk: Dialogue, firmware: Firmware | None, sub_band: int) -> Script[None]:
    mask = 0xFF << 8 * (sub_band - 1) | 1 << 63 + sub_band
    if firmware == "arduino":
        words = "".join(f"{mask >> 16 * word & 0xFFFF:04x}" for word in range(6))
        yield from talk.set("CHANMASK", words)
    else:
        digits = len((yield from talk.get("CHMASK")))  # It differs between releases.
        yield from talk.set("CHMASK", mask.to_bytes(12, "little").hex()[:digits])

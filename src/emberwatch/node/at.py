"""The Murata modem's AT protocol: bytes from either firmware, as answers and notices."""

import re
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Answer:
    """To a command. Arduino's firmware names its errors, and Hardwario's numbers them."""

    error: str | None = None
    value: str | None = None


@dataclass(frozen=True)
class Notice:
    """Unasked: `ACK`, `NOACK` or `EVENT=n,n`."""

    text: str


@dataclass(frozen=True)
class Received:
    port: int
    payload: bytes


BOOTED, JOIN_FAILED, JOINED = Notice("EVENT=0,0"), Notice("EVENT=1,0"), Notice("EVENT=1,1")
ACK, NOACK = Notice("ACK"), Notice("NOACK")

_TOKEN = re.compile(
    rb"\+RECV=(?P<port>\d{1,3}),(?P<length>\d{1,3})\r\n\r?\n"
    rb"|\+(?P<notice>EVENT=\d,\d|ACK|NOACK)"  # Arduino's EVENT=0,0 has no line end.
    rb"|\+(?P<error>ERR[_A-Z=0-9-]*)\r"
    # A value follows OK, or since Arduino's 1.2.4 the command's name.
    rb"|\+(?:OK|(?!RECV)[A-Z]+(?==))(?:=(?P<value>[ -*,-~]*))?\r"
)
_LONGEST_TOKEN = 512


class Parser:
    def __init__(self) -> None:
        self._buffer = b""

    def feed(self, data: bytes) -> Iterator[Answer | Notice | Received]:
        """Noise is skipped, and an unfinished token is kept for the next call."""
        self._buffer += data
        while found := _TOKEN.search(self._buffer):
            end = found.end() + int(found["length"] or 0)
            if end > len(self._buffer):
                return
            payload, self._buffer = self._buffer[found.end() : end], self._buffer[end:]
            if found["port"]:
                yield Received(int(found["port"]), payload)
            elif found["notice"]:
                yield Notice(found["notice"].decode())
            else:
                error, value = found["error"], found["value"]
                yield Answer(*(None if part is None else part.decode() for part in (error, value)))
        self._buffer = self._buffer[-_LONGEST_TOKEN:]

"""A Murata modem with its gateway and network server, for tests and demonstrations.

It follows the sources of arduino/mkrwan1300-fw and hardwario/lora-modem. It is a serial `Port`, and
it runs on the clock that it is given.
"""

import heapq
import random
import re
from collections import deque
from collections.abc import Callable
from itertools import count
from typing import Literal

from emberwatch.radio.airtime import OVERHEAD_BYTES, REGIONS, Region, airtime_us
from emberwatch.radio.layout import PORT

Firmware = Literal["arduino-1.1", "arduino-1.2.4", "hardwario"]

RECEIVE_DELAY_S, JOIN_DELAY_S = 2, 6
_COMMAND = re.compile(r"AT\+([A-Z]+)([?= ]?)(.*)", re.DOTALL)
# As Arduino's and Hardwario's firmware put them.
_ERRORS = {
    "unknown": ("+ERR", "+ERR=-1"),
    "value": ("+ERR_PARAM", "+ERR=-3"),
    "unjoined": ("+ERR_NO_NETWORK", "+ERR=-5"),
    "busy": ("+ERR_BUSY", "+ERR=-7"),
}
_FACTORY = {"BAND": "5", "APPEUI": "01" * 8, "APPKEY": "2b" * 16, "PORT": "2", "DFORMAT": "0"}
_FACTORY |= {"MODE": "0", "ADR": "1", "DUTYCYCLE": "1", "DR": "0"}


class SimulatedModem:
    """Hands the uplinks that arrive to `on_uplink`; `queue_downlink` is the way back.

    The public attributes may be changed at any time.
    """

    def __init__(
        self,
        clock: Callable[[], float],
        on_uplink: Callable[[bytes], None],
        firmware: Firmware = "hardwario",
        *,
        device_eui: str = "70b3d57ed0000001",
        app_key: str | None = None,
        data_rate: int = 0,
        loss: float = 0,
        delay_s: float = 0,
        seed: int = 0,
    ) -> None:
        self.app_key = app_key  # The network's. With None, any key joins.
        self.data_rate = data_rate  # What the network's ADR settles on.
        self.loss = loss  # Of frames, each way.
        self.delay_s = delay_s  # Of the modem's answers.
        self.displace = 0  # How many uplinks MAC answers will take the place of.
        self.refuse = 0  # How many will find the modem busy.
        self.hung = False
        self.session_known = False  # To the network.
        self.frames: list[tuple[float, int]] = []  # When each began, and its airtime in µs.
        self._clock, self._on_uplink, self._firmware = clock, on_uplink, firmware
        self._arduino = firmware != "hardwario"
        self._random = random.Random(seed)
        self._factory = _FACTORY | {"DEVEUI": device_eui}
        if self._arduino:
            self._factory |= {"DEV": "ARD-078", "CHANMASK": "ffff" * 4 + "00ff0000"}
        else:
            self._factory |= {"DEV": "ABZ", "CHMASK": "FF" * 9, "REP": "1", "RTYNUM": "8"}
        self.settings = dict(self._factory)
        self._downlinks: deque[bytes] = deque()
        self._timers: list[tuple[float, int, Callable[[], object]]] = []
        self._order = count()
        self._now, self._joined = clock(), False
        self._input = self._output = b""
        self._busy_until = self._band_free_at = 0.0

    def queue_downlink(self, payload: bytes) -> None:
        """Class A: it goes after the next uplink that arrives."""
        self._downlinks.append(payload)

    def reset(self) -> None:
        """Arduino's firmware forgets everything; Hardwario's keeps its settings and session."""
        self._timers, self._input, self.hung = [], b"", False
        self._busy_until = self._band_free_at = 0
        if self._arduino:
            self.settings, self._joined = dict(self._factory), False
        self._output += b"+EVENT=0,0" if self._arduino else b"+EVENT=0,0\r\n\r\n"

    def read(self, size: int) -> bytes:
        self._catch_up()
        data, self._output = self._output[:size], self._output[size:]
        return data

    def write(self, data: bytes) -> int:
        self._catch_up()
        self._input += b"" if self.hung else data
        while b"\r" in self._input:
            line, _, rest = self._input.partition(b"\r")
            send = re.fullmatch(rb"AT\+([UC])TX (\d+)", line)
            length = int(send[2]) if send else 0
            if len(rest) < length:
                break
            self._input = rest[length:]
            if send:
                self._send(rest[:length], confirmed=send[1] == b"C")
            elif line:
                self._obey(line.decode("latin-1"))
        return len(data)

    def close(self) -> None:
        self._output = b""

    @property
    def _region(self) -> Region:
        return next(each for each in REGIONS.values() if str(each.band) == self.settings["BAND"])

    def _catch_up(self) -> None:
        now = self._clock()
        while self._timers and self._timers[0][0] <= now:
            self._now, _, action = heapq.heappop(self._timers)
            action()
        self._now = now

    def _at(self, time: float, action: Callable[[], object]) -> None:
        heapq.heappush(self._timers, (time, next(self._order), action))

    def _emit(self, data: bytes) -> None:
        self._output += data

    def _say(self, text: str) -> None:
        data = (text + ("\r" if self._arduino else "\r\n\r\n")).encode()
        self._at(self._now + self.delay_s, lambda: self._emit(data))

    def _fail(self, error: str) -> None:
        self._say(_ERRORS[error][not self._arduino])

    def _obey(self, line: str) -> None:
        found = _COMMAND.fullmatch(line)
        name, form, value = found.groups() if found else ("", "", "")
        readable = self.settings | ({"NJS": str(int(self._joined))} if self._arduino else {})
        if line == "AT":
            self._say("+OK")
        elif name == "REBOOT":
            self.reset()
        elif name == "JOIN":
            self._begin_joining(tries=int(value.partition(",")[2] or 9))
        elif form == "?" and name in readable:
            self._say(f"+{name if self._firmware == 'arduino-1.2.4' else 'OK'}={readable[name]}")
        elif form == "=" and name in self.settings:
            self._set(name, value)
        elif self._arduino or line.startswith("AT"):
            self._fail("unknown")

    def _set(self, name: str, value: str) -> None:
        if len(self.settings[name]) > 8 and len(value) != len(self.settings[name]):
            self._fail("value")
            return
        new_band = name == "BAND" and value != self.settings[name]
        self.settings[name] = value if self._arduino else value.upper()
        self._say("+OK")
        if new_band:
            self._joined = False
            if not self._arduino:
                self._say("+EVENT=0,1")
                self._at(self._now + self.delay_s + 0.1, self.reset)

    def _transmit(self, airtime: int) -> tuple[float, bool]:
        """Gives when the frame ends, and whether it arrives."""
        start = max(self._now, self._band_free_at) if self._arduino else self._now
        self._at(start, lambda: self.frames.append((start, airtime)))
        if self._region.duty_percent and self.settings["DUTYCYCLE"] == "1":
            self._band_free_at = start + airtime / 1e4 / self._region.duty_percent
        return start + airtime / 1e6, self._arrives()

    def _arrives(self) -> bool:
        return self._random.random() >= self.loss

    def _begin_joining(self, tries: int) -> None:
        if self._arduino and self._joined:
            return
        if self._now < self._busy_until:
            self._fail("busy")
        elif self._arduino:
            self._join(began=self._now, tries=1)
        elif self.settings["MODE"] != "1":
            self._say("+ERR=-14")
        else:
            self._say("+OK")
            self._join(began=self._now, tries=tries)

    def _join(self, began: float, tries: int) -> None:
        self._joined = False
        end, arrived = self._transmit(self._region.join_us)
        key = self.settings["APPKEY"].lower()
        accepted = arrived and (self.app_key or key).lower() == key and self._arrives()
        self._busy_until = end + JOIN_DELAY_S

        def hear_back() -> None:
            if accepted:
                self._joined = self.session_known = True
                self.settings["DR"] = "0"
                self._say("+EVENT=1,1")
            elif self._arduino:  # For ever, at LoRaWAN's 1%, then 0.1%, then 0.01%.
                hours = (end - began) / 3600
                pause = self._region.join_us / 1e4 * (1 if hours < 1 else 10 if hours < 11 else 100)
                self._busy_until = end + pause
                self._at(end + pause, lambda: self._join(began, tries))
            elif tries > 1:
                self._join(began, tries - 1)
            else:
                self._say("+EVENT=1,0")

        self._at(self._busy_until, hear_back)

    def _send(self, payload: bytes, confirmed: bool) -> None:
        last_hour_us = sum(us for at, us in self.frames[-600:] if at > self._now - 3600)
        if not self._joined:
            self._fail("unjoined")
        elif self.refuse or self._now < self._busy_until:
            self.refuse = max(self.refuse - 1, 0)
            self._fail("busy")
        elif not self._arduino and self._region.duty_percent and last_hour_us > 34_500_000:
            self._say("+ERR=-18")  # Arduino's firmware takes the frame, and holds it back.
        elif self.displace:
            self.displace -= 1
            self._say("+OK" if self._arduino else "+ERR=-12")
            self._uplink(b"", confirmed=False)
        else:
            self._say("+OK")
            self._uplink(payload, confirmed)

    def _uplink(self, payload: bytes, confirmed: bool) -> None:
        spreading = max(self._region.slowest - int(self.settings["DR"]), 7)
        end, arrived = self._transmit(airtime_us(len(payload) + OVERHEAD_BYTES, spreading))
        arrived &= self.session_known
        self._busy_until = end + RECEIVE_DELAY_S

        def hear_back(downlink: bytes | None) -> None:
            heard = arrived and self._arrives()
            if heard and self.settings["ADR"] == "1":
                self.settings["DR"] = str(self.data_rate)
            if confirmed and not self._arduino:
                self._say("+ACK" if heard else "+NOACK")
            if heard and downlink is not None:
                form = b"+RECV=%d,%d\r\n\n%s\r" if self._arduino else b"+RECV=%d,%d\r\n\r\n%s"
                self._emit(form % (PORT, len(downlink), downlink))
            if heard and self._arduino and (confirmed or downlink is not None):
                self._say("+ACK")

        def reach_the_network() -> None:
            downlink = self._downlinks.popleft() if arrived and self._downlinks else None
            self._at(self._busy_until, lambda: hear_back(downlink))
            if arrived and payload and self.settings["PORT"] == str(PORT):
                self._on_uplink(payload)

        self._at(end, reach_the_network)

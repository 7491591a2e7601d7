"""Drives the Murata CMWX1ZZABZ with Arduino's or Hardwario's firmware, without ever waiting.

The conversation is one generator, which yields wherever it would have to wait for the modem.
"""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from emberwatch.node import at
from emberwatch.node.link import Outcome, State
from emberwatch.radio.airtime import Region
from emberwatch.radio.layout import PORT

ANSWER_S = 5
JOIN_S = 30
REOPEN_S = 5
WINDOWS_S = 10  # By then the receive windows have closed, and the data rate may be new.
CHECK_EVERY_S = 60
LONGEST_REFUSAL_PAUSE_S = 16
STUCK_S = 2 * 3600  # No duty cycle keeps a modem busy for this long.
SLOW_JOINING_S = 3600  # From then on LoRaWAN's join back-off allows only rare tries.
SESSION_S = 7 * 86_400  # With no word from the network for this long, it may have forgotten us.

_JOIN_ENDS = {at.JOINED, at.JOIN_FAILED}
_NOT_JOINED = ("ERR_NO_NETWORK", "ERR=-5")
_BUSY = ("ERR_BUSY", "ERR=-7", "ERR=-18", "ERR=-19")
_DISPLACED = "ERR=-12"  # By MAC answers, which went instead. Arduino's firmware does not tell.

_T = TypeVar("_T")
_Script = Generator[None, None, _T]


class Port(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> int | None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Network:
    region: Region
    join_eui: str
    app_key: str = field(repr=False)
    sub_band: int | None = None


class _Restart(Exception):
    """The conversation must begin again. The text, if any, is the problem."""


class Modem:
    """A `Link`."""

    def __init__(self, open_port: Callable[[], Port], network: Network) -> None:
        self.state: State = "busy"
        self.problem: str | None = "the modem is starting"
        self.firmware: str | None = None
        self.device_eui: str | None = None
        self.acknowledged: bool | None = None  # Of a confirmed uplink; by the network, not by us.
        self.data_rate = 0
        self._open_port, self._network = open_port, network
        self._port: Port | None = None
        self._parser = at.Parser()
        self._answers: list[at.Answer] = []
        self._notices: set[at.Notice] = set()
        self._news: list[Outcome | bytes] = []
        self._command: bytes | None = None  # The uplink that is owed an outcome.
        self._join_urgent: bool | None = None  # Set when a join is asked for.
        self._stale = False
        self._now = self._heard_at = 0.0
        self._script = self._converse(pause_s=0)

    @property
    def airtime_us(self) -> int:
        region = self._network.region
        return region.join_us if self.state == "unjoined" else region.uplink_us(self.data_rate)

    @property
    def can_confirm(self) -> bool:
        """Arduino's firmware would send up to eight times, and its ACK proves nothing."""
        return self.firmware == "hardwario"

    def poll(self, now: float) -> list[Outcome | bytes]:
        self._now = now
        self._advance()
        news, self._news = self._news, []
        return news

    def send(self, payload: bytes, confirmed: bool = False) -> None:
        self.acknowledged = None
        self._command = b"AT+%sTX %d\r%s" % (b"C" if confirmed else b"U", len(payload), payload)
        self.state = "busy"
        self._advance()

    def join(self, urgent: bool) -> None:
        self._join_urgent = urgent
        self._advance()

    def rejoin(self) -> None:
        self._stale = True
        if self.state == "ready":
            self.state = "busy"

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            with suppress(OSError):
                port.close()

    def _advance(self) -> None:
        try:
            self._read()
            next(self._script)
        except (OSError, _Restart) as trouble:
            self.state = "busy"
            if isinstance(trouble, OSError):
                self.problem = trouble.strerror or str(trouble)
            else:
                self.problem = str(trouble) or self.problem
            if self._command:
                self._finish("failed")
            self.close()
            self._script = self._converse(REOPEN_S)

    def _read(self) -> None:
        for token in self._parser.feed(self._port.read(4096) if self._port else b""):
            if isinstance(token, at.Answer):
                self._answers = [*self._answers[-7:], token]
            elif isinstance(token, at.Received):
                self._heard_at = self._now
                if token.port == PORT:
                    self._news.append(token.payload)
            elif token in (at.ACK, at.NOACK):
                self.acknowledged = token == at.ACK
            else:
                self._notices.add(token)

    def _converse(self, pause_s: float) -> _Script[None]:
        yield from self._wait(pause_s)
        self._port, self._parser, self._notices = self._open_port(), at.Parser(), set()
        joined = yield from self._set_up()
        while True:
            if not joined:
                yield from self._join()
            self._heard_at = self._now
            yield from self._serve()
            joined = False

    def _set_up(self) -> _Script[bool]:
        """Gives whether a session may be left from before, which saves a join."""
        network = self._network
        assert self._port
        self._port.write(b"\r")  # Ends whatever line noise has begun.
        self.firmware = None
        yield from self._wait(0.2)
        model = yield from self._get("DEV")
        self._notices.clear()
        self.firmware = "arduino" if model.startswith("ARD") else "hardwario"
        if self._stale and self.firmware == "arduino":
            self._stale = False
            self._reboot()
        self.device_eui = (yield from self._get("DEVEUI")).lower()
        session = {
            "BAND": network.region.band,
            "APPEUI": network.join_eui,
            "APPKEY": network.app_key,
        }
        for name, value in session.items():
            # Some modems keep their keys to themselves; then they are set anew.
            if ((yield from self._ask(f"{name}?")).value or "").lower() != str(value).lower():
                self._stale |= self.firmware == "hardwario"
                yield from self._set(name, value)
                if self.firmware == "arduino" and (yield from self._get("NJS")) == "1":
                    self._reboot()  # Its only way to leave a session.
        fixed = {"MODE": 1, "PORT": PORT, "DFORMAT": 0, "ADR": 1}
        if network.region.duty_percent:
            fixed["DUTYCYCLE"] = 1
        if self.firmware == "hardwario":
            fixed |= {"REP": 1, "RTYNUM": 1}  # Repeats of its own would be uncounted airtime.
        for name, value in fixed.items():
            yield from self._set(name, value)
        if self.firmware == "arduino":
            return (yield from self._get("NJS")) == "1"
        return not self._stale

    def _choose_channels(self, sub_band: int) -> _Script[None]:
        mask = 0xFF << 8 * (sub_band - 1) | 1 << 63 + sub_band
        if self.firmware == "arduino":
            words = "".join(f"{mask >> 16 * word & 0xFFFF:04x}" for word in range(6))
            yield from self._set("CHANMASK", words)
        else:
            digits = len((yield from self._get("CHMASK")))  # It differs between releases.
            yield from self._set("CHMASK", mask.to_bytes(12, "little").hex()[:digits])

    def _join(self) -> _Script[None]:
        self.state, self.problem = "busy", "not joined to the network"
        if self._network.sub_band:
            yield from self._choose_channels(self._network.sub_band)
        self._notices.discard(at.JOINED)
        began = None  # Arduino's firmware, once asked, goes on trying under its own duty cycle.
        while at.JOINED not in self._notices:
            self.state, self._join_urgent = "unjoined", None
            yield from self._wait(
                float("inf"), lambda: self._join_urgent is not None or at.JOINED in self._notices
            )
            self.state = "busy"
            if at.JOINED in self._notices:
                break
            if self.firmware == "hardwario":
                self._notices.discard(at.JOIN_FAILED)
                if not (yield from self._ask("JOIN 0,1")).error:  # One try, at the slowest rate.
                    yield from self._wait(JOIN_S, lambda: bool(_JOIN_ENDS & self._notices))
            elif began is None:
                began = self._now
                self._write(b"AT+JOIN\r")  # It gets no answer.
            elif self._join_urgent and self._now - began >= SLOW_JOINING_S:
                self._reboot()
            elif (yield from self._get("NJS")) == "1":
                break
        self.state, self._stale = "busy", False

    def _serve(self) -> _Script[None]:
        """Returns when a join is needed."""
        check_at, refusals, refused_since = self._now, 0, self._now
        while not self._stale:
            if self._command:
                error = (yield from self._exchange(self._command, "an uplink")).error
                self._finish(
                    "sent" if not error else "failed" if error == _DISPLACED else "refused"
                )
                if error in _NOT_JOINED:
                    return
                check_at = self._now + WINDOWS_S
                if not error:
                    self.problem, refusals = None, 0
                    continue
                if error not in (*_BUSY, _DISPLACED):
                    self.problem = f"the modem refused an uplink: {error}"
                refused_since = refused_since if refusals else self._now
                if self._now - refused_since > STUCK_S:
                    self._reboot()
                refusals += 1
                yield from self._wait(min(2 ** min(refusals, 8), LONGEST_REFUSAL_PAUSE_S))
            elif self._now >= check_at:
                self.state = "busy"
                rate = yield from self._get("DR")
                self.data_rate = int(rate) if rate.isdecimal() else 0
                self.problem = self.problem if refusals else None
                self._stale |= self._now - self._heard_at > SESSION_S
                check_at = self._now + CHECK_EVERY_S
            else:
                self.state = "ready"
                yield
                self._mind_resets()
        if self.firmware == "arduino":
            self._stale = False
            self._reboot()

    def _finish(self, outcome: Outcome) -> None:
        self._command = None
        self._news.append(outcome)

    def _reboot(self) -> None:
        self._write(b"AT+REBOOT\r")
        raise _Restart

    def _get(self, name: str) -> _Script[str]:
        answer = yield from self._ask(f"{name}?")
        if answer.value is None:
            raise _Restart(f"the modem refused AT+{name}?: {answer.error}")
        return answer.value

    def _set(self, name: str, value: object) -> _Script[None]:
        if error := (yield from self._ask(f"{name}={value}")).error:
            raise _Restart(f"the modem refused AT+{name}: {error}")

    def _ask(self, command: str) -> _Script[at.Answer]:
        name = command.partition("=")[0]  # Only this may be shown: the value may be a key.
        return (yield from self._exchange(f"AT+{command}\r".encode(), f"AT+{name}"))

    def _exchange(self, command: bytes, name: str) -> _Script[at.Answer]:
        def answers() -> list[at.Answer]:  # A late one to an earlier command rarely fits.
            return [a for a in self._answers if a.error or (a.value is not None) == ("?" in name)]

        self._answers = []
        self._write(command)
        yield from self._wait(ANSWER_S, lambda: bool(answers()))
        if not answers():
            raise _Restart(f"the modem did not answer {name}")
        return answers()[0]

    def _write(self, data: bytes) -> None:
        assert self._port
        self._port.write(data)
        self._read()

    def _wait(self, seconds: float, done: Callable[[], bool] = lambda: False) -> _Script[None]:
        until = self._now + seconds
        while not done() and self._now < until:
            yield
            self._mind_resets()

    def _mind_resets(self) -> None:
        if self._port and at.BOOTED in self._notices and self.firmware:
            raise _Restart("the modem has reset")

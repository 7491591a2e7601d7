"""Keeps a Murata CMWX1ZZABZ joined and sending, with Arduino's or Hardwario's firmware."""

from collections.abc import Callable

from emberwatch.node import at
from emberwatch.node.dialogue import Dialogue, Port, Restart, Script
from emberwatch.node.link import Outcome, State
from emberwatch.node.modem_settings import Firmware, Network, choose_channels
from emberwatch.radio.layout import PORT

__all__ = ["Modem", "Network"]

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


class Modem:
    """A `Link`."""

    def __init__(self, open_port: Callable[[], Port], network: Network) -> None:
        self.state: State = "busy"
        self.problem: str | None = "the modem is starting"
        self.firmware: Firmware | None = None
        self.device_eui: str | None = None
        self.acknowledged: bool | None = None  # Of a confirmed uplink; by the network, not by us.
        self.data_rate = 0
        self._open_port, self._network = open_port, network
        self._talk: Dialogue | None = None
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
        talk, self._talk = self._talk, None
        if talk:
            talk.close()

    def _advance(self) -> None:
        try:
            next(self._script)
        except (OSError, Restart) as trouble:
            self.state = "busy"
            if isinstance(trouble, OSError):
                self.problem = trouble.strerror or str(trouble)
            else:
                self.problem = str(trouble) or self.problem
            if self._command:
                self._finish("failed")
            self.close()
            self._script = self._converse(REOPEN_S)

    def _hear(self, token: at.Received | at.Notice) -> None:
        if isinstance(token, at.Notice):
            self.acknowledged = token == at.ACK
            return
        self._heard_at = self._now
        if token.port == PORT:
            self._news.append(token.payload)

    def _converse(self, pause_s: float) -> Script[None]:
        until = self._now + pause_s
        while self._now < until:
            yield
        self._talk = talk = Dialogue(self._open_port(), lambda: self._now, self._hear)
        joined = yield from self._set_up(talk)
        while True:
            if not joined:
                yield from self._join(talk)
            self._heard_at = self._now
            yield from self._serve(talk)
            joined = False

    def _set_up(self, talk: Dialogue) -> Script[bool]:
        """Gives whether a session may be left from before, which saves a join."""
        self.firmware = "arduino" if (yield from talk.greet()).startswith("ARD") else "hardwario"
        self._leave_stale_session(talk)
        self.device_eui = (yield from talk.get("DEVEUI")).lower()
        for name, value in self._network.session_settings.items():
            # Some modems keep their keys to themselves; then they are set anew.
            if ((yield from talk.ask(f"{name}?")).value or "").lower() != value.lower():
                self._stale |= self.firmware == "hardwario"
                yield from talk.set(name, value)
                if self.firmware == "arduino" and (yield from talk.get("NJS")) == "1":
                    talk.reboot()
        for name, number in self._network.other_settings(self.firmware).items():
            yield from talk.set(name, number)
        if self.firmware == "arduino":
            return (yield from talk.get("NJS")) == "1"
        return not self._stale

    def _leave_stale_session(self, talk: Dialogue) -> None:
        """Arduino's firmware has only one way to. Hardwario's just joins again."""
        if self._stale and self.firmware == "arduino":
            self._stale = False
            talk.reboot()

    def _join(self, talk: Dialogue) -> Script[None]:
        self.state, self.problem = "busy", "not joined to the network"
        if self._network.sub_band:
            yield from choose_channels(talk, self.firmware, self._network.sub_band)
        talk.notices.discard(at.JOINED)
        began = None  # Arduino's firmware, once asked, goes on trying under its own duty cycle.
        while at.JOINED not in talk.notices:
            self.state, self._join_urgent = "unjoined", None
            yield from talk.wait(
                float("inf"), lambda: self._join_urgent is not None or at.JOINED in talk.notices
            )
            self.state = "busy"
            if at.JOINED in talk.notices:
                break
            if self.firmware == "hardwario":
                talk.notices.discard(at.JOIN_FAILED)
                if not (yield from talk.ask("JOIN 0,1")).error:  # One try, at the slowest rate.
                    yield from talk.wait(JOIN_S, lambda: bool(_JOIN_ENDS & talk.notices))
            elif began is None:
                began = self._now
                talk.write(b"AT+JOIN\r")  # It gets no answer.
            elif self._join_urgent and self._now - began >= SLOW_JOINING_S:
                talk.reboot()
            elif (yield from talk.get("NJS")) == "1":
                break
        self.state, self._stale = "busy", False

    def _serve(self, talk: Dialogue) -> Script[None]:
        """Returns when a join is needed."""
        check_at, refusals, refused_since = self._now, 0, self._now
        while not self._stale:
            if self._command:
                error = (yield from talk.exchange(self._command, "an uplink")).error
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
                    talk.reboot()
                refusals += 1
                yield from talk.wait(min(2 ** min(refusals, 8), LONGEST_REFUSAL_PAUSE_S))
            elif self._now >= check_at:
                self.state = "busy"
                rate = yield from talk.get("DR")
                self.data_rate = int(rate) if rate.isdecimal() else 0
                self.problem = self.problem if refusals else None
                self._stale |= self._now - self._heard_at > SESSION_S
                check_at = self._now + CHECK_EVERY_S
            else:
                self.state = "ready"
                yield from talk.idle()
        self._leave_stale_session(talk)

    def _finish(self, outcome: Outcome) -> None:
        self._command = None
        self._news.append(outcome)

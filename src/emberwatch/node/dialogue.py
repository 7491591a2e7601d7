"""Commands and answers over the modem's serial port, without ever waiting.

A script is a generator, which yields wherever it would have to wait for the modem.
"""

from collections.abc import Callable, Generator
from contextlib import suppress
from typing import NoReturn, Protocol, TypeVar

from emberwatch.node import at

ANSWER_S = 5

_T = TypeVar("_T")
Script = Generator[None, None, _T]


class Port(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> int | None: ...

    def close(self) -> None: ...


class Restart(Exception):
    """The dialogue must begin again. The text, if any, is the problem."""


class Dialogue:
    """Lasts from opening the port until a `Restart`. The network's words go to `on_air`."""

    def __init__(
        self,
        port: Port,
        clock: Callable[[], float],
        on_air: Callable[[at.Received | at.Notice], None],
    ) -> None:
        self.notices: set[at.Notice] = set()
        self._port, self._clock, self._on_air = port, clock, on_air
        self._parser = at.Parser()
        self._answers: list[at.Answer] = []
        self._greeted = False

    def greet(self) -> Script[str]:
        """Gives the modem's model. From then on, a boot is a reset."""
        self._port.write(b"\r")  # Ends whatever line noise has begun.
        yield from self.wait(0.2)
        model = yield from self.get("DEV")
        self.notices.clear()
        self._greeted = True
        return model

    def get(self, name: str) -> Script[str]:
        answer = yield from self.ask(f"{name}?")
        if answer.value is None:
            raise Restart(f"the modem refused AT+{name}?: {answer.error}")
        return answer.value

    def set(self, name: str, value: object) -> Script[None]:
        if error := (yield from self.ask(f"{name}={value}")).error:
            raise Restart(f"the modem refused AT+{name}: {error}")

    def ask(self, command: str) -> Script[at.Answer]:
        name = command.partition("=")[0]  # Only this may be shown: the value may be a key.
        return (yield from self.exchange(f"AT+{command}\r".encode(), f"AT+{name}"))

    def exchange(self, command: bytes, name: str) -> Script[at.Answer]:
        def answers() -> list[at.Answer]:  # A late one to an earlier command rarely fits.
            return [a for a in self._answers if a.error or (a.value is not None) == ("?" in name)]

        self._answers = []
        self.write(command)
        yield from self.wait(ANSWER_S, lambda: bool(answers()))
        if not answers():
            raise Restart(f"the modem did not answer {name}")
        return answers()[0]

    def reboot(self) -> NoReturn:
        self.write(b"AT+REBOOT\r")
        raise Restart

    def wait(self, seconds: float, done: Callable[[], bool] = lambda: False) -> Script[None]:
        until = self._clock() + seconds
        while not done() and self._clock() < until:
            yield from self.idle()

    def idle(self) -> Script[None]:
        """Waits for one turn."""
        yield
        self._read()
        if self._greeted and at.BOOTED in self.notices:
            raise Restart("the modem has reset")

    def write(self, data: bytes) -> None:
        self._port.write(data)
        self._read()

    def close(self) -> None:
        with suppress(OSError):
            self._port.close()

    def _read(self) -> None:
        for token in self._parser.feed(self._port.read(4096)):
            if isinstance(token, at.Answer):
                self._answers = [*self._answers[-7:], token]
            elif isinstance(token, at.Received) or token in (at.ACK, at.NOACK):
                self._on_air(token)
            else:
                self.notices.add(token)

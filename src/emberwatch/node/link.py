"""What the node needs of its way to the server. No call may block."""

from typing import Literal, Protocol

State = Literal["busy", "unjoined", "ready"]
Outcome = Literal["sent", "refused", "failed"]
"""`refused` took no airtime; `failed` may have. `sent` is no proof of arrival."""


class Link(Protocol):
    state: State
    problem: str | None  # Why messages cannot go, in words for the builder.

    @property
    def airtime_us(self) -> int:
        """Of the next frame: a join request while `unjoined`, else an uplink."""

    def poll(self, now: float) -> list[Outcome | bytes]:
        """Carry on. Gives downlinks, and one outcome for each `send`."""

    def send(self, payload: bytes) -> None:
        """Only while `ready`."""

    def join(self, urgent: bool) -> None:
        """Only while `unjoined`."""

    def rejoin(self) -> None:
        """Nothing comes back, so the network may have forgotten us."""

    def close(self) -> None: ...

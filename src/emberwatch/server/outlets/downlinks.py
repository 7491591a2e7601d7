"""Hands queued downlinks to the broker."""

from collections.abc import Callable, Sequence

from sqlalchemy import delete, select, update

from emberwatch.server.desk import Desk
from emberwatch.server.intake.dialects import wrap_downlink
from emberwatch.server.store.schema import Outgoing

CLAIM_S = 10  # After which any copy of the server tries again.
AT_ONCE = 200


def send_downlinks(desk: Desk, publish: Callable[[Sequence[tuple[str, bytes]]], bool]) -> bool:
    """Publishes some that are due, as topics and bodies. Says whether any went."""
    due = select(Outgoing).where(Outgoing.due_at <= desk.clock()).order_by(Outgoing.id)
    with desk.database.reading() as db:
        if not db.scalar(due.limit(1)):
            return False
    with desk.shift() as shift:
        rows = shift.db.scalars(due.limit(AT_ONCE)).all()
        these = Outgoing.id.in_([row.id for row in rows])
        shift.db.execute(update(Outgoing).where(these).values(due_at=shift.now + CLAIM_S))
    if sent := publish([(row.route, wrap_downlink(row.route, row.payload)) for row in rows]):
        with desk.shift() as shift:
            shift.db.execute(delete(Outgoing).where(these))
    return sent

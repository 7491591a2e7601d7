"""Deletes old heartbeats, if the owner asks. They are nearly all of the data, and no evidence."""

from itertools import takewhile

from sqlalchemy import delete, select

from emberwatch.server.duty.shift import Shift
from emberwatch.server.store.schema import Message

AT_ONCE = 2000  # Messages; more would keep an alarm waiting for the database.


def prune(shift: Shift) -> None:
    """Goes on through the messages, oldest first, from where the last round stopped."""
    if not (days := shift.settings.keep_heartbeats):
        return
    reached, limit = shift.fact("pruned_to"), shift.now - days * 86400
    ahead = Message.id >= int(reached.value)
    query = select(Message.id, Message.stored_at).where(ahead).order_by(Message.id)
    rows = shift.db.execute(query.limit(AT_ONCE)).all()
    if old := list(takewhile(lambda row: row.stored_at < limit, rows)):
        # The newest message of all stays, or SQLite would give out its number again.
        reached.value = end = rows[min(len(old), len(rows) - 1)].id
        gone = delete(Message).where(ahead, Message.id < end, Message.kind == "heartbeat")
        shift.db.execute(gone.execution_options(synchronize_session=False))

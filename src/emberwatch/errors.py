"""The one exception that users are meant to see."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class EmberwatchError(Exception):
    """Bad input or a missing piece. The message is one line that names the cause."""


def describe(error: "ValidationError") -> str:
    """Pydantic's findings on one line, without the values, which may be secrets."""
    return "; ".join(
        f"{'.'.join(map(str, finding['loc']))}: {finding['msg']}".removeprefix(": ")
        for finding in error.errors()
    )

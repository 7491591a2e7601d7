"""The one exception that users are meant to see."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class EmberwatchError(Exception):
    """Bad input or a missing piece. The message is one line that names the cause."""


def describe(error: "ValidationError") -> str:
    """Pydantic's findings on one line, without the values, which may be secrets."""
    findings = (
        (
            ".".join(map(str, finding["loc"])),
            "unknown setting"
            if finding["type"] == "extra_forbidden"
            else finding["msg"].removeprefix("Value error, "),
        )
        for finding in error.errors()
    )
    return "; ".join(f"{place}: {problem}" if place else problem for place, problem in findings)

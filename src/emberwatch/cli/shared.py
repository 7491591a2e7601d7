"""Options and output that commands have in common."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from emberwatch.errors import EmberwatchError

BundleOption = Annotated[
    str, typer.Option("--bundle", metavar="BUNDLE", help="A shipped bundle's name, or a folder.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines, and nothing else.")]
CorpusOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--corpus",
        metavar="FOLDER",
        help="A corpus folder; repeat it for several.",
        show_default="$EMBERWATCH_SHARED/corpus",
    ),
]
SplitOption = Annotated[
    Literal["train", "validation", "test"],
    typer.Option(case_sensitive=False, help="Use validation for as long as you are choosing."),
]
SeedOption = Annotated[
    int, typer.Option("--seed", metavar="N", min=0, help="Seeds every random choice.")
]


def corpus_folders(given: list[Path] | None) -> list[Path]:
    if given:
        return given
    if shared := os.environ.get("EMBERWATCH_SHARED"):
        return [Path(shared) / "corpus"]
    raise EmberwatchError("no corpus: give --corpus, or set EMBERWATCH_SHARED")


def print_json(line: Mapping[str, object]) -> None:
    print(json.dumps(line, allow_nan=False), flush=True)


def complain(message: str) -> None:
    print(f"emberwatch: {printable(message)}", file=sys.stderr)


def cause(error: EmberwatchError | OSError) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


def printable(text: str) -> str:
    """Users' text on one line, with nothing that a terminal would obey."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wraps the imports of a command that the base install cannot run."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EmberwatchError(
            f"this needs the '{extra}' extra ({error.name} is missing): "
            f"in the checkout, run pip install '.[{extra}]' or uv sync --extra {extra}"
        ) from error

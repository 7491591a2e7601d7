"""Reads CSV files as people and spreadsheets save them, and keeps the text in ours text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # Lines, to allow for titles above it.
MOST_BYTES = 256 * 2**20
LARGEST = 1e300

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_SPACED_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([ \xa0\u2009\u202f]\d{3})+([.,]\d*)?")
# What a spreadsheet would run, or turn into a number or a date.
_NOT_TEXT = re.compile(r"'*(\s*[=+@-].*|\d[\d\s.,:/%eE+-]*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Row:
    """Cells by column name. Names are in lower case, with underscores between words."""

    source: str
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def error(self, problem: str) -> EmberwatchError:
        return EmberwatchError(f"{self.source}, line {self.line}: {problem}")

    def text(self, column: str) -> str:
        """The text that `as_text` was given."""
        cell = self[column]
        return cell.removeprefix("'") if _NOT_TEXT.fullmatch(cell) else cell

    def word(self, column: str, allowed: Sequence[str]) -> str:
        """One of `allowed`, however its case and spaces were typed."""
        letters = _name(self[column]).replace("_", "")
        for word in allowed:
            if word.replace("_", "") == letters:
                return word
        raise self.error(f"{column} is {self[column]!r}, not one of {', '.join(allowed)}")

    def number(self, column: str) -> float:
        """A number with a decimal point or comma and spaces between thousands, or a percentage."""
        cell = self[column].replace("−", "-")
        text = cell.removesuffix("%").rstrip()
        if _SPACED_THOUSANDS.fullmatch(text):
            text = "".join(text.split())
        elif _MAYBE_THOUSANDS.fullmatch(text):
            raise self.error(
                f"{column} {cell!r} may be thousands or decimals: "
                f"write {text.replace(',', '')} or {text.replace(',', '.')}"
            )
        if not _NUMBER.fullmatch(text) or abs(value := float(text.replace(",", "."))) > LARGEST:
            raise self.error(f"{column} is {cell!r}, not a number")
        return round(value / 100, 14) if cell.endswith("%") else value  # So 82.3% is 0.823.


def as_text(text: str) -> str:
    """A cell that a spreadsheet will leave as text."""
    return f"'{text}" if _NOT_TEXT.fullmatch(text) else text


def read_text(path: Path) -> str:
    return _decode(_read(path), str(path))


def read_table(path: Path, columns: Sequence[str]) -> Iterator[Row]:
    """The rows under the first line that names all of `columns`."""
    return parse_table(_read(path), str(path), columns)


def read_plain_numbers(path: Path, columns: Sequence[str]) -> "NDArray[np.float64] | None":
    """Whole columns, far sooner than by `read_table`; None unless they hold only plain numbers."""
    import numpy as np

    text = read_text(path)
    lines = io.StringIO(text, newline="")
    with suppress(ValueError, csv.Error):
        _, separator, names = _header(lines, str(path), columns)
        if (body := text[lines.tell() :]).strip() and '"' not in body:
            kinds = [("", float if name in columns else "U1") for name in names]
            rows = np.loadtxt(lines, kinds, comments=None, delimiter=separator, ndmin=1)
            table = np.array([rows[f"f{names.index(column)}"] for column in columns])
            return table if (abs(table) <= LARGEST).all() else None
    return None


def parse_table(data: bytes, source: str, columns: Sequence[str]) -> Iterator[Row]:
    lines = io.StringIO(_decode(data, source), newline="")
    try:
        start, separator, names = _header(lines, source, columns)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                row = Row(source, start + reader.line_num, dict(zip(names, cells, strict=False)))
                if any(cells[len(names) :]):
                    raise row.error("more cells than the header has names")
                yield row
    except csv.Error as error:
        raise EmberwatchError(f"{source}: not valid CSV: {error}") from error


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:  # Asking for the limit would allocate it.
            return file.read(min(path.stat().st_size or MOST_BYTES, MOST_BYTES) + 1)
    except OSError as error:
        raise EmberwatchError(f"{path}: {error.strerror}") from error


def _decode(data: bytes, source: str) -> str:
    if len(data) > MOST_BYTES:
        raise EmberwatchError(f"{source}: larger than {MOST_BYTES // 2**20} MB")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise EmberwatchError(f"{source}: not UTF-8 text; save it as UTF-8") from error


def _header(lines: io.StringIO, source: str, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """Reads on to the header. Gives its line number, the separator and the names."""
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [_name(cell) for cell in cells]
            if set(columns) <= set(names):
                if twice := [column for column in columns if names.count(column) > 1]:
                    raise EmberwatchError(f"{source}: two columns are named {twice[0]}")
                return number, separator, names
    raise EmberwatchError(f"{source}: no header with the columns {', '.join(columns)}")


def _name(cell: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", cell.lower()))

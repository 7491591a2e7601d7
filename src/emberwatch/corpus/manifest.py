"""A corpus is a folder with `sound.csv`, `pictures.csv` or both, and the files that they list."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, cast, get_args

from emberwatch.detect.scores import Sensor
from emberwatch.errors import EmberwatchError
from emberwatch.tables import Row, as_text, read_table

Split = Literal["train", "validation", "test"]

MANIFESTS: dict[Sensor, str] = {"sound": "sound.csv", "picture": "pictures.csv"}
SPLITS: tuple[Split, ...] = get_args(Split)
LABELS = ("no_fire", "fire")  # By `Item.fire`.
CONTENT_GROUP = re.compile(r"g[0-9a-f]{16}")  # After the digest of one of its files.
_CONTENT_FILE = re.compile(r"^(?:sound|pictures)/(?:no_)?fire/([0-9a-f]{16})\.\w+$")
_FREESOUND = re.compile(r"freesound\.org/(?:s|people/[^/]+/sounds)/(\d+)")
_CREDITS = ("dataset", "source", "licence", "credit")


@dataclass(frozen=True, slots=True)
class Item:
    sensor: Sensor
    path: Path
    file: str  # As the manifest names it.
    fire: bool
    kind: str
    group: str  # One original recording, or one set of near-duplicates.
    split: Split
    flame_area: float | None
    dataset: str
    licence: str
    source: str = ""
    credit: str = ""

    def ties(self) -> list[str]:
        """What the manifest says of its origin. Items that share one belong in one split."""
        recordings = _FREESOUND.findall(f"{self.source} {self.credit}")
        return [
            *([f"the group {self.group}"] if self.group else []),
            *(f"the content {digest}" for digest in _CONTENT_FILE.findall(self.file)),
            *(f"Freesound's recording {number}" for number in recordings),
        ]


@dataclass(frozen=True)
class Corpus:
    items: tuple[Item, ...]

    @classmethod
    def load(cls, folders: Iterable[Path]) -> "Corpus":
        """Several corpora as one. It refuses the leaks that show without reading any file."""
        items = tuple(read_items(folders))
        firsts: dict[tuple[Sensor, str], Item] = {}
        for item in items:
            for tie in (*item.ties(), f"the file {item.path}"):
                if (first := firsts.setdefault((item.sensor, tie), item)).split != item.split:
                    raise EmberwatchError(
                        f"{tie} is in both {first.split} ({first.path}) and {item.split} "
                        f"({item.path}): `data check` lists such leaks, and `data add --beside` "
                        "avoids them"
                    )
        return cls(items)

    def select(self, sensor: Sensor, split: Split) -> list[Item]:
        """One sensor's items in one split, which must hold both labels."""
        items = [item for item in self.items if item.sensor == sensor and item.split == split]
        for fire, label in ((True, "fire"), (False, "no_fire")):
            if not any(item.fire == fire for item in items):
                raise EmberwatchError(f"the corpus has no {label} {sensor} in its {split} split")
        return items


def read_items(folders: Iterable[Path]) -> Iterator[Item]:
    """A group's name means nothing outside its own corpus, unless it is made from content."""
    for number, folder in enumerate({folder.resolve(): folder for folder in folders}.values(), 1):
        if not is_corpus(folder):
            raise EmberwatchError(f"{folder}: not a corpus: no {' or '.join(MANIFESTS.values())}")
        for sensor in MANIFESTS:
            for row in read_rows(folder, sensor):
                item = as_item(row, folder, sensor)
                if number > 1 and not CONTENT_GROUP.fullmatch(item.group):
                    item = replace(item, group=f"{item.group} (corpus {number})")
                yield item


def is_corpus(folder: Path) -> bool:
    return any((folder / name).is_file() for name in MANIFESTS.values())


def read_rows(folder: Path, sensor: Sensor) -> list[Row]:
    manifest = folder / MANIFESTS[sensor]
    needed = ("file", "label", "group", "split")
    return list(read_table(manifest, needed)) if manifest.is_file() else []


def as_item(row: Row, folder: Path, sensor: Sensor) -> Item:
    if not (row["file"] and row["group"]):
        raise row.error("file and group must be filled in")
    file = row.text("file").replace("\\", "/")
    return Item(
        sensor,
        folder / file,
        file,
        row.word("label", LABELS) == "fire",
        row.text("kind"),
        row.text("group"),
        cast(Split, row.word("split", SPLITS)),
        row.number("flame_area") if row["flame_area"] else None,
        row.text("dataset"),
        row.text("licence"),
        row.text("source"),
        row.text("credit"),
    )


def append(folder: Path, sensor: Sensor, added: Iterable[tuple[Item, float]]) -> None:
    """Adds items, each with its seconds, all or none. Columns of the user's own are kept."""
    rows = [row.cells for row in read_rows(folder, sensor)]
    for item, seconds in added:
        area = "" if item.flame_area is None else f"{item.flame_area:.4g}"
        rows.append(
            {"file": item.file, "label": LABELS[item.fire]}
            | {name: as_text(getattr(item, name)) for name in ("kind", "group", "split")}
            | ({"seconds": f"{seconds:.2f}"} if sensor == "sound" else {"flame_area": area})
            | {name: as_text(getattr(item, name)) for name in _CREDITS}
        )
    columns = list(dict.fromkeys(name for row in rows for name in row))
    draft = folder / f".{MANIFESTS[sensor]}.new"
    # The mark tells Excel the encoding; the quotes hold where it would split at semicolons.
    with draft.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.DictWriter(file, columns, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows(rows)
    draft.replace(folder / MANIFESTS[sensor])

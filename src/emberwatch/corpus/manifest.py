"""A corpus is a folder with `sound.csv`, `pictures.csv` or both, and the files that they list."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast, get_args

from emberwatch.detect.scores import Sensor
from emberwatch.errors import EmberwatchError
from emberwatch.tables import read_table

Split = Literal["train", "validation", "test"]

MANIFESTS: dict[Sensor, str] = {"sound": "sound.csv", "picture": "pictures.csv"}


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


@dataclass(frozen=True)
class Corpus:
    items: tuple[Item, ...]

    @classmethod
    def load(cls, folders: Iterable[Path]) -> "Corpus":
        """Several corpora as one."""
        items = tuple(item for folder in folders for item in _read(folder))
        splits: dict[tuple[Sensor, str], Split] = {}
        for item in items:
            if (split := splits.setdefault((item.sensor, item.group), item.split)) != item.split:
                raise EmberwatchError(
                    f"{item.path}: its group {item.group} is in both {split} and {item.split}"
                )
        return cls(items)

    def select(self, sensor: Sensor, split: Split) -> list[Item]:
        """One sensor's items in one split, which must hold both labels."""
        items = [item for item in self.items if item.sensor == sensor and item.split == split]
        for fire, label in ((True, "fire"), (False, "no_fire")):
            if not any(item.fire == fire for item in items):
                raise EmberwatchError(f"the corpus has no {label} {sensor} in its {split} split")
        return items


def _read(folder: Path) -> Iterator[Item]:
    present = {sensor: folder / name for sensor, name in MANIFESTS.items()}
    present = {sensor: path for sensor, path in present.items() if path.is_file()}
    if not present:
        raise EmberwatchError(f"{folder}: not a corpus: no {' or '.join(MANIFESTS.values())}")
    for sensor, manifest in present.items():
        for row in read_table(manifest, ("file", "label", "group", "split")):
            if not (row["file"] and row["group"]):
                raise row.error("file and group must be filled in")
            file = row["file"].replace("\\", "/")
            yield Item(
                sensor,
                folder / file,
                file,
                row.word("label", ("fire", "no_fire")) == "fire",
                row["kind"],
                row["group"],
                cast(Split, row.word("split", get_args(Split))),
                row.number("flame_area") if row["flame_area"] else None,
                row["dataset"],
                row["licence"],
            )

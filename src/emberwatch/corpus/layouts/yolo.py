"""Pictures with boxes: a line for each, of class, centre x and y, width and height, from 0 to 1."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import yaml
from pydantic import BaseModel, ValidationError

from emberwatch.corpus.layouts.found import Entry, Found, LeftOut
from emberwatch.corpus.layouts.names import hints_at_fire, label_of, plain
from emberwatch.errors import EmberwatchError
from emberwatch.tables import Row, read_text

MOST_BOXES = 1000
Box = tuple[float, float, float, float]  # Left, right, top, bottom.

_D_FIRE_PICTURE = re.compile(r"(AoF|WEB|PublicDataset)\d{5}")
_D_FIRE_CLASSES = ("smoke", "fire")  # Many other sets have them the other way round.
_D_FIRE_LICENCE = "CC0 1.0 for the collection; its authors do not own the pictures"
_D_FIRE_CREDIT = "P. V. A. B. de Venâncio, T. M. Rezende, A. C. Lisboa and A. V. Barbosa (GAIA)"


def texts_in(folder: Path) -> dict[str, Path]:
    return {file.stem.casefold(): file for file in folder.glob("*.[tT][xX][tT]")}


def labels_folder(folder: Path) -> Path | None:
    """`labels` stands in place of the last `images` in the path."""
    for above in (folder, *folder.parents):
        if above.name.lower() == "images":
            labels = (above.with_name(n) / folder.relative_to(above) for n in ("labels", "Labels"))
            return next(filter(Path.is_dir, labels), None)
    return None


class About(BaseModel):
    """The part of a set's YAML file that matters here."""

    names: list[str] | dict[int, str] = []
    roboflow: dict[str, str] = {}

    @property
    def classes(self) -> list[str]:
        names = self.names
        return names if isinstance(names, list) else [names.get(i, "") for i in range(len(names))]

    @classmethod
    def near(cls, folder: Path) -> "About":
        """From the nearest files that name classes, up to the set's root above `labels/train`."""
        for above in (folder, *folder.parents[:2]):
            if found := list(cls._stated_in(above)):
                # Where they disagree there is no telling which is this set's.
                orders = {tuple(map(plain, about.classes)) for about in found}
                return found[0] if len(orders) == 1 else cls()
        return cls()

    @classmethod
    def _stated_in(cls, folder: Path) -> Iterator["About"]:
        for file in sorted(folder.glob("*.y*ml")):
            try:
                settings = yaml.load(read_text(file), yaml.BaseLoader)  # Strings only.
                if isinstance(settings, dict) and "names" in settings:
                    yield cls.model_validate(settings)
            except (yaml.YAMLError, RecursionError, ValidationError) as error:
                raise EmberwatchError(f"{file}: not YAML with a list of names") from error
        for file in (folder / "classes.txt", *sorted(folder.glob("*.names"))):
            if file.is_file():
                yield cls(names=list(filter(str.strip, read_text(file).splitlines())))


class Boxes:
    """The boxes of one folder's pictures."""

    def __init__(
        self, folder: Path, pictures: list[Path], classes: Sequence[str], smoke_is_fire: bool
    ) -> None:
        about = About.near(folder)
        self._files, self._smoke_is_fire = texts_in(folder), smoke_is_fire
        self._d_fire = all(_D_FIRE_PICTURE.fullmatch(picture.stem) for picture in pictures)
        self._licence, self._url = (about.roboflow.get(key, "") for key in ("license", "url"))
        self.classes = classes or about.classes or (_D_FIRE_CLASSES if self._d_fire else ())
        others = [c for c in self.classes if not label_of(c) and plain(c) != "smoke"]
        unknown = [name for name in others if label_of(name) is None]
        if len(others) == len(self.classes) or any(
            hints_at_fire(n) or not plain(n) for n in unknown
        ):
            raise EmberwatchError(
                f"{folder}: which YOLO class is fire? They are "
                f"{', '.join(self.classes) or 'unnamed, or named in two ways'}; "
                "name them in order, as in --classes smoke,fire,other"
            )

    def read(self, picture: Path) -> Entry:
        """A picture without a file of boxes shows nothing, as YOLO has it."""
        file = self._files.get(picture.stem.casefold())
        boxes = self._boxes(file) if file else []
        flames = [box for name, box in boxes if label_of(name)]
        smoke = any(plain(name) == "smoke" for name, _ in boxes)
        if smoke and not (flames or self._smoke_is_fire):
            return LeftOut("pictures of smoke without flames (see --smoke-is-fire)")
        return Found(
            "picture",
            picture,
            bool(flames) or smoke,
            " and ".join(sorted({name.strip().lower() for name, _ in boxes})),
            flame_area=_area(flames) if flames else None,
            dataset="D-Fire" if self._d_fire else "",
            licence=_D_FIRE_LICENCE if self._d_fire else self._licence,
            credit=_D_FIRE_CREDIT if self._d_fire else self._url,
        )

    def _boxes(self, file: Path) -> list[tuple[str, Box]]:
        boxes: list[tuple[str, Box]] = []
        for line, text in enumerate(read_text(file).splitlines(), 1):
            row = Row(str(file), line, {f"value {i}": v for i, v in enumerate(text.split(), 1)})
            if not row.cells:
                continue
            if len(boxes) == MOST_BOXES:
                raise row.error(f"more than {MOST_BOXES} boxes")
            index, *values = map(row.number, row.cells)
            if index not in range(len(self.classes)):
                raise row.error(f"class {index:g} is none of the {len(self.classes)} with names")
            if len(values) < 4 or len(values) % 2 or not all(-0.5 < v < 1.5 for v in values):
                raise row.error("not a class and then a box or an outline, from 0 to 1")
            xs, ys = values[::2], values[1::2]
            if len(values) == 4:
                xs, ys = ([centre - size / 2, centre + size / 2] for centre, size in (xs, ys))
            boxes.append((self.classes[int(index)], (min(xs), max(xs), min(ys), max(ys))))
        return boxes


def _area(boxes: list[Box]) -> float:
    """Of their union, within the picture."""
    edges = np.clip(boxes, 0, 1)
    xs, ys = np.unique(edges[:, :2]), np.unique(edges[:, 2:])
    covered = np.zeros((len(xs) - 1, len(ys) - 1), bool)
    for box in edges:
        covered[slice(*xs.searchsorted(box[:2])), slice(*ys.searchsorted(box[2:]))] = True
    return float(np.diff(xs) @ covered @ np.diff(ys))

"""Walks a folder, and reads each part of it in the layout that it has."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from emberwatch.corpus.files import MOMENT
from emberwatch.corpus.layouts import audacity, freesound, yolo
from emberwatch.corpus.layouts.found import UNSTATED, Entry, Found, LeftOut, Unusable
from emberwatch.corpus.layouts.names import is_outright, label_of, plain
from emberwatch.corpus.manifest import is_corpus
from emberwatch.detect.scores import Sensor
from emberwatch.errors import EmberwatchError
from emberwatch.media.suffixes import PICTURE, SOUND, VIDEO

_NO_KIND = ("", "train", "training", "val", "valid", "validation", "test", "testing")


@dataclass(frozen=True)
class Hints:
    """What the files may not say themselves."""

    dataset: str = ""
    licence: str = ""
    credit: str = ""
    classes: Sequence[str] = ()
    smoke_is_fire: bool = False


def search(source: Path, hints: Hints) -> Iterator[Entry]:
    source = Path(os.path.abspath(source))  # noqa: PTH100  (A link's own name may be the label.)
    root = source.parent if source.is_file() else source
    if is_corpus(source):
        yield Unusable(f"{source}: a corpus already; use it with yours, by a second --corpus")
        return
    for entry in _entries(source, root, hints):
        if isinstance(entry, Found):
            entry = replace(
                entry,
                dataset=entry.dataset or hints.dataset or root.name,
                source=entry.source or entry.path.relative_to(root).as_posix(),
                licence=entry.licence or hints.licence or UNSTATED,
                credit=entry.credit or hints.credit or UNSTATED,
            )
        yield entry


def _entries(source: Path, root: Path, hints: Hints) -> Iterator[Entry]:
    folders: dict[Path, list[Path]] = {}
    if source == root:
        yield from _walk(root, folders, set())
    else:
        texts, names = yolo.texts_in(root), {source.stem.casefold(), source.name.casefold()}
        folders[root] = [source, *(texts[name] for name in names & texts.keys())]
    labels = _labels(folders)
    for folder, files in folders.items():
        try:
            yield from _read_folder(folder, files, labels, hints)
        except (EmberwatchError, OSError) as error:
            yield Unusable.of(error)


def _walk(folder: Path, folders: dict[Path, list[Path]], seen: set[Path]) -> Iterator[Entry]:
    """Reads the published sets, and lists every other folder's files in `folders`."""
    try:
        if (real := folder.resolve()) in seen or is_corpus(folder):
            return
        seen.add(real)
        if (folder / freesound.ESC50).is_file():
            yield from freesound.read_esc50(folder)
            return
        folders[folder], fsd50k = [], (folder / freesound.FSD50K).is_dir()
        for path in sorted(folder.iterdir()):
            if path.name.startswith((".", "__MACOSX")) or (fsd50k and path.stem == "FSD50K"):
                continue
            if path.is_dir():
                yield from _walk(path, folders, seen)
            else:
                folders[folder].append(path)
        if fsd50k:  # Its archives unpack side by side, among whatever else is there.
            yield from freesound.read_fsd50k(folder)
    except (EmberwatchError, OSError) as error:
        yield Unusable.of(error)


def _labels(folders: dict[Path, list[Path]]) -> dict[Path, bool]:
    """In `wildfire/no_fire` the outer name is the set's; in `fire/other` the inner is a kind."""
    named = {folder: fire for folder in folders if (fire := label_of(folder.name)) is not None}
    sides = {(folder.parent, fire) for folder, fire in named.items()}
    in_use = {
        folder
        for folder, fire in named.items()
        if is_outright(folder.name)
        and ((folder.parent, not fire) in sides or any(map(_is_media, folders[folder])))
    }

    def is_title(above: Path, inner: Path) -> bool:
        differs, is_fire = named[above] != named[inner], plain(inner.name) == "fire"
        if above in in_use:  # Or it only seems so, for a cover picture beside `fire` and `normal`.
            return (differs and is_outright(inner.name)) or (
                is_fire and (inner.parent, False) in sides
            )
        return differs or is_fire

    titles = {a for inner in named for a in inner.parents if a in named and is_title(a, inner)}
    return {folder: fire for folder, fire in named.items() if folder not in titles}


def _read_folder(
    folder: Path, files: list[Path], labels: dict[Path, bool], hints: Hints
) -> Iterator[Entry]:
    top = next((above for above in (*folder.parents[::-1], folder) if above in labels), None)
    pictures = [file for file in files if PICTURE.fullmatch(file.suffix)]
    boxes = _boxes(folder, pictures, hints, labelled=top is not None)
    tracks = {} if boxes else _tracks(files)
    for track in tracks.keys() - set(filter(_is_sound, files)):
        yield Unusable(f"{track}: a label track of no recording; give it the recording's name")

    def by_folder(sensor: Sensor, file: Path) -> Entry:
        if top is None:
            return LeftOut("files with no label: outside any fire or no_fire folder")
        kinds = [part for part in folder.relative_to(top).parts if plain(part) not in _NO_KIND]
        return Found(sensor, file, labels[top], kinds[0].lower() if kinds else "")

    for file in files:
        try:
            if VIDEO.fullmatch(file.suffix):
                yield LeftOut("videos")
            elif PICTURE.fullmatch(file.suffix):
                yield _with_family(boxes.read(file) if boxes else by_folder("picture", file))
            elif _is_sound(file) and file in tracks:
                yield from audacity.read_track(file, tracks[file])
            elif _is_sound(file):
                yield _with_family(by_folder("sound", file))
        except EmberwatchError as error:
            yield Unusable.of(error)


def _is_sound(file: Path) -> bool:
    return bool(SOUND.fullmatch(file.suffix))


def _is_media(file: Path) -> bool:
    return _is_sound(file) or bool(PICTURE.fullmatch(file.suffix))


def _boxes(folder: Path, pictures: list[Path], hints: Hints, labelled: bool) -> yolo.Boxes | None:
    """In a `labelled` folder, text beside the pictures may be captions."""
    stems = {picture.stem.casefold() for picture in pictures}
    for place in (yolo.labels_folder(folder), folder) if pictures else ():
        if not (place and stems & yolo.texts_in(place).keys()):
            continue
        if place != folder or not labelled or hints.classes or yolo.About.near(folder).names:
            return yolo.Boxes(place, pictures, hints.classes, hints.smoke_is_fire)
    return None


def _tracks(files: list[Path]) -> dict[Path, Path]:
    """Label tracks by their recording, or by themselves if they have none."""
    sounds = list(filter(_is_sound, files))
    tracks = [f for f in files if sounds and f.suffix.lower() == ".txt" and audacity.is_track(f)]
    if len(sounds) == len(tracks) == 1:  # Audacity names the file after the track.
        return {sounds[0]: tracks[0]}
    named = {name.casefold(): sound for sound in sounds for name in (sound.stem, sound.name)}
    return {named.get(track.stem.casefold(), track): track for track in tracks}


def _with_family(entry: Entry) -> Entry:
    """A node's moments of one episode, or the augmented copies that Roboflow exports."""
    if not isinstance(entry, Found):
        return entry
    if moment := MOMENT.fullmatch(entry.path.name):
        return replace(entry, family=f"{entry.path.parent} {moment['episode'] or moment['number']}")
    original, copied, _ = entry.path.name.partition(".rf.")
    return replace(entry, family=original) if copied else entry

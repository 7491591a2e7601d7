"""ESC-50 and FSD50K. Both are cut from Freesound, and share some of its recordings."""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from emberwatch.corpus.layouts.found import Entry, Found, LeftOut
from emberwatch.errors import EmberwatchError, describe
from emberwatch.tables import read_table, read_text

FREESOUND = "https://freesound.org/s/"
ESC50, FSD50K = Path("meta/esc50.csv"), Path("FSD50K.ground_truth")
_ESC50_CREDIT = re.compile(r"\[(\d+-\d+-\w+)\.ogg\]:.*\) by (.*) \[(.*)\]")


def read_esc50(root: Path) -> Iterator[Entry]:
    notice = read_text(root / "LICENSE") if (root / "LICENSE").is_file() else ""
    authors = {
        clip: f"; recorded by {who} ({terms})" for clip, who, terms in _ESC50_CREDIT.findall(notice)
    }
    for row in read_table(root / ESC50, ("filename", "category", "src_file")):
        kind = "_".join(row["category"].lower().split())
        yield Found(
            "sound",
            root / "audio" / Path(row["filename"]).name,
            kind == "crackling_fire",
            kind,
            dataset="ESC-50",
            source=f"{FREESOUND}{row.number('src_file'):.0f}/",
            licence="CC BY 3.0" if row["esc10"].lower() == "true" else "CC BY-NC 3.0",
            credit="K. J. Piczak (2015)" + authors.get(row["filename"].rpartition("-")[0], ""),
        )


class _Clip(BaseModel):
    license: str
    uploader: str


def read_fsd50k(root: Path) -> Iterator[Entry]:
    for part in ("dev", "eval"):
        audio = _unpacked(root / f"FSD50K.{part}_audio")
        if not audio.is_dir():
            yield LeftOut(f"{audio.name}, which is not there")
            continue
        clips = _clips(_unpacked(root / "FSD50K.metadata") / f"{part}_clips_info_FSD50K.json")
        for row in read_table(_unpacked(root / FSD50K) / f"{part}.csv", ("fname", "labels")):
            name = f"{row.number('fname'):.0f}"
            labels = re.findall(r"[^,\s]+", row["labels"].lower())
            if not labels or ("crackle" in labels and "fire" not in labels):
                yield LeftOut("FSD50K clips that crackle or have no label, and may be fire")
                continue
            kind, clip = "fire" if "fire" in labels else labels[0], clips.get(name)
            yield Found(
                "sound",
                audio / f"{name}.wav",
                "fire" in labels,
                kind,
                # One person's clips of one thing are mostly takes of one session.
                family=f"FSD50K {clip.uploader} {kind}" if clip else "",
                dataset="FSD50K",
                source=f"{FREESOUND}{name}/",
                licence=clip.license if clip else "",
                credit="E. Fonseca et al. (2020), CC BY 4.0"
                + (f"; recorded by {clip.uploader}" if clip else ""),
            )


def _unpacked(folder: Path) -> Path:
    """Each archive holds one folder, and many unpackers put that in another of the same name."""
    return folder / folder.name if (folder / folder.name).is_dir() else folder


def _clips(file: Path) -> dict[str, _Clip]:
    if not file.is_file():
        raise EmberwatchError(f"{file}: missing; it holds the licences: unpack FSD50K.metadata.zip")
    try:
        return TypeAdapter(dict[str, _Clip]).validate_json(read_text(file))
    except ValidationError as error:
        raise EmberwatchError(f"{file}: {describe(error)[:200]}") from error

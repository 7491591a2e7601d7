import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from emberwatch.cli.commands.export import CmsisOption
from emberwatch.cli.shared import (
    BundleOption,
    CorpusOption,
    JsonOption,
    complain,
    corpus_folders,
    print_json,
)
from emberwatch.errors import EmberwatchError

Input = TypeVar("Input")


def command(
    bundle: BundleOption = "default",
    sound: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Also check a recording's start; may be repeated."),
    ] = None,
    picture: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Also check a picture; may be repeated."),
    ] = None,
    corpus: CorpusOption = None,
    cmsis: CmsisOption = None,
    json: JsonOption = False,
) -> None:
    """Count a bundle's cost on an emulated Cortex-M4 and M7, and check it against the host."""
    from rich.console import Console

    from emberwatch.detect.bundle import Bundle
    from emberwatch.firmware import report
    from emberwatch.firmware.profile import profile
    from emberwatch.media.pictures import read_picture
    from emberwatch.media.sound import read_sound

    loaded = Bundle.load(bundle)
    examples = _examples(corpus)
    sound, picture = [*(sound or ()), *examples["sound"]], [*(picture or ()), *examples["picture"]]
    recordings, frames = _read(sound, read_sound), _read(picture, read_picture)
    with Console(stderr=True).status("Building and emulating"):
        result = profile(loaded, recordings, frames, cmsis or ())

    mismatches = report.mismatches(result)
    if json:
        print_json({"bundle": bundle, **report.as_line(result)})
    else:
        Console().print(*report.as_tables(result))
        print(
            f"{'DIFFERS from' if mismatches else 'Matches'} the host on generated input, "
            f"{len(recordings)} recording(s) and {len(frames)} picture(s)."
        )
    for mismatch in mismatches:
        complain(mismatch)
    if mismatches or len(recordings) + len(frames) < len(sound) + len(picture):
        raise typer.Exit(1)


def _examples(corpus: list[Path] | None) -> dict[str, list[Path]]:
    """A validation file of each sensor and label, if a corpus is at hand."""
    from emberwatch.corpus.manifest import MANIFESTS, Corpus

    at_hand = corpus or (os.environ.get("EMBERWATCH_SHARED") and corpus_folders(None)[0].is_dir())
    items = Corpus.load(corpus_folders(corpus)).items if at_hand else ()
    chosen = {(item.sensor, item.fire): item for item in items if item.split == "validation"}
    return {s: [item.path for item in chosen.values() if item.sensor == s] for s in MANIFESTS}


def _read(paths: list[Path], read: Callable[[Path], Input]) -> list[Input]:
    inputs = []
    for path in paths:
        try:
            inputs.append(read(path))
        except EmberwatchError as error:
            complain(str(error))
    return inputs

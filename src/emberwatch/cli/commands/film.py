"""`emberwatch film`."""

from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import (
    BundleOption,
    CorpusOption,
    JsonOption,
    SeedOption,
    SplitOption,
    complain,
    corpus_folders,
    print_json,
    printable,
)


def command(
    out: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A new folder, for film.mkv and sections.csv.")
    ],
    apart: Annotated[
        bool, typer.Option("--apart", help="One video per section, so that each starts afresh.")
    ] = False,
    graded: Annotated[
        bool,
        typer.Option(help="Smaller flames as the noise rises, or else any flames."),
    ] = True,
    fire: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, max=100, help="Fire sections; there are as many quiet ones."
        ),
    ] = 13,
    split: SplitOption = "test",
    bundle: BundleOption = "default",
    corpus: CorpusOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Render the paper's kind of test film, and list what the bundle should report on it."""
    from emberwatch.cli.telling import NAMES
    from emberwatch.corpus.manifest import Corpus
    from emberwatch.detect.bundle import Bundle
    from emberwatch.evaluate import video
    from emberwatch.evaluate.material import Material
    from emberwatch.output import claim_folder

    loaded = Bundle.load(bundle)
    material = Material(Corpus.load(corpus_folders(corpus)), split, seed)
    parts = video.plan(material, fire, graded=graded, hour=not apart)
    claim_folder(out)
    films = (
        {f"{n:03}.mkv": [part] for n, part in enumerate(parts, 1)} if apart else {"film.mkv": parts}
    )
    for name, own in films.items():
        video.write_video(material, own, out / name)
        for report in video.expected(loaded, material, own):
            event, source = NAMES[type(report)], str(out / name)
            if as_json:
                chances = {"sound": report.sound, "picture": report.picture}
                print_json({"event": event, "source": source, "time_s": report.time_s, **chances})
            else:
                print(f"{printable(source)} at {report.time_s} s: expect {event}")
    video.write_labels(parts, out / "sections.csv")
    complain(
        f"wrote {len(parts)} sections, {sum(p.seconds for p in parts) // 60} minutes, to {out}"
    )

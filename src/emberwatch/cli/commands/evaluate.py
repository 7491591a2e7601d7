"""`emberwatch evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import (
    CorpusOption,
    JsonOption,
    SeedOption,
    SplitOption,
    complain,
    corpus_folders,
    needs_extra,
    print_json,
)


def command(
    bundle: Annotated[
        list[str] | None,
        typer.Option(
            "--bundle",
            metavar="BUNDLE",
            help="A shipped bundle's name, or a folder; repeat it to compare.",
            show_default="default",
        ),
    ] = None,
    recalibrated: Annotated[
        bool, typer.Option("--recalibrated", help="Add each bundle, calibrated afresh.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="A new folder for the HTML report, JSON and plot."),
    ] = None,
    split: SplitOption = "test",
    fire: Annotated[int, typer.Option(metavar="N", min=1, max=10_000, help="Fire sections.")] = 300,
    quiet: Annotated[
        int, typer.Option(metavar="N", min=1, max=20_000, help="Quiet sections.")
    ] = 1000,
    windows: Annotated[
        int, typer.Option(metavar="N", min=8, max=40_000, help="Sound windows.")
    ] = 4000,
    hours: Annotated[
        int, typer.Option(metavar="N", min=3, max=2400, help="Hours of continuous film.")
    ] = 720,
    corpus: CorpusOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Measure bundles on a corpus: the networks, the films, and duty cycles."""
    with needs_extra("evaluate"):
        from emberwatch.corpus.manifest import Corpus
        from emberwatch.detect.bundle import Bundle
        from emberwatch.evaluate import evaluation, report, summary
        from emberwatch.evaluate.material import Size
        from emberwatch.output import claim_folder

    bundles = [Bundle.load(name) for name in bundle or ["default"]]
    loaded, size = Corpus.load(corpus_folders(corpus)), Size(fire, quiet, windows, hours)
    if out:
        claim_folder(out)
    if recalibrated:
        again = [evaluation.recalibrated(each, loaded, size, seed, complain) for each in bundles]
        bundles = [each for pair in zip(bundles, again, strict=True) for each in pair]
    results = evaluation.evaluate(bundles, loaded, split, size, seed, complain)
    if out:
        report.write_report(results, out)
    complain(f"wrote {out / 'report.html'}" if out else "for plots and mistakes, add --out FOLDER")
    if as_json:
        for figures in results:
            print_json(evaluation.without_detail(figures))
        return
    print(f"On the {split} split. Brackets hold 95% intervals.\n")
    for table in (*summary.headline(results).values(), summary.breakdowns(results)["sensors"]):
        table.print()
    print(summary.CAUTION)

"""`emberwatch data`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberwatch.cli.shared import JsonOption, complain, corpus_folders, print_json, printable

if TYPE_CHECKING:
    from emberwatch.corpus.reading import Progress
    from emberwatch.corpus.report import Report

command = typer.Typer(no_args_is_help=True, help="Make a corpus from your own data, and check it.")


@command.command()
def add(
    corpus: Annotated[
        Path, typer.Argument(metavar="CORPUS", help="The corpus to add to, or a new folder.")
    ],
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="SOURCE",
            help="Folders that hold fire and no_fire folders, ESC-50, FSD50K, a YOLO set, "
            "recordings with Audacity label tracks, or what a node collected.",
        ),
    ],
    beside: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CORPUS",
            help="A corpus to be used with this one: near-duplicates follow its splits.",
        ),
    ] = None,
    dataset: Annotated[
        str, typer.Option(metavar="NAME", help="The data's name; else its folder's.")
    ] = "",
    licence: Annotated[
        str, typer.Option(metavar="TEXT", help="The licence of files that state none.")
    ] = "",
    credit: Annotated[
        str, typer.Option(metavar="TEXT", help="The credit for files that state none.")
    ] = "",
    classes: Annotated[
        str, typer.Option(metavar="NAMES", help="YOLO's classes in order, as in smoke,fire.")
    ] = "",
    smoke_is_fire: Annotated[
        bool, typer.Option("--smoke-is-fire", help="Take YOLO's pictures of smoke alone as fire.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Copy labelled sound and pictures into a corpus, grouped and split."""
    from emberwatch.corpus.adding import add
    from emberwatch.corpus.layouts.search import Hints

    hints = Hints(dataset, licence, credit, classes.split(",") if classes else (), smoke_is_fire)
    with _progress() as progress:
        report = add(corpus, sources, hints, beside or (), progress)
    if not as_json:
        print(f"Added {report.added} files to {printable(str(corpus))}.")
    _show(report, as_json)


@command.command()
def check(
    corpora: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="CORPUS",
            help="Corpora to be used together.",
            show_default="$EMBERWATCH_SHARED/corpus",
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Report balance, leaks between splits, and unreadable files."""
    from emberwatch.corpus.report import check

    with _progress() as progress:
        report = check(corpus_folders(corpora), progress)
    _show(report, as_json)


@contextmanager
def _progress() -> Iterator["Progress"]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Reading", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _show(report: "Report", as_json: bool) -> None:
    if as_json:
        print_json(vars(report) | {"balance": [asdict(share) for share in report.balance]})
    else:
        for line in _lines(report):
            print(printable(line))
    for problem in report.problems:
        complain(problem)
    raise typer.Exit(1 if report.problems or report.leaks else 0)


def _lines(report: "Report") -> Iterator[str]:
    for reason, count in report.left_out.items():
        yield f"Left out {count}: {reason}."
    if not report.balance:
        return
    yield f"{'sensor':8} {'label':8} {'split':10} {'groups':>7} {'files':>7} {'minutes':>8}"
    for share in report.balance:
        minutes = f"{share.seconds / 60:8.1f}" if share.sensor == "sound" else ""
        counts = f"{share.groups:7} {share.files:7} {minutes}"
        yield f"{share.sensor:8} {share.label:8} {share.split:10} {counts}".rstrip()
    if any(not share.files for share in report.balance):
        yield "Training needs both labels in each split: add more groups, or use a second corpus."
    yield "Licences: " + "; ".join(f"{name} ({n})" for name, n in report.licences.most_common())
    for leak in report.leaks:
        sides = (
            f"{files[0]}{f' and {len(files) - 1} more' * (len(files) > 1)} in {split}"
            for split, files in leak.items()
        )
        yield f"Leak: {'; '.join(sides)}"
    if not report.leaks:
        yield "No leaks between splits."

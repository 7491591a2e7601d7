"""`emberwatch calibrate`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from emberwatch.cli.shared import (
    BundleOption,
    CorpusOption,
    JsonOption,
    SeedOption,
    complain,
    corpus_folders,
    needs_extra,
    print_json,
)

if TYPE_CHECKING:
    from emberwatch.detect.bundle import Bundle
    from emberwatch.detect.scores import Sensor
    from emberwatch.evaluate.runs import Runs

NEAREST = 6


def command(
    bundle: BundleOption = "default",
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A new folder for the new bundle.")
    ] = None,
    method: Annotated[
        Literal["budget", "paper"] | None,
        typer.Option(
            case_sensitive=False,
            help="The best recall within a budget, or the paper's runs.",
            show_default="budget; with --log, paper",
        ),
    ] = None,
    family: Annotated[
        Literal["row", "fused"] | None,
        typer.Option(
            case_sensitive=False,
            help="n in a row, or summed evidence.",
            show_default="the bundle's",
        ),
    ] = None,
    alarms_per_day: Annotated[
        float | None, typer.Option(metavar="NUMBER", help="False alarms a day, on both films.")
    ] = None,
    slideshow_percent: Annotated[
        float | None,
        typer.Option(
            metavar="NUMBER", help="Quiet slideshow sections that may alarm.", show_default="0.5"
        ),
    ] = None,
    fixed_percent: Annotated[
        float | None,
        typer.Option(metavar="NUMBER", help="The same, with a fixed camera.", show_default="1"),
    ] = None,
    looks: Annotated[
        float | None,
        typer.Option(
            metavar="NUMBER", help="Most looks in an hour of quiet sections.", show_default="180"
        ),
    ] = None,
    takes: Annotated[
        int, typer.Option(metavar="N", min=1, max=50, help="Sets of pictures for each section.")
    ] = 4,
    log: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A device's scores, in place of the corpus.")
    ] = None,
    sections: Annotated[Path | None, typer.Option(metavar="CSV", help="The log's labels.")] = None,
    sensor: Annotated[
        Literal["sound", "picture"] | None,
        typer.Option(case_sensitive=False, help="Whose scores the log holds."),
    ] = None,
    fire: Annotated[int, typer.Option(metavar="N", min=1, max=5000, help="Fire sections.")] = 300,
    quiet: Annotated[
        int, typer.Option(metavar="N", min=1, max=5000, help="Quiet sections.")
    ] = 1000,
    corpus: CorpusOption = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Choose a bundle's thresholds on the validation split, and write a new bundle."""
    shares = {"slideshow": slideshow_percent, "fixed": fixed_percent}
    given = {film: percent for film, percent in shares.items() if percent is not None}
    by_runs = method == "paper" or log is not None
    budgeted = given or {family, alarms_per_day, looks} != {None} or method == "budget"
    for wrong, problem in (
        (by_runs and budgeted, "the paper's method, which --log uses, takes no budget or family"),
        (given and alarms_per_day is not None, "give the budget per day or in percent, not both"),
        (bool(log) != bool(sections), "--log and --sections go together"),
        (sensor and not log, "--sensor goes with --log"),
        (log and out and not sensor, "say with --sensor whose scores the log holds"),
    ):
        if wrong:
            raise typer.BadParameter(problem)

    with needs_extra("evaluate"):
        from emberwatch.corpus.manifest import Corpus
        from emberwatch.detect.bundle import Bundle
        from emberwatch.evaluate import calibration
        from emberwatch.evaluate.budget import Budget
        from emberwatch.evaluate.logs import read_logged_sections
        from emberwatch.evaluate.material import Size
        from emberwatch.evaluate.runs import Runs
        from emberwatch.output import claim_folder

    loaded = Bundle.load(bundle)
    if out:
        claim_folder(out)
    runs: dict[Sensor, Runs]
    if log and sections:
        runs = {sensor or "sound": Runs(read_logged_sections(log, sections))}
        _print_runs({sensor or log.name: runs[sensor or "sound"]}, as_json)
        source = {"log": log.name}
    elif by_runs:
        runs = calibration.paper_runs(loaded, Corpus.load(corpus_folders(corpus)), seed, complain)
        _print_runs({str(name): each for name, each in runs.items()}, as_json)
        source = {"split": "validation"}
    else:
        budget = Budget() if alarms_per_day is None else Budget.per_day(alarms_per_day)
        changes = {film: percent / 100 for film, percent in given.items()}
        loaded = calibration.calibrate(
            loaded,
            Corpus.load(corpus_folders(corpus)),
            replace(budget, **changes, looks=budget.looks if looks is None else looks),
            family=family,
            compare=True,
            size=Size(fire, quiet),
            takes=takes,
            seed=seed,
            tell=complain,
        )
        _print_calibration(loaded, as_json)
    if out:
        (calibration.with_runs(loaded, runs, source) if by_runs else loaded).save(out)
    complain(f"wrote the bundle {out}" if out else "to write a bundle, add --out FOLDER")


def _print_runs(runs: dict[str, "Runs"], as_json: bool) -> None:
    from emberwatch.evaluate.summary import trade_offs

    for name, each in runs.items():
        solution, nearest = each.solution(), each.trade_offs()[:NEAREST]
        if as_json:
            found = {"solution": solution and asdict(solution)}
            print_json({"scores": name, **found, "trade_offs": [asdict(c) for c in nearest]})
        elif solution:
            print(f"{name}: {solution.count} in a row at {solution.threshold:.3f} or more")
        else:
            print(
                f"{name}: no solution. At every threshold, some false run is at least as long "
                "as the shortest true run.\n"
            )
            trade_offs("The nearest trade-offs", nearest).print()


def _print_calibration(bundle: "Bundle", as_json: bool) -> None:
    from emberwatch.evaluate import summary

    settings = bundle.settings.model_dump(exclude_none=True)
    record = settings["provenance"]["calibration"]
    rules = {"normal": settings["rule"], **settings["sensitivities"]}
    if as_json:
        print_json({**record, "rules": rules})
        return
    for table in summary.calibration(record, rules):
        table.print()
    print(f"These figures chose the rule, so they flatter it: run evaluate. {summary.CAUTION}")

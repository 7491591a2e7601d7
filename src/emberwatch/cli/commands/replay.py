"""`emberwatch replay`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import JsonOption, complain, print_json
from emberwatch.errors import EmberwatchError


def command(
    log: Annotated[Path, typer.Argument(metavar="LOG", help="A CSV file with time_s and score.")],
    sections: Annotated[
        Path, typer.Option(metavar="CSV", help="A CSV file with start_s, end_s and label.")
    ],
    threshold: Annotated[
        float, typer.Option(metavar="NUMBER", help="The score to reach, from 0 to 1.")
    ],
    consecutive: Annotated[
        int, typer.Option(metavar="N", min=1, help="Scores in a row that must reach it.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Apply an n-in-a-row rule to a device's log of scores."""
    from emberwatch.evaluate.logs import read_logged_sections, tally

    if not 0 <= threshold <= 1:
        raise EmberwatchError(f"--threshold is {threshold:g}, not a probability from 0 to 1")
    logged = read_logged_sections(log, sections)
    if empty := sum(not section.scores for section in logged):
        complain(f"{log}: no scores in {empty} of {len(logged)} sections; they count as no alarm")
    result = tally(logged, threshold, consecutive)
    if as_json:
        print_json(asdict(result))
        return
    fires = sum(section.fire for section in logged)
    print(f"Fires found:  {result.true_positives} of {fires}")
    print(f"False alarms: {result.false_positives} of {len(logged) - fires}")
    if result.mean_latency_s is not None:
        print(f"Mean latency: {result.mean_latency_s:.2f} s")

"""`emberwatch score`."""

from functools import partial
from typing import Annotated

import typer

from emberwatch.cli.shared import BundleOption, JsonOption


def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE", help="Sound, picture or video.")],
    bundle: BundleOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Give the probability of fire in each sound window and picture."""
    from emberwatch.cli.batch import print_each
    from emberwatch.cli.jobs import score_lines
    from emberwatch.detect.bundle import Bundle

    print_each(partial(score_lines, Bundle.load(bundle), as_json), files)

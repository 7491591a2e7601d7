"""`emberwatch watch`."""

from functools import partial
from typing import Annotated, Literal

import typer

from emberwatch.cli.shared import BundleOption, JsonOption


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="A video, sound file, picture, folder of pictures, or one live source: "
            "rtsp://..., alsa:DEVICE or /dev/videoN. Each starts afresh.",
        ),
    ] = None,
    sound: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Listen to this, instead of SOURCE.")
    ] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="SOURCE", help="Look at this, instead of SOURCE.")
    ] = None,
    sensitivity: Annotated[
        Literal["low", "normal", "high"],
        typer.Option(case_sensitive=False, help="One of the bundle's calibrated rules."),
    ] = "normal",
    bundle: BundleOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Listen, look to confirm, and raise the alarm, on recordings or live."""
    if bool(sources) == (sound is not None or camera is not None):
        raise typer.BadParameter("give either SOURCE, or --sound and --camera")
    from emberwatch.cli.batch import print_each
    from emberwatch.cli.jobs import Pair, watch_lines
    from emberwatch.detect.bundle import Bundle

    pairs: list[Pair] = [(source, source) for source in sources] if sources else [(sound, camera)]
    loaded = Bundle.load(bundle)
    loaded.rule(sensitivity)  # If it has none such, say so once.
    print_each(partial(watch_lines, loaded, sensitivity, as_json, len(pairs) == 1), pairs)

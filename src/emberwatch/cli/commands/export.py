from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import BundleOption

CmsisOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--cmsis",
        metavar="FOLDER",
        exists=True,
        file_okay=False,
        help="A folder that holds CMSIS-NN and CMSIS-DSP; repeat it if they lie apart.",
        show_default="downloaded once",
    ),
]


def command(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new or empty folder.")] = Path(
        "Emberwatch"
    ),
    bundle: BundleOption = "default",
    cmsis: CmsisOption = None,
) -> None:
    """Write a bundle's whole node as a C library for Cortex-M4 and M7, for Arduino or CMake."""
    from emberwatch.detect.bundle import Bundle
    from emberwatch.firmware.export import export

    export(Bundle.load(bundle), folder, cmsis or ())
    print(f"Wrote {folder}. Begin at {folder / 'src' / 'emberwatch_node.h'}.")

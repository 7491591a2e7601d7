"""`emberwatch node`."""

from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import JsonOption, print_json, printable

command = typer.Typer(no_args_is_help=True, help="Set up, check and run a node in the field.")

File = Annotated[Path, typer.Argument(metavar="FILE", help="The node's settings.")]
DEFAULT = Path("node.toml")


@command.command()
def init(file: File = DEFAULT) -> None:
    """Write a commented settings file to fill in."""
    from emberwatch.node.config import write_example

    write_example(file)
    print(f"Fill in {printable(str(file))}, then run `emberwatch node check` on it.")


@command.command()
def check(
    file: File = DEFAULT,
    wait: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="Seconds that the link may take.")
    ] = 90,
    as_json: JsonOption = False,
) -> None:
    """Try the microphone, the camera and the link, and say what to fix."""
    from dataclasses import asdict

    from emberwatch.node.check import check

    all_ok = True
    for found in check(file, wait):
        all_ok &= found.ok
        if as_json:
            print_json(asdict(found))
        else:
            print(
                f"{'ok ' if found.ok else 'FIX'} {found.part:10} {printable(found.text)}",
                flush=True,
            )
    raise typer.Exit(0 if all_ok else 1)


@command.command()
def run(file: File = DEFAULT) -> None:
    """Watch, and send what is found, until stopped. The log goes to standard error."""
    import logging

    from emberwatch.node.config import NodeConfig
    from emberwatch.node.field import run

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    for _ in run(NodeConfig.load(file)):
        pass


@command.command()
def unit(file: File = DEFAULT) -> None:
    """Print a systemd unit, with a watchdog, for this user."""
    from emberwatch.node import systemd
    from emberwatch.node.config import NodeConfig

    state = NodeConfig.load(file).outbox.parent
    state.mkdir(parents=True, exist_ok=True)  # systemd wants it to exist.
    print(systemd.unit(file, state), end="")

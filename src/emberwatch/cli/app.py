"""The `emberwatch` program."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from typing import Annotated

import typer

from emberwatch.cli import commands
from emberwatch.cli.shared import cause, complain
from emberwatch.errors import EmberwatchError


def build(asked: str | None = None) -> typer.Typer:
    """Every command or, to start sooner, only the one `asked` for."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Importing Rich would double the time that help takes.
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_options)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [asked] if asked in names else names:
        command = importlib.import_module(f"{commands.__name__}.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    for group in (app, *(added.typer_instance for added in app.registered_groups)):
        for info in group.registered_commands if group else ():
            # Help would cut the summary short, where it now wraps.
            info.short_help = (info.help or info.callback.__doc__ or "").partition("\n")[0]
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"emberwatch {version('emberwatch')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Listen for forest fires, look to confirm, and tell people."""


def main() -> None:
    # Our matrices are small, so BLAS threads only spin. Work is shared out by process instead.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # Searching every module for garbage, only to exit, takes long.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every locale has a "≥", or a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build(*sys.argv[1:2])(prog_name="emberwatch")
    except (EmberwatchError, OSError) as error:
        complain(cause(error))
        sys.exit(1)

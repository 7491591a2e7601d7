"""The `emberwatch` program."""

import importlib
import pkgutil
import sys

import typer

from emberwatch.cli import commands
from emberwatch.cli.shared import complain
from emberwatch.errors import EmberwatchError


def build() -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Listen for forest fires, look to confirm, and tell people.")(lambda: None)
    for module in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{module.name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=module.name)
        else:
            app.command(module.name)(command)
    return app


def main() -> None:
    try:
        build()(prog_name="emberwatch")
    except EmberwatchError as error:
        complain(str(error))
        sys.exit(1)
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(1)

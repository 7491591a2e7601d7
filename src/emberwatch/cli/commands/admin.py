"""`emberwatch admin`"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emberwatch.cli.commands.serve import DatabaseOption, DataOption, NotifyOption
from emberwatch.cli.shared import complain, needs_extra
from emberwatch.errors import EmberwatchError

if TYPE_CHECKING:
    from emberwatch.server.duty.shift import Shift

command = typer.Typer(no_args_is_help=True, help="Manage a server's users, tokens and nodes.")


@command.command()
def user(
    name: str,
    role: Annotated[
        str | None,
        typer.Option(
            metavar="ROLE", help="operator or viewer.", show_default="as before, or operator"
        ),
    ] = None,
    ask: Annotated[bool, typer.Option("--ask", help="Type a password of your own.")] = False,
    data: DataOption = None,
    database: DatabaseOption = None,
) -> None:
    """Add a user, or give one a new password."""
    typed = typer.prompt("Password", hide_input=True, confirmation_prompt=True) if ask else None
    with _shift(data, database) as shift:
        from emberwatch.server import access

        password = access.set_user(shift.db, name, role and role.lower(), typed)
    print(f"{name} can log in" + ("" if ask else f" with the password {password}"))


@command.command()
def token(
    name: str,
    role: Annotated[
        str, typer.Option(metavar="ROLE", help="viewer, operator, or intake for webhooks.")
    ] = "viewer",
    data: DataOption = None,
    database: DatabaseOption = None,
) -> None:
    """Make a bearer token, and print it this once."""
    with _shift(data, database) as shift:
        from emberwatch.server import access

        secret = access.add_token(shift.db, name, role.lower())
    print(secret)


@command.command("list")
def everyone(data: DataOption = None, database: DatabaseOption = None) -> None:
    """List the users and tokens."""
    with _shift(data, database, may_start=False) as shift:
        from emberwatch.server import access

        for kind, name, role in access.everyone(shift.db):
            print(f"{kind:6} {role:9} {name}")


@command.command()
def remove(name: str, data: DataOption = None, database: DatabaseOption = None) -> None:
    """Remove the user and the token of this name."""
    with _shift(data, database, may_start=False) as shift:
        from emberwatch.server import access

        access.remove(shift.db, name)


@command.command()
def import_nodes(file: Path, data: DataOption = None, database: DatabaseOption = None) -> None:
    """Name and place nodes from CSV: device, name, latitude, longitude."""
    with _shift(data, database) as shift:
        from emberwatch.server.duty import fleet

        with file.open("rb") as stream:
            listing = fleet.read_listing(stream.read(fleet.MOST_BYTES + 1), str(file))
        fleet.enlist(shift, listing)
    placed = sum(place is not None for _, place in listing.values())
    print(f"Nodes imported: {len(listing)}; with a position: {placed}")


@command.command("test-notice")
def send_test_notice(notify: NotifyOption = None) -> None:
    """Send a test notice to each destination, and say which took it."""
    with needs_extra("server"):
        from emberwatch.server.duty.notices import test_words
        from emberwatch.server.outlets.courier import couriers
        from emberwatch.server.settings import Settings

    if not (destinations := couriers(Settings.of(notify=notify).notify)):
        raise EmberwatchError("no destination: give --notify, or set EMBERWATCH_NOTIFY")
    taken = [c for c in destinations if c.send("test", *test_words("the command line"))]
    for courier in taken:
        print(f"Destination {courier.name} took the notice")
    if len(taken) < len(destinations):
        raise typer.Exit(1)


@contextmanager
def _shift(data: Path | None, database: str | None, *, may_start: bool = True) -> Iterator["Shift"]:
    with needs_extra("server"):
        from emberwatch.server.desk import Desk
        from emberwatch.server.settings import Settings
        from emberwatch.server.store.database import FILE

    settings = Settings.of(data=data, database=database)
    if not settings.database and not (settings.data / FILE).exists():
        if not may_start:
            raise EmberwatchError(f"no database in {settings.data}: give --data or --database")
        complain(f"starting a new database in {settings.data.resolve()}; --data names another")
    desk = Desk(settings)
    with closing(desk.database), desk.shift() as shift:
        yield shift

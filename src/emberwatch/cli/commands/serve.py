"""`emberwatch serve`"""

from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import needs_extra

DataOption = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="FOLDER", help="The server's own folder.", show_default="emberwatch-data"
    ),
]
DatabaseOption = Annotated[
    str | None,
    typer.Option(
        "--database", metavar="URL", help="postgresql://…", show_default="SQLite in --data"
    ),
]
NotifyOption = Annotated[
    list[str] | None,
    typer.Option("--notify", metavar="URL", help="An Apprise URL for notices; repeat for several."),
]


def command(
    mqtt: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="The broker: mqtt(s)://USER:PASSWORD@HOST:PORT.",
            show_default="an embedded one",
        ),
    ] = None,
    mqtt_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The broker's CA certificate.")
    ] = None,
    notify: NotifyOption = None,
    data: DataOption = None,
    database: DatabaseOption = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Of the page.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="Of the page.", show_default="8080")
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The page's address, for links in notices.")
    ] = None,
    broker_port: Annotated[
        int | None, typer.Option(metavar="N", help="Of the embedded broker.", show_default="1883")
    ] = None,
    application: Annotated[
        str | None,
        typer.Option(metavar="ID", help="The one application to subscribe to.", show_default="all"),
    ] = None,
    share: Annotated[
        bool, typer.Option("--share", help="Split the uplinks with other copies of the server.")
    ] = False,
    home_assistant: Annotated[
        bool, typer.Option("--home-assistant", help="Publish discovery messages on the broker.")
    ] = False,
    tiles: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|URL",
            help="The base map: an MBTiles file, or a tile server, which learns where you look.",
            show_default="none",
        ),
    ] = None,
    keep_heartbeats: Annotated[
        float | None,
        typer.Option(metavar="DAYS", help="Delete older heartbeats.", show_default="for ever"),
    ] = None,
) -> None:
    """Receive the nodes' messages, tell people of fires, and show a live map.

    Each option can also be set as EMBERWATCH_OPTION, which keeps secrets off the command line.
    """
    options = {name: value for name, value in locals().items() if value is not False}
    with needs_extra("server"):
        from emberwatch.server.service import serve
        from emberwatch.server.settings import Settings

    serve(Settings.of(**options))

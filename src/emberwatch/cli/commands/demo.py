"""`emberwatch demo`."""

from typing import Annotated

import typer

from emberwatch.cli.shared import BundleOption, JsonOption, needs_extra
from emberwatch.errors import EmberwatchError

STORY = {"quiet": "A quiet forest.", "rain": "It starts to rain.", "fire": "A fire starts."}


def command(
    serve: Annotated[
        bool, typer.Option("--serve", help="Show simulated nodes on the server's live map.")
    ] = False,
    port: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, max=65535, help="The page's port.", show_default="any free one"
        ),
    ] = 0,
    bundle: BundleOption = "default",
    as_json: JsonOption = False,
) -> None:
    """Run the detector on a synthetic forest, with rain and then a fire."""
    if serve and as_json:
        raise EmberwatchError("--serve shows a page, and has no --json")
    if port and not serve:
        raise EmberwatchError("--port needs --serve")
    if serve:
        _serve(bundle, port)
    else:
        _detect(bundle, as_json)


def _serve(bundle: str, port: int) -> None:
    from emberwatch.detect.bundle import Bundle

    with needs_extra("server"):
        from emberwatch.demo.story import serve

        serve(Bundle.load(bundle), port)  # The embedded broker is imported only as it starts.


def _detect(bundle: str, as_json: bool) -> None:
    from emberwatch.cli.telling import Teller
    from emberwatch.demo.scene import Scene
    from emberwatch.detect.bundle import Bundle
    from emberwatch.detect.detector import Detector

    def say(text: str) -> None:
        if not as_json:
            typer.echo(text)

    scene = Scene()
    detector = Detector(Bundle.load(bundle), scene.camera)
    teller = Teller("synthetic scene", as_json, every_score=True)
    say("This scene is synthetic: it shows how the detector works, not how well.")
    say("It listens all the time, and looks when it hears fire. Numbers are probabilities of fire.")
    for act, sound in scene.play():
        say(typer.style(f"\n{STORY[act.kind]}", bold=True))
        for event in detector.hear(sound):
            if line := teller.line(event, detector):
                typer.echo(line)
    say("")
    typer.echo(teller.line(detector.summary(), detector))
    say("\nThe message is all that a node sends by radio: nine bytes, and no sound or picture.")
    say("Now try a recording of your own: emberwatch watch VIDEO")
    say("Or follow an alarm to the operator's map: emberwatch demo --serve")

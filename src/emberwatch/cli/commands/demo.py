"""`emberwatch demo`."""

import typer

from emberwatch.cli.shared import BundleOption, JsonOption

STORY = {"quiet": "A quiet forest.", "rain": "It starts to rain.", "fire": "A fire starts."}


def command(bundle: BundleOption = "default", as_json: JsonOption = False) -> None:
    """Run the detector on a synthetic forest, with rain and then a fire."""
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

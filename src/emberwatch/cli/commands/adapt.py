"""`emberwatch adapt`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from emberwatch.cli.shared import BundleOption, JsonOption, SeedOption, cause, complain, print_json
from emberwatch.errors import EmberwatchError

PLACES = {"anywhere": "anywhere", "site": "in the nuisance", "calm": "in the site's calm"}
SENSORS = {"both": "alarm", "sound": "microphone alone", "picture": "camera alone"}


def command(
    recordings: Annotated[
        list[Path],
        typer.Argument(
            metavar="SITE",
            help="The site with no fire: sound, videos, pictures, or folders of them.",
        ),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A new folder for the new bundle.")
    ] = None,
    bundle: BundleOption = "default",
    corpus: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FOLDER",
            help="A corpus whose fires check recall; repeat it for several.",
            show_default="the fires stored in the bundle",
        ),
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Teach a bundle a site's own rain, stream or lamps, for at most 2 points of recall."""
    from emberwatch.adapt.adapting import adapt
    from emberwatch.adapt.examples import with_examples
    from emberwatch.adapt.site import Site, TooMuchError, files_in
    from emberwatch.corpus.manifest import Corpus
    from emberwatch.detect.bundle import Bundle
    from emberwatch.output import claim_folder

    loaded, files = Bundle.load(bundle), files_in(recordings, complain)
    fires = Corpus.load(corpus) if corpus else None
    if out:
        claim_folder(out)
    if fires:
        complain("scoring the corpus's fires")
        loaded = with_examples(loaded, fires, seed)
    site, failed = Site(loaded, seed), False
    if site.examples.embedder.shallow:
        complain(f"{bundle} has the older kind of examples, which gain less; --corpus renews them")
    if "adaptation" in loaded.settings.provenance:
        complain(f"{bundle} was adapted before: what it learnt then is replaced, not added to")

    complain(f"reading {len(files):,} file{'s' * (len(files) != 1)}")
    for file in files:
        try:
            site.read(file)
        except TooMuchError:
            raise
        except (EmberwatchError, OSError) as error:
            complain(cause(error))
            failed = True
    adapted = adapt(loaded, site, fires, seed, complain)
    if out:
        adapted.save(out)
    (print_json if as_json else _print_report)(adapted.settings.provenance["adaptation"])
    complain(f"wrote the bundle {out}" if out else "to write a bundle, add --out FOLDER")
    raise typer.Exit(failed)


def _print_report(record: dict[str, Any]) -> None:
    from emberwatch.evaluate.summary import Table

    def row(name: str, figures: dict[str, float], style: str) -> list[str]:
        return [name, format(figures["before"], style), format(figures["after"], style)]

    rows = []
    if sound := record["held_out"].get("sound"):
        name = f"False wakes an hour, in {sound['seconds'] / 60:,.1f} min held out"
        rows.append(row(name, sound["wakes_per_hour"], ".1f"))
    if picture := record["held_out"].get("picture"):
        name = f"Looks that would confirm a fire, of {picture['looks']:,} held out"
        rows.append(row(name, picture["confirming"], ".1%"))
    for case in record["recall"]:
        if case["sensitivity"] == "normal" and case["sensors"] in ("both", *record["adapted"]):
            name = f"Recall {PLACES[case['place']]}: {SENSORS[case['sensors']]}"
            rows.append(row(name, case, ".1%"))
    Table(f"Adapted: {' and '.join(record['adapted'])}", ["", "Original", "Adapted"], rows).print()
    if record["site_fires"] == "modelled":
        print("The fires at the site are modelled. --corpus checks with recorded ones.")

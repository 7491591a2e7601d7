"""`emberwatch train`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from emberwatch.cli.shared import (
    CorpusOption,
    JsonOption,
    SeedOption,
    complain,
    corpus_folders,
    needs_extra,
    print_json,
)
from emberwatch.errors import EmberwatchError


def command(
    out: Annotated[
        Path, typer.Option(metavar="FOLDER", help="Where to put one new bundle folder per recipe.")
    ],
    recipes: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="RECIPE", help="default, paper or paper-nn2.", show_default="default"
        ),
    ] = None,
    corpus: CorpusOption = None,
    seed: SeedOption = 0,
    effort: Annotated[
        float,
        typer.Option(
            metavar="NUMBER", min=0.001, max=4, help="Scales examples and steps; 0.05 is a trial."
        ),
    ] = 1,
    as_json: JsonOption = False,
) -> None:
    """Train int8 networks on a corpus, and write them as bundles."""
    folders = corpus_folders(corpus)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with needs_extra("train"):
        from emberwatch.corpus.manifest import Corpus
        from emberwatch.output import claim_folder
        from emberwatch.train.recipes import RECIPES
        from emberwatch.train.trainer import Trainer

    names = list(dict.fromkeys(recipes or ["default"]))
    if unknown := [name for name in names if name not in RECIPES]:
        raise EmberwatchError(f"{unknown[0]}: no such recipe; there are {', '.join(RECIPES)}")
    trainer = Trainer(Corpus.load(folders), seed, effort)
    for name in names:
        claim_folder(out / name)
    for name in names:
        bundle = trainer.networks(name)
        bundle.save(out / name)  # First, since a small corpus may be too little to calibrate on.
        try:
            trainer.finish(bundle, complain).save(out / name)
        except EmberwatchError as error:
            raise EmberwatchError(
                f"{error}. The networks are in {out / name}, not yet fit for use: "
                "give them a rule with `emberwatch calibrate --family fused`"
            ) from error
        accuracy = bundle.settings.provenance["training"]["validation_balanced_accuracy"]
        if as_json:
            print_json({"bundle": str(out / name), "validation_balanced_accuracy": accuracy})
            continue
        print(f"{out / name}: balanced accuracy on validation")
        for sensor, figures in accuracy.items():
            print(f"  {sensor}: {figures['int8']:.3f} in int8, {figures['float']:.3f} in floats")

"""The fires that training stores in a bundle, so that adapting needs no corpus."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from emberwatch.adapt.embedding import Embedder
from emberwatch.adapt.fires import Fires, draw_fires
from emberwatch.corpus.manifest import Corpus, Split
from emberwatch.detect.bundle import EXAMPLES, Bundle
from emberwatch.errors import EmberwatchError

FORMAT = 2  # Format 1 has shallow embeddings, without their scores.
SPLITS: tuple[Split, ...] = ("train", "validation")  # The first fits, the second guards.
MOST_BYTES = 64 * 2**20


class Examples(NamedTuple):
    fires: dict[Split, Fires]
    embedder: Embedder  # Gives embeddings of the same kind as theirs.


def with_examples(bundle: Bundle, corpus: Corpus, seed: int = 0) -> Bundle:
    """The bundle, with embeddings and sketches of the corpus's fires."""
    embedder = Embedder(bundle)
    arrays: dict[str, Any] = {"format": FORMAT, "networks": _fingerprint(embedder)}
    for split in SPLITS:
        fires = draw_fires(embedder, corpus, split, np.random.default_rng([seed, *split.encode()]))
        arrays |= {f"{split}_{name}": array for name, array in fires._asdict().items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return replace(bundle, examples=file.getvalue())


def stored_examples(bundle: Bundle) -> Examples:
    def refusal(cause: str) -> EmberwatchError:
        return EmberwatchError(f"{bundle.name}: {EXAMPLES} {cause}; give --corpus instead")

    if bundle.examples is None:
        raise refusal("is missing, so there are no fires to check recall on")
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(bundle.examples)) as file:
            if file.zip and sum(entry.file_size for entry in file.zip.infolist()) > MOST_BYTES:
                raise refusal(f"holds over {MOST_BYTES >> 20} MB")
            if file["format"] > FORMAT:
                raise refusal("is from a later release")
            embedder = Embedder(bundle, shallow=file["format"] == 1)
            if file["networks"] != _fingerprint(embedder):
                raise refusal("was made for other networks or features")
            fires = {s: Fires(*(file[f"{s}_{name}"] for name in Fires._fields)) for s in SPLITS}
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError) as error:
        raise refusal("is damaged") from error
    if embedder.shallow:
        fires = {split: _scored(each, embedder) for split, each in fires.items()}
    return Examples(fires, embedder)


def _scored(fires: Fires, embedder: Embedder) -> Fires:
    heard, seen = embedder.heads["sound"].scored, embedder.heads["picture"].scored
    scene = seen(fires.scene).astype(float)
    return Fires(heard(fires.sound), seen(fires.picture), fires.sketches, seen(fires.insets), scene)


def _fingerprint(embedder: Embedder) -> str:
    """Of all that an embedding depends on, in a form that a branch or a repacking leaves alone."""
    features = [*dict(embedder.features.settings).values()]
    weights = b"".join(head.weights for head in embedder.heads.values())
    return hashlib.sha256(weights + repr(features).encode()).hexdigest()

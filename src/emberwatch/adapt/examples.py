"""The fires that training stores in a bundle, so that adapting needs no corpus."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import replace
from typing import Any

import numpy as np

from emberwatch.adapt.fires import SENSORS, Fires, draw_fires
from emberwatch.adapt.head import Head
from emberwatch.corpus.manifest import Corpus, Split
from emberwatch.detect.bundle import EXAMPLES, Bundle
from emberwatch.errors import EmberwatchError

FORMAT = 1
SPLITS: tuple[Split, ...] = ("train", "validation")  # The first fits, the second guards.
MOST_BYTES = 64 * 2**20


def with_examples(bundle: Bundle, corpus: Corpus, seed: int = 0) -> Bundle:
    """The bundle, with embeddings and sketches of the corpus's fires."""
    arrays: dict[str, Any] = {"format": FORMAT, "networks": _fingerprint(bundle)}
    for split in SPLITS:
        fires = draw_fires(bundle, corpus, split, np.random.default_rng([seed, *split.encode()]))
        arrays |= {f"{split}_{name}": array for name, array in fires._asdict().items()}
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return replace(bundle, examples=file.getvalue())


def stored_fires(bundle: Bundle) -> dict[Split, Fires]:
    def refusal(cause: str) -> EmberwatchError:
        return EmberwatchError(f"{bundle.name}: {EXAMPLES} {cause}; give --corpus instead")

    if bundle.examples is None:
        raise refusal("is missing, so there are no fires to check recall on")
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(bundle.examples)) as file:
            if file.zip and sum(entry.file_size for entry in file.zip.infolist()) > MOST_BYTES:
                raise refusal(f"holds over {MOST_BYTES >> 20} MB")
            if file["format"] != FORMAT:
                raise refusal("is from a later release")
            if file["networks"] != _fingerprint(bundle):
                raise refusal("was made for other networks or features")
            return {s: Fires(*(file[f"{s}_{name}"] for name in Fires._fields)) for s in SPLITS}
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError) as error:
        raise refusal("is damaged") from error


def _fingerprint(bundle: Bundle) -> str:
    """Of all that an embedding depends on, in a form that a branch or a repacking leaves alone."""
    features = [*dict(bundle.settings.features).values()]
    weights = b"".join(Head(bundle, sensor).weights for sensor in SENSORS)
    return hashlib.sha256(weights + repr(features).encode()).hexdigest()

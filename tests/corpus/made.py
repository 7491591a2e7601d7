"""Small made-up data. Each seed gives a picture or a sound unlike the others."""

import numpy as np
from PIL import Image

from emberwatch.corpus.files import as_wav
from tests.media.files import noise


def scene(seed):
    blobs = np.random.default_rng(seed).integers(0, 256, (9, 12), np.uint8)
    return Image.fromarray(blobs).resize((160, 120), Image.Resampling.BICUBIC)


def put(path, content, seconds=2):
    """Text, or the picture or sound of a seed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode())
    elif path.suffix.lower() == ".wav":
        path.write_bytes(as_wav(noise(seconds, content)))
    else:
        scene(content).save(path)
    return path


def fill(folder, seeds, suffix=".png"):
    for seed in seeds:
        put(folder / f"{seed}{suffix}", seed)

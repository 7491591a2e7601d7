"""Sound files to 16 kHz mono samples."""

from pathlib import Path

import av
import numpy as np

from emberwatch.detect.features import Samples
from emberwatch.detect.settings import SAMPLE_RATE


def read_sound(path: str | Path) -> Samples:
    """A whole file's sound."""
    resampler = av.AudioResampler("s16", "mono", SAMPLE_RATE)
    with av.open(str(path)) as container:
        frames = [out for frame in container.decode(audio=0) for out in resampler.resample(frame)]
    return np.concatenate([f.to_ndarray()[0] for f in frames + resampler.resample(None)])

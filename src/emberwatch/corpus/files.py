"""What a node that collects writes, and a corpus reads."""

import io
import re
import wave

from emberwatch.detect.features import Samples
from emberwatch.detect.settings import SAMPLE_RATE

# Nodes keep these for months, so later releases must still know this name.
MOMENT = re.compile(r"moment-(?P<number>\d+)(-episode-(?P<episode>\d+))?(\.wav|-\d+\.png)")
UNLABELLED = "unlabelled"


def as_wav(samples: Samples) -> bytes:
    with wave.open(data := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())
    return data.getvalue()

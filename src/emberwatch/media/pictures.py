"""Picture files to grey frames."""

from pathlib import Path

import numpy as np
from PIL import Image

from emberwatch.detect.frames import Frame


def read_picture(path: str | Path) -> Frame:
    with Image.open(path) as image:
        return np.asarray(image.convert("L"))

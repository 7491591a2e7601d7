import zlib
from contextlib import ExitStack

import pytest

from emberwatch.demo.forest import forest
from emberwatch.detect.features import Features
from emberwatch.detect.frames import View
from emberwatch.detect.network import Network
from tests.server.forest import Clock


@pytest.fixture
def remembered(monkeypatch):
    """The surroundings play in loops, so each pure function need see each input only once."""

    def remember(function):
        results = {}

        def recall(*arguments):
            key = (*arguments[:-1], zlib.crc32(arguments[-1]))
            if key not in results:
                results[key] = function(*arguments)
            return results[key]

        return recall

    monkeypatch.setattr(Features, "levels", remember(Features.levels))
    monkeypatch.setattr(Features, "tensor", remember(Features.tensor))
    monkeypatch.setattr(Network, "__call__", remember(Network.__call__))
    monkeypatch.setattr(View, "of", remember(View.of))


@pytest.fixture
def grow(tmp_path, remembered):
    """Gives a forest whose clock the test turns."""
    with ExitStack() as stack:
        yield lambda bundle: stack.enter_context(forest(bundle, tmp_path, clock=Clock()))

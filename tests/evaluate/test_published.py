"""Ties each shipped bundle to its published figures. `benchmarks/results.py` renews them."""

import json

import numpy as np
import pytest

from benchmarks import results
from emberwatch.detect.bundle import Bundle, shipped_names
from emberwatch.evaluate.evaluation import fingerprint
from emberwatch.evaluate.material import Material


@pytest.fixture(scope="module")
def published():
    return json.loads((results.DOCS / "results.json").read_text("utf-8"))


def test_the_page_shows_the_stored_figures(published):
    assert (results.DOCS / "results.md").read_text("utf-8") == results.page(published)
    assert {figures["split"] for figures in published["bundles"]} == {"test"}


@pytest.mark.parametrize("name", shipped_names())
def test_the_figures_are_of_the_shipped_bundle(published, name):
    (figures,) = (each for each in published["bundles"] if each["bundle"] == name)
    assert figures["sha256"] == fingerprint(Bundle.load(name))


@pytest.mark.parametrize("name", shipped_names())
def test_a_sample_measures_as_it_did(published, corpus, name):
    then = published["samples"][name]
    now = results.sample(Bundle.load(name), Material(corpus, "test"))
    # Another processor may round a feature or decode a file a little differently.
    for scores in ("windows", "pictures"):
        assert np.abs(np.subtract(now[scores], then[scores])).mean() <= 1
    assert sum(a != b for a, b in zip(now["alarms_s"], then["alarms_s"], strict=True)) <= 1

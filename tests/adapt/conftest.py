import pytest

from emberwatch.adapt.adapting import adapt
from emberwatch.adapt.examples import with_examples
from emberwatch.adapt.site import Site
from emberwatch.corpus.manifest import Corpus
from tests.adapt.made import eager_bundle, hum, scene, write_corpus


@pytest.fixture(scope="session")
def made_folder(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def made_corpus(made_folder):
    return Corpus.load([made_folder])


@pytest.fixture(scope="session")
def original(made_corpus):
    return with_examples(eager_bundle(), made_corpus)


@pytest.fixture(scope="session")
def adapted(original):
    site = Site(original)
    site.hear([hum(100)])
    site.see(scene(30, seed) for seed in range(24))
    return adapt(original, site)

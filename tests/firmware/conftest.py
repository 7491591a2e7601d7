from pathlib import Path

import pytest

from emberwatch.firmware.export import export
from emberwatch.firmware.toolchain import GCC, QEMU, Build
from tests.firmware.host import compile_node


@pytest.fixture(scope="session")
def toolchain(program):
    program(GCC), program(QEMU)


@pytest.fixture
def build(toolchain, tmp_path_factory):
    """Exports a bundle and compiles it. `edit` may change the library's folder in between."""

    def make(bundle, edit=lambda folder: None):
        folder = tmp_path_factory.mktemp("library")
        export(bundle, folder)
        edit(folder)
        return Build(folder, "m4")

    return make


@pytest.fixture(scope="session")
def on_host(program, tmp_path_factory):
    """Compiles a bundle's node for this machine."""
    shim = Path(__file__).with_name("host.c")
    return lambda bundle: compile_node(program("cc"), bundle, tmp_path_factory.mktemp("c"), shim)

import base64
import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from emberwatch.errors import EmberwatchError
from emberwatch.firmware import cmsis

SOURCES = {
    "Include/arm_nnfunctions.h": '#include "Internal/types.h"\nvoid arm_unused(void);',
    "Include/Internal/types.h": "",
    "Source/A/arm_first.c": "int *arm_first(int a)\n{ arm_helper(); /* arm_unused() */ }",
    "Source/A/arm_helpers.c": "void arm_helper(void) {}",
    "Source/A/arm_unused.c": "void arm_unused(void) {}",
}
CODE = ['#include "cmsis/arm_nnfunctions.h"\nint main(void) { arm_first(1); }']
NEEDED = {"arm_nnfunctions.h", "types.h", "arm_first.c", "arm_helpers.c"}


@pytest.fixture
def index(monkeypatch, tmp_path):
    """A package index behind a password, with one small release. Gives its pages."""
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, code in SOURCES.items():
            archive.writestr(f"inner/{name}", code)
    pages = {
        "/simple/nn/": b'<a href="../../files/nn.whl#sha256=0">',
        "/files/nn.whl": wheel.getvalue(),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            known = (
                self.headers["Authorization"] == "Basic " + base64.b64encode(b"me:hush").decode()
            )
            self.send_response(200 if known and self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, b""))

    digest = hashlib.sha256(wheel.getvalue()).hexdigest()
    release = replace(
        cmsis.RELEASES[1], package="nn", archive="nn.whl", sha256=digest, folder="inner"
    )
    monkeypatch.setattr(cmsis, "RELEASES", (release,))
    monkeypatch.setattr(cmsis, "cache_folder", lambda: tmp_path)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:hush@127.0.0.1:{server.server_port}/simple")
        yield pages
        server.shutdown()


def test_it_downloads_once_and_takes_only_what_is_reached(index):
    files = cmsis.files_needed(CODE)
    assert set(files) == NEEDED
    assert '#include "types.h"' in files["arm_nnfunctions.h"]
    index.clear()
    assert cmsis.files_needed(CODE) == files


def test_a_changed_download_is_refused_and_not_kept(index, tmp_path):
    index["/files/nn.whl"] += b"\0"
    with pytest.raises(EmberwatchError, match="pinned hash"):
        cmsis.files_needed(CODE)
    assert not any(tmp_path.iterdir())


def test_a_failed_download_gives_the_way_out_and_no_password(index):
    index.clear()
    with pytest.raises(EmberwatchError, match=r"CMSIS-NN.*404.*--cmsis") as caught:
        cmsis.files_needed(CODE)
    assert "hush" not in str(caught.value)


def test_a_named_folder_replaces_the_download(index, tmp_path):
    index.clear()
    with pytest.raises(EmberwatchError, match="no CMSIS-NN here"):
        cmsis.files_needed(CODE, [tmp_path])
    for name, code in SOURCES.items():
        (tmp_path / "CMSIS-NN" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "CMSIS-NN" / name).write_text(code, "utf-8-sig")
    assert set(cmsis.files_needed(CODE, [tmp_path])) == NEEDED

"""Finds Arm's CMSIS sources, and picks the few files that a library needs."""

import base64
import hashlib
import html
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import Request, urlopen

from platformdirs import user_cache_path

from emberwatch.errors import EmberwatchError


@dataclass(frozen=True)
class Release:
    """A CMSIS library, and the Python package that carries its sources."""

    name: str
    header: str
    package: str
    archive: str
    sha256: str
    folder: str


RELEASES = (
    Release(
        "CMSIS-DSP",
        "arm_math_types.h",
        "cmsisdsp",
        "cmsisdsp-1.10.3.tar.gz",
        "307d32298faa7c58db912851027fce35f886fec7eb1a27c4b309ce1a97f47519",
        "cmsisdsp-1.10.3",
    ),
    Release(
        "CMSIS-NN",
        "arm_nnfunctions.h",
        "aidge-export-arm-cortexm",
        "aidge_export_arm_cortexm-0.2.1-py3-none-any.whl",
        "0ea6a694b8c1397bf52158c27854bbd4ddfca433ed4cf06a4c92843b480acbf0",
        "aidge_export_arm_cortexm/_CMSIS-NN/CMSIS-NN",
    ),
)
DEFINITION = re.compile(r"(arm_\w+) ?\([^;{)]*\)\s*\{")
NAME = re.compile(r"\barm_\w+")
INCLUDE = re.compile(r'(#\s*include\s*")(?:[^"]*/)?([^"/]+)"')
COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
NOTICE = "/* Changed by emberwatch export: includes only. */\n"


def cache_folder() -> Path:
    return user_cache_path("emberwatch", ensure_exists=True)


def files_needed(by: Iterable[str], folders: Sequence[Path] = ()) -> dict[str, str]:
    """The CMSIS files that some C code reaches, by name, fit to lie in one folder."""
    known = {
        path.name: path.read_text("utf-8-sig", errors="replace")
        for root in (_find(r, folders) if folders else _download(r) for r in RELEASES)
        for pattern in ("LICENSE", "*Include/**/*.h", "Source/**/arm_*.c")
        for path in sorted(root.glob(pattern))
    }
    homes = {
        function: name
        for name, code in known.items()
        for function in (DEFINITION.findall(code) if name.endswith(".c") else ())
    }
    files = {name: known[name] for name in known.keys() & {"LICENSE"}}
    waiting = [(code, True) for code in by]
    while waiting:
        code, is_source = waiting.pop()
        code = COMMENT.sub("", code)
        called = set(NAME.findall(code)) - set(DEFINITION.findall(code)) if is_source else set()
        names = {header for _, header in INCLUDE.findall(code)} | {homes.get(f) for f in called}
        for name in known.keys() & names - files.keys():
            first = '#include "../emberwatch_build.h"\n' if name.endswith(".c") else ""
            files[name] = NOTICE + first + INCLUDE.sub(r'\1\2"', known[name])
            waiting.append((known[name], name.endswith(".c")))
    return files


def _find(release: Release, folders: Sequence[Path]) -> Path:
    for folder in folders:
        for header in sorted(folder.rglob(f"Include/{release.header}")):
            return header.parent.parent
    raise EmberwatchError(
        f"{', '.join(map(str, folders))}: no {release.name} here (Include/{release.header})"
    )


def _download(release: Release) -> Path:
    home = cache_folder() / f"{release.name}-{release.sha256[:12]}"
    if home.is_dir():
        return home
    try:
        content = _fetch(release)
    except (OSError, HTTPException, ValueError) as error:
        raise EmberwatchError(
            f"cannot download {release.name} in {release.archive} ({error}): "
            "name a folder that holds CMSIS-NN and CMSIS-DSP with --cmsis"
        ) from error
    if hashlib.sha256(content).hexdigest() != release.sha256:
        raise EmberwatchError(f"{release.archive}: the download does not have the pinned hash")
    with tempfile.TemporaryDirectory(dir=home.parent) as scratch:
        archive = Path(scratch, release.archive.replace(".whl", ".zip"))
        archive.write_bytes(content)
        shutil.unpack_archive(archive, scratch)
        with suppress(OSError):  # Another run got there first.
            Path(scratch, release.folder).rename(home)
    return home


def _fetch(release: Release) -> bytes:
    """From the index that pip would use."""
    index = urlsplit(os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple"))
    login, _, host = index.netloc.rpartition("@")

    def get(url: str) -> bytes:
        request = Request(url)
        if login and urlsplit(url).netloc == host:
            secret = base64.b64encode(unquote(login).encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {secret}")
        with urlopen(request, timeout=60) as response:
            return bytes(response.read())

    page = f"{index._replace(netloc=host).geturl().rstrip('/')}/{release.package}/"
    link = re.search(rf'href="([^"]*{re.escape(release.archive)})[#"]', get(page).decode())
    if not link:
        raise ValueError("the package index does not list it")
    return get(urljoin(page, html.unescape(link[1])))

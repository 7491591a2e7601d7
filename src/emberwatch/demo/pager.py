"""Stands in for the phone of the person on duty: a webhook on loopback."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple


class Pager(NamedTuple):
    url: str  # For Apprise.
    titles: list[str]  # Of the notices that have come.


@contextmanager
def pager() -> Iterator[Pager]:
    titles: list[str] = []

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_POST(self) -> None:
            titles.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["title"])
            self.send_response_only(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.2,), daemon=True).start()
        try:
            yield Pager(f"json://127.0.0.1:{server.server_port}", titles)
        finally:
            server.shutdown()

"""`workbook serve`: the built book, over HTTP, for this computer alone."""

import os
import threading
import webbrowser
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

_LOOPBACK = "127.0.0.1"


class _Handler(SimpleHTTPRequestHandler):
    extensions_map = {  # otherwise Windows takes these from its registry, where they can be wrong
        ".css": "text/css",
        ".html": "text/html",
        ".ipynb": "application/x-ipynb+json",
        ".js": "text/javascript",
        ".json": "application/json",
        ".mjs": "text/javascript",
        ".png": "image/png",
        ".svg": "image/svg+xml",
        ".txt": "text/plain; charset=utf-8",
        ".wasm": "application/wasm",
    }

    def send_head(self) -> Any:
        """A book may name a class's students, so another site's name for this address gets nothing."""
        if self.headers.get("Host", _LOOPBACK).partition(":")[0] not in (_LOOPBACK, "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN, f"Use the address {_LOOPBACK}")
        file = Path(self.translate_path(self.path))
        with suppress(ValueError, OSError):  # a name that no file can have
            file = (file / "index.html" if file.is_dir() else file).resolve()
            if file.is_file() and file.is_relative_to(self.directory) and not file.name.startswith("."):
                del self.headers["If-Modified-Since"]  # the browser's copy may be another book's
                return super().send_head()
        return self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def handle(self) -> None:
        with suppress(ConnectionError):  # the reader has moved on
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass


class _Server(ThreadingTCPServer):
    allow_reuse_address = os.name != "nt"  # there, it would share a port that is in use
    daemon_threads = True
    request_queue_size = 64


def serve_book(html: Path, port: int) -> None:
    """Serve the folder `html` until Ctrl-C."""
    if not (html / "index.html").is_file():
        raise FileNotFoundError(f"There is no book in {html}. Build one with `workbook html --live`.")
    try:
        server = _Server((_LOOPBACK, port), partial(_Handler, directory=str(html.resolve())))
    except (OSError, OverflowError) as error:
        raise OSError(f"Port {port} cannot be used ({error}). Choose another with --port.") from None
    with server, suppress(KeyboardInterrupt):
        address = f"http://{_LOOPBACK}:{server.server_address[1]}/"
        print(f"The book is at {address} until you press Ctrl-C.", flush=True)
        if not (html / "live" / "live.js").exists():
            print("Its cells cannot be run. For that, build it with `workbook html --live`.", flush=True)
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()

"""The server: its routes, its socket and its limits."""

import socket
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from mteval.collect.organiser import organiser_page
from mteval.collect.pages import cannot_save, not_found, person_page, without_slash
from mteval.collect.people import (
    DEFAULT_PORT,
    LOOPBACK,
    ORGANISER_PATH,
    PERSON_PATH,
    latest_base_url,
    list_people,
    organiser_link,
)
from mteval.collect.store import open_store
from mteval.collect.writer import Writer
from mteval.engines.urls import is_loopback
from mteval.errors import InputError
from mteval.project.project import find_project
from mteval.reasons import Note

MAX_REQUEST_BYTES = 64 * 1024
"""Room for the longest translation, at 12 bytes for a percent-encoded character."""


@dataclass(frozen=True)
class Serving:
    """The server's address, and the private link to the progress page."""

    url: str
    organiser: str
    notes: list[Note]


def serve(
    *,
    port: int | None = None,
    host: str = LOOPBACK,
    ready: Callable[[Serving], object] | None = None,
    project: str | Path = ".",
) -> None:
    """Serve every invitation until Ctrl-C.

    `port` is by default the one in the links; 0 takes a free one. `ready` is called once the server listens.
    """
    root = find_project(project).root
    with open_store(root, create=True) as store:
        linked = _port_behind(latest_base_url(store))
        with _listen(host, linked if port is None else port) as listener:
            address, port = listener.getsockname()[:2]
            store.execute("UPDATE organiser SET port = ?", (port,))
            url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
            notes = [] if is_loopback(url) else [Note("collect.unencrypted-server")]
            if port != linked and list_people(store):
                notes.append(Note("collect.other-port", figures={"linked": linked, "port": port}))
            if ready:
                ready(Serving(url, organiser_link(store, url), notes))
            with open_app(root) as app, suppress(KeyboardInterrupt):
                server_of(app).run([listener])


@contextmanager
def open_app(root: Path, clock: Callable[[], float] = time.time) -> Iterator[Starlette]:
    """The app for the project at `root`. Reads have their own connection, so they never wait for a write."""
    app = Starlette(
        routes=[
            Route(f"/{PERSON_PATH}/{{token}}", person_page, methods=["GET", "POST"]),
            Route(f"/{ORGANISER_PATH}/{{secret}}", organiser_page),
            Route(f"/{PERSON_PATH}/{{token}}/", without_slash),
            Route(f"/{ORGANISER_PATH}/{{secret}}/", without_slash),
            Mount("/static", StaticFiles(packages=[("mteval.collect", "static")])),
        ],
        max_body_size=MAX_REQUEST_BYTES,
        exception_handlers={404: not_found, sqlite3.OperationalError: cannot_save},
    )
    app.router.redirect_slashes = False
    with open_store(root, create=True) as reading, open_store(root) as writing:
        app.state.store, app.state.writer = reading, Writer(writing)
        app.state.root, app.state.clock, app.state.trials = root, clock, {}
        yield app


def _port_behind(base_url: str) -> int:
    """The port that links name. HTTPS, or a URL without a port, means a proxy in front of the default one."""
    parts = urlsplit(base_url)
    return (parts.scheme == "http" and parts.port) or DEFAULT_PORT


def _listen(host: str, port: int) -> socket.socket:
    """Bind before serving, so that a port in use gets a message, and port 0 can be read back."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError, TypeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host."
        ) from None
    # Connections inherit this. Without it, every page waits 40 ms between its headers and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _LimitedProtocol(HttpToolsProtocol):
    """The faster of uvicorn's two HTTP parsers, which by itself would buffer headers without end."""

    _unfinished = 0
    """The bytes received since the last complete request."""

    def data_received(self, data: bytes) -> None:
        self._unfinished += len(data)
        super().data_received(data)
        # The slack lets a body that is merely too long get its 413 from the app.
        if self._unfinished > 4 * MAX_REQUEST_BYTES:
            self.transport.close()

    def on_message_complete(self) -> None:
        self._unfinished = 0
        super().on_message_complete()


def server_of(app: Starlette) -> uvicorn.Server:
    # An access log would hold every person's token, and so would uvicorn's lines on WebSocket requests.
    config = uvicorn.Config(
        app,
        access_log=False,
        log_level="warning",
        ws="none",
        http=_LimitedProtocol,
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)

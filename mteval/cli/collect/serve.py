"""`mteval collect serve`."""

import sys
from contextlib import suppress
from typing import Annotated

import typer

from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Json
from mteval.collect.addresses import (
    DEFAULT_PORT,
    LOOPBACK,
    latest_base_url,
    organiser_link,
    port_behind,
    remember_port,
)
from mteval.collect.people import list_people
from mteval.collect.store import open_store
from mteval.engines.urls import is_loopback
from mteval.project.project import find_project


def serve(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65_535, help=f"By default the port in the links, or {DEFAULT_PORT}."),
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = LOOPBACK,
    as_json: Json = False,
) -> None:
    """Serve every invitation of the project, until Ctrl-C. Answers are saved as they come."""
    from mteval.web.server import listen, serve_forever

    with open_store(find_project().root, create=True) as store:
        linked = port_behind(latest_base_url(store))
        with listen(host, linked if port is None else port) as listener:
            address, port = listener.getsockname()[:2]
            remember_port(store, port)
            url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
            if not is_loopback(url):
                warn("Other machines can connect, without encryption. Prefer an HTTPS proxy on this machine.")
            if port != linked and list_people(store):
                warn(f"The newest links expect the server on port {linked}, not {port}.")
            if as_json:
                print_json({"url": url, "organiser": organiser_link(store, url)})
                sys.stdout.flush()
            else:
                say(f"Serving at {url}. Stop with Ctrl-C.")
                say(f"Progress, for you alone: {organiser_link(store, url)}")
            with suppress(KeyboardInterrupt):
                serve_forever(store, listener)

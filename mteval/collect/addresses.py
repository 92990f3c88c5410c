"""Where links point, and where the server listens."""

from contextlib import suppress
from urllib.parse import urlsplit

from mteval.collect.people import ORGANISER_PATH, list_people
from mteval.collect.store import Store, organiser_secret
from mteval.engines.urls import check_url
from mteval.errors import InputError

LOOPBACK = "127.0.0.1"
DEFAULT_PORT = 8600


def checked_base_url(url: str) -> str:
    with suppress(ValueError):
        check_url(url, "--base-url")
        if not set(url) & set("?#"):
            return url.rstrip("/")
    raise InputError(
        "That is not a base URL. Write it like https://tests.example.org, with no `?`, `#` or `@`."
    )


def latest_base_url(store: Store) -> str:
    """That of the last invitation, so that it has to be given only once; before any, the server's own."""
    if people := list_people(store):
        return people[-1].terms.base_url
    return f"http://{LOOPBACK}:{store.execute('SELECT port FROM organiser').fetchone()[0] or DEFAULT_PORT}"


def remember_port(store: Store, port: int) -> None:
    store.execute("UPDATE organiser SET port = ?", (port,))


def port_behind(base_url: str) -> int:
    """The port that links name. HTTPS, or a URL without a port, means a proxy in front of the default one."""
    parts = urlsplit(base_url)
    return (parts.scheme == "http" and parts.port) or DEFAULT_PORT


def organiser_link(store: Store, base_url: str) -> str:
    return f"{base_url}/{ORGANISER_PATH}/{organiser_secret(store)}"

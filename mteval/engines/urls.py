"""The addresses of services, as users type them."""

import re
from urllib.parse import parse_qsl, urlsplit

from mteval.engines.secrets import names_secret


def check_url(url: str, setting: str) -> None:
    """Raise `ValueError` for a bad address. No message repeats `url`, which may hold a password."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        valid = parts.scheme in ("http", "https") and host and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid or " " in url:
        raise ValueError(f"`{setting}` must be an address such as http://127.0.0.1:8000 or https://host/path")
    if "@" in parts.netloc or "{key}" in url or any(names_secret(name) for name, _ in parse_qsl(parts.query)):
        raise ValueError(
            f"`{setting}` must not hold a password or a key, since addresses are logged. Use `key_env`"
        )


def join_url(base: str, path: str) -> str:
    """`path` added to `base`, without repeating what `base` already has of it. Any query is kept."""
    parts = urlsplit(base)
    start = parts.path.rstrip("/")
    steps = path.strip("/").split("/")
    shared = next((n for n in range(len(steps), 0, -1) if start.endswith("/" + "/".join(steps[:n]))), 0)
    return parts._replace(path="/".join([start, *steps[shared:]])).geturl()


def show_url(url: str) -> str:
    """The address for a message: without its query, user and password."""
    return re.sub(r"//[^/]*@", "//", re.split(r"[?#]", url)[0])


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", urlsplit(url).hostname or ""))

"""Addresses and headers of services as users type them, with no key written into them."""

import re
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from mteval.engines.prompts import placeholders

_SECRET_FIELD = re.compile(
    r"(x-)?(key|token)|.*(authorization|secret|password|(api|auth|access|subscription)[-_]?(key|token))",
    re.IGNORECASE,
)


def names_secret(field: str) -> bool:
    """Whether a header, query parameter or JSON field of this name holds a credential."""
    return bool(_SECRET_FIELD.fullmatch(field))


def check_url(url: str, setting: str) -> None:
    """Check an address in `__post_init__`. No message repeats `url`, which may hold a password."""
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
    """`path` under `base`, which may already end with the start of it, or all of it. Keeps a query."""
    parts = urlsplit(base)
    start = parts.path.rstrip("/")
    steps = path.strip("/").split("/")
    shared = next((n for n in range(len(steps), 0, -1) if start.endswith("/" + "/".join(steps[:n]))), 0)
    return parts._replace(path="/".join([start, *steps[shared:]])).geturl()


def show_url(url: str) -> str:
    return re.sub(r"//[^/]*@", "//", re.split(r"[?#]", url)[0])


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d+){3}", urlsplit(url).hostname or ""))


def custom_headers(headers: Mapping[str, str], key: str) -> dict[str, str]:
    """A user's headers. The key goes where they say `{key}`, or else as a bearer token."""
    placed = any("{key}" in value for value in headers.values())
    bearer = {"Authorization": f"Bearer {key}"} if key and not placed else {}
    return bearer | {name: value.replace("{key}", key).strip() for name, value in headers.items()}


def check_headers(headers: Mapping[str, str], key_env: str | None) -> None:
    for name, value in headers.items():
        if not (re.fullmatch(r"[\w-]+", name, re.ASCII) and value.isascii() and value.isprintable()):
            raise ValueError("a header's name and value must be plain ASCII, on one line")
        if placeholders(value, ["key"]) and not key_env:
            raise ValueError("`{key}` needs `key_env`, the name of the variable that holds the key")
    refuse_written_keys(headers)


def refuse_written_keys(fields: Mapping[str, object]) -> None:
    for name, value in fields.items():
        if isinstance(value, dict):
            refuse_written_keys(value)
        elif names_secret(name) and isinstance(value, str) and value and "{" not in value:
            raise ValueError(
                f"`{name}` seems to hold a key. Put it in a variable and name that in `key_env`; "
                "`{key}` then stands for it in `headers` and `body`"
            )

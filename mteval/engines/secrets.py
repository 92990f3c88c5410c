"""Keys: read from the environment, and kept out of every message."""

import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from mteval.errors import InputError

REDACTED = "[redacted]"
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD)S?($|_)", re.IGNORECASE)
_SHORTEST_KEY = 4


def check_variable_name(name: str | None) -> None:
    """For `__post_init__`. The message omits `name`, which may be a key pasted in the wrong place."""
    if name is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError("`key_env` takes the name of an environment variable, not the key itself")


def read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key and re.search(r"[a-z]", variable) and re.search(r"\d", variable):
        raise InputError(
            "The environment variable that `key_env` names is empty or not set. "
            "`key_env` takes the variable's name, not the key itself."
        )
    if not key:
        raise InputError(f"The environment variable {variable} is empty or not set. Put the key in it.")
    if not (key.isascii() and key.isprintable()):
        raise InputError(
            f"The key in {variable} holds a line break or a character outside ASCII. Copy it again."
        )
    return key


def redact(text: str, keys: Iterable[str] = ()) -> str:
    """A message without `keys`, nor the value of any variable that is named like a secret."""
    named = [value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    secrets = {*filter(_is_distinctive, named), *(key for key in keys if len(key) >= _SHORTEST_KEY)}
    for secret in sorted(secrets, key=len, reverse=True):
        text = _without(text, secret)
    return text


def conceal(translation: str, key: str) -> str:
    """Leaves the text alone where the key is a placeholder such as `anything`, which is also a word."""
    return _without(translation, key) if _is_distinctive(key) else translation


def _is_distinctive(value: str) -> bool:
    return len(value) >= 16 or (len(value) >= 8 and not value.isalpha())


def _without(text: str, secret: str) -> str:
    raw, escaped = os.fsencode(secret), json.dumps(secret)[1:-1]
    for spelling in (secret, escaped, escaped.replace("/", r"\/"), quote(raw), quote_plus(raw)):
        text = text.replace(spelling, REDACTED)
    return text

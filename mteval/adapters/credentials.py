"""Where a service's key goes in a request, and the refusal of a key that is written into the settings."""

import re
from collections.abc import Mapping

from mteval.adapters.prompts import placeholders
from mteval.engines.urls import names_secret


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

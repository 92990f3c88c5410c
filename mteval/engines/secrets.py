"""Keys: read from the environment, and kept out of settings, messages and translations."""

import json
import os
import re
from collections.abc import Iterable
from functools import cache
from typing import TypeVar
from urllib.parse import quote, quote_plus

from mteval.errors import InputError

T = TypeVar("T")
REDACTED = "[redacted]"
_SECRET_WORD = re.compile(r"KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|(^|_)(AUTH|PASS|PAT)\d*$")
_ORDINARY_WORD = re.compile(
    r"KEY(BOARD|WORD|MAP|PAD|STROKE)|TOKENI[SZ]|SECRETAR|(?<![A-Z])(MON|DON|TUR|HOC|JOC|WHIS|HOT)KEY"
)
# Such as `internationalization`, `Windows-11`, `2027-01-02` or `1,000,000`.
_ORDINARY_VALUE = re.compile(r"[A-Z]?[a-z]{1,20}([-_]?\d{1,4})?|[A-Z]{1,20}|[\d.,:/-]{1,15}")
_SECRET_FIELD = re.compile(
    r"(x-)?(key|token)|.*(authorization|secret|password|(api|auth|access|subscription)[-_]?(key|token))",
    re.IGNORECASE,
)
_SHORTEST_KEY = 4

_key_variables: set[str] = set()
"""Every variable that a `key_env` has named, which need not be named like a secret."""


def check_variable_name(name: str | None) -> None:
    """Raise `ValueError` for a bad `key_env`, or else treat its variable as a secret from then on."""
    if name is None:
        return
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        # The message omits `name`, which may be a key pasted in the wrong place.
        raise ValueError("`key_env` takes the name of an environment variable, not the key itself")
    _key_variables.add(name)


def names_secret(field: str) -> bool:
    """Whether a header, query parameter or JSON field of this name holds a credential."""
    return bool(_SECRET_FIELD.fullmatch(field))


def refuse_written_keys(value: object, name: str = "") -> None:
    """Raise `ValueError` if a setting, or any table or list in it, has a key written into a field."""
    if isinstance(value, dict):
        for field, inner in value.items():
            refuse_written_keys(inner, field)
    elif isinstance(value, list):
        for inner in value:
            refuse_written_keys(inner, name)
    elif names_secret(name) and isinstance(value, str) and value and "{" not in value:
        raise ValueError(
            f"`{name}` seems to hold a key. Put it in a variable and name that in `key_env`; "
            "`{key}` then stands for it in `headers` and `body`"
        )


def bearer_header(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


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
    _key_variables.add(variable)
    return key


def redact(text: str, keys: Iterable[str] = ()) -> str:
    """Remove secrets from a message: `keys`, each `key_env`, and variables that are named like secrets."""
    secrets = [value for value in _declared_keys() + _suspected_keys() if _is_distinctive(value)]
    for spelling in _spellings(secrets + [key for key in keys if len(key) >= _SHORTEST_KEY]):
        text = text.replace(spelling, REDACTED)
    return text


def redact_outputs(texts: Iterable[str | T]) -> list[str | T]:
    """Remove from translations the secrets that `redact` knows, except any that could be ordinary text.

    A wrong match here would change a score, so the value itself must look like a key.
    Whatever stands for a missing translation, such as `None`, is left as it is.
    """
    secrets = [key for key in _declared_keys() if len(key) >= 16 or (len(key) >= 8 and not key.isalpha())]
    secrets += filter(_looks_random, _suspected_keys())
    outputs = list(texts)
    whole = "\n".join([each for each in outputs if isinstance(each, str)])
    for spelling in _spellings(secrets):
        if spelling in whole:
            outputs = [
                each.replace(spelling, REDACTED) if isinstance(each, str) else each for each in outputs
            ]
    return outputs


def _declared_keys() -> list[str]:
    return [os.environ.get(name, "").strip() for name in tuple(_key_variables)]


def _suspected_keys() -> list[str]:
    return [os.environ[name].strip() for name in os.environ if _names_key(name)]


@cache
def _names_key(variable: str) -> bool:
    return bool(_SECRET_WORD.search(_ORDINARY_WORD.sub("", variable.upper())))


def _is_distinctive(value: str) -> bool:
    """Whether it is more than a placeholder such as `anything`, a flag or a small number."""
    return len(value) >= 12 or (len(value) >= 8 and not value.isalpha())


def _looks_random(value: str) -> bool:
    if not value.isascii() or _ORDINARY_VALUE.fullmatch(value):
        return False
    if " " in value:
        return bool(re.search(r"\S{20}", value))
    return len(value) >= 16 or (len(value) >= 8 and any(map(str.isdigit, value)))


def _spellings(secrets: Iterable[str]) -> list[str]:
    """Each secret as it is, in JSON and in an address. Longest first, as one may hold another."""
    spellings = set()
    for secret in secrets:
        raw, escaped = os.fsencode(secret), json.dumps(secret)[1:-1]
        spellings |= {secret, escaped, escaped.replace("/", r"\/"), quote(raw), quote_plus(raw)}
    return sorted(spellings, key=lambda spelling: (-len(spelling), spelling))

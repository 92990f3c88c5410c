"""The child process of `functions.py`: `function_host.py MODULE:FUNCTION FOLDER...`.

It answers each line of JSON arguments with a JSON object between two NULs. It runs as a script and imports
only the standard library, so that it starts quickly.
"""

import faulthandler
import importlib
import io
import json
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, cast

_SHOWN_FRAMES = 5


class _MissingError(Exception):
    """The name leads to no function."""


def main() -> None:
    name = sys.argv[1]
    sys.path[:] = sys.argv[2:]
    del sys.argv[1:]
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb") as replies:
        # By descriptor, which also covers C libraries and the function's own children.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for stream in (sys.stdout, sys.stderr):
            cast(io.TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")
        faulthandler.enable()
        for request in requests:
            replies.write(b"\0%b\0" % _reply(name, json.loads(request)).encode())
            replies.flush()


def _reply(name: str, arguments: list[object] | None) -> str:
    try:
        function = _load(name)
        return json.dumps({"result": None if arguments is None else function(*arguments)}, default=_plain)
    except _MissingError as error:
        return json.dumps({"missing": str(error)})
    except BaseException as error:  # Also `sys.exit`, asyncio's cancellation, and a panic in a Rust library.
        misused = isinstance(error, TypeError | AttributeError)
        return json.dumps({"fault": _describe(error), "misused": misused})


@cache
def _load(name: str) -> Callable[..., object]:
    module_name, _, attribute = name.partition(":")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise  # A missing import inside the module is its own fault.
        raise _MissingError(
            f"there is no module `{module_name}` in {sys.path[0]}, nor is one installed."
        ) from None
    function: object = module
    for part in attribute.split("."):
        function = getattr(function, part, None)
    if not callable(function):
        place = getattr(module, "__file__", None) or module_name
        raise _MissingError(f"{place} has no function `{attribute}`.")
    return function


def _plain(value: Any) -> object:
    """The JSON value for an array, a tensor, an iterator, or a number such as a `Decimal`."""
    if hasattr(value, "tolist") and type(plain := value.tolist()) is not type(value):
        return plain
    if isinstance(value, Iterator):
        return list(value)
    if hasattr(value, "__float__"):
        return float(value)
    raise TypeError(f"its result holds a {type(value).__name__}; return strings, numbers and lists")


def _describe(error: BaseException) -> str:
    ours = (__file__, importlib.__file__, json.__file__, json.encoder.__file__, "<frozen ")
    frames = [
        f"\n  at {frame.filename}:{frame.lineno}, in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(ours)
    ]
    if isinstance(error, SystemExit):
        what = f"called sys.exit({error.code!r})"
    else:
        what = f"raised {type(error).__name__}: {error}"
    return (what + "".join(frames[-_SHOWN_FRAMES:])).encode(errors="replace").decode()


if __name__ == "__main__":
    main()

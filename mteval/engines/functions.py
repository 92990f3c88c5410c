"""A user's Python function, called in a child process, where it cannot end, hang or print over ours."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from mteval.engines.process import Child, started
from mteval.errors import InputError
from mteval.io.digests import named_files

_HOST = Path(__file__).with_name("function_host.py")
_EXIT_SECONDS = 5.0
"""For the function's exit handlers, and for the files that it left open to be flushed."""


def call_function(name: str, root: Path, *arguments: object, timeout: float) -> Any:
    """Call `module:function` once, in a process of its own. See `open_function`."""
    with open_function(name, root, timeout) as function:
        return function(*arguments)


@contextmanager
def open_function(name: str, root: Path, timeout: float, hint: str = "") -> Iterator[Callable[..., Any]]:
    """The function `module:function`, looked for in `root` and then among the installed packages.

    One process serves all calls in the block, with `root` as its working folder. Arguments and results
    are JSON values; tuples, iterators and arrays become lists. `timeout` is in seconds, for the import
    and for each call. An exception, an exit, a crash or a timeout is a `RunError` that ends
    with what the function last printed. `hint` joins it if the function raises a `TypeError` or an
    `AttributeError`, as one does that expects another kind of argument.
    """
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*:\w+(\.\w+)*", name) or ".py:" in name:
        raise InputError(
            f"`{name}` is not of the form `module:function`. "
            "For `translate` in systems/engine.py, write `systems.engine:translate`."
        )
    root = root.resolve()
    # Python trusts cached bytecode if its source has the same size and was saved in the same second.
    # That would hide a quick edit by a script.
    for source in named_files(root, (), name):
        with suppress(OSError):
            Path(cache_from_source(str(source))).unlink()
    search_path = [str(root), *map(os.path.abspath, sys.path)]
    # -P keeps the host's own folder, with its `http.py` and `secrets.py`, off the search path.
    with started(name, [sys.executable, "-P", "-u", str(_HOST), name, *search_path], root) as child:

        def ask(arguments: object) -> Any:
            match _exchange(child, arguments, timeout):
                case {"result": result}:
                    return result
                case {"missing": problem}:
                    raise InputError(f"`{name}`: {problem}")
                case reply:
                    advice = f"\n{hint}" if hint and reply["misused"] else ""
                    raise child.failure(reply["fault"] + advice)

        ask(None)  # Only imports it, so that the first call takes no longer than the others.
        yield lambda *arguments: ask(arguments)
        child.end(_EXIT_SECONDS)


def _exchange(child: Child, arguments: object, timeout: float) -> Any:
    child.send(json.dumps(arguments).encode() + b"\n")
    reply = bytearray()
    try:
        for chunk in child.output(timeout):
            reply += chunk
            if reply.endswith(b"}\0"):
                # Anything before it was printed while Python started, by a `sitecustomize` for example.
                return json.loads(reply.split(b"\0")[-2])
    except TimeoutError:
        raise child.failure(f"timed out after {timeout:g} s. If it is only slow, raise `timeout`.") from None
    child.require_success()
    raise child.failure("ended its process without returning.")

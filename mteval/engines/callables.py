"""A user's Python function, called in this process."""

import atexit
import ctypes
import importlib
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from functools import reduce
from importlib.machinery import PathFinder
from importlib.util import cache_from_source
from pathlib import Path
from typing import Any

from mteval.engines.secrets import redact
from mteval.errors import InputError, RunError
from mteval.io.digests import named_files

_SHOWN_FRAMES = 5
_project_of_package: dict[str, Path] = {}


def load_callable(name: str, root: Path) -> Callable[..., Any]:
    """The function `module:function`, looked for in `root` and then among the installed packages.

    It is imported and called with `root` as the working folder and with stdout sent to stderr.
    An exception or `sys.exit` in it is a `RunError`, and an iterator or array that it returns becomes a list.
    """
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*:\w+(\.\w+)*", name) or ".py:" in name:
        raise InputError(
            f"`{name}` is not of the form `module:function`. "
            "For `translate` in systems/engine.py, write `systems.engine:translate`."
        )
    root = root.resolve()
    module_name, _, attribute = name.partition(":")
    # Bytecode is trusted while its source has the same size and second, which would hide a scripted edit.
    for source in named_files(root, (), name):
        with suppress(OSError):
            Path(cache_from_source(str(source))).unlink()
    with _contained(name, root):
        module = _import(module_name, root)
        function = reduce(lambda owner, part: getattr(owner, part, None), attribute.split("."), module)
    if module is None:
        raise InputError(f"`{name}`: there is no module `{module_name}` in {root}, nor is one installed.")
    if not callable(function):
        place = getattr(module, "__file__", None) or module_name
        raise InputError(f"`{name}`: {place} has no function `{attribute}`.")

    def call(*arguments: Any, **keywords: Any) -> Any:
        with _contained(name, root):
            result = function(*arguments, **keywords)
            if isinstance(result, Iterator):
                return list(result)
            return result.tolist() if hasattr(result, "tolist") else result

    return call


def _import(module_name: str, root: Path) -> Any:
    """The module, or None if it does not exist. A missing import inside it is its own fault."""
    package = module_name.partition(".")[0]
    importlib.invalidate_caches()
    if _project_of_package.get(package, root) != root:
        # Another project's module of the same name must not answer for this one.
        for loaded in [key for key in sys.modules if key.partition(".")[0] == package]:
            del sys.modules[loaded]
    if package not in sys.modules and PathFinder.find_spec(package, [str(root)]):
        _project_of_package[package] = root
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        if f"{module_name}.".startswith(f"{error.name}."):
            return None
        raise


@contextmanager
def _contained(name: str, root: Path) -> Iterator[None]:
    sys.path.insert(0, str(root))
    try:
        with chdir(root), _stdout_to_stderr():
            yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # Also asyncio's cancellation, and a panic in a Rust library.
        raise RunError(redact(f"`{name}` {_describe(error)}")) from None
    finally:
        if str(root) in sys.path:
            sys.path.remove(str(root))
        # Exit handlers run last in, first out: this one goes before any that the function has added.
        atexit.unregister(_divert_stdout)
        atexit.register(_divert_stdout)


def _describe(error: BaseException) -> str:
    frames = [
        f"\n  at {frame.filename}:{frame.lineno}, in {frame.name}"
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename != __file__ and not re.search("importlib|contextlib", frame.filename)
    ]
    if isinstance(error, SystemExit):
        what = f"called sys.exit({error.code!r})"
    else:
        what = f"raised {type(error).__name__}: {error}"
    return what + "".join(frames[-_SHOWN_FRAMES:])


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Covers C libraries and child processes too, which write to descriptor 1 and not to `sys.stdout`."""
    saved = os.dup(1)
    _divert_stdout()
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        _flush_stdout()
        os.dup2(saved, 1)
        os.close(saved)


def _divert_stdout() -> None:
    _flush_stdout()
    os.dup2(2, 1)


def _flush_stdout() -> None:
    # A closed stdout is reported when the result is written, not here.
    with suppress(OSError, ValueError):
        if sys.__stdout__ is not None:
            sys.__stdout__.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)

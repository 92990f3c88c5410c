"""Heavy libraries, which are installed as extras and imported only when a model is called for."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mteval.errors import MtevalError, RunError


def import_extra(module: str, extra: str) -> Any:
    """The module, or a `RunError` that says how to install the extra which brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RunError(
            f"This model needs the `{extra}` extra, but {module} cannot be imported ({error}). "
            f'In a clone of mteval, run: pip install ".[{extra}]"'
        ) from None


@contextmanager
def library_faults(what: str) -> Iterator[None]:
    """Report what a model's library raises as a `RunError` that starts with `what`.

    A damaged checkpoint or a full GPU surfaces as nearly any class of exception, so all are caught.
    """
    try:
        yield
    except MtevalError:
        raise
    except Exception as error:
        raise RunError(f"{what}: {type(error).__name__}: {' '.join(str(error).split())[:600]}") from None

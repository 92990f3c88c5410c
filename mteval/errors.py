"""The faults that are not bugs. Only the CLI turns them into messages and exit codes."""

from collections.abc import Iterator
from contextlib import contextmanager


class MtevalError(Exception):
    """A fault whose message says where it is, what it is, and what to do."""


class InputError(MtevalError, ValueError):
    """Bad input or usage: exit code 2."""


class RunError(MtevalError):
    """Something that we call could not do its work, such as a system or a metric: exit code 3."""


@contextmanager
def withholding(restricted: bool, who: str = "A system, metric or model", remedy: str = "") -> Iterator[None]:
    """Hide what a system, metric or model said when it failed on a restricted test set."""
    try:
        yield
    except RunError:
        if not restricted:
            raise
        raise RunError(
            f"{who} failed. Its message may quote the test set, so `withhold_text` hides it. {remedy}".strip()
        ) from None

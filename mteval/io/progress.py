"""How slow work tells whoever draws a progress bar."""

from collections.abc import Callable

Advance = Callable[[int], None]
"""Told how many more items are done."""


def ignore_progress(count: int) -> None:
    """The `Advance` of a caller that shows none."""

"""How slow work tells whoever draws a progress bar."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

Advance = Callable[[int], None]
"""Told how many more items are done."""

Track = Callable[[str, int | None], AbstractContextManager[Advance]]
"""Opens a progress display, given its label and total."""


def ignore_progress(count: int) -> None:
    """The `Advance` of a caller that shows none."""


def untracked(label: str, total: int | None) -> AbstractContextManager[Advance]:
    """The `Track` of a caller that shows none."""
    return nullcontext(ignore_progress)

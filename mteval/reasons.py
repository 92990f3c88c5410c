"""Why a result is what it is, and what to know before trusting it, as data. `report/` makes the sentences."""

from typing import Any, Literal

import msgspec

Effect = Literal["regressed", "invalid", "failed"]
"""`invalid` is a fault in the user's files or settings; `failed` is one in something that we call."""


class Reason(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: str
    """Selects the sentence, as in `metric-fell`."""
    subject: str = ""
    """The metric, check or other thing that it is about."""
    segments: tuple[str, ...] = ()
    figures: dict[str, Any] = {}
    """Numbers and names, but never the text of a test set."""
    message: str | None = None
    """Words from outside, such as a system's error. They may quote the test set, so they can be withheld."""
    effect: Effect | None = None
    """What it does to a verdict."""


Note = Reason
"""A reason that has no effect on a verdict."""

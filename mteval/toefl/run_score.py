"""The TOEFL-style score of one run, as its header stores it."""

from typing import Literal

import msgspec

from mteval.reasons import Note


class RunScore(msgspec.Struct, frozen=True, kw_only=True):
    """What people's answers say of one run's text. `low` and `high` bound `score` at 95%."""

    segments: int
    changed: int
    """How many paragraphs differ from what readers saw; all of them, if that is unknown."""
    score: float | None = None
    """None if the text has changed and cannot be estimated; `obstacle` says why."""
    low: float | None = None
    high: float | None = None
    estimated: bool = False
    """Whether a model reader stood in for people on the changed passages."""
    last_score: float | None = None
    """People's score for `version`."""
    version: str | None = None
    """The text of this system that people read: tonight's if they have, and otherwise the newest."""
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    extrapolated: bool = False
    band: str | None = None
    beyond: Literal["below", "above"] | None = None
    """Set if the model puts the new text beyond every system that was read. That side has no real bound."""
    unproven: bool = False
    """Whether the model's agreement with people may be luck. There is then no real lower bound."""
    readers_due: int = 0
    """The size of the top-up wave that is called for, if one is."""
    obstacle: Note | None = None
    reader: str | None = None
    condition: str | None = None
    simulated: bool = False
    design: str = ""

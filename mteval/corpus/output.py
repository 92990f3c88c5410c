"""A system's translations of a test set, wherever they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mteval.reasons import Note


@dataclass(frozen=True)
class Output:
    """Plain files, Python lists, adapters' replies and stored runs all become one of these."""

    name: str
    hypotheses: Sequence[str | None]
    """One for each segment of the corpus; `None` where it failed or was not asked for."""
    failures: Mapping[int, str] = field(default_factory=dict)
    """By row, why the system gave no translation."""
    notes: Sequence[Note] = field(default=(), compare=False)
    """What its file held besides plain translations, such as fuzzy units."""
    lines: Mapping[int, int] = field(default_factory=dict, compare=False)
    """By row, the line of its file, where that is not the row's own number."""

    @cached_property
    def translated(self) -> np.ndarray:
        """(segments,) of bool"""
        return np.array([hypothesis is not None for hypothesis in self.hypotheses], bool)

    @cached_property
    def tried(self) -> np.ndarray:
        """Translated or failed: (segments,) of bool."""
        tried = self.translated.copy()
        tried[list(self.failures)] = True
        return tried

    def texts(self, rows: Sequence[int]) -> list[str]:
        """The translations of `rows`, with an empty text where there is none."""
        return [self.hypotheses[row] or "" for row in rows]

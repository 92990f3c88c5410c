"""Choosing the few lines that a reader sees first, in the log and in a pull request."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from mteval.report.explanation import Explanation, Style

BRIEF_LINES = 25


class Priority(IntEnum):
    """The order in which parts are given room."""

    ALWAYS = auto()
    FAILURE = auto()
    """Each failure's headline and first reason, and the first failure's worst segment."""
    WORST_SEGMENT = auto()
    FURTHER_REASON = auto()
    PASS = auto()
    DETAIL = auto()
    """Notes, and further segments."""
    PASS_TABLE = auto()
    FAILURE_TABLE = auto()
    """It comes last, since a failure's reasons already give its figures."""


@dataclass(frozen=True)
class Part:
    """Lines that are shown together or not at all."""

    lines: Sequence[str]
    priority: Priority
    turn: int = 0
    """Within a priority, every result's first part is given room before any result's second."""
    is_headline: bool = False


def parts_of(explanations: Sequence[Explanation], style: Style) -> Iterator[Part]:
    for n, explanation in enumerate(explanations):
        first, *others = [style.reason(reason) for reason in explanation.reasons] or [[]]
        opening = [*style.headline(explanation), *first]
        yield Part(opening, Priority.FAILURE if explanation.reasons else Priority.PASS, is_headline=True)
        yield from (Part(lines, Priority.FURTHER_REASON, turn) for turn, lines in enumerate(others))
        if explanation.examples:
            worst, *further = map(style.example, explanation.examples)
            yield Part(worst, Priority.WORST_SEGMENT if n else Priority.FAILURE)
            yield from (Part(lines, Priority.DETAIL, turn) for turn, lines in enumerate(further))
        for turn, note in enumerate(explanation.notes):
            yield Part(style.note(note), Priority.DETAIL, turn)


def fitted(parts: Sequence[Part], room: int) -> tuple[list[str], bool]:
    """The lines of as many parts as fit, in their own order; and whether any part was left out."""
    kept = set()
    for n in sorted(range(len(parts)), key=lambda n: (parts[n].priority, parts[n].turn)):
        if len(parts[n].lines) <= room:
            kept.add(n)
            room -= len(parts[n].lines)
        elif parts[n].is_headline:
            break  # Its result's other parts would seem to belong to the result above.
    return [line for n, part in enumerate(parts) if n in kept for line in part.lines], len(kept) < len(parts)

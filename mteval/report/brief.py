"""The few lines that a reader sees first, in the log and in a pull request."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mteval.report.explanation import Example, Explanation

BRIEF_LINES = 25


@dataclass(frozen=True)
class Style:
    """How each part of an explanation is written, as lines."""

    headline: Callable[["Explanation"], list[str]]
    reason: Callable[[str], list[str]]
    example: Callable[["Example"], list[str]]
    note: Callable[[str], list[str]]


PLAIN = Style(
    headline=lambda explanation: [explanation.headline],
    reason=lambda reason: f"  - {reason}".split("\n"),
    example=lambda example: [f"  {example.title}", *(f"    {line}" for line in example.lines())],
    note=lambda note: [f"  Note: {note}"],
)


@dataclass(frozen=True)
class Part:
    priority: tuple[int, ...]
    """Lower ones are given room first."""
    lines: Sequence[str]
    opens: bool = False
    """It is a headline, without which the parts after it would be misread."""


def parts_of(explanations: "Sequence[Explanation]", style: Style) -> Iterator[Part]:
    """Each result takes its turn: for its first reason, its worst line, its other reasons, and the rest."""
    for n, explanation in enumerate(explanations):
        first, *others = [style.reason(reason) for reason in explanation.reasons] or [[]]
        yield Part((0 if explanation.reasons else 3, n), [*style.headline(explanation), *first], opens=True)
        yield from (Part((2, turn, n), lines) for turn, lines in enumerate(others))
        examples = enumerate(map(style.example, explanation.examples))
        yield from (Part((4, turn - 1, n) if turn else (min(n, 1), n), lines) for turn, lines in examples)
        yield from (Part((4, turn, n), style.note(note)) for turn, note in enumerate(explanation.notes))


def fitted(parts: Sequence[Part], room: int) -> tuple[list[str], bool]:
    """The lines of the most urgent parts that fit, in their own order; and whether any was left out."""
    kept, headless = set(), False
    for n in sorted(range(len(parts)), key=lambda n: parts[n].priority):
        if len(parts[n].lines) <= room and not headless:
            kept.add(n)
            room -= len(parts[n].lines)
        elif parts[n].opens:
            headless = True
    return [line for n, part in enumerate(parts) if n in kept for line in part.lines], len(kept) < len(parts)

"""The built-in checks, in the order in which they run."""

from collections.abc import Callable, Iterable

from mteval.checks import (
    completeness,
    garbled,
    language,
    negation,
    numbers,
    politeness,
    shifted,
    tokenized,
    untranslated,
)
from mteval.checks.addresses import url_lines
from mteval.checks.artefacts import escaped_lines, leaked_lines
from mteval.checks.base import Check, Flaw, Lines
from mteval.checks.markup import markup_lines
from mteval.checks.placeholders import placeholder_lines
from mteval.checks.repetition import repeated_lines


def _beside(kind: str, rule: Callable[[Lines, Lines], Iterable[Flaw]]) -> Check:
    """A rule that sets each changed line beside the other side's."""

    def find(lines: Lines) -> Iterable[Flaw]:
        assert lines.other
        return rule(lines, lines.other)

    return Check(kind, find, needs=frozenset({"baseline"}))


CHECKS = (
    Check("empty", completeness.empty_lines, strict=True),
    Check("leaked", leaked_lines),
    Check("escaped", escaped_lines),
    Check("garbled", garbled.garbled_lines),
    Check("repeated", repeated_lines),
    Check("language", language.language_lines),
    Check("untranslated", untranslated.untranslated_lines),
    Check("shifted", shifted.shifted_lines),
    Check("tokenized", tokenized.tokenized_lines),
    Check("truncated", completeness.truncated_lines, needs=frozenset({"source"})),
    Check("omitted", completeness.omitted_lines, needs=frozenset({"source"})),
    Check("added", completeness.added_lines),
    Check("garbled", garbled.lost_emoji),
    Check("placeholder", placeholder_lines, strict=True),
    Check("markup", markup_lines, strict=True),
    Check("url", url_lines, strict=True),
    Check("number", numbers.number_lines),
    Check("negation", negation.negation_lines, needs=frozenset({"references"})),
    Check("politeness", politeness.politeness_lines),
    _beside("language", language.language_beside),
    _beside("untranslated", untranslated.untranslated_beside),
    _beside("shifted", shifted.shifted_beside),
    _beside("tokenized", tokenized.tokenized_beside),
    _beside("truncated", completeness.truncated_beside),
    _beside("omitted", completeness.omitted_beside),
    _beside("added", completeness.added_beside),
    _beside("number", numbers.number_beside),
    _beside("negation", negation.negation_beside),
    _beside("politeness", politeness.politeness_beside),
)
"""A rule can pass over the lines in which an earlier one has found a fault that explains them."""

"""`negation`: a translation that has lost a negation, or added one."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from mteval.checks.base import Flaw, Lines, Span
from mteval.checks.wordlists import load_words, lowered
from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair

_WORDS = load_words("negation")


class _Negations(NamedTuple):
    explicit: list[Span]
    implicit: list[str]


def negation_lines(lines: Lines) -> Iterator[Flaw]:
    """The translation has more or fewer negations than the references, and the source sides with them."""
    if lines.pair.target not in _WORDS or (lines.other and lines.pair.source not in _WORDS):
        return
    for position, (segment, hypothesis) in enumerate(zip(lines.segments, lines.hypotheses, strict=True)):
        if lines.other is None:
            witnesses = segment.references
        else:
            witnesses = (lines.other.hypotheses[position],) if not segment.references else ()
        if witnesses:
            yield from _flaws(position, segment, hypothesis, witnesses, lines.pair)


def _flaws(
    position: int, segment: Segment, hypothesis: str, witnesses: Sequence[str], pair: Pair
) -> Iterator[Flaw]:
    own = _negations(hypothesis, pair.target)
    others = [_negations(witness, pair.target) for witness in witnesses]
    count = len(own.explicit)
    added = all(count > len(o.explicit) + len(set(o.implicit) - set(own.implicit)) for o in others)
    lost = all(len(o.explicit) > count + len(set(own.implicit) - set(o.implicit)) for o in others)
    if not (added or lost):
        return
    source = _negations(segment.source, pair.source) if segment.source and pair.source in _WORDS else None
    if added and (source is None or count > len(source.explicit)):
        span = own.explicit[0]
        yield Flaw(position, "added", "", hypothesis[slice(*span)], span)
    elif lost and (source is None or len(source.explicit) > count):
        text, spans = (segment.source, source.explicit) if source else (witnesses[0], others[0].explicit)
        yield Flaw(position, "lost", "", text[slice(*spans[-1])], source_span=spans[-1] if source else None)


def _negations(text: str, language: str) -> _Negations:
    found = _Negations([], [])
    for match in _pattern(language).finditer(lowered(text)):
        if match.lastgroup == "explicit":
            found.explicit.append(match.span())
        else:
            found.implicit.append(match[0][:4])
    return found


@cache
def _pattern(language: str) -> re.Pattern[str]:
    groups = "|".join(
        f"(?P<{name}>{'|'.join(_WORDS[language][name])})" for name in ("idioms", "explicit", "implicit")
    )
    return re.compile(rf"(?:\b|(?=n['’]t))(?:{groups})(?![a-z])" if language == "en" else groups)

"""What every check is: a rule that says what is wrong with one translation, and where."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import msgspec

from mteval.corpus.corpus import Corpus, Need, Segment
from mteval.corpus.languages import Pair
from mteval.reasons import Note

T = TypeVar("T")

Span = tuple[int, int]
"""The start and end of some characters in a text."""

_BESIDE_A_TRANSLATION = ("word", "simplified", "marker", "chat", "note")
"""The problems of `language` and `leaked` that leave the rest of a line to be checked."""

REMEMBERED = 2**13
"""How many texts a rule keeps its analysis of, since a baseline's line is met again beside each candidate."""


class Flaw(NamedTuple):
    """What a rule has found in the line at `position`."""

    position: int
    problem: str = ""
    """Which of its kind's faults it is, such as `missing`. With the kind, it selects the sentence."""
    expected: str = ""
    """What the source asks for. It tells two flaws of one line apart, so it never quotes the translation."""
    got: str = ""
    span: Span | None = None
    """In the translation."""
    source_span: Span | None = None
    strict: bool | None = None
    """In place of its check's."""


class Finding(msgspec.Struct, frozen=True, omit_defaults=True):
    """One fault in one segment's translation. The fields are as in `Flaw`."""

    segment: str
    kind: str
    strict: bool = False
    """One such finding fails the gate, whatever was mended."""
    problem: str = ""
    expected: str = ""
    got: str = ""
    span: Span | None = None
    source_span: Span | None = None
    since: str | None = None
    """The date of the earliest of the consecutive runs in which it was newly broken, if not only this one."""

    def redacted(self) -> "Finding":
        return Finding(self.segment, self.kind, self.strict, since=self.since)


def original(segment: Segment) -> str:
    """What a translation is held against: the source, or else the first reference."""
    return segment.source or next(iter(segment.references), "")


@dataclass(frozen=True)
class Lines:
    """Translations to check, beside their segments."""

    corpus: Corpus
    rows: Sequence[int]
    """Each line's position in the corpus, ascending."""
    segments: Sequence[Segment]
    hypotheses: Sequence[str]
    found: Mapping[str, Sequence[Finding]] = field(default_factory=dict)
    """By kind, what the checks that come earlier in the registry have found in this output."""
    other: "Lines | None" = None
    """For a check that needs a baseline: the other side's translations of the same segments."""
    memo: dict[object, Any] = field(default_factory=dict)
    """Work on the corpus that all its outputs share."""
    output: Sequence[str | None] = ()
    """This side's translation of every segment of the corpus, for a check that looks at neighbours."""
    baseline: Sequence[str | None] = ()
    """For a check that needs a baseline: all of the baseline's translations, whichever side is checked."""

    @property
    def pair(self) -> Pair:
        return self.corpus.pair

    def having(self, *kinds: str) -> set[str]:
        """The ids of the segments in which any of `kinds` has been found."""
        return {finding.segment for kind in kinds for finding in self.found.get(kind, ())}

    def void(self) -> set[str]:
        """The ids of the segments whose line, on either side, is no translation of them at all."""
        findings = (
            finding
            for side in filter(None, (self, self.other))
            for kind in ("empty", "untranslated", "shifted", "language", "leaked")
            for finding in side.found.get(kind, ())
        )
        return {finding.segment for finding in findings if finding.problem not in _BESIDE_A_TRANSLATION}

    def analysed(self, analyse: Callable[[list[str], str], T]) -> T:
        """`analyse(lines, language)` of this side's whole output, which several checks may ask for."""
        result: T = _analysed(analyse, tuple(self.output), self.pair.target)
        return result

    def once(self, analyse: Callable[[Corpus], T]) -> T:
        """`analyse(corpus)`, worked out once however many outputs are checked."""
        if analyse not in self.memo:
            self.memo[analyse] = analyse(self.corpus)
        result: T = self.memo[analyse]
        return result


@lru_cache(maxsize=8)
def _analysed(analyse: Callable[[list[str], str], Any], output: tuple[str | None, ...], language: str) -> Any:
    return analyse([line or "" for line in output], language)


@dataclass(frozen=True)
class Check:
    kind: str
    find: Callable[[Lines], Iterable[Flaw]]
    strict: bool = False
    needs: frozenset[Need] = frozenset()
    """It is given only the segments that have these. With `baseline`, it is given only lines that changed,
    from each side in turn, so that swapping the sides swaps broken and mended, as a sign test needs."""
    notes: Sequence[Note] = ()
    """What to know of it on this corpus."""

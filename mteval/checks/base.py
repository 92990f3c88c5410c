"""What every check is: a rule that says what is wrong with one translation, and where."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import msgspec
import numpy as np

from mteval.checks.texts import Texts, remembered
from mteval.corpus.corpus import Corpus, Need, Segment
from mteval.corpus.languages import Pair
from mteval.reasons import Note

T = TypeVar("T")

Span = tuple[int, int]
"""The start and end of some characters in a text."""

_BESIDE_A_TRANSLATION = ("word", "simplified", "marker", "chat", "note")
"""The problems of `language` and `leaked` that leave the rest of a line to be checked."""

_NO_OUTPUT = Texts((), "")

REMEMBERED = 2**13
"""How many texts a rule keeps its analysis of, since a baseline's line is met again beside each candidate."""


class Flaw(NamedTuple):
    """What a rule has found in the line at `position`."""

    position: int
    problem: str = ""
    """Which of its kind's faults it is, such as `missing`. The kind and the problem select the message."""
    expected: str = ""
    """What the source asks for. It tells two flaws of one line apart, so it never quotes the translation."""
    got: str = ""
    span: Span | None = None
    """In the translation."""
    source_span: Span | None = None
    strict: bool | None = None
    """Whether it is strict, where that differs from its check."""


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


Found = Mapping[str, Sequence[Finding]]
"""Findings by kind, in the order of the corpus."""


def original(segment: Segment) -> str:
    """What a translation is held against: the source, or else the first reference."""
    return segment.source or next(iter(segment.references), "")


def source_texts(corpus: Corpus) -> Texts:
    return Texts([segment.source for segment in corpus.segments], corpus.pair.source)


def referenced(corpus: Corpus) -> np.ndarray:
    """Whether each segment has a reference."""
    return np.array([bool(segment.references) for segment in corpus.segments], bool)


def of_references(corpus: Corpus, analyse: Callable[[Texts], np.ndarray]) -> np.ndarray:
    """(segments, most references, ...): `analyse` of each reference, and NaN where a segment has no more."""
    references = [segment.references for segment in corpus.segments]
    counts = np.fromiter(map(len, references), int)
    values = analyse(Texts(list(chain.from_iterable(references)), corpus.pair.target))
    table = np.full((len(references), counts.max(initial=0), *values.shape[1:]), np.nan)
    table[np.arange(table.shape[1]) < counts[:, None]] = values
    return table


def originals_containing(needles: Sequence[str]) -> Callable[[Corpus], np.ndarray]:
    """An analysis for `Lines.expected`: whether each segment's `original` holds any of the needles."""
    return lambda corpus: Texts(list(map(original, corpus.segments)), "").containing(needles)


@dataclass(frozen=True)
class Lines:
    """Translations to check, beside their segments.

    Most rules first screen all the lines at once, with `containing`, `measured` and `expected`, which give
    arrays with a row for each line. They then read only the lines `where` the screen holds.
    """

    corpus: Corpus
    rows: Sequence[int]
    """Each line's position in the corpus, ascending."""
    segments: Sequence[Segment]
    hypotheses: Sequence[str]
    found: Found = field(default_factory=dict)
    """By kind, what the checks that come earlier in the registry have found in this output."""
    other: "Lines | None" = None
    """For a check that needs a baseline: the other side's translations of the same segments."""
    output: Texts = _NO_OUTPUT
    """This side's translation of every segment of the corpus, with an empty text where there is none."""
    baseline: Texts = _NO_OUTPUT
    """For a check that needs a baseline: the baseline's `output`, whichever side is checked."""
    corpus_memo: dict[object, Any] = field(default_factory=dict)
    """The results of `once`, which all the corpus's outputs share."""
    sides_memo: dict[object, Any] = field(default_factory=dict)
    """The results of `between`, which the two sides share."""

    @property
    def pair(self) -> Pair:
        return self.corpus.pair

    @cached_property
    def index(self) -> np.ndarray:
        """`rows`, as an array."""
        return np.asarray(self.rows, int)

    def where(self, chosen: np.ndarray, excused: Collection[str] = ()) -> Iterator[tuple[int, str, Segment]]:
        """The position, translation and segment of each `chosen` line whose segment's id is not `excused`."""
        for position in np.flatnonzero(chosen).tolist():
            if (segment := self.segments[position]).id not in excused:
                yield position, self.hypotheses[position], segment

    def containing(self, needles: Iterable[str]) -> np.ndarray:
        """Whether each line holds any of the needles. A to Z match in either case."""
        return np.asarray(self.output.containing(needles)[self.index])

    def measured(self, analyse: Callable[[Texts], np.ndarray]) -> np.ndarray:
        """Each line's row of `analyse(texts)`, which is worked out once for an output."""
        if self.output is _NO_OUTPUT:  # The lines are learners' answers, which belong to no output.
            return analyse(Texts(self.hypotheses, self.pair.target))
        return np.asarray(self.output.analysed(analyse)[self.index])

    def expected(self, analyse: Callable[[Corpus], np.ndarray]) -> np.ndarray:
        """Each line's row of `analyse(corpus)`, which is worked out once for a corpus."""
        return np.asarray(self.once(analyse)[self.index])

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

    def once(self, analyse: Callable[[Corpus], T]) -> T:
        """`analyse(corpus)`, worked out once however many outputs are checked."""
        return remembered(self.corpus_memo, analyse, self.corpus)

    def between(self, compare: Callable[["Lines", "Lines"], T]) -> T:
        """`compare` of this side and the other, worked out once. It must not depend on their order."""
        assert self.other
        return remembered(self.sides_memo, compare, self, self.other)


@dataclass(frozen=True)
class Check:
    """A rule, with the kind of finding that it makes."""

    kind: str
    find: Callable[[Lines], Iterable[Flaw]]
    strict: bool = False
    needs: frozenset[Need] = frozenset()
    """It is given only the segments that have these. With `baseline`, it is given only lines that changed,
    from each side in turn, so that swapping the sides swaps broken and mended, as a sign test needs."""
    notes: Sequence[Note] = ()
    """Notes for the verdict, about what the check cannot do on this corpus."""

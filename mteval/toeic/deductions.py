"""What the markings `checked` and `meaning` take off for faults that overlap and similarity cannot see.

Each rule reads one answer beside its own segment, so a mark never depends on what else is marked with it.
"""

import math
import tomllib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib.resources import files
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import extract

from mteval.checks.base import Lines
from mteval.checks.negation import negation_lines
from mteval.checks.numbers import number_lines
from mteval.checks.quantities import read_quantities
from mteval.checks.wordlists import load_words
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import Pair
from mteval.io.digests import json_digest
from mteval.toeic.overlap import prepared
from mteval.toeic.scale import Marking

RULES = 1
"""The rules' version. Raise it when marks change: here, in the marker, or in `number` or `negation`."""

Words = Sequence[str]

_FREE_BREAKS = 1
"""The breaks in word order that cost nothing, so that a clause or an adverb may move."""
_ORDER_POWER = 1.5
_LONGEST_RATIO, _SPARE_WORDS = 1.5, 2
"""An answer may be this much longer than a reference before it counts as padded."""
_COPIED = 0.8
"""The share of its characters that a copy has in common with the source."""
_ENDINGS = ("s", "es", "d", "ed", "ing", "r", "er", "st", "est", "ly")
_CONJUNCTIONS = ("and", "or")
_LONGEST_PHRASE = 3

_ENGLISH = tomllib.loads((files("mteval.toeic") / "english.toml").read_text(encoding="utf-8"))
_DETERMINERS, _SYMMETRIC, _LINKS, _NEGATIONS, _AUXILIARIES, _PREFIXES, _UNPREFIXED, _UNINFLECTED = (
    frozenset(_ENGLISH[name].split())
    for name in (
        "determiners",
        "symmetric",
        "links",
        "negations",
        "auxiliaries",
        "prefixes",
        "unprefixed",
        "uninflected",
    )
)


def rules_signature() -> str:
    return f"rules:{RULES}|words:{json_digest([_ENGLISH, load_words('negation'), load_words('number')])[:8]}"


class Deductions(NamedTuple):
    """The faults of some answers. Each field is (answers,)."""

    void: np.ndarray
    """Whether it has a wrong number, or is a copy of the source."""
    reversed: np.ndarray
    """Whether it seems to say the opposite of its references."""
    order: np.ndarray
    """The share of its mark that its word order leaves it, where 1 is no fault."""
    length: np.ndarray
    """The share that its length leaves it."""

    @property
    def kept(self) -> np.ndarray:
        """The share of its mark that each answer keeps under `checked`."""
        return np.asarray(~(self.void | self.reversed) * self.order * self.length)


def find_deductions(
    corpus: Corpus, segments: Sequence[Segment], answers: Sequence[Sequence[str]]
) -> Deductions:
    """The faults of every answer to each of `segments`, in that order."""
    rows = [row for row, texts in enumerate(answers) for _ in texts]
    hypotheses = [text for texts in answers for text in texts]
    lines = Lines(
        replace(corpus, segments=tuple(segments)), rows, [segments[row] for row in rows], hypotheses
    )
    plain, found = Marking("chrf", False, corpus.pair.target), []
    for segment, texts in zip(segments, answers, strict=True):
        source, *references = prepared(plain, [segment.source, *segment.references])
        found += [_read(answer, source, references, plain.language) for answer in prepared(plain, texts)]
    void, reversal, orders, lengths = map(np.array, zip(*found, strict=True))
    void[_wrong_numbers(lines)] = True
    reversal[[flaw.position for flaw in negation_lines(lines)]] = True
    return Deductions(void, reversal, orders, lengths)


def _wrong_numbers(lines: Lines) -> list[int]:
    """The positions of the answers whose numbers differ from the source's or the reference's.

    The reference counts too, because a source may spell out a number in a way that the check cannot read.
    """
    bare = tuple(replace(segment, source="") for segment in lines.corpus.segments)
    corpus = replace(lines.corpus, segments=bare)
    by_reference = Lines(corpus, lines.rows, [bare[row] for row in lines.rows], lines.hypotheses)
    changed = [
        flaw
        for flaw in number_lines(by_reference)
        if flaw.problem == "changed" and not _in_source(flaw.got, lines.segments[flaw.position], lines.pair)
    ]
    return [flaw.position for flaw in (*number_lines(lines), *changed)]


def _in_source(number: str, segment: Segment, pair: Pair) -> bool:
    """Whether the source has this number, as it has "5 km" where the reference says "3 miles"."""
    readings = {value for each in read_quantities(segment.source, pair.source) for value in each.readings}
    return any(each.readings & readings for each in read_quantities(number, pair.target))


def _read(
    answer: str, source: str, references: Sequence[str], language: str
) -> tuple[bool, bool, float, float]:
    """One answer's `Deductions`, by its nearest reference. The texts are normalised, and cut into words."""
    if answer in references:
        return False, False, 1.0, 1.0
    reference = references[0]
    if len(references) > 1:  # Sorted, so that a tie does not depend on their order.
        reference = extract(answer, sorted(references), scorer=Indel.normalized_similarity, limit=1)[0][0]
    ours, theirs, reversal = answer.split(), reference.split(), False
    if language == "en":
        ours = _listed_alike(ours, reference)
        reversal = (
            _only_negates(ours, theirs)
            or _has_opposite(ours, theirs, references)
            or _swaps_roles(ours, theirs)
        )
    longest = max(text.count(" ") for text in references) + 1
    return _is_copy(answer, source, reference), reversal, order(ours, theirs), brevity(len(ours), longest)


def order(answer: Words, reference: Words) -> float:
    """The share of its mark that an answer keeps for word order.

    It falls with each break: two of the shared words that are neighbours in only one of the texts.
    """
    ours, theirs = _shared(answer, reference)
    if ours == theirs:
        return 1.0
    kept = (Counter(pairwise(ours)) & Counter(pairwise(theirs))).total()
    breaks = min(len(ours), len(theirs)) - 1 - kept
    broken = max(breaks - _FREE_BREAKS, 0) / max(len(answer) - 1 - _FREE_BREAKS, 1)
    return math.pow(1 - broken, _ORDER_POWER)


def brevity(length: int, longest_reference: int) -> float:
    """The share of its mark that an answer of `length` words keeps.

    chrF weighs recall above precision, so without this a list of alternatives would beat any one of them.
    """
    return min(1.0, (_LONGEST_RATIO * longest_reference + _SPARE_WORDS) / max(length, 1)) ** 2


def _is_copy(answer: str, source: str, reference: str) -> bool:
    likeness = Indel.normalized_similarity(answer, source, score_cutoff=_COPIED)
    return bool(likeness) and likeness > Indel.normalized_similarity(answer, reference)


def _listed_alike(answer: list[str], reference: str) -> list[str]:
    """`answer` with "cats and dogs" turned to "dogs and cats", if that is the reference's order."""
    for at, word in enumerate(answer[1:-1], 1):
        if word in _CONJUNCTIONS and f" {answer[at + 1]} {word} {answer[at - 1]} " in f" {reference} ":
            answer[at - 1], answer[at + 1] = answer[at + 1], answer[at - 1]
    return answer


def _only_negates(answer: Words, reference: Words) -> bool:
    """Whether they differ only in one negation. The check `negation` is more cautious, and may miss it."""
    if _NEGATIONS.isdisjoint([*answer, *reference]):
        return False
    negations = [sum(word in _NEGATIONS for word in text) for text in (answer, reference)]
    rest = [
        [word for word in text if word not in _NEGATIONS and word not in _AUXILIARIES]
        for text in (answer, reference)
    ]
    return abs(negations[0] - negations[1]) == 1 and rest[0] == rest[1]


def _has_opposite(answer: Words, reference: Words, references: Sequence[str]) -> bool:
    """Whether a word of the reference is replaced by its opposite, with no negation to make up for it."""
    lost, new = set(reference).difference(answer), set(answer).difference(reference)
    pairs = [(old, word) for old in lost for word in _opposites(old) & new]
    pairs += [(old, word) for word in new for old in _opposites(word) & lost]
    if not pairs or _NEGATIONS.isdisjoint(lost) != _NEGATIONS.isdisjoint(new):
        return False
    allowed = {word for text in references for word in text.split()}
    return any(
        word not in allowed and _neighbours(answer, word, new) & _neighbours(reference, old, lost)
        for old, word in pairs
    )


def _neighbours(text: Words, word: str, unshared: set[str]) -> set[tuple[str, str]]:
    """The shared words on either side of `word`, or the ends of the text."""
    skipped = (unshared | _DETERMINERS) - {word}
    kept = ["", *(each for each in text if each not in skipped), ""]
    at = kept.index(word)
    return {("after", kept[at - 1]), ("before", kept[at + 1])}


@lru_cache(maxsize=50_000)
def _opposites(word: str) -> frozenset[str]:
    """A word's listed opposites, and the word itself without a negative prefix such as un-."""
    stems = [word.removeprefix(p) for p in _PREFIXES if word.startswith(p) and len(word) > len(p) + 3]
    return frozenset([*_listed_opposites().get(word, ()), *(() if _is_unprefixed(word) else stems)])


def _is_unprefixed(word: str) -> bool:
    return any(word in _forms(known) for known in _UNPREFIXED if word[:4] == known[:4])


@cache
def _listed_opposites() -> dict[str, set[str]]:
    table: dict[str, set[str]] = {}
    for line in _ENGLISH["opposites"].strip().splitlines():
        left, right = ({form for word in side.split() for form in _forms(word)} for side in line.split("/"))
        for words, others in ((left, right), (right, left)):
            for word in words:
                table.setdefault(word, set()).update(others)
    return table


def _forms(word: str) -> set[str]:
    """`word` with each regular ending. Most of the results are not real words, which does no harm."""
    if word in _UNINFLECTED:
        return {word}
    stems = (word, word + word[-1], word.removesuffix("e"), word[:-1] + "i" if word.endswith("y") else word)
    return {word, *(stem + ending for stem in stems for ending in _ENDINGS)} - _UNINFLECTED


def _swaps_roles(answer: Words, reference: Words) -> bool:
    """Whether two short phrases have changed places around a third, with all other shared words in order."""
    if ("by" in answer) != ("by" in reference):  # A passive.
        return False
    cases = _ENGLISH["cases"]
    texts = [
        [*dict.fromkeys(cases.get(w, w) for w in text if w not in _DETERMINERS)]
        for text in (answer, reference)
    ]
    ours, theirs = _shared(*texts)
    if ours == theirs or 2 * len(ours) < max(map(len, texts)):
        return False
    moved = [at for at, (word, other) in enumerate(zip(ours, theirs, strict=True)) if word != other]
    ours, theirs = (text[moved[0] : moved[-1] + 1] for text in (ours, theirs))
    for head, tail in product(range(1, _LONGEST_PHRASE + 1), repeat=2):
        first, middle, last = ours[:head], ours[head:-tail], ours[-tail:]
        if middle and theirs == [*last, *middle, *first] and _LINKS.isdisjoint([*first, *last]):
            return not _SYMMETRIC.issuperset(middle) and middle[-1] not in _CONJUNCTIONS
    return False


def _shared(answer: Words, reference: Words) -> tuple[list[str], list[str]]:
    """Each text without the words that the other lacks."""
    both = set(answer).intersection(reference)
    return [word for word in answer if word in both], [word for word in reference if word in both]

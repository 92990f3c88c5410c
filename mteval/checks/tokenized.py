"""Output that was left as a tokenizer or a lower-caser wrote it, to which the scores are almost blind."""

import re
from collections.abc import Iterator

import numpy as np

from mteval.checks.base import Flaw, Lines
from mteval.checks.lengths import sizes
from mteval.checks.texts import Texts
from mteval.checks.wordlists import lazy_pattern
from mteval.corpus.corpus import Segment

_UNSPACED = "[、。「」ぁ-ヿ一-鿿，]"
_BETWEEN_WORDS = lazy_pattern(f" (?<={_UNSPACED} )(?={_UNSPACED})")
# French puts a space before the other marks.
_BEFORE_MARK = r" (?<=[\w)\"%] )(?:[,.{}](?= |$)(?! \.)|(?:n't|' ?(?:s|t|re|ve|ll|m|d))(?= |$)|@-@|-[LR]RB-)"
_DETACHED = lazy_pattern(_BEFORE_MARK.format("?!"))
_DETACHED_IN_FRENCH = lazy_pattern(_BEFORE_MARK.format(""))
_DETACHED_HINTS = (" ,", " .", " ?", " !", " n't", " '", " @-@", " -LRB-", " -RRB-")
_LEAST_SPACES, _LONGEST_TOKENS = 2, 4.5
"""Japanese or Chinese is tokenized with this many spaces between words, and words this long on average."""
_FRAGMENT = -2.5
"""A line this many standard deviations too short is in lower case for having lost its opening."""
_SENTENCE = lazy_pattern(r"[\"“]?[^\W\d_]+[,']?\w* .*[.!?][\"”)]?$|[^\W\d_]+[.!?]$")


def tokenized_lines(lines: Lines) -> Iterator[Flaw]:
    return _spaced_words(lines) if lines.pair.target in ("ja", "zh", "yue") else _detached_or_lowered(lines)


def _spaced_words(lines: Lines) -> Iterator[Flaw]:
    for position, line, segment in lines.where(lines.measured(_spaces) >= _LEAST_SPACES):
        if _is_spaced(line) and not any(map(_is_spaced, (segment.source, *segment.references))):
            yield Flaw(position, "spaces", span=(0, len(line)))


def _is_spaced(text: str) -> bool:
    spaces = text.count(" ")
    if spaces < _LEAST_SPACES or len(text) > _LONGEST_TOKENS * (spaces + 1):
        return False
    return len(_BETWEEN_WORDS.findall(text)) >= max(_LEAST_SPACES, 0.3 * spaces)


def _detached_or_lowered(lines: Lines) -> Iterator[Flaw]:
    pattern = _DETACHED_IN_FRENCH if lines.pair.target == "fr" else _DETACHED
    excused = lines.having("leaked", "untranslated", "escaped", "garbled")
    spaced = lines.containing(_DETACHED_HINTS)
    lower = np.fromiter(map(str.islower, lines.hypotheses), bool) & (sizes(lines).excess > _FRAGMENT)
    for position, line, segment in lines.where(spaced | lower, excused):
        if (mark := pattern.search(line)) and _is_detached(line, segment, pattern):
            yield Flaw(position, "detached", got=mark[0].strip(), span=mark.span())
        elif lower[position] and _wants_capitals(line, segment):
            yield Flaw(position, "lowered", span=(0, len(line)))


def _is_detached(line: str, segment: Segment, pattern: re.Pattern[str]) -> bool:
    """A stray space among attached marks is a slip of the pen."""
    if any(map(pattern.search, (segment.source, *segment.references))):
        return False
    detached = pattern.findall(line)
    return any("'" in mark for mark in detached) or len(detached) > len(
        re.findall(r"[^\W\d_]{3}[,.](?= |$)", line)
    )


def _wants_capitals(line: str, segment: Segment) -> bool:
    """Whether the line is a sentence, and neither its source nor a reference opens in lower case."""
    texts = (segment.source, *segment.references)
    if not _opens_in_lower_case(line) or any(map(_opens_in_lower_case, texts)):
        return False
    sentence = _SENTENCE.match(line) or (segment.references and line[0].isalpha() and line.count(" ") >= 5)
    return bool(sentence) and not any(text.islower() for text in segment.references)


def _opens_in_lower_case(text: str) -> bool:
    """Georgian counts as lower case, and has no capital to begin a sentence with."""
    first = text.lstrip(' "“(')[:1]
    return first.islower() and first.title() != first


def tokenized_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """A line that is the other, lower-cased or with its words and marks set apart."""
    as_long = lines.measured(_unspaced_sizes) == others.measured(_unspaced_sizes)
    for position, line, segment in lines.where(as_long, lines.having("tokenized")):
        other = others.hypotheses[position]
        if line.replace(" ", "").lower() != other.replace(" ", "").lower():
            continue
        texts = (segment.source, *segment.references)
        if line.islower() and not other.islower() and not any(text[:1].islower() for text in texts):
            yield Flaw(position, "lowered", span=(0, len(line)))
        elif _gaps(line) > _gaps(other) and _gaps(line) > max(map(_gaps, texts)):
            yield Flaw(position, "spaces", span=(0, len(line)))


def _spaces(texts: Texts) -> np.ndarray:
    return np.array([line.count(b" ") for line in texts.encoded], int)


def _unspaced_sizes(texts: Texts) -> np.ndarray:
    return np.asarray(texts.characters - texts.analysed(_spaces))


def _gaps(text: str) -> int:
    return len(_BETWEEN_WORDS.findall(text)) + len(re.findall(r" [,.:)\]](?= |$)|[(\[] ", text))

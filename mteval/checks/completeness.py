"""Lines that say too little or too much: empty, cut short, with a sentence dropped, or with text made up.

From the source alone, the evidence is length, the number of sentences, and how the line ends. Beside another
translation, a line is at fault if it differs in length and fits the source and references worse.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from mteval.checks.base import REMEMBERED, Flaw, Lines, Span
from mteval.checks.lengths import align, lengths, originals, sentences_of, sizes
from mteval.checks.overlap import likeness, profiles, shared_ends
from mteval.checks.texts import Texts
from mteval.checks.wordlists import lazy_pattern, load_words, lowered
from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.languages import UNSPACED, Pair
from mteval.corpus.symbols import sizes_of

_FAR_SHORTER, _FAR_LONGER = -4.0, 4.3
"""A length this many standard deviations from the expected one is a fault by itself."""
_SHORTER, _LONGER = -2.0, 2.7
"""This many are a fault if the line also has fewer sentences, or more."""
_A_LITTLE = 1.3
"""This many, either way, support other evidence."""
_CLEARLY_WORSE = 6
"""The difference in misfit that convicts one of two translations that are worded differently."""
_WEIGHT_OF_WORDING = 80
_FAR_APART = 0.82
"""Two translations that are worded differently are compared if one is under this share of the other."""
_FRAGMENT = 0.7
"""A line can be a fragment of another if it has at most this share of its characters."""
_A_HABIT = 4
"""So many dropped or added sentences in one output are taken as evidence about each other."""
_LEAST_PASSAGE = 20
"""The UTF-8 bytes of a passage that is more than a turn of phrase. Half will do for a whole sentence."""

_INVISIBLE = "".join(map(chr, [*range(0x21), 0x7F, 0x85, 0xA0, *range(0x2000, 0x2010), 0x2028, 0x2029]))
_INVISIBLE += "\u202f\u205f\u2060\u3000\ufeff"
_FINAL_PUNCTUATION = " .,;:!?…\"'”’)。．、，！？」』）"
_STOPS = ".!?…。｡．！？।؟۔։።။។"
_FINAL_STOP = lazy_pattern(rf"[{_STOPS}]\W*$")
_WITHOUT_STOPS = ("th", "lo", "bo")
_DANGLING = load_words("truncated")["dangling"]
_WORD = lazy_pattern(r"[^\W_]")
_SHORT_FOR_ANOTHER_REASON = ("empty", "untranslated", "language", "shifted", "leaked")
_LONG_FOR_ANOTHER_REASON = (*_SHORT_FOR_ANOTHER_REASON, "repeated", "garbled", "escaped", "tokenized")


def empty_lines(lines: Lines) -> Iterator[Flaw]:
    for position, line in enumerate(lines.hypotheses):
        if line[:1] in _INVISIBLE and not line.strip(_INVISIBLE):
            segment = lines.segments[position]
            if _WORD.search(segment.source or "".join(segment.references)):
                yield Flaw(position)


def _suspects(lines: Lines, chosen: np.ndarray, excused: set[str]) -> Iterator[tuple[int, str, Segment]]:
    return ((position, line.rstrip(), segment) for position, line, segment in lines.where(chosen, excused))


def truncated_lines(lines: Lines) -> Iterator[Flaw]:
    """A short line that breaks off; or a far shorter one, where there is only one sentence to lose."""
    size, pair = sizes(lines), lines.pair
    short = size.under & (size.excess < -_A_LITTLE)
    for position, line, segment in _suspects(lines, short, lines.having(*_SHORT_FOR_ANOTHER_REASON)):
        # A terse heading may do without its source's full stop.
        suspicious = size.excess[position] < _SHORTER or _dangles(line, pair.target)
        if suspicious and _breaks_off(line, segment, pair):
            yield Flaw(position, "unfinished", span=_ending(line))
        elif size.excess[position] < _FAR_SHORTER and _count(segment.source, pair.source) == 1:
            yield Flaw(position, "short", span=_ending(line))


def omitted_lines(lines: Lines) -> Iterator[Flaw]:
    """A short line with fewer sentences than its source and references; or a far shorter paragraph."""
    size, pair = sizes(lines), lines.pair
    excused = lines.having("truncated", *_SHORT_FOR_ANOTHER_REASON)
    for position, line, segment in _suspects(lines, size.under & (size.excess < _SHORTER), excused):
        counts = [_count(*text) for text in originals(segment, pair)]
        if counts[0] > 1 and (
            size.excess[position] < _FAR_SHORTER or _count(line, pair.target) < min(counts)
        ):
            yield _omission(position, line, segment, pair)


def added_lines(lines: Lines) -> Iterator[Flaw]:
    """A long line with more sentences than its source and references; or a far longer one."""
    size, pair = sizes(lines), lines.pair
    excused = lines.having(*_LONG_FOR_ANOTHER_REASON)
    for position, line, segment in _suspects(lines, size.over & (size.excess > _LONGER), excused):
        if counts := [_count(*text) for text in originals(segment, pair)]:
            if size.excess[position] > _FAR_LONGER or _count(line, pair.target) > max(counts):
                yield _addition(position, line, segment, pair)
        elif lines.once(_has_sources):  # Then this source is blank, and not just unknown.
            yield Flaw(position, "long", span=(0, len(line)))


def _has_sources(corpus: Corpus) -> bool:
    return any(segment.source for segment in corpus.segments)


def truncated_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """A line that is the start or the end of the other, or far shorter."""
    pair, omitted = lines.pair, lines.having("omitted")
    # A loop or a leak is no yardstick.
    excused = lines.having("truncated", *_SHORT_FOR_ANOTHER_REASON)
    excused |= others.having("repeated", "leaked", "untranslated")
    shorter = lines.measured(lengths) < others.measured(lengths)
    far_shorter = lines.measured(_stripped_sizes) <= _FRAGMENT * others.measured(_stripped_sizes)
    for position, line, segment in _suspects(
        lines, shorter & (far_shorter | lines.between(_nested)), excused
    ):
        other = others.hypotheses[position].rstrip()
        lost = _passage(other, line)
        if (
            lost
            and lost[1] == len(other)
            and not _finished(line)
            and _is_cut(line, other, lost, segment, pair)
        ):
            yield Flaw(position, "unfinished", span=_ending(line))
        elif _is_fragment(line.strip(), other.strip(), segment) and _worse_by(line, other, segment, pair) > 0:
            one_sentence = (
                lost and _is_sentence(other, lost) and _count(other[slice(*lost)], pair.target) == 1
            )
            if not (segment.source and (one_sentence if lost else segment.id in omitted)):
                yield Flaw(position, "short", span=_ending(line))


def _is_cut(line: str, other: str, lost: Span, segment: Segment, pair: Pair) -> bool:
    if lost[0] < lost[1] and _finished(other) and _breaks_off(line, segment, pair):
        return True
    return _matters(other, lost) and _worse_by(line, other, segment, pair) > 0


def omitted_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """A line that is the other less a passage which belongs; or a short one that fits far worse."""
    found, truncated = lines.having("omitted"), lines.having("truncated")
    for position, (passage, blame) in _differences(lines, others, lines.between(_nested)).items():
        line, segment = lines.hypotheses[position], lines.segments[position]
        other = others.hypotheses[position]
        sentence = passage and segment.source and _finished(line) and _is_sentence(other, passage)
        if blame > 0 and segment.id not in found and (sentence or segment.id not in truncated):
            flaw = _omission(position, line, segment, lines.pair)
            yield flaw._replace(problem="passage", got=other[slice(*passage)].strip()) if passage else flaw


def added_beside(lines: Lines, others: Lines) -> Iterator[Flaw]:
    """A line that is the other plus a passage which does not belong; or a long one that fits far worse."""
    found, cut = lines.having("added"), others.having("truncated")
    for position, (passage, blame) in _differences(others, lines, lines.between(_nested)).items():
        line, segment = lines.hypotheses[position], lines.segments[position]
        if blame >= 0 or segment.id in found or segment.id in cut:
            continue
        if passage:
            yield Flaw(position, "passage", got=line[slice(*passage)].strip(), span=passage)
        else:
            yield _addition(position, line, segment, lines.pair)


def _differences(shorter: Lines, longer: Lines, nested: np.ndarray) -> dict[int, tuple[Span | None, float]]:
    """Where one side says less: the passage that it lacks, if it is otherwise the same, and the blame.

    Blame is positive where the shorter is at fault, and negative where the longer is.
    """
    small, large, pair = sizes(shorter), sizes(longer), shorter.pair
    excused = shorter.having(*_SHORT_FOR_ANOTHER_REASON) | longer.having(*_LONG_FOR_ANOTHER_REASON)
    unusual = (small.excess < -_A_LITTLE) | (large.excess > _A_LITTLE)
    far_apart = unusual & (small.length < _FAR_APART * large.length)
    found: dict[int, tuple[Span | None, float]] = {}
    sentences = []
    chosen = (small.length < large.length) & (nested | far_apart)
    for position, line, segment in _suspects(shorter, chosen, excused):
        other = longer.hypotheses[position].rstrip()
        if nested[position] and (passage := _passage(other, line)):
            if _matters(other, passage):
                found[position] = passage, _worse_by(line, other, segment, pair)
                sentences += [position] * _is_sentence(other, passage)
        elif far_apart[position] and _count(line, pair.target) < _count(other, pair.target):
            blame = _worse_by(line, other, segment, pair)
            excess = -small.excess[position] if blame > 0 else large.excess[position]
            if abs(blame) > _CLEARLY_WORSE and excess > _A_LITTLE:
                found[position] = None, blame
    # A system that drops sentences, or makes them up, does so often: the clear cases settle the close ones.
    if len(sentences) >= _A_HABIT:
        usual = np.clip(
            np.median([found[position][1] for position in sentences]), -_CLEARLY_WORSE, _CLEARLY_WORSE
        )
        found |= {position: (found[position][0], found[position][1] + usual) for position in sentences}
    return found


def _omission(position: int, line: str, segment: Segment, pair: Pair) -> Flaw:
    return Flaw(position, "short", source_span=align(segment.source, pair.source, line, pair.target).dropped)


def _addition(position: int, line: str, segment: Segment, pair: Pair) -> Flaw:
    return Flaw(position, "long", span=align(*originals(segment, pair)[-1], line, pair.target).extra)


@lru_cache(REMEMBERED)
def _count(text: str, language: str) -> int:
    return len(list(filter(_WORD.search, sentences_of(text, language))))


def _bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def _finished(text: str) -> bool:
    """Whether a stop follows the last word."""
    return bool(_FINAL_STOP.search(text, max(len(text) - 20, 0)))


def _breaks_off(line: str, segment: Segment, pair: Pair) -> bool:
    """Whether the line lacks the full stop of its source and references, or ends on a word such as "the"."""
    if _finished(line) or pair.target in _WITHOUT_STOPS:
        return False
    texts = originals(segment, pair)
    open_ended = line[-1:].isalnum() or line.endswith(tuple(",、，-'’(（「・"))
    if open_ended and all(_finished(text) for text, _ in texts):
        return True
    return _bytes(line) >= 12 and _dangles(line, pair.target) and not any(_dangles(*text) for text in texts)


def _dangles(text: str, language: str) -> bool:
    dangling = _DANGLING.get(language, "").split()
    return text.endswith(",") or (text[-1:] if language in UNSPACED else text.rpartition(" ")[2]) in dangling


def _ending(line: str) -> Span:
    return max(len(line) - 6, line.rfind(" ") + 1 if line[-1:].isascii() else 0), len(line)


def _nested(lines: Lines, others: Lines) -> np.ndarray:
    """Whether each line may be the other side's less one `_passage`, or plus one."""
    ours, theirs = ([_bare(line.rstrip()) for line in side.hypotheses] for side in (lines, others))
    sizes = sizes_of(ours), sizes_of(theirs)
    return np.asarray((sizes[0] != sizes[1]) & (shared_ends(ours, theirs) >= np.minimum(*sizes)))


def _bare(text: str) -> str:
    return lowered(text.rstrip(_FINAL_PUNCTUATION))


def _stripped_sizes(texts: Texts) -> np.ndarray:
    return sizes_of(list(map(str.strip, texts.lines)))


def _passage(longer: str, shorter: str) -> Span | None:
    """The one stretch of `longer` without which it is `shorter`, but for case and final punctuation."""
    whole, rest = _bare(longer), _bare(shorter)
    if not rest or len(whole) <= len(rest):
        return None
    start, kept = Prefix.similarity(whole, rest), Postfix.similarity(whole, rest)
    if start + kept < len(rest):
        return None
    if start == len(rest):
        return len(longer) - len(longer[start:].lstrip(_FINAL_PUNCTUATION)), len(longer)
    # Where neighbouring sentences begin alike, the stretch can slide: prefer the start of a sentence.
    earliest = len(rest) - min(kept, len(rest))
    after_stop = max(whole.rfind(stop, max(earliest - 2, 0), start) for stop in _STOPS) + 1
    start = max(after_stop, earliest)
    return start, start + len(whole) - len(rest)


def _is_sentence(text: str, passage: Span) -> bool:
    """Whether the passage is one or more whole sentences of `text`."""
    start, end = passage
    return (not text[:start].strip() or _finished(text[:start])) and (
        end == len(text) or _finished(text[:end])
    )


def _matters(text: str, passage: Span) -> bool:
    size = _bytes(text[slice(*passage)])
    if _is_sentence(text, passage):
        return size >= _LEAST_PASSAGE / 2
    return size >= _LEAST_PASSAGE and passage[1] - passage[0] >= 0.2 * len(text)


@lru_cache(REMEMBERED)
def _worse_by(line: str, other: str, segment: Segment, pair: Pair) -> float:
    """How much worse `line` fits than `other`: its sentences' lengths, and the references' wording."""
    texts = originals(segment, pair)
    ours, theirs = (sum(align(*text, each, pair.target).cost for text in texts) for each in (line, other))
    shapes = profiles(Texts([line, other, *segment.references], pair.target))
    each_reference = np.arange(2, len(shapes)).repeat(2).reshape(-1, 2)
    ours_alike, theirs_alike = likeness(shapes[:2], shapes, each_reference).max(axis=0, initial=0)
    return float((ours - theirs) / max(len(texts), 1) + _WEIGHT_OF_WORDING * (theirs_alike - ours_alike))


def _is_fragment(line: str, other: str, segment: Segment) -> bool:
    """Whether `line` is a piece of `other`, or far shorter; the reference's length alone cannot tell."""
    if len(line) > _FRAGMENT * len(other) or not segment.references:
        return False
    expected = sorted(map(len, segment.references))[(len(segment.references) - 1) // 2]
    if len(line) < 0.4 * len(other) and len(line) < 0.5 * expected:
        return True
    piece = line.rstrip(_FINAL_PUNCTUATION).casefold()
    if len(piece) > 0.6 * len(other) or len(piece) >= 0.8 * expected:
        return False
    whole = other.rstrip(_FINAL_PUNCTUATION).casefold()
    # A terse line often drops an opening such as "It is a", so more must be missing there.
    lost_opening = whole.endswith(piece) and _bytes(whole) - _bytes(piece) >= _LEAST_PASSAGE
    return whole.startswith(piece) or lost_opening

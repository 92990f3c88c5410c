"""Lines that loop. All lines are searched at once, with one sort and no backtracking.

Lengths are in UTF-8 bytes, in which a Japanese character weighs about as much as its English.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mteval.checks.base import Flaw, Lines
from mteval.checks.texts import Texts
from mteval.checks.wordlists import lazy_pattern
from mteval.corpus.symbols import sizes_of

_WINDOW = 8
_LINES_AT_ONCE = 512
_MOST_QUOTED = 40
_SHORT_LOOP = 30
_THRICE = lazy_pattern(r"(?i)\b(\w{1,12})(?:\W{1,2}\1\b){2}")
"""A source that says a short word three times is no loop in its own bytes, but may be one in Japanese."""
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class _Repeats:
    """How much each line repeats itself. Each array is (lines,)."""

    loop: np.ndarray
    """The bytes that the line's longest loop adds after its first turn; 0 without a loop."""
    echoed: np.ndarray
    """The bytes that were already said earlier in the line, in a loop or not."""
    fresh: np.ndarray
    """The share of the line that is not echoed."""


def repeated_lines(lines: Lines) -> list[Flaw]:
    """The lines that repeat themselves far more than their source and references do."""
    found, segments = _repeats([lines.output.encoded[row] for row in lines.rows]), lines.segments
    suspects = np.flatnonzero((found.loop > 0) | ((found.echoed >= 40) & (found.fresh <= 0.6)))
    if not len(suspects):
        return []
    models = [(segments[row].source, *segments[row].references) for row in suspects.tolist()]
    usual = _repeats(Texts([text for texts in models for text in texts], "").encoded)
    starts = np.cumsum([0, *map(len, models[:-1])])
    usual_loop = np.maximum.reduceat(usual.loop, starts)
    usual_fresh = np.minimum.reduceat(usual.fresh, starts)
    freshness = found.fresh[suspects] / usual_fresh
    # A reference may say something twice in slightly different words, which is no loop but is no fresher.
    excused = (freshness > 0.8) & (usual_fresh <= 0.8) & (2 * found.loop >= found.echoed)[suspects]
    looping = (found.loop[suspects] > 3 * usual_loop) & ~excused
    flaws = [
        _flaw(row, lines.hypotheses[row])
        for row in suspects[looping | (freshness <= 0.6)].tolist()
        if not (0 < found.loop[row] <= _SHORT_LOOP and _THRICE.search(segments[row].source))
    ]
    # Columns are padded to another width in another language.
    return [flaw for flaw in flaws if flaw.got or "  " not in segments[flaw.position].source]


def _flaw(position: int, line: str) -> Flaw:
    """Marks the longest stretch that echoes earlier text."""
    encoded = line.encode(errors="replace").lower()
    echoes = _recurrences([encoded], np.array([len(encoded)]))[1]
    stretch = max(np.split(echoes, np.flatnonzero(np.diff(echoes) > _WINDOW) + 1), key=len)
    start, end = (len(encoded[:at].decode(errors="ignore")) for at in (stretch[0], stretch[-1] + _WINDOW))
    return Flaw(position, "echo", got=line[start:end].strip()[:_MOST_QUOTED], span=(start, end))


def _repeats(encoded: Sequence[bytes]) -> _Repeats:
    lengths, (loop, echoed) = sizes_of(encoded), np.zeros((2, len(encoded)), int)
    for start in range(0, len(encoded), _LINES_AT_ONCE):
        rows = slice(start, start + _LINES_AT_ONCE)
        loop[rows], echoed[rows] = _measure(encoded[rows], lengths[rows])
    return _Repeats(loop, echoed, 1 - echoed / np.maximum(lengths, 1))


def _measure(lines: Sequence[bytes], lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    line, position, period = _recurrences(lines, lengths)
    echoed = np.bincount(line, minlength=len(lines))
    # Neighbouring windows that recur at one distance make up one match.
    starts = np.flatnonzero((np.diff(position, prepend=-2) != 1) | (np.diff(period, prepend=0) != 0))
    matched = np.diff(starts, append=len(position)) + _WINDOW - 1
    line, period = line[starts], period[starts]
    loops = _is_loop(matched, period, lengths[line])
    longest = np.zeros(len(lines), int)
    np.maximum.at(longest, line[loops], matched[loops])
    return longest, echoed


def _recurrences(lines: Sequence[bytes], lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each window that came earlier in its line, in order: its line, position and distance back."""
    size = int(lengths.sum())
    windows = np.ndarray(size, np.uint64, b"".join(lines) + bytes(_WINDOW), strides=1)
    line_of = np.repeat(np.arange(len(lines), dtype=np.uint64), lengths)
    # With a hash of window and line above the position, sorting puts each window next to its last occurrence.
    shift = size.bit_length()
    keys = windows * _SCRAMBLE
    keys ^= keys >> 29
    keys += line_of
    keys *= _SCRAMBLE
    keys &= np.uint64(2**64 - 2**shift)
    keys |= np.arange(size, dtype=np.uint64)
    keys.sort()
    twins = np.flatnonzero((keys[1:] ^ keys[:-1]) < 2**shift)
    earlier, later = ((keys[twins + step] & (2**shift - 1)).astype(int) for step in (0, 1))
    line = line_of[later].astype(int)
    inside = (line_of[earlier] == line_of[later]) & (later + _WINDOW <= np.cumsum(lengths)[line])
    order = np.flatnonzero(inside)[np.argsort(later[inside])]
    return line[order], later[order], (later - earlier)[order]


def _is_loop(matched: np.ndarray, period: np.ndarray, length: np.ndarray) -> np.ndarray:
    """Whether a match of `matched` bytes, `period` bytes after its original, is more than emphasis."""
    separator = 2  # The last turn has no comma and space after it.
    turns = 1 + (matched + separator) // period
    whole_line = matched + period + separator >= length
    phrase = (turns >= 2) & ((matched >= 30) | whole_line)
    word = ((turns >= 3) & (matched >= 18)) | ((turns >= 4) & (matched >= 12))
    # People draw out a sound or a row of marks.
    return np.asarray(np.where(period <= 2, matched * period >= 24, phrase | word))

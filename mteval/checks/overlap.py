"""How much wording two texts share."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Postfix, Prefix
from rapidfuzz.process import cpdist

from mteval.checks.base import Lines
from mteval.checks.texts import Texts, characters
from mteval.corpus.symbols import sizes_of

_WINDOW, _MOST_CHARACTERS = 4, 1000
_POWER = 11
_BITS = 2**_POWER
_LINES_AT_ONCE = 256
_SCRAMBLE = np.uint32(0x9E3779B1)
_SHORT = 8
"""Added to each text's count of windows, so that one shared word does not make two short texts alike."""
_LONGEST_EDIT = 24


def worded_alike(lines: Lines, others: Lines) -> np.ndarray:
    """Whether the sides' lines differ in one short stretch, which is no longer than what they share."""
    shared = shared_ends(lines.hypotheses, others.hypotheses)
    longer = np.maximum(lines.measured(characters), others.measured(characters))
    return np.asarray(longer - shared <= np.minimum(_LONGEST_EDIT, shared))


def shared_ends(texts: Sequence[str], others: Sequence[str]) -> np.ndarray:
    """How many characters each pair of texts shares at its start, plus how many at its end."""
    start, end = (cpdist(texts, others, scorer=side.similarity, dtype=np.int64) for side in (Prefix, Postfix))
    return np.asarray(start + end)


def profiles(texts: Texts) -> np.ndarray:
    """(texts, 32): the set of each text's four-byte windows, hashed into bits."""
    encoded = texts.encoded.copy()
    for row in np.flatnonzero(texts.characters > _MOST_CHARACTERS).tolist():
        encoded[row] = texts.lines[row][:_MOST_CHARACTERS].encode(errors="replace").lower()
    blocks = (encoded[start : start + _LINES_AT_ONCE] for start in range(0, len(encoded), _LINES_AT_ONCE))
    return np.concatenate([_profiles(block) for block in blocks])


def _profiles(encoded: Sequence[bytes]) -> np.ndarray:
    data = (b"\n" * _WINDOW).join([b"", *encoded, b""])
    windows = np.ndarray(len(data) - _WINDOW, np.uint32, data, strides=1)
    places = np.repeat(np.arange(0, len(encoded) * _BITS, _BITS), sizes_of(encoded) + _WINDOW)
    places += (windows * _SCRAMBLE) >> (32 - _POWER)
    bits = np.zeros(len(encoded) * _BITS, bool)
    bits[places] = True
    return np.packbits(bits).view(np.uint64).reshape(len(encoded), -1)


def likeness(ours: np.ndarray, theirs: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """Of each of our profiles to those of theirs that `picks` names: (k, ours) -> (k, ours).

    It is about 0 for unrelated texts, and near 1 for equal ones.
    """
    a, b = _size(ours), _size(theirs)[picks]
    shared = np.array([_size(ours & theirs.take(row, axis=0)) for row in picks]).reshape(picks.shape)
    by_chance = a * b / _BITS
    return np.asarray(
        (shared - by_chance) / np.sqrt((a - a * a / _BITS + _SHORT) * (b - b * b / _BITS + _SHORT))
    )


def _size(bits: np.ndarray) -> np.ndarray:
    return np.asarray(np.bitwise_count(bits).astype(np.float32) @ np.ones(bits.shape[-1], np.float32), float)

"""How much wording two texts share."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

_WINDOW, _MOST_CHARACTERS = 4, 1000
_POWER = 11
_BITS = 2**_POWER
_LINES_AT_ONCE = 512
_SCRAMBLE = np.uint32(0x9E3779B1)
_SHORT = 8
"""Added to each text's count of windows, so that one shared word does not make two short texts alike."""
_LONGEST_EDIT = 24


def worded_alike(text: str, other: str) -> bool:
    """Whether they differ in one short stretch, which is no longer than what they share."""
    shared = Prefix.similarity(text, other) + Postfix.similarity(text, other)
    return max(len(text), len(other)) - shared <= min(_LONGEST_EDIT, shared)


def profiles(texts: Sequence[str]) -> np.ndarray:
    """(texts, 32): the set of each text's four-byte windows, hashed into bits."""
    blocks = (texts[start : start + _LINES_AT_ONCE] for start in range(0, len(texts), _LINES_AT_ONCE))
    return np.concatenate([_profiles(block) for block in blocks])


def _profiles(texts: Sequence[str]) -> np.ndarray:
    encoded = [text[:_MOST_CHARACTERS].encode(errors="replace") for text in texts]
    data = (b"\n" * _WINDOW).join([b"", *encoded, b""]).lower()
    windows = np.ndarray(len(data) - _WINDOW, np.uint32, data, strides=1)
    row = np.repeat(np.arange(len(texts), dtype=np.uint32), [len(text) + _WINDOW for text in encoded])
    bits = np.zeros(len(texts) * _BITS, bool)
    bits[row << _POWER | (windows * _SCRAMBLE) >> (32 - _POWER)] = True
    return np.packbits(bits).view(np.uint64).reshape(len(texts), -1)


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

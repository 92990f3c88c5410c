"""Lines that a candidate and its baseline word alike, so that what differs between them stands out."""

from rapidfuzz.distance import Postfix, Prefix

LONGEST_EDIT = 24


def worded_alike(text: str, other: str) -> bool:
    """Whether they differ in one short stretch, which is no longer than what they share."""
    shared = Prefix.similarity(text, other) + Postfix.similarity(text, other)
    return max(len(text), len(other)) - shared <= min(LONGEST_EDIT, shared)

"""Lines that are empty or cut short."""

from mteval.checks.base import Flaw, Lines
from mteval.corpus.corpus import Segment

_INVISIBLE = "".join(map(chr, [*range(0x21), 0x7F, 0x85, 0xA0, *range(0x2000, 0x2010), 0x2028, 0x2029]))
_INVISIBLE += "\u202f\u205f\u2060\u3000\ufeff"
_FINAL_PUNCTUATION = " .,;:!?…\"'”’)。．、，！？」』）"


def empty_lines(lines: Lines) -> list[Flaw]:
    return [Flaw(position) for position, line in enumerate(lines.hypotheses) if not line.strip(_INVISIBLE)]


def truncated_lines(lines: Lines) -> list[Flaw]:
    """Truncation shows only beside another translation."""
    assert lines.other
    # An empty or copied line is short for another reason, and a loop or a leak is no yardstick.
    explained = lines.having("empty", "untranslated") | lines.other.having(
        "repeated", "leaked", "untranslated"
    )
    rows = enumerate(zip(lines.hypotheses, lines.other.hypotheses, lines.segments, strict=True))
    return [
        Flaw(position)
        for position, (line, other, segment) in rows
        if len(line) <= 0.7 * len(other)
        and segment.id not in explained
        and _is_truncated(line.strip(), other.strip(), segment)
    ]


def _is_truncated(line: str, other: str, segment: Segment) -> bool:
    """Whether `line` is a piece of `other`, or far shorter; the reference's length alone cannot tell."""
    lengths = sorted(map(len, segment.references))
    expected = lengths[(len(lengths) - 1) // 2]
    if len(line) < 0.4 * len(other) and len(line) < 0.5 * expected:
        return True
    piece = line.rstrip(_FINAL_PUNCTUATION).casefold()
    if len(piece) > 0.6 * len(other) or len(piece) >= 0.8 * expected:
        return False
    whole = other.rstrip(_FINAL_PUNCTUATION).casefold()
    # A terse line often drops an opening such as "It is a", so more must be missing there.
    lost_opening = whole.endswith(piece) and len(whole.encode()) - len(piece.encode()) >= 20
    return whole.startswith(piece) or lost_opening

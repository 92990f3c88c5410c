"""Segments that broke or were mended between a baseline and a candidate, kind by kind."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mteval.corpus.corpus import Segment
from mteval.gate.copying import untranslated_lines
from mteval.gate.repetition import repeated_lines
from mteval.gate.residue import is_escaped, is_leaked

_INVISIBLE = "".join(map(chr, [*range(0x21), 0x7F, 0x85, 0xA0, *range(0x2000, 0x2010), 0x2028, 0x2029]))
_INVISIBLE += "\u202f\u205f\u2060\u3000\ufeff"
_FINAL_PUNCTUATION = " .,;:!?…\"'”’)。．、，！？」』）"

Symptoms = Mapping[str, set[int]]
"""By kind, the rows that have it."""


@dataclass(frozen=True)
class Changes:
    """The ids of the segments that gained a kind, and of those that lost it."""

    broken: list[str]
    mended: list[str]


def find_symptoms(lines: Sequence[str], segments: Sequence[Segment], language: str) -> Symptoms:
    """The kinds that show in a line by itself. Truncation shows only beside another translation."""
    return {
        "empty": {row for row, line in enumerate(lines) if not line.strip(_INVISIBLE)},
        "untranslated": set(untranslated_lines(lines, segments, language)),
        "repeated": set(repeated_lines(lines, segments)),
        "escaped": {row for row, found in enumerate(map(is_escaped, lines, segments)) if found},
        "leaked": {row for row, found in enumerate(map(is_leaked, lines, segments)) if found},
    }


def find_changes(
    baseline: Sequence[str], candidates: Sequence[Sequence[str]], segments: Sequence[Segment], language: str
) -> list[dict[str, Changes]]:
    """For each candidate, by kind. Swapping the two sides swaps broken and mended, as a sign test needs."""
    before = find_symptoms(baseline, segments, language)
    results = []
    for candidate in candidates:
        rows = [row for row, line in enumerate(candidate) if line != baseline[row]]
        found = find_symptoms([candidate[row] for row in rows], [segments[row] for row in rows], language)
        old = {kind: having.intersection(rows) for kind, having in before.items()}
        new = {kind: {rows[position] for position in having} for kind, having in found.items()}
        old["truncated"], new["truncated"] = (
            _truncated_rows(baseline, candidate, rows, segments, old, new),
            _truncated_rows(candidate, baseline, rows, segments, new, old),
        )
        results.append(
            {
                kind: Changes(
                    broken=[segments[row].id for row in sorted(new[kind] - old[kind])],
                    mended=[segments[row].id for row in sorted(old[kind] - new[kind])],
                )
                for kind in new
            }
        )
    return results


def _truncated_rows(
    lines: Sequence[str],
    others: Sequence[str],
    rows: Sequence[int],
    segments: Sequence[Segment],
    symptoms: Symptoms,
    other_symptoms: Symptoms,
) -> set[int]:
    # An empty or copied line is short for another reason, and a loop or a leak is no yardstick.
    explained = symptoms["empty"] | symptoms["untranslated"]
    explained |= other_symptoms["repeated"] | other_symptoms["leaked"] | other_symptoms["untranslated"]
    short = {row for row in rows if len(lines[row]) <= 0.7 * len(others[row])} - explained
    return {row for row in short if is_truncated(lines[row].strip(), others[row].strip(), segments[row])}


def is_truncated(line: str, other: str, segment: Segment) -> bool:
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

"""What the checks find in a system's output. Unlike a score, this keeps moving above the panel."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from mteval.checks.base import Finding, Lines
from mteval.checks.registry import CHECKS
from mteval.corpus.corpus import Corpus, rows_with
from mteval.corpus.output import Output
from mteval.toeic.scale import Scale

_BREAKAGE = ("empty", "untranslated", "repeated")
"""The kinds of finding that leave a line no translation at all."""


@dataclass(frozen=True)
class Faults:
    """Shares of the scale's segments that were tried. One on which the system failed counts in both."""

    faulty: float
    broken: float


def find_faults(scale: Scale, corpus: Corpus, output: Output, off: Collection[str] = ()) -> Faults:
    """By the checks that need no baseline, less the kinds that are `off`."""
    known = {segment.id for segment in scale.segments}
    tried = [row for row, segment in enumerate(corpus.segments) if output.tried[row] and segment.id in known]
    tested = replace(corpus, segments=tuple(corpus.segments[row] for row in tried))
    texts, memo = output.texts(tried), dict[object, object]()
    found: dict[str, list[Finding]] = {}
    for check in CHECKS:
        is_off = check.kind != "empty" and (check.kind in off or "all" in off)
        rows = rows_with(check.needs, tested.segments, range(len(tried)))
        if rows and "baseline" not in check.needs and not is_off:
            segments = [tested.segments[row] for row in rows]
            lines = Lines(tested, rows, segments, [texts[row] for row in rows], found, memo=memo)
            findings = [Finding(segments[flaw.position].id, check.kind) for flaw in check.find(lines)]
            found.setdefault(check.kind, []).extend(findings)

    def share(kinds: Collection[str]) -> float:
        return len({finding.segment for kind in kinds for finding in found.get(kind, ())}) / len(tried)

    return Faults(share(found), share(_BREAKAGE))

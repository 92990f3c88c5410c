"""A comparison with the segments that show it: the one record behind the log, the summary and JUnit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from mteval.corpus.corpus import Segment
from mteval.gate.records import Comparison
from mteval.gate.wording import counted

EXAMPLES = 5
LONGEST_EXCERPT = 400


@dataclass(frozen=True)
class Example:
    """The texts are excerpts on one line, or `None` where they are withheld or were not given."""

    segment: str
    kinds: tuple[str, ...]
    """How it broke; empty for a segment that only lost score."""
    source: str | None
    old: str | None
    new: str | None

    @property
    def title(self) -> str:
        return f"Segment {self.segment} ({', '.join(self.kinds) or 'lost score'})"

    def lines(self) -> list[str]:
        texts = {"source:": self.source, "old:": self.old, "new:": self.new}
        return [f"{label:7} {text or '(empty)'}" for label, text in texts.items() if text is not None]


@dataclass(frozen=True)
class Explanation:
    headline: str
    reasons: tuple[str, ...]
    examples: tuple[Example, ...]
    """Only a regression has any."""
    notes: tuple[str, ...]

    def lines(self) -> list[str]:
        """As plain text: what fell, and then where."""
        lines = [self.headline, *(f"  - {reason}" for reason in self.reasons)]
        for example in self.examples:
            lines += [f"  {example.title}", *(f"    {line}" for line in example.lines())]
        return lines + [f"  Note: {note}" for note in self.notes]


def explain(
    comparison: Comparison,
    segments: Sequence[Segment],
    baseline_hypotheses: Sequence[str],
    candidate_hypotheses: Sequence[str],
    withhold_text: bool = False,
) -> Explanation:
    """The hypotheses are aligned with `segments`. With `withhold_text`, the result holds only their ids."""
    row_of = {segment.id: row for row, segment in enumerate(segments)} if comparison.regressed else {}

    def example(segment: str) -> Example:
        kinds = tuple(broken.kind for broken in comparison.broken if broken.segment == segment)
        if withhold_text:
            return Example(segment, kinds, None, None, None)
        row = row_of[segment]
        old, new = _excerpts(baseline_hypotheses[row], candidate_hypotheses[row])
        return Example(segment, kinds, _excerpt(segments[row].source) or None, old, new)

    shown = [segment for segment in _telling_segments(comparison) if segment in row_of][:EXAMPLES]
    withheld = ["The text of this test set is withheld."] if withhold_text and shown else []
    return Explanation(
        _headline(comparison),
        tuple(comparison.reasons),
        tuple(map(example, shown)),
        (*comparison.notes, *withheld),
    )


def _headline(comparison: Comparison) -> str:
    changed = f"{comparison.changed:,} of {counted(comparison.segments, 'segment')} changed"
    return f"{'REGRESSED' if comparison.regressed else 'PASS'}: {comparison.name} ({changed})"


def _telling_segments(comparison: Comparison) -> list[str]:
    """Each cause of the failure takes its turn, so that none goes without an example."""
    causes = [
        [broken.segment for broken in comparison.broken if broken.kind == kind]
        for kind, result in comparison.breakage.items()
        if result.regressed
    ]
    if not causes or any(result.regressed for result in comparison.metrics.values()):
        causes.insert(0, comparison.worst)
    return [segment for segment in dict.fromkeys(chain(*zip_longest(*causes))) if segment is not None]


def _excerpts(old: str, new: str) -> tuple[str, str]:
    """Long texts are shown from just before the first place where they differ."""
    same = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
    )
    start = same - LONGEST_EXCERPT // 4 if same > LONGEST_EXCERPT * 3 // 4 else 0
    return _excerpt(old, start), _excerpt(new, start)


def _excerpt(text: str, start: int = 0) -> str:
    end = start + LONGEST_EXCERPT
    return f"{'…' if start else ''}{' '.join(text[start:end].split())}{'…' if len(text) > end else ''}"

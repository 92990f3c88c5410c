"""The checks by kind, and running them on an output."""

from collections.abc import Mapping, Sequence, Set

from mteval.checks.artefacts import escaped_lines, leaked_lines
from mteval.checks.base import Check, Lines
from mteval.checks.completeness import empty_lines, truncated_lines
from mteval.checks.repetition import repeated_lines
from mteval.checks.untranslated import untranslated_lines
from mteval.corpus.corpus import Corpus, rows_with
from mteval.corpus.output import Output

CHECKS = (
    Check("empty", empty_lines),
    Check("untranslated", untranslated_lines),
    Check("truncated", truncated_lines, frozenset({"references", "baseline"})),
    Check("repeated", repeated_lines),
    Check("escaped", escaped_lines),
    Check("leaked", leaked_lines),
)
FAILED = "failed"
"""The kind of a segment that the system could not translate."""
KINDS = (*(check.kind for check in CHECKS), FAILED)

Found = Mapping[str, Set[str]]
"""By kind, the ids of the segments that have it."""


def check_output(corpus: Corpus, output: Output) -> Found:
    """The kinds that show without a baseline."""
    rows = [row for row, hypothesis in enumerate(output.hypotheses) if hypothesis is not None]
    found = {FAILED: {corpus.segments[row].id for row in output.failures}}
    for check in CHECKS:
        if "baseline" not in check.needs:
            found[check.kind] = _run(
                check, _lines(corpus, output, rows_with(check.needs, corpus.segments, rows))
            )
    return found


def check_changes(corpus: Corpus, side: tuple[Output, Found], other: tuple[Output, Found]) -> Found:
    """The kinds that show in one output's lines only beside another's."""
    pairs = enumerate(zip(side[0].hypotheses, other[0].hypotheses, strict=True))
    changed = [
        row for row, (ours, theirs) in pairs if ours != theirs and ours is not None and theirs is not None
    ]
    found = {}
    for check in CHECKS:
        if "baseline" in check.needs:
            rows = rows_with(check.needs, corpus.segments, changed)
            beside = _lines(corpus, other[0], rows, other[1])
            found[check.kind] = _run(check, _lines(corpus, side[0], rows, side[1], beside))
    return found


def _lines(
    corpus: Corpus,
    output: Output,
    rows: Sequence[int],
    found: Found | None = None,
    other: Lines | None = None,
) -> Lines:
    return Lines([corpus.segments[row] for row in rows], output.texts(rows), corpus.pair, found or {}, other)


def _run(check: Check, lines: Lines) -> set[str]:
    return {lines.segments[position].id for position in check.find(lines)}

"""A verdict beside earlier ones: what is new, what was already failing, and what comes and goes."""

import math
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mteval.corpus.corpus import Corpus
from mteval.errors import InputError
from mteval.gate.comparison import Comparison
from mteval.gate.run import RunHeader
from mteval.gate.verdict import Verdict
from mteval.project.runfile import read_run
from mteval.project.store import StoredRun
from mteval.reasons import Note, Reason

NIGHTS = 14
FEWEST_NIGHTS = 3
"""A budget is suggested from at most and at least this many earlier runs."""
OVER_BUDGET = 0.01
"""The share of ordinary nights that may exceed a suggested budget."""


def with_history(header: RunHeader, corpus: Corpus, earlier: Sequence[StoredRun]) -> Verdict:
    """The verdict with its failures dated, from the `earlier` runs of its pair, which are oldest first."""
    verdict = header.verdict
    compared = [entry for entry in earlier if entry.header.verdict.comparison][-NIGHTS:]
    if not (verdict.comparison and compared):
        return verdict
    last = compared[-1]
    comparison = _dated(verdict.comparison, last, header, corpus)
    reasons = tuple(_dated_reason(reason, last.header) for reason in verdict.reasons)
    past = [found for entry in compared if (found := entry.header.verdict.comparison)]
    notes = [*_new_and_known(reasons, comparison), *_budgets(comparison, past), *verdict.notes]
    return replace(verdict, reasons=reasons, notes=tuple(notes), comparison=comparison)


def _dated(comparison: Comparison, last: StoredRun, header: RunHeader, corpus: Corpus) -> Comparison:
    """The comparison, with a date on each new finding that the `last` run had too."""
    before = last.header.verdict.comparison
    if not (comparison.broken and before and before.broken):
        return comparison
    old_ids = {finding.segment: finding.segment for finding in comparison.broken}
    if last.header.fingerprint != header.fingerprint:
        try:
            lines = read_run(last.path).paired_with(corpus.segments)
        except InputError:
            return comparison  # A damaged run must not stop a later one.
        old_ids = {
            segment.id: line.segment for segment, line in zip(corpus.segments, lines, strict=True) if line
        }
    since = {(f.segment, f.kind): f.since or _date(last.header) for f in before.broken}
    broken = [replace(f, since=since.get((old_ids.get(f.segment, ""), f.kind))) for f in comparison.broken]
    return replace(comparison, broken=broken)


def _dated_reason(reason: Reason, last: RunHeader) -> Reason:
    """A reason that names no segments, such as a metric's fall, gains the date since which it has held."""
    same = (r for r in last.verdict.reasons if (r.kind, r.subject) == (reason.kind, reason.subject))
    if reason.segments or not reason.subject or (before := next(same, None)) is None:
        return reason
    return replace(reason, figures=reason.figures | {"since": before.figures.get("since", _date(last))})


def _new_and_known(reasons: Sequence[Reason], comparison: Comparison) -> Iterator[Note]:
    named = {(segment, reason.subject) for reason in reasons for segment in reason.segments}
    failing = [f for f in comparison.broken if (f.segment, f.kind) in named or (f.segment, "") in named]
    falls = [reason for reason in reasons if reason.effect == "regressed" and not reason.segments]
    dates = [date for date in (*(f.since for f in failing), *(r.figures.get("since") for r in falls)) if date]
    for kind, known in (("project.new", False), ("project.known", True)):
        segments = tuple(dict.fromkeys(f.segment for f in failing if bool(f.since) == known))
        metrics = [reason.subject for reason in falls if ("since" in reason.figures) == known]
        if segments or metrics:
            yield Note(
                kind, segments=segments, figures={"metrics": metrics, "since": min(dates) if known else None}
            )


def _budgets(tonight: Comparison, past: Sequence[Comparison]) -> Iterator[Note]:
    """Suggest a budget for a kind that fails tonight but often breaks as many lines, and different ones."""
    for kind, result in tonight.breakage.items():
        counts = [night.breakage[kind].broken if kind in night.breakage else 0 for night in past]
        findings = [f for night in (*past, tonight) for f in night.broken if f.kind == kind]
        wandering = 2 * sum(f.since is None for f in findings) > len(findings)
        usual = len(counts) >= FEWEST_NIGHTS and 3 * sum(map(bool, counts)) >= max(len(counts), 6)
        if result.regressed and usual and wandering:
            budget = _poisson_quantile(sum(counts) / len(counts), 1 - OVER_BUDGET)
            if result.broken <= budget:
                figures = {"budget": budget, "nights": len(counts), "most": max(counts)}
                yield Note("project.budget", kind, figures=figures)


def _poisson_quantile(mean: float, share: float) -> int:
    count, total = 0, math.exp(-mean)
    while total < share:
        count += 1
        total += math.exp(count * math.log(mean) - mean - math.lgamma(count + 1))
    return count


def _date(header: RunHeader) -> str:
    return f"{header.time:%Y-%m-%d}"

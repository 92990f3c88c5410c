"""The log of `run` and `compare`: what failed and why, then the figures, in a screenful."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from mteval.gate.run import Run, RunHeader
from mteval.grouping import grouped
from mteval.report.brief import BRIEF_LINES, Part, Priority, fitted, parts_of
from mteval.report.explanation import PLAIN, SEVERITY, Explanation, by_severity, explain
from mteval.report.tables import comparison_tables, runs_table
from mteval.report.wording import listed, tally

_BRIEF_ROWS = 8
_WHOLE_ERRORS = 2
_FOOTER_LINES = 4

_STYLE = replace(PLAIN, headline=lambda each: [each.headline + ("" if each.reasons else f" {each.summary}")])


class Log(NamedTuple):
    errors: list[str]
    """For stderr. They are never left out to save room."""
    lines: list[str]
    is_cut: bool
    """Some lines were left out to save room."""


def runs_log(runs: Sequence[Run], *, verbose: bool = False, tables: bool = True) -> Log:
    """The log of `mteval run`. Without `tables`, it has only failures and notes."""
    runs = sorted(runs, key=lambda run: SEVERITY.index(run.header.verdict.status))
    explanations, headers = list(map(explain, runs)), [run.header for run in runs]
    parts = list(parts_of([each for each in explanations if each.status == "regressed"], _STYLE))
    if tables:
        parts += _figures([each for each in explanations if each.comparison and each.comparison.changed])
        shown = len(headers) if verbose else _BRIEF_ROWS
        hidden = tally(Counter(header.verdict.label for header in headers[shown:]))
        table = [*runs_table(headers[:shown]).lines(), f"... and {hidden}" if hidden else ""]
        parts.append(Part(["", *table] if parts else table, Priority.ALWAYS))
        parts += [
            Part([f"{header.system} on {header.corpus}: {detail}"], Priority.DETAIL, turn=1)
            for header in headers
            for detail in _details(header)
        ]
    return _log(explanations, [*parts, *_shared_notes(explanations)], verbose)


def comparisons_log(explanations: Sequence[Explanation], *, verbose: bool, tables: bool) -> Log:
    """The log of `mteval compare`. Without `tables`, it has only failures and notes."""
    ordered = by_severity(explanations)
    shown = [each for each in ordered if each.status != "error" and (tables or each.reasons or each.notes)]
    parts = list(parts_of(shown, _STYLE))
    if tables:
        if len(ordered) > 1:
            counts = tally(Counter(each.label for each in ordered))
            parts.append(Part([f"Candidates: {counts}."], Priority.ALWAYS))
        parts += _figures(ordered)
    return _log(ordered, parts, verbose)


def _log(explanations: Sequence[Explanation], parts: Sequence[Part], verbose: bool) -> Log:
    """The first few errors are given whole, and the rest in a line each."""
    errors = []
    for n, error in enumerate(each for each in explanations if each.status == "error"):
        whole = verbose or n < _WHOLE_ERRORS
        errors += [*error.lines(), ""] if whole else [f"{error.headline}: {error.summary}"]
    return Log(errors, *fitted(parts, sys.maxsize if verbose else BRIEF_LINES - _FOOTER_LINES))


def _figures(explanations: Sequence[Explanation]) -> Iterator[Part]:
    for explanation in explanations:
        if comparison := explanation.comparison:
            priority = Priority.FAILURE_TABLE if explanation.reasons else Priority.PASS_TABLE
            for turn, table in enumerate(comparison_tables(comparison)):
                titled = table._replace(title=f"{comparison.name}: {table.title}")
                yield Part(["", *titled.lines()], priority, turn)


def _details(header: RunHeader) -> Iterator[str]:
    """What the table of runs has no room for."""
    from mteval.report import toefl, toeic

    if header.toeic:
        yield toeic.describe(header.toeic)
    if header.toefl and header.toefl.changed:
        yield toefl.describe_run_score(header.toefl, header.system, header.corpus)
    if header.reading:
        yield toefl.describe_reading(header.reading)
    if header.usage:
        spent = (f"{count:,} {unit.replace('_', ' ')}" for unit, count in header.usage.items())
        yield f"spent {', '.join(spent)}."


def _shared_notes(explanations: Sequence[Explanation]) -> Iterator[Part]:
    """Each note once, with the runs that have it. A failing run shows its notes beside its reasons."""
    others = (each for each in explanations if not each.reasons)
    subjects = grouped((note, f"{each.name} on {each.suite}") for each in others for note in each.notes)
    for note, names in subjects.items():
        subject = "every run" if len(names) == len(explanations) > 1 else listed(names, 5)
        yield Part([f"Note ({subject}): {note}"], Priority.DETAIL)

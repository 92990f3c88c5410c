"""Verdicts in the log, and in the files that CI reads."""

import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from mteval.cli.console import print_table, say, table_lines, warn
from mteval.gate.run import Run, RunHeader
from mteval.report.brief import BRIEF_LINES, PLAIN, Part, fitted, parts_of
from mteval.report.explanation import SEVERITY, Explanation, by_severity, explain, shared_notes
from mteval.report.markdown import STEP_SUMMARY_BYTES, summary_markdown
from mteval.report.project import reading_text, runs_table, toefl_text
from mteval.report.tables import comparison_tables
from mteval.report.wording import listed, tally

_BRIEF_ROWS = 8
_WHOLE_ERRORS = 2
_FOOTER_LINES = 4
_MORE = "For the rest, add --verbose."


def print_runs(runs: Sequence[Run], as_json: bool, verbose: bool = False) -> None:
    """What failed comes first, with its cause. Beside JSON it still reaches the log, on stderr."""
    explained = sorted(
        ((explain(run), run.header) for run in runs), key=lambda pair: SEVERITY.index(pair[0].status)
    )
    explanations, headers = [each for each, _ in explained], [header for _, header in explained]
    parts = _explained([each for each in explanations if each.reasons], verbose)
    if not as_json:
        parts += _figures([each for each in explanations if each.comparison and each.comparison.changed])
        table = runs_table(headers if verbose else headers[:_BRIEF_ROWS])
        lines = table_lines(table.columns, table.rows)
        if hidden := headers[len(table.rows) :]:
            lines[-1] = f"... and {tally(Counter(header.verdict.label for header in hidden))}"
        parts += [
            Part((-1,), [""] * bool(parts) + lines),
            *(Part((4, 1), [line]) for line in _particulars(headers)),
        ]
    for turn, (note, names) in enumerate(shared_notes(explanations).items()):
        subject = "every run" if len(names) == len(runs) > 1 else listed(names, 5)
        parts.append(Part((4, turn), [f"Note ({subject}): {note}"]))
    _print_parts(parts, as_json, verbose)


def print_comparisons(explanations: Sequence[Explanation], as_json: bool, verbose: bool) -> None:
    ordered = by_severity(explanations)
    parts = _explained([each for each in ordered if each.reasons or each.notes or not as_json], verbose)
    if len(ordered) > 1 and not as_json:
        parts.append(Part((-1,), [f"Candidates: {tally(Counter(each.label for each in ordered))}."]))
    _print_parts(parts if as_json else [*parts, *_figures(ordered)], as_json, verbose)


def _explained(explanations: Sequence[Explanation], verbose: bool) -> list[Part]:
    """Errors go to stderr at once: the first few whole, and the rest a line each."""
    for n, error in enumerate(each for each in explanations if each.status == "error"):
        whole = verbose or n < _WHOLE_ERRORS
        warn("\n".join([*error.lines(), ""]) if whole else f"{error.headline}: {error.summary}")
    style = replace(
        PLAIN, headline=lambda each: [each.headline + ("" if each.reasons else f" {each.summary}")]
    )
    return list(parts_of([each for each in explanations if each.status != "error"], style))


def _figures(explanations: Sequence[Explanation]) -> Iterator[Part]:
    """A failure's reasons give its figures, so the tables of a pass are given room first."""
    for explanation in explanations:
        for turn, table in enumerate(comparison_tables(found) if (found := explanation.comparison) else ()):
            lines = table_lines(table.columns, table.rows, f"{found and found.name}: {table.subject}")
            yield Part((5 + bool(explanation.reasons), turn), ["", *lines[:-1]])


def _print_parts(parts: Sequence[Part], as_json: bool, verbose: bool) -> None:
    lines, cut = fitted(parts, sys.maxsize if verbose else BRIEF_LINES - _FOOTER_LINES)
    if lines:
        (warn if as_json else say)("\n".join([*lines, *[_MORE] * cut]))


def print_headers(headers: Sequence[RunHeader], *, with_ids: bool = False) -> None:
    table = runs_table(headers, with_ids=with_ids)
    print_table(table.columns, table.rows)


def _particulars(headers: Iterable[RunHeader]) -> Iterator[str]:
    for header in headers:
        if header.toefl and header.toefl.changed:
            yield f"{header.system} on {header.corpus}: {toefl_text(header)}"
        if reading := reading_text(header):
            yield f"{header.system} on {header.corpus}: {reading}"
        if header.usage:
            spent = ", ".join(f"{count:,} {unit.replace('_', ' ')}" for unit, count in header.usage.items())
            yield f"{header.system} on {header.corpus} spent {spent}."


def add_to_step_summary(explanations: Iterable[Explanation]) -> None:
    """GitHub shows this file beside the job."""
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(step_summary).open("ab") as file:
                # An earlier command of the same step may have used some of the allowance.
                if text := summary_markdown(list(explanations), STEP_SUMMARY_BYTES - file.tell() - 1):
                    file.write(f"\n{text}".encode())
        except OSError as error:
            # A container often inherits the variable without the file. That must not change the verdict.
            warn(f"Cannot add to the step summary {step_summary}: {error.strerror}.")

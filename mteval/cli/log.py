"""Verdicts in the log, and in the files that CI reads."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from mteval.cli.console import print_table, say, warn
from mteval.gate.run import Run, RunHeader
from mteval.reasons import Note
from mteval.report.explanation import Explanation, by_severity, explain, shared_notes
from mteval.report.markdown import STEP_SUMMARY_BYTES, summary_markdown
from mteval.report.project import reading_text, runs_table
from mteval.report.tables import comparison_tables
from mteval.report.wording import sentence


def print_runs(runs: Sequence[Run], as_json: bool) -> None:
    """What failed comes first, with its cause. Beside JSON it still reaches the log, on stderr."""
    explanations = by_severity(map(explain, runs))
    for explanation in explanations:
        if explanation.reasons:
            print_explanation(explanation, as_json)
    if not as_json:
        for explanation in explanations:
            if explanation.comparison and explanation.comparison.changed:
                print_figures(explanation, brief=explanation.status != "regressed")
        print_headers([run.header for run in runs])
        _print_particulars(run.header for run in runs)
    for note, names in shared_notes(explanations).items():
        subject = "every run" if len(names) == len(runs) > 1 else ", ".join(names)
        (warn if as_json else say)(f"Note ({subject}): {note}")


def print_explanation(explanation: Explanation, as_json: bool) -> None:
    (warn if as_json or explanation.status == "error" else say)("\n".join([*explanation.lines(), ""]))


def print_figures(explanation: Explanation, *, brief: bool = False) -> None:
    if comparison := explanation.comparison:
        for table in comparison_tables(comparison)[: 1 if brief else None]:
            print_table(table.columns, table.rows, f"{comparison.name}: {table.subject}")


def print_headers(headers: Sequence[RunHeader], *, with_ids: bool = False) -> None:
    table = runs_table(headers, with_ids=with_ids)
    print_table(table.columns, table.rows)


def print_notes(notes: Iterable[Note], prefix: str = "") -> None:
    for note in notes:
        warn(prefix + sentence(note))


def _print_particulars(headers: Iterable[RunHeader]) -> None:
    for header in headers:
        if reading := reading_text(header):
            say(f"{header.system} on {header.corpus}: {reading}")
        if header.usage:
            spent = ", ".join(f"{count:,} {unit.replace('_', ' ')}" for unit, count in header.usage.items())
            say(f"{header.system} on {header.corpus} spent {spent}.")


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

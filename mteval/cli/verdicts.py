"""The gate's verdicts, in the log and in the files that CI reads."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated

import typer

from mteval.cli.console import print_json, print_table, say, warn
from mteval.cli.main import REGRESSED
from mteval.gate.explanation import Explanation
from mteval.gate.records import Comparison
from mteval.gate.tables import comparison_tables
from mteval.io.files import write_atomically
from mteval.io.outputs import require_output
from mteval.report.ci import Check, by_severity
from mteval.report.markdown import STEP_SUMMARY_BYTES, summary_markdown


def _ending_in(suffix: str) -> Callable[[Path | None], Path | None]:
    def check(path: Path | None) -> Path | None:
        require_output(path, [suffix])
        return path

    return check


JUnitFile = Annotated[
    Path | None,
    typer.Option("--junit", callback=_ending_in(".xml"), help="Write JUnit XML to this .xml file."),
]
MarkdownFile = Annotated[
    Path | None,
    typer.Option("--markdown", callback=_ending_in(".md"), help="Write a summary to this .md file."),
]


def print_explanation(explanation: Explanation, to_stderr: bool = False) -> None:
    (warn if to_stderr else say)("\n".join([*explanation.lines(), ""]))


def _print_comparison(comparison: Comparison) -> None:
    for table in comparison_tables(comparison):
        print_table(table.columns, table.rows, f"{comparison.name}: {table.subject}")


def conclude(
    checks: Sequence[Check],
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
    facts: Mapping[str, object],
) -> None:
    """How `compare` ends, on files or on runs. `facts` go before the comparisons in its JSON."""
    _print_checks(checks, as_json)
    publish(checks, junit, markdown)
    comparisons = [check.comparison for check in checks if check.comparison]
    if as_json:
        print_json({**facts, "comparisons": comparisons})
    if any(comparison.regressed for comparison in comparisons):
        raise typer.Exit(REGRESSED)


def _print_checks(checks: Sequence[Check], as_json: bool) -> None:
    """Failures come first, and tables last. Beside JSON, the explanations still reach the log, on stderr."""
    for check in by_severity(checks):
        if check.explanation and (check.explanation.reasons or check.explanation.notes or not as_json):
            print_explanation(check.explanation, to_stderr=as_json)
    for check in checks:
        if check.comparison and not as_json:
            _print_comparison(check.comparison)


def publish(checks: Sequence[Check], junit: Path | None, markdown: Path | None) -> None:
    """Write the files that were asked for, and add to GitHub's step summary where there is one."""
    if junit:
        from mteval.report.junit import junit_xml

        write_atomically(junit, junit_xml(checks))
    if markdown:
        write_atomically(markdown, summary_markdown(checks))
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(step_summary).open("ab") as file:
                # An earlier command of the same step may have used some of the allowance.
                if text := summary_markdown(checks, STEP_SUMMARY_BYTES - file.tell() - 1):
                    file.write(f"\n{text}".encode())
        except OSError as error:
            # A container often inherits the variable without the file. That must not change the verdict.
            warn(f"Cannot add to the step summary {step_summary}: {error.strerror}.")

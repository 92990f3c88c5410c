"""Printing verdicts to the log, and adding them to GitHub's summary of the job."""

import os
from collections.abc import Iterable
from pathlib import Path

from mteval.cli.console import say, warn
from mteval.report.explanation import Explanation
from mteval.report.log import Log
from mteval.report.markdown import STEP_SUMMARY_BYTES, summary_markdown


def print_log(log: Log, as_json: bool) -> None:
    """Beside JSON the log goes to stderr, so that a failure in CI still explains itself."""
    if log.errors:
        warn("\n".join(log.errors))
    if lines := [*log.lines, "For the rest, add --verbose."] if log.is_cut else log.lines:
        (warn if as_json else say)("\n".join(lines))


def add_to_step_summary(explanations: Iterable[Explanation]) -> None:
    if step_summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(step_summary).open("ab") as file:
                # An earlier command of the same step may have used some of the allowance.
                if text := summary_markdown(list(explanations), STEP_SUMMARY_BYTES - file.tell() - 1):
                    file.write(f"\n{text}".encode())
        except OSError as error:
            # A container often inherits the variable without the file. That must not change the verdict.
            warn(f"Cannot add to the step summary {step_summary}: {error.strerror}.")

"""Runs in the log, as JSON, and as the files in results/."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from mteval.cli.console import print_table, say, warn
from mteval.cli.verdicts import print_explanation, publish
from mteval.gate.tables import comparison_tables
from mteval.project.project import Project
from mteval.project.records import Run, RunHeader
from mteval.report.checks import check_of, problem_of, score_text, shared_notes
from mteval.report.ci import Check, by_severity
from mteval.report.toeic import describe
from mteval.toefl import model_reading


def run_json(header: RunHeader) -> dict[str, object]:
    error = header.error and problem_of(header, header.withhold_text)
    return msgspec.structs.asdict(header) | {"error": error}


def print_runs(runs: Sequence[Run], as_json: bool) -> None:
    """What failed comes first, with its cause. Beside JSON it still reaches the log, on stderr."""
    checks = by_severity([check_of(run) for run in runs])
    for check in checks:
        if check.explanation and check.explanation.reasons:
            print_explanation(check.explanation, to_stderr=as_json or check.status == "failed")
    if not as_json:
        _print_figures(runs, checks)
    write = warn if as_json else say
    for note, names in shared_notes(checks).items():
        write(f"Note ({'every run' if len(names) == len(checks) > 1 else ', '.join(names)}): {note}")


def _print_figures(runs: Sequence[Run], checks: Sequence[Check]) -> None:
    for check in checks:
        if check.comparison and check.comparison.changed:
            for table in comparison_tables(check.comparison)[: None if check.status == "regressed" else 1]:
                print_table(table.columns, table.rows, f"{check.comparison.name}: {table.subject}")
    print_headers([run.header for run in runs])
    for header in (run.header for run in runs):
        if header.reading:
            say(f"{header.system} on {header.corpus}: {model_reading.describe(header.reading)}")
        if header.usage:
            spent = ", ".join(f"{count:,} {unit.replace('_', ' ')}" for unit, count in header.usage.items())
            say(f"{header.system} on {header.corpus} spent {spent}.")


def print_headers(headers: Sequence[RunHeader], *, with_ids: bool = False) -> None:
    names = list(dict.fromkeys(name for header in headers for name in header.scores))

    def cells(header: RunHeader) -> dict[str, str | None]:
        speed = header.segments_per_second
        work = {
            "translated": f"{header.translated:,}",
            "reused": f"{header.reused:,}",
            "per second": f"{speed:,.1f}" if speed else None,
        }
        return {
            **({"id": header.id, "label": header.label} if with_ids else {}),
            "system": header.system,
            "corpus": header.corpus,
            "verdict": "failed" if header.status == "failed" else header.verdict,
            **{n: score_text(n, header.scores[n].score) if n in header.scores else None for n in names},
            **({} if with_ids else work),
            "placement": describe(header.toeic) if header.toeic else None,
        }

    rows = [cells(header) for header in headers]
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    print_table(columns, [[row[column] for column in columns] for row in rows])


def write_results(project: Project, runs: Sequence[Run], html: Path | None = None) -> Path:
    """Write the HTML report, JUnit XML and the Markdown summary of `runs`. Returns the report's path."""
    from mteval.report.page import write_report

    checks = [check_of(run, project.withholds_text(run.header.corpus)) for run in runs]
    publish(checks, *project.ci_files)
    html = html or project.results / "report.html"
    write_report(project, runs, html)
    return html

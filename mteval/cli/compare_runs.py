"""`mteval compare` on a project's runs."""

from dataclasses import replace
from pathlib import Path

from mteval.cli.console import progress
from mteval.cli.verdicts import conclude
from mteval.errors import InputError
from mteval.gate.wording import score_changes
from mteval.project import comparing
from mteval.project.project import find_project
from mteval.project.store import find_run
from mteval.project.workspace import open_workspace
from mteval.report.checks import check_of


def compare_runs(names: list[str], as_json: bool, junit: Path | None, markdown: Path | None) -> None:
    """One run is compared with its pinned baseline; several, with the first of them."""
    if not names:
        raise InputError(
            "Name runs as `mteval history` lists them, or give plain files with --pair and --ref."
        )
    project = find_project()
    first, *others = [find_run(project, name) for name in names]
    with open_workspace(project, progress) as workspace:
        runs = comparing.compare_runs(workspace, first if others else None, others or [first])
    comparisons = [run.header.comparison for run in runs if run.header.comparison]
    checks = [
        replace(
            check_of(run, project.withholds_text(run.header.corpus)),
            name=found.name,
            summary=score_changes(found),
        )
        for run, found in zip(runs, comparisons, strict=True)
    ]
    baseline = runs[0].header.baseline
    conclude(checks, junit, markdown, as_json, {"baseline": baseline and baseline.id})

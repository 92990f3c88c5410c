"""Which stored runs a command means."""

from collections.abc import Sequence

from mteval.cli.console import warn
from mteval.cli.options import require_names_or_filters
from mteval.project.project import Project
from mteval.project.store import find_run
from mteval.report.latest import Latest, latest_runs


def chosen_runs(
    project: Project, names: Sequence[str], systems: Sequence[str], corpora: Sequence[str]
) -> Latest:
    """The runs named, or else the latest ones."""
    require_names_or_filters(names, systems, corpora)
    if names:
        runs = (find_run(project, name) for name in names)
        return Latest(list({run.header.id: run for run in runs}.values()), [])
    latest = latest_runs(project, systems, corpora)
    for message in latest.unreadable:
        warn(f"Unreadable: {message}")
    return latest

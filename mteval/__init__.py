"""Nightly evaluation of machine translation. The Python API is described in docs/reference/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from mteval.errors import InputError, MtevalError, RunError

if TYPE_CHECKING:
    from mteval import collect, toefl, toeic
    from mteval.metrics.scoring import score, score_files, score_systems
    from mteval.project.agreement import agreement, agreement_files
    from mteval.project.comparing import compare, compare_files, compare_runs
    from mteval.project.exports import export, runs_frame, segments_frame
    from mteval.project.job import run
    from mteval.project.linting import lint, lint_files
    from mteval.project.ranking import rank, rank_files, rank_runs
    from mteval.project.results import write_report
    from mteval.project.scaffold import init
    from mteval.project.store import history, promote
    from mteval.project.timeline import prune, segment_history
    from mteval.project.trials import check, preview
    from mteval.project.waivers import accept
    from mteval.report.explanation import explain
    from mteval.report.wording import sentence

__version__ = "0.2.0"
__all__ = [
    "InputError",
    "MtevalError",
    "RunError",
    "accept",
    "agreement",
    "agreement_files",
    "check",
    "collect",
    "compare",
    "compare_files",
    "compare_runs",
    "explain",
    "export",
    "history",
    "init",
    "lint",
    "lint_files",
    "preview",
    "promote",
    "prune",
    "rank",
    "rank_files",
    "rank_runs",
    "run",
    "runs_frame",
    "score",
    "score_files",
    "score_systems",
    "segment_history",
    "segments_frame",
    "sentence",
    "toefl",
    "toeic",
    "write_report",
]

# Loaded on first use, so that a command pays only for what it needs.
_PACKAGES = ("collect", "toefl", "toeic")
_HOMES = {
    "metrics.scoring": ("score", "score_files", "score_systems"),
    "project.agreement": ("agreement", "agreement_files"),
    "project.comparing": ("compare", "compare_files", "compare_runs"),
    "project.exports": ("export", "runs_frame", "segments_frame"),
    "project.job": ("run",),
    "project.linting": ("lint", "lint_files"),
    "project.waivers": ("accept",),
    "project.ranking": ("rank", "rank_files", "rank_runs"),
    "project.timeline": ("prune", "segment_history"),
    "project.results": ("write_report",),
    "project.scaffold": ("init",),
    "project.store": ("history", "promote"),
    "project.trials": ("check", "preview"),
    "report.explanation": ("explain",),
    "report.wording": ("sentence",),
}


def __getattr__(name: str) -> object:
    if name in _PACKAGES:
        return import_module(f"mteval.{name}")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"mteval.{home}"), name)
    raise AttributeError(f"module 'mteval' has no attribute {name!r}")

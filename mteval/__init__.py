"""Nightly evaluation of machine translation. The Python API is described in docs/reference/api.md."""

from typing import TYPE_CHECKING

from mteval.errors import InputError, MtevalError, RunError
from mteval.lazy import lazy_getattr

if TYPE_CHECKING:
    from mteval import collect, toefl, toeic
    from mteval.metrics.scoring import score, score_files, score_systems
    from mteval.project.agreement import agreement, agreement_files
    from mteval.project.comparing import compare, compare_files, compare_runs
    from mteval.project.exports import export, runs_frame, segments_frame
    from mteval.project.history import history, promote, prune
    from mteval.project.job import run
    from mteval.project.linting import lint, lint_files
    from mteval.project.ranking import rank, rank_files, rank_runs
    from mteval.project.results import write_report
    from mteval.project.scaffold import init
    from mteval.project.timeline import segment_history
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

__getattr__ = lazy_getattr(
    __name__,
    {
        "mteval": ["collect", "toefl", "toeic"],
        "mteval.metrics.scoring": ["score", "score_files", "score_systems"],
        "mteval.project.agreement": ["agreement", "agreement_files"],
        "mteval.project.comparing": ["compare", "compare_files", "compare_runs"],
        "mteval.project.exports": ["export", "runs_frame", "segments_frame"],
        "mteval.project.history": ["history", "promote", "prune"],
        "mteval.project.job": ["run"],
        "mteval.project.linting": ["lint", "lint_files"],
        "mteval.project.ranking": ["rank", "rank_files", "rank_runs"],
        "mteval.project.results": ["write_report"],
        "mteval.project.scaffold": ["init"],
        "mteval.project.timeline": ["segment_history"],
        "mteval.project.trials": ["check", "preview"],
        "mteval.project.waivers": ["accept"],
        "mteval.report.explanation": ["explain"],
        "mteval.report.wording": ["sentence"],
    },
)

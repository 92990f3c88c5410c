"""Verdicts as `--json` and the run file give them: the data, with its sentences beside it."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import asdict, replace

from mteval.checks.base import Finding
from mteval.gate.comparison import Comparison
from mteval.gate.run import INCOMPLETE, RunHeader
from mteval.gate.verdict import Status, Verdict
from mteval.reasons import Reason
from mteval.report.findings import message
from mteval.report.wording import sentence


class WordedFinding(Finding, frozen=True, omit_defaults=True):
    message: str = ""


class ComparisonResult(Comparison, frozen=True, kw_only=True):
    """What `mteval.compare` returns, and `mteval compare --json` prints for each candidate."""

    verdict: Status
    improved: bool
    """It passed, with a significant gain and no significant loss."""
    reasons: list[str]
    notes: list[str]
    grounds: Verdict
    """The same status, reasons and notes as data."""

    @property
    def regressed(self) -> bool:
        return self.verdict == "regressed"


def comparison_result(verdict: Verdict, name: str) -> ComparisonResult:
    return ComparisonResult(
        **_worded(verdict.comparison or Comparison(name=name)),
        verdict=verdict.status,
        improved=verdict.label == "improved",
        reasons=_sentences(verdict.reasons),
        notes=_sentences(verdict.notes),
        grounds=replace(verdict, comparison=None),
    )


def header_json(header: RunHeader, *, with_learners: bool = False) -> dict[str, Any]:
    """A run's header, with its verdict in sentences too.

    The learners' points are left out unless asked for: they can identify people, and must stay out of logs
    and of git.
    """
    verdict = header.verdict
    if header.toeic and header.toeic.scale and not with_learners:
        header = replace(header, toeic=replace(header.toeic, scale=replace(header.toeic.scale, points=[])))
    failures = [reason for reason in verdict.reasons if reason.kind == INCOMPLETE]
    errors = [reason for reason in verdict.reasons if reason.effect != "regressed" and reason not in failures]
    return asdict(header) | {
        "status": "failed" if verdict.status == "error" else "ok",
        "verdict": verdict.status,
        "improved": verdict.label == "improved",
        "error": " ".join(_sentences(failures)) or None,
        "gate_error": " ".join(_sentences(errors)) or None,
        "reasons": _sentences(reason for reason in verdict.reasons if reason.effect == "regressed"),
        "notes": _sentences(verdict.notes),
        "comparison": verdict.comparison and _comparison_json(verdict, verdict.comparison),
        "grounds": replace(verdict, comparison=None),
    }


def _comparison_json(verdict: Verdict, comparison: Comparison) -> dict[str, Any]:
    """The comparison's own `verdict` is `regressed` on any fall, even that of a system that is not gated."""
    falls = [remark for remark in (*verdict.reasons, *verdict.notes) if remark.effect == "regressed"]
    notes = [note for note in verdict.notes if note not in falls]
    words = {
        "verdict": "regressed" if falls else "pass",
        "reasons": _sentences(falls),
        "notes": _sentences(notes),
    }
    return _worded(comparison) | words


def _worded(comparison: Comparison) -> dict[str, Any]:
    broken = [WordedFinding(**asdict(finding), message=message(finding)) for finding in comparison.broken]
    return asdict(comparison) | {"broken": broken}


def _sentences(reasons: Iterable[Reason]) -> list[str]:
    return list(map(sentence, reasons))

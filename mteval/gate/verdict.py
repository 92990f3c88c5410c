"""A verdict: one status with its reasons, and the exit code that follows from it."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from mteval.gate.comparison import Comparison
from mteval.reasons import Effect, Note, Reason

Status = Literal["pass", "regressed", "ungated", "error"]

_OUTCOMES: dict[Effect, tuple[Status, int]] = {
    "failed": ("error", 3),
    "regressed": ("regressed", 1),
    "invalid": ("error", 2),
}
"""The status and exit code that each effect leads to. An earlier one outranks a later one."""


class Verdict(msgspec.Struct, frozen=True):
    status: Status
    reasons: tuple[Reason, ...] = ()
    """Why it regressed, or is an error."""
    notes: tuple[Note, ...] = ()
    """What to know before trusting it."""
    comparison: Comparison | None = None

    @property
    def figures(self) -> Comparison:
        """The comparison, or an empty one if there was none."""
        return self.comparison or Comparison(name="")

    @property
    def label(self) -> str:
        """The status, but `improved` for a pass with a significant gain and no significant loss."""
        gated = [result for result in self.figures.metrics.values() if result.gated]
        better = any(r.improved for r in gated) and not any(r.p_value <= r.level for r in gated)
        return "improved" if self.status == "pass" and better else self.status


def decide(remarks: Iterable[Reason], comparison: Comparison | None = None, enforced: bool = True) -> Verdict:
    """Sort `remarks` into reasons and notes, and derive the status. Nothing else derives one."""
    reasons: list[Reason] = []
    notes: list[Note] = []
    for remark in remarks:
        (reasons if enforced and remark.effect else notes).append(remark)
    status, _ = _gravest(reasons) or ("pass" if comparison and enforced else "ungated", 0)
    return Verdict(status, tuple(reasons), tuple(notes), comparison)


def exit_code(verdicts: Iterable[Verdict]) -> int:
    """0 fine, 1 regressed, 2 bad input, 3 could not run."""
    _, code = _gravest([reason for verdict in verdicts for reason in verdict.reasons]) or ("pass", 0)
    return code


def _gravest(reasons: Sequence[Reason]) -> tuple[Status, int] | None:
    effects = {reason.effect for reason in reasons}
    return next((outcome for effect, outcome in _OUTCOMES.items() if effect in effects), None)

"""The gate: from the evaluations of a baseline and a candidate to one status, with its reasons."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Literal

import msgspec

from mteval.gate.comparison import Comparison
from mteval.reasons import Effect, Note, Reason

if TYPE_CHECKING:
    from mteval.gate.evaluator import Evaluation
    from mteval.gate.policy import Policy

Status = Literal["pass", "regressed", "ungated", "error"]

LEAST_SHARED = 0.9
"""The share of a candidate's segments that its baseline must have."""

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
    def label(self) -> str:
        """The status, but `improved` for a pass with a significant gain and no significant loss."""
        gated = (
            [result for result in self.comparison.metrics.values() if result.gated] if self.comparison else []
        )
        better = any(r.improved for r in gated) and not any(r.p_value <= r.level for r in gated)
        return "improved" if self.status == "pass" and better else self.status


def gate(
    baseline: "Evaluation | None", candidate: "Evaluation", policy: "Policy", given: Sequence[Reason] = ()
) -> Verdict:
    """`given` holds the reasons and notes that the caller knows of, such as why there is no baseline."""
    return gate_each(baseline, [candidate], policy, given)[0]


def gate_each(
    baseline: "Evaluation | None",
    candidates: "Sequence[Evaluation]",
    policy: "Policy",
    given: Sequence[Reason] = (),
) -> list[Verdict]:
    """`gate` for each candidate. They share the work of resampling, but no verdict depends on another."""
    verdicts = []
    for _, alike in groupby(candidates, _coverage):
        group = list(alike)
        for candidate, (comparison, found) in zip(group, _compare(baseline, group, policy), strict=True):
            remarks = [*found, *_floors(candidate, policy), *candidate.notes, *given]
            verdicts.append(decide(remarks, comparison, policy.enforced))
    return verdicts


def decide(remarks: Iterable[Reason], comparison: Comparison | None = None, enforced: bool = True) -> Verdict:
    """The one place where a status is derived."""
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


def _coverage(evaluation: "Evaluation") -> list[bytes]:
    """Candidates can share their draws where this is equal."""
    masks = [evaluation.output.translated, evaluation.output.tried]
    return [mask.tobytes() for mask in (*masks, *(m.counted for m in evaluation.measurements.values()))]


def _compare(
    baseline: "Evaluation | None", candidates: "Sequence[Evaluation]", policy: "Policy"
) -> Sequence[tuple[Comparison | None, Sequence[Reason]]]:
    from mteval.gate.comparing import compare_evaluations  # Not for a command that only reads verdicts.

    if baseline is None:
        return [(None, ())] * len(candidates)
    old, new = baseline.output, candidates[0].output
    shared, tried = int((old.tried & new.tried).sum()), int(new.tried.sum())
    if policy.rates or (shared >= LEAST_SHARED * tried and (old.translated & new.translated).any()):
        return compare_evaluations(baseline, candidates, policy)
    if shared >= LEAST_SHARED * tried:
        shared = 0
    figures = {"shared": shared, "tried": tried, "least": LEAST_SHARED}
    return [(None, [Reason("gate.little-shared", old.name, figures=figures, effect="invalid")])] * len(
        candidates
    )


def _floors(candidate: "Evaluation", policy: "Policy") -> Iterator[Reason]:
    for metric in candidate.evaluator.metrics if policy.enforced else ():
        if measurement := candidate.measurements.get(metric.measure.name):
            yield from metric.judge(measurement, policy.settings)

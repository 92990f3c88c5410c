"""The gate's test of the checks: which findings are new, and whether they fail the candidate."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from msgspec.structs import asdict

from mteval.checks.base import Finding
from mteval.checks.registry import FAILED
from mteval.gate.comparison import KindResult
from mteval.gate.evaluator import Evaluation
from mteval.gate.policy import Policy
from mteval.reasons import Note, Reason
from mteval.stats.resampling import rate_test, sign_test

FEWEST_BROKEN = 6
"""Fewer newly broken segments fail only if their kind is strict, or has a budget."""

FEWEST_TO_DROWN = 30
"""A kind that changes in this many segments, and in more than the others together, stays out of the pool."""


@dataclass(frozen=True)
class Changes:
    """One kind of finding, between a baseline and a candidate. Segments are ids, in the corpus's order."""

    new: Sequence[Finding]
    """The candidate's findings that the baseline lacks."""
    broken: Sequence[str]
    """The segments of those, except any that the baseline has no translation of."""
    mended: Sequence[str]
    having: Sequence[str]
    """All of the candidate's segments that have the kind."""
    strict: bool


@dataclass(frozen=True)
class Breakage:
    results: dict[str, KindResult]
    pooled: KindResult | None
    broken: list[Finding]
    waived: list[Finding]
    reasons: list[Reason]


@dataclass(frozen=True)
class _Test:
    broken: tuple[str, ...]
    mended: int
    p_value: float
    size: int
    """How many segments were broken or mended."""
    noisy: bool
    """Segments were both broken and mended. False alarms come from such tests, so they divide one level."""


def find_changes(
    baseline: Evaluation, candidate: Evaluation, policy: Policy | None = None
) -> tuple[dict[str, Changes], list[Finding]]:
    """The changes by kind, and the new findings that were left out of them for being waived."""
    checker, rows = candidate.evaluator.checker, candidate.evaluator.corpus.rows
    old, new, is_waived = baseline.output, candidate.output, (policy or Policy()).is_waived
    sides = (old, baseline.found), (new, candidate.found)
    before, after = checker.compare(*sides)
    changes, waived = {}, list[Finding]()
    for kind in checker.kinds:
        paired = old.tried & new.tried if kind == FAILED else old.translated & new.translated
        ours, theirs = after.get(kind, ()), before.get(kind, ())
        gained, lost = _lacking(ours, theirs), _lacking(theirs, ours)
        waived += filter(is_waived, gained)
        gained, lost, ours = (list(filterfalse(is_waived, some)) for some in (gained, lost, ours))
        changes[kind] = Changes(
            new=gained,
            broken=[segment for segment in _segments(gained) if paired[rows[segment]]],
            mended=[segment for segment in _segments(lost) if paired[rows[segment]]],
            having=_segments(ours),
            strict=any(finding.strict for finding in gained or lost),
        )
    return changes, waived


def _lacking(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """The `findings` that `others` lack. Strict ones are counted, so losing a second like tag is new."""
    known, lacking = Counter((finding.segment, finding.expected) for finding in others), []
    for finding in findings:
        if known[key := (finding.segment, finding.expected)]:
            known[key] -= finding.strict
        else:
            lacking.append(finding)
    return lacking


def _segments(findings: Iterable[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.segment for finding in findings))


def judge_checks(baseline: Evaluation, candidate: Evaluation, policy: Policy, share: float) -> Breakage:
    """A kind with a budget is held to it, and a strict one to none. The rest are tested alone, and pooled."""
    changes, waived = find_changes(baseline, candidate, policy)
    budgets, tried = policy.settings.max_new, int(candidate.output.tried.sum())
    limits = {kind: budgets.get(kind, 0 if change.strict else None) for kind, change in changes.items()}
    tests = {kind: _test({kind: change}, policy, tried) for kind, change in changes.items()}
    statistical = {kind: change for kind, change in changes.items() if limits[kind] is None}
    quiet = _quiet_kinds({kind: tests[kind].size for kind in statistical})
    several = sum(bool(tests[kind].broken) for kind in quiet) > 1
    pool = _test({kind: changes[kind] for kind in quiet}, policy, tried) if several else None
    noisy = sum(tests[kind].noisy for kind in statistical) + bool(pool and pool.noisy)

    def result(test: _Test, against: Sequence[str], limit: int | None) -> KindResult:
        level = share / max(noisy, 1) if test.noisy else share
        significant = len(test.broken) >= FEWEST_BROKEN and test.p_value <= level
        regressed = significant if limit is None else len(against) > limit
        return KindResult(
            broken=len(against),
            mended=test.mended,
            p_value=test.p_value,
            level=level,
            limit=limit,
            regressed=regressed,
        )

    results, broken, reasons = {}, [], list[Reason]()
    for kind, change in changes.items():
        counted = _counted(change, tests[kind], budgeted=kind in budgets)
        if (against := _segments(counted)) or change.mended:
            results[kind] = result(tests[kind], against, limits[kind])
            broken += counted
            reasons += _remarks("gate.broken", kind, against, results[kind], policy, tried)
    pooled = result(pool, pool.broken, None) if pool else None
    explained = any(results[kind].regressed for kind in quiet if kind in results)
    if pool and pooled and pooled.regressed and not explained:
        reasons = [reason for reason in reasons if reason.effect or reason.subject not in quiet]
        reasons += _remarks("gate.pooled", "", pool.broken, pooled, policy, tried, quiet)
    return Breakage(results, pooled, broken, waived, reasons)


def _quiet_kinds(sizes: Mapping[str, int]) -> list[str]:
    """The kinds to pool. Sizes do not say which side is worse, so choosing by them leaves the test valid."""
    kinds = sorted(sizes, key=sizes.__getitem__)
    while kinds and sizes[kinds[-1]] >= max(FEWEST_TO_DROWN, 1 + sum(sizes[kind] for kind in kinds[:-1])):
        kinds.pop()
    return [kind for kind in sizes if kind in kinds]


def _counted(change: Changes, test: _Test, *, budgeted: bool) -> list[Finding]:
    """The new findings that count against the candidate."""
    if budgeted:
        return list(change.new)
    tested = set() if change.strict else set(test.broken)
    return [finding for finding in change.new if finding.strict or finding.segment in tested]


def _test(changes: Mapping[str, Changes], policy: Policy, tried: int) -> _Test:
    """Test the segments that have any of these kinds: by sign, or against the baseline's rate."""
    if rates := policy.rates:
        having = {segment for change in changes.values() for segment in change.having}
        before = len({segment for kind in changes for segment in rates.having.get(kind, ())})
        new = _segments(finding for change in changes.values() for finding in change.new)
        p_value = rate_test(len(having), tried, before, rates.segments)
        size = before + len(having)
        return _Test(tuple(new), 0, p_value, size, noisy=before > 0 and size >= FEWEST_BROKEN)
    broken = tuple(dict.fromkeys(segment for change in changes.values() for segment in change.broken))
    mended = len({segment for change in changes.values() for segment in change.mended})
    size = len(broken) + mended
    noisy = bool(broken and mended) and size >= FEWEST_BROKEN
    return _Test(broken, mended, sign_test(len(broken), mended), size, noisy)


def _remarks(
    kind: str,
    subject: str,
    segments: Sequence[str],
    result: KindResult,
    policy: Policy,
    tried: int,
    pooled: Sequence[str] = (),
) -> Iterator[Reason]:
    """A reason if the kind regressed, or else a note if more segments broke than were mended."""
    figures = asdict(result)
    if rates := policy.rates:
        had = {segment for each in pooled or [subject] for segment in rates.having.get(each, ())}
        figures |= {"tried": tried, "baseline_rate": len(had) / rates.segments}
    if result.regressed:
        yield Reason(kind, subject, tuple(segments), figures, effect="regressed")
    elif result.broken > result.mended and not rates and subject != FAILED:  # Those have `gate.unscored`.
        yield Note("gate.few-broken", subject, tuple(segments), figures)

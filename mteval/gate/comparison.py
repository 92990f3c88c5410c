"""What a comparison found. Only its findings quote a segment."""

import msgspec

from mteval.checks.base import Finding


class SliceChange(msgspec.Struct, frozen=True, kw_only=True):
    """A metric on part of the test set. `low` and `high` are absent where the part is too small for them."""

    baseline: float
    candidate: float
    delta: float
    low: float | None
    high: float | None


class MetricResult(msgspec.Struct, frozen=True, kw_only=True):
    """`delta` is the candidate less the baseline, and `low` and `high` bound its 95% interval."""

    baseline: float
    candidate: float
    delta: float
    low: float
    high: float
    p_value: float
    """One-sided: how often shuffling makes the candidate look at least this much worse."""
    level: float
    """The largest `p_value` that is significant."""
    margin: float
    detectable: float | None
    """The smallest drop that is caught four times in five; `None` where too few segments differ."""
    span: float
    """The width of the score's usual range."""
    higher_is_better: bool
    gated: bool
    regressed: bool
    """Gated, significantly worse, and worse by at least the margin."""
    improved: bool
    """Significantly better."""


class KindResult(msgspec.Struct, frozen=True, kw_only=True):
    """One kind's newly broken segments, tested against its newly mended ones or held to a `limit`."""

    broken: int
    mended: int
    p_value: float
    level: float
    limit: int | None
    regressed: bool


class Slice(msgspec.Struct, frozen=True, kw_only=True):
    """The segments of one tag or one range of lengths. It explains the verdict and has no part in it."""

    name: str
    segments: int
    metrics: dict[str, SliceChange]


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """The figures behind a verdict."""

    name: str
    segments: int = 0
    changed: int = 0
    """The number of segments whose translation differs."""
    metrics: dict[str, MetricResult] = {}
    broken: list[Finding] = []
    """The findings that the baseline lacks."""
    breakage: dict[str, KindResult] = {}
    """Only the kinds of which a segment was broken or mended."""
    pooled: KindResult | None = None
    """All statistical kinds as one, where more than one broke."""
    waived: list[Finding] = []
    """New findings that a waiver keeps out of `broken`."""
    worst: list[str] = []
    """The ids of the segments that lost most, worst first."""
    by_tag: list[Slice] = []
    by_length: list[Slice] = []

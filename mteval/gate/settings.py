"""The settings of an evaluation: mteval.toml and its `[gate]` table."""

import math

import msgspec

from mteval.checks.settings import CheckSettings
from mteval.corpus.panel import TOEIC
from mteval.errors import InputError
from mteval.io.settings import Settings, require_known
from mteval.metrics.settings import MetricSettings
from mteval.stats.measure import Measure
from mteval.toefl.reader_settings import ReaderSettings

DEFAULT_MARGIN_SHARE = 0.002
SPENDING = ("cost", "characters", "input_tokens", "output_tokens", "latency_median", "latency_p95", "seconds")


class GateSettings(Settings, frozen=True, kw_only=True):
    metrics: tuple[str, ...] | None = None
    """The metrics whose fall fails the gate; by default every one that is scored."""
    alpha: float = 0.05
    """The chance of a false alarm that is accepted."""
    margin: dict[str, float] = msgspec.field(default_factory=dict)
    """By metric, the smallest drop that matters, in the metric's own units."""
    max_new: dict[str, int] = msgspec.field(default_factory=dict)
    """By kind of check, its budget: the most newly broken segments that pass, whatever was mended."""
    max_ratio: dict[str, float] = msgspec.field(default_factory=dict)
    """By measure of speed or cost, how many times the baseline's figure may pass."""
    min_toeic: float | None = None
    by_document: bool = False
    """Resample whole documents in place of segments."""
    seed: int = 12345

    def __post_init__(self) -> None:
        if self.metrics is not None and not self.metrics:
            raise InputError("`metrics` is empty, so nothing would be gated. Name one, or remove the key.")
        if not 0.0001 <= self.alpha <= 0.5:
            raise InputError(f"`alpha` is {self.alpha:g}; it must be from 0.0001 to 0.5, such as 0.05.")
        for name, margin in self.margin.items():
            if not 0 <= margin < math.inf:
                raise InputError(f"The margin of `{name}` is {margin:g}; it must be a number from 0 up.")
        for kind, limit in self.max_new.items():
            if limit < 0:
                raise InputError(f"`max_new` allows {limit} segments to be {kind}; it must be 0 or more.")
        require_known(self.max_ratio, SPENDING, "measure of speed or cost, as `max_ratio` takes")
        for name, ratio in self.max_ratio.items():
            if not 1 <= ratio < math.inf:
                raise InputError(f"`max_ratio` is {ratio:g} for `{name}`; it must be 1 or more, such as 1.5.")
        if self.min_toeic is not None and not TOEIC.low <= self.min_toeic <= TOEIC.high:
            raise InputError(f"`min_toeic` is {self.min_toeic:g}; TOEIC scores run from 10 to 990.")
        if self.seed < 0:
            raise InputError(f"`seed` is {self.seed}; it must be 0 or more.")

    def margin_of(self, measure: Measure) -> float:
        return self.margin.get(measure.name, DEFAULT_MARGIN_SHARE * measure.span)


class EvaluationSettings(Settings, frozen=True, kw_only=True):
    """mteval.toml"""

    gate: GateSettings = msgspec.field(default_factory=GateSettings)
    metrics: MetricSettings = msgspec.field(default_factory=MetricSettings)
    checks: CheckSettings = msgspec.field(default_factory=CheckSettings)
    reader: ReaderSettings | None = None
    withhold_text: bool = False
    """As the key of corpus.toml, for every corpus and study."""

"""The `[gate]` table of mteval.toml."""

import math
from collections.abc import Collection, Iterable

import msgspec

from mteval.corpus.panel import TOEIC
from mteval.errors import InputError
from mteval.gate.records import KINDS
from mteval.io.settings import Settings, suggest
from mteval.stats.measure import Measure

DEFAULT_MARGIN_SHARE = 0.002

# Measures that only some corpora have. Naming one is no mistake where this corpus lacks it.
_OCCASIONAL = ("toeic", "reading")


class GateSettings(Settings, frozen=True, kw_only=True):
    metrics: tuple[str, ...] | None = None
    """The metrics whose fall fails the gate; by default every one that is scored."""
    alpha: float = 0.05
    """The chance of a false alarm that is accepted."""
    margin: dict[str, float] = msgspec.field(default_factory=dict)
    """By metric, the smallest drop that matters, in the metric's own units."""
    max_new: dict[str, int] = msgspec.field(default_factory=dict)
    """By kind of breakage, the most newly broken segments that may pass, whatever was mended."""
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
            if kind not in KINDS:
                raise InputError(f"`{kind}` in `max_new` is not a kind of breakage. {suggest(kind, KINDS)}")
            if limit < 0:
                raise InputError(f"`max_new` allows {limit} segments to be {kind}; it must be 0 or more.")
        if self.min_toeic is not None and not TOEIC.low <= self.min_toeic <= TOEIC.high:
            raise InputError(f"`min_toeic` is {self.min_toeic:g}; TOEIC scores run from 10 to 990.")
        if self.seed < 0:
            raise InputError(f"`seed` is {self.seed}; it must be 0 or more.")

    def margin_of(self, measure: Measure) -> float:
        return self.margin.get(measure.name, DEFAULT_MARGIN_SHARE * measure.span)

    def _require_known(self, scored: Iterable[str]) -> None:
        """Refuse a metric's name that is neither scored nor one that only some corpora have."""
        known = {*scored, *_OCCASIONAL}
        for key, names in (("metrics", self.metrics or ()), ("margin", self.margin)):
            for name in names:
                if name not in known:
                    raise InputError(
                        f"The gate's `{key}` names `{name}`, which is not scored. {suggest(name, known)}"
                    )

    def gated(self, scored: Collection[str]) -> list[str]:
        """Those of `scored` that are gated: at least one."""
        self._require_known(scored)
        wanted = self.metrics or scored
        if names := [name for name in scored if name in wanted]:
            return names
        raise InputError(
            f"No metric would be gated on this test set, whose metrics are: {', '.join(scored)}. "
            "Add one of them to `metrics` under [gate]."
        )

"""Metrics from outside, such as COMET: one number per segment, and their mean as the score."""

import hashlib
import json
import reprlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mteval.corpus.corpus import require_sources
from mteval.engines.functions import call_function
from mteval.engines.process import run_lines
from mteval.errors import RunError
from mteval.io.digests import digest_files, named_files
from mteval.metrics.base import Context
from mteval.metrics.settings import ExternalSettings
from mteval.stats.measure import Measure, mean_score, mean_statistics

_ROUNDING = 1e-6


class ExternalMetric:
    def __init__(self, name: str, settings: ExternalSettings, context: Context) -> None:
        if settings.needs_source:
            require_sources(context.segments, f"The metric `{name}`", ", or set `needs_source = false`")
        self._settings, self._context = settings, context
        self._identity = _identity(settings, context.workspace.root)
        self._cache = context.workspace.cached("metrics")
        version = f"|version:{settings.version}" if settings.version else ""
        signature = f"external:{name}{version}|id:{self._identity[:12]}"
        low, high = settings.range
        self.measure = Measure(name, signature, mean_score, high - low, settings.higher_is_better, low)

    def statistics(self, hypotheses: Sequence[str]) -> np.ndarray:
        """Sends all uncached segments in one call, so that a model is loaded only once for each system."""
        hidden = {} if self._settings.needs_source else {"source": None}
        segments = zip(self._context.segments, hypotheses, strict=True)
        # A request is all that the metric is told, and so all that its value is cached under.
        requests = [segment.request(self._context.pair, text) | hidden for segment, text in segments]
        keys = [_digest([self._identity, request]) for request in requests]
        values = {key: value for key in keys if (value := self._cache.get(key)) is not None}
        missing = {key: position for position, key in enumerate(keys) if key not in values}
        self._context.workspace.advance(len(keys) - len(missing))
        if missing:
            replies = self._ask([requests[position] for position in missing.values()])
            fresh = dict(zip(missing, map(self._number, replies, missing.values()), strict=True))
            self._cache.update(fresh)
            values |= fresh
        return mean_statistics([values[key] for key in keys])

    def _ask(self, requests: list[dict[str, object]]) -> Sequence[object]:
        settings, workspace = self._settings, self._context.workspace
        root, advance = workspace.root, workspace.advance
        if not settings.callable:
            # JSON in ASCII survives any locale, and any line break in the text.
            lines = [json.dumps(request) for request in requests]
            return run_lines(settings.command, lines, cwd=root, timeout=settings.timeout, advance=advance)
        count = len(requests)
        result = call_function(settings.callable, root, requests, timeout=settings.timeout)
        if not isinstance(result, list | tuple) or len(result) != count:
            got = f"{len(result)} values" if isinstance(result, list | tuple) else reprlib.repr(result)
            raise RunError(
                f"The metric `{self.measure.name}` returned {got} for {count} segments. "
                "Return a list with one number for each."
            )
        advance(count)
        return result

    def _number(self, reply: Any, position: int) -> float:
        low, high = self._settings.range
        slack = _ROUNDING * self.measure.span
        try:
            if low - slack <= (value := float(reply)) <= high + slack:
                return value
        except (TypeError, ValueError, OverflowError):
            pass
        raise RunError(
            f"The metric `{self.measure.name}` gave {reprlib.repr(reply)} for segment "
            f"{self._context.segments[position].id}. Each value must be a number in its `range`, "
            f"from {low:g} to {high:g}."
        )


def _identity(settings: ExternalSettings, root: Path) -> str:
    """A digest of the metric's settings, of its `files`, and of the code that it runs."""
    files = [root / name for name in settings.files] + named_files(root, settings.command, settings.callable)
    definition = [settings.command, settings.callable, settings.version, settings.range]
    return _digest([*definition, digest_files(files)])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()

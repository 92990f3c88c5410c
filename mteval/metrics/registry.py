"""Metrics by name: built in, defined in the settings, or offered by an installed package."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np

from mteval.corpus.codes import span_with_codes
from mteval.corpus.corpus import Need, Segment, is_many, require_sources, rows_with
from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.errors import InputError, RunError
from mteval.io.settings import suggest
from mteval.metrics.base import Comment, Context, Measurement, Metric, Reviewer, Scorer
from mteval.metrics.bleu import Bleu, short_line_notes
from mteval.metrics.chrf import Chrf
from mteval.metrics.settings import CORPUS_METRICS, ExternalSettings
from mteval.metrics.tokenizers import Tokenizer, choose_tokenizer, load_sentencepiece, load_tokenizer
from mteval.reasons import Note, Reason

if TYPE_CHECKING:
    from mteval.gate.comparison import MetricResult

ENTRY_POINTS = "mteval.metrics"
MAX_REFERENCES = 256
_UNREVIEWED = "gate.unreviewed"
_MAX_CELLS = 2**25  # A segment is indexed whole, so this bounds the memory that one can take.


@dataclass(frozen=True)
class Entry:
    """A metric that is chosen by name. It is given only the segments that have what it `needs`."""

    build: Callable[[Context], Scorer]
    needs: frozenset[Need] = frozenset({"references"})
    slow: bool = False
    """Whether it gets a progress bar, which it moves with `Workspace.advance`."""
    outside: bool = False
    """As `Metric.calls_outside`."""


def _tokenizer(context: Context) -> Tokenizer:
    references = [segment.references[0] for segment in context.segments]
    return load_tokenizer(context.settings.tokenizer or choose_tokenizer(context.pair.target, references))


def _spbleu(context: Context) -> Scorer:
    model = context.workspace.root / (context.settings.sentencepiece or "")
    return Bleu(context.references, load_sentencepiece(model), "spbleu")


def _ter(context: Context) -> Scorer:
    from mteval.metrics.ter import Ter

    return Ter(context.references, _tokenizer(context), context.workspace.advance)


def _judge(context: Context) -> Scorer:
    from mteval.metrics.judge import Judge

    require_sources(context.segments, "The metric `judge`")
    return Judge(context)


def _meaning(context: Context) -> Scorer:
    from mteval.metrics.meaning import Meaning

    return Meaning(context)


METRICS = {
    "bleu": Entry(lambda context: Bleu(context.references, _tokenizer(context))),
    "chrf": Entry(lambda context: Chrf(context.references)),
    "chrf++": Entry(lambda context: Chrf(context.references, word_order=2)),
    "ter": Entry(_ter, slow=True),
    "spbleu": Entry(_spbleu),
    "meaning": Entry(_meaning, slow=True, outside=True),
    "judge": Entry(_judge, frozenset(), slow=True, outside=True),
}


class SegmentMetric(Metric):
    """Runs a `Scorer` on the `rows` that have what it needs, and leaves the other rows uncounted."""

    def __init__(self, name: str, entry: Entry, context: Context, rows: Sequence[int]) -> None:
        self._entry, self._rows = entry, rows
        segments = [context.segments[row] for row in rows]
        self._context = replace(context, segments=context.corpus.uncoded_segments(segments))
        self._scorer = entry.build(self._context)
        self.measure, self.calls_outside = self._scorer.measure, entry.outside
        if context.corpus.coded:
            self.measure = replace(self.measure, signature=f"{self.measure.signature}|codes:dropped")
        if self.measure.name != name:
            raise RunError(f"The plugin `{name}` calls its measure `{self.measure.name}`. They must agree.")

    def evaluate(self, output: Output) -> Measurement:
        label, workspace = f"Scoring {output.name} with {self.measure.name}", self._context.workspace
        with workspace.tracking(label, len(self._rows)) if self._entry.slow else nullcontext():
            texts = self._context.corpus.uncoded(output.texts(self._rows))
            scored = np.asarray(self._scorer.statistics(texts))
        statistics = np.zeros((len(output.hypotheses), scored.shape[1]), scored.dtype)
        counted = np.zeros(len(statistics), bool)
        statistics[self._rows], counted[self._rows] = scored, output.translated[self._rows]
        statistics[~counted] = 0
        if not isinstance(self._scorer, Reviewer):
            notes = short_line_notes(self.measure, statistics, output.name)
            return Measurement(statistics, counted, notes=notes)
        reviewed = zip(self._rows, self._scorer.review(texts), strict=True)
        reviews = {row: review for row, review in reviewed if counted[row]}
        skipped = [row for row, review in reviews.items() if review is None]
        counted[skipped], ids = False, tuple(self._context.corpus.segments[row].id for row in skipped)
        notes = [Note(_UNREVIEWED, self.measure.name, ids, {"system": output.name})] if ids else []
        comments = {row: self._placed(c, output.hypotheses[row] or "") for row, c in reviews.items() if c}
        return Measurement(statistics, counted, comments=comments, notes=notes)

    def _placed(self, comments: tuple[Comment, ...], text: str) -> tuple[Comment, ...]:
        """The comments with their spans moved to fit `text`, whose inline codes the reviewer did not see."""
        if not self._context.corpus.coded:
            return comments
        return tuple(
            Comment(c.severity, c.reason, c.span and span_with_codes(text, c.span)) for c in comments
        )

    def interpret(self, before: Measurement, after: Measurement, result: "MetricResult") -> Iterator[Reason]:
        """An error if a gated reviewer judged too few segments, since bad ones could hide among the rest."""
        if not (result.gated and isinstance(self._scorer, Reviewer)):
            return
        judged = int((before.counted & after.counted).sum())
        old, new = (sum(len(n.segments) for n in m.notes if n.kind == _UNREVIEWED) for m in (before, after))
        if 2 * judged < len(self._rows) or is_many(new - old, len(self._rows)):
            figures = {"judged": judged, "segments": len(self._rows)}
            yield Reason("gate.little-reviewed", self.measure.name, figures=figures, effect="failed")

    def try_once(self) -> str:
        """Score one reference, or else a source, without the cache, which would hide a broken metric."""
        context = self._context
        segment = next((each for each in context.segments if each.source), context.segments[0])
        uncached = replace(context, segments=[segment], workspace=Workspace(context.workspace.root))
        statistics = self._entry.build(uncached).statistics(segment.references[:1] or [segment.source])
        return f"{float(self.measure.score(statistics.sum(axis=0))):.4g}"


def build_metrics(context: Context) -> list[Metric]:
    """The metrics that the settings name, and then a project's `CORPUS_METRICS`, such as the TOEIC mark."""
    _require_within_limits(context.segments)
    builders = (import_module(module).build for module in CORPUS_METRICS.values()) if context.project else ()
    brought: list[Metric] = [metric for build in builders if (metric := build(context))]
    wanted = wanted_rows(brought, len(context.segments))
    named: list[Metric] = []
    for name in context.settings.names:
        built_in = name in METRICS and name not in context.settings.external
        entry = METRICS[name] if built_in else _from_outside(name, context)
        if rows := rows_with(entry.needs, context.segments, wanted):
            named.append(SegmentMetric(name, entry, context, rows))
    return named + brought


def are_self_contained(metrics: Sequence[Metric]) -> bool:
    """Whether they need no model, program, cache or progress display, so that a worker can run them."""
    quick = {name for name, entry in METRICS.items() if not (entry.slow or entry.outside)}
    return all(metric.measure.name in quick for metric in metrics)


def wanted_rows(metrics: Sequence[Metric], count: int) -> list[int]:
    """The rows that systems translate: all, unless a metric's short test leaves some out."""
    masks = [np.ones(count, bool), *(metric.wanted for metric in metrics if metric.wanted is not None)]
    return np.flatnonzero(np.all(masks, axis=0)).tolist()


def unreferenced_notes(segments: Sequence[Segment]) -> list[Note]:
    ids = tuple(segment.id for segment in segments if not segment.references)
    return [Note("gate.unreferenced", segments=ids)] if 0 < len(ids) < len(segments) else []


def _require_within_limits(segments: Sequence[Segment]) -> None:
    for segment in segments:
        if (count := len(segment.references)) > MAX_REFERENCES:
            raise InputError(f"Segment {segment.id} has {count} references. Give it 1 to {MAX_REFERENCES}.")
        if count > 1 and sum(map(len, segment.references)) * count > _MAX_CELLS:
            raise InputError(
                f"The {count} references of segment {segment.id} are longer in all than the limit of "
                f"{_MAX_CELLS // count:,} characters for so many. Split the segment, or keep fewer."
            )


def _from_outside(name: str, context: Context) -> Entry:
    """A metric from [metrics.external], or a plugin: such settings, or a function that builds a `Scorer`."""
    from mteval.engines.plugins import find_plugin, plugin_names
    from mteval.metrics.external import ExternalMetric

    definition = context.settings.external.get(name) or find_plugin(ENTRY_POINTS, name)
    if definition is None:
        known = [*METRICS, *context.settings.external, *plugin_names(ENTRY_POINTS)]
        raise InputError(f"There is no metric `{name}`. {suggest(name, known)}")
    if isinstance(definition, ExternalSettings):
        return Entry(lambda context: ExternalMetric(name, definition, context), slow=True, outside=True)
    return Entry(definition, outside=True)

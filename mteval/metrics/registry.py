"""Metrics by name: built in, defined in the settings, or offered by an installed package."""

from collections.abc import MutableMapping, Sequence
from pathlib import Path

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.errors import InputError, RunError
from mteval.io.progress import Advance, ignore_progress
from mteval.io.settings import suggest
from mteval.metrics.base import Context, Metric
from mteval.metrics.bleu import Bleu
from mteval.metrics.chrf import Chrf
from mteval.metrics.settings import BUILT_IN, ExternalSettings, MetricSettings
from mteval.metrics.tokenizers import Tokenizer, choose_tokenizer, load_sentencepiece, load_tokenizer

ENTRY_POINTS = "mteval.metrics"
MAX_REFERENCES = 256
_MAX_CELLS = 2**25  # A segment's index has a row for each character and a column for each reference.


def build_metrics(
    segments: Sequence[Segment],
    pair: Pair,
    settings: MetricSettings,
    *,
    root: Path = Path(),
    cache: MutableMapping[str, float] | None = None,
    advance: Advance = ignore_progress,
) -> list[Metric]:
    """The metrics of `settings.names`, in that order. Only those in `settings.slow` call `advance`."""
    _require_references(segments)
    context = Context(segments, pair, root, {} if cache is None else cache, advance)
    return [_build(name, settings, context) for name in settings.names]


def _require_references(segments: Sequence[Segment]) -> None:
    if not segments:
        raise InputError("There are no segments to score.")
    for segment in segments:
        if not 0 < (count := len(segment.references)) <= MAX_REFERENCES:
            raise InputError(f"Segment {segment.id} has {count} references. Give it 1 to {MAX_REFERENCES}.")
        if count > 1 and sum(map(len, segment.references)) * count > _MAX_CELLS:
            raise InputError(
                f"The {count} references of segment {segment.id} are longer in all than the limit of "
                f"{_MAX_CELLS // count:,} characters for so many. Split the segment, or keep fewer."
            )


def _build(name: str, settings: MetricSettings, context: Context) -> Metric:
    references = [segment.references for segment in context.segments]
    if name == "bleu":
        return Bleu(references, _tokenizer(settings, context))
    if name == "spbleu" and settings.sentencepiece:
        return Bleu(references, load_sentencepiece(context.root / settings.sentencepiece), name)
    if name in ("chrf", "chrf++"):
        return Chrf(references, word_order=name.count("+"))
    if name == "ter":
        from mteval.metrics.ter import Ter

        return Ter(references, _tokenizer(settings, context), context.advance)
    return _from_outside(name, settings, context)


def _tokenizer(settings: MetricSettings, context: Context) -> Tokenizer:
    references = [segment.references[0] for segment in context.segments]
    return load_tokenizer(settings.tokenizer or choose_tokenizer(context.pair.target, references))


def _from_outside(name: str, settings: MetricSettings, context: Context) -> Metric:
    """An entry point is an `ExternalSettings`, or a function from a `Context` to a `Metric`."""
    from mteval.engines.plugins import find_plugin, plugin_names
    from mteval.metrics.external import ExternalMetric

    definition = settings.external.get(name) or find_plugin(ENTRY_POINTS, name)
    if definition is None:
        known = [*BUILT_IN, *settings.external, *plugin_names(ENTRY_POINTS)]
        raise InputError(f"There is no metric `{name}`. {suggest(name, known)}")
    if isinstance(definition, ExternalSettings):
        return ExternalMetric(name, definition, context)
    metric: Metric = definition(context)
    if metric.measure.name != name:
        raise RunError(f"The plugin `{name}` calls its measure `{metric.measure.name}`. They must agree.")
    return metric

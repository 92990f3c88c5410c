"""Readying plain files and lists for evaluation, with settings from options and, on request, a project."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec.structs import asdict, replace

from mteval.corpus.corpus import Corpus
from mteval.corpus.output import Output
from mteval.engines.secrets import redact_outputs
from mteval.gate.settings import EvaluationSettings, GateSettings
from mteval.io.settings import convert_settings, require_lists
from mteval.metrics.scoring import Metrics, metric_settings
from mteval.metrics.settings import MetricSettings


@dataclasses.dataclass(frozen=True)
class Plain:
    """A test set and its outputs from outside a project, with the settings to judge them by."""

    corpus: Corpus
    outputs: Sequence[Output]
    """Without any secret that they held."""
    settings: EvaluationSettings
    gated_pairs: int
    restricted: bool
    """Whether their text must be withheld."""
    root: Path
    """The folder that paths in the settings start from."""


def prepare_plain(
    corpus: Corpus,
    outputs: Sequence[Output],
    project: str | Path | None,
    *,
    metrics: Metrics = None,
    gate: Mapping[str, object] | None = None,
    glossary: str | Path | None = None,
    off: Sequence[str] = (),
    withhold_text: bool = False,
    root: Path = Path(),
) -> Plain:
    """Each option that is given outranks the setting of the `project`, a folder."""
    require_lists(off=off)
    defaults, gated_pairs = EvaluationSettings(), 1
    if project is not None:
        from mteval.project.project import find_project

        found = find_project(project)
        defaults, gated_pairs = found.settings, found.gated_pairs
        # Plain files may be any of the project's test sets of their pair.
        alike = (name for name in found.folders if found.pair(name) == corpus.pair)
        withhold_text = withhold_text or defaults.withhold_text or any(map(found.withholds_text, alike))
        if not isinstance(metrics, MetricSettings):
            root = found.root
        elif root == Path() and not metrics.external:  # Settings with paths of their own stand alone.
            metrics, root = _overridden_metrics(defaults.metrics, metrics), found.root
    settings = replace(
        defaults,
        gate=_overridden_gate(defaults.gate, gate or {}),
        metrics=metric_settings(metrics, defaults.metrics),
        checks=replace(defaults.checks, off=(*defaults.checks.off, *off)),
    )
    if glossary:
        corpus = dataclasses.replace(corpus, settings=replace(corpus.settings, glossary=str(glossary)))
    outputs = [dataclasses.replace(each, hypotheses=redact_outputs(each.hypotheses)) for each in outputs]
    return Plain(corpus, outputs, settings, gated_pairs, withhold_text, root)


def _overridden_metrics(settings: MetricSettings, given: MetricSettings) -> MetricSettings:
    """Only the keys that `given` sets, so that choosing a tokenizer takes no metric out of the gate."""
    unset = asdict(MetricSettings())
    return replace(settings, **{key: value for key, value in asdict(given).items() if value != unset[key]})


def _overridden_gate(settings: GateSettings, given: Mapping[str, object]) -> GateSettings:
    """`None` keeps a setting, and a table such as `max_new` is changed key by key."""
    values = asdict(settings)
    for key, value in given.items():
        if isinstance(value, Mapping) and isinstance(values.get(key), dict):
            values[key] = {**values[key], **value}
        elif value is not None:
            values[key] = value
    return convert_settings(values, GateSettings, "The gate's settings")

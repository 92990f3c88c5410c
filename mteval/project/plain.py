"""The settings for plain files and lists, which come from options and, on request, from a project."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from dataclasses import replace as replace_fields
from pathlib import Path

from msgspec.structs import asdict, replace

from mteval.corpus.corpus import Corpus
from mteval.corpus.output import Output
from mteval.engines.secrets import redact_outputs
from mteval.gate.settings import EvaluationSettings, GateSettings
from mteval.io.settings import convert_settings, require_lists
from mteval.metrics.scoring import Metrics, metric_settings
from mteval.metrics.settings import MetricSettings


@dataclass(frozen=True)
class PlainOptions:
    """Each one that is given outranks the project's."""

    metrics: Metrics = None
    gate: Mapping[str, object] = field(default_factory=dict)
    glossary: str | Path | None = None
    off: Sequence[str] = ()
    project: str | Path | None = None
    withhold_text: bool = False
    root: Path = Path()
    """Where the paths in `metrics` start."""


@dataclass(frozen=True)
class PlainSetup:
    corpus: Corpus
    outputs: Sequence[Output]
    settings: EvaluationSettings
    family: int
    restricted: bool
    root: Path


def plain_setup(corpus: Corpus, outputs: Sequence[Output], options: PlainOptions) -> PlainSetup:
    require_lists(off=options.off)
    defaults, family, restricted, root = EvaluationSettings(), 1, options.withhold_text, options.root
    if options.project is not None:
        from mteval.project.project import find_project

        project = find_project(options.project)
        defaults, family = project.settings, project.gated_pairs
        # Plain files may be any of the project's test sets of their pair.
        alike = (name for name in project.folders if project.pair(name) == corpus.pair)
        restricted = restricted or defaults.withhold_text or any(map(project.withholds_text, alike))
        root = root if isinstance(options.metrics, MetricSettings) and root != Path() else project.root
    settings = replace(
        defaults,
        gate=_overridden(defaults.gate, options.gate),
        metrics=metric_settings(options.metrics, defaults.metrics),
        checks=replace(defaults.checks, off=(*defaults.checks.off, *options.off)),
    )
    if options.glossary:
        corpus = replace_fields(corpus, settings=replace(corpus.settings, glossary=str(options.glossary)))
    return PlainSetup(corpus, list(map(_without_secrets, outputs)), settings, family, restricted, root)


def _overridden(settings: GateSettings, given: Mapping[str, object]) -> GateSettings:
    """`None` keeps a setting, and a table such as `max_new` is changed key by key."""
    values = asdict(settings)
    for key, value in given.items():
        if isinstance(value, Mapping) and isinstance(values.get(key), dict):
            values[key] = {**values[key], **value}
        elif value is not None:
            values[key] = value
    return convert_settings(values, GateSettings, "The gate's settings")


def _without_secrets(output: Output) -> Output:
    texts = redact_outputs(output.texts(range(len(output.hypotheses))))
    pairs = zip(output.hypotheses, texts, strict=True)
    return replace_fields(output, hypotheses=[None if given is None else text for given, text in pairs])

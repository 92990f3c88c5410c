"""A marking, made ready for one corpus. Learners and systems go through the same code."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.output import Output
from mteval.errors import InputError, RunError, withholding
from mteval.io.cache import open_cache
from mteval.io.progress import Advance, Track, ignore_progress, untracked
from mteval.io.settings import PROJECT_FILE, load_settings, project_root, project_withholds
from mteval.metrics.base import Context, Metric, Workspace
from mteval.metrics.registry import build_metrics
from mteval.metrics.settings import MetricSettings
from mteval.reasons import Note
from mteval.toeic.marking import OVERLAP, mark_texts
from mteval.toeic.scale import Marking, Scale, digest
from mteval.toeic.tables import PanelCells

Answers = Sequence[Sequence[str]]
"""For each segment, any number of translations."""

WITHOUT_MODEL = ("checked", *OVERLAP)
_ANSWERS_PER_BATCH = 10_000

# The marking `meaning`. Its marks are high, so a false alarm costs more than it does under `checked`.
_OVERLAP_WEIGHT = 0.4
_WITH_RULE, _WITHOUT_RULE = 1 / 4, 16
"""Powers of the probability of contradiction: beside a rule a doubt is enough; alone, it must be sure."""
_ENOUGH_ORDER = 0.5


class Marker:
    """Gives marks from 0 to 1, each of which depends only on one answer and its segment."""

    def __init__(self, context: Context, name: str, strict: bool = False) -> None:
        self._context, self.corpus = context, context.corpus
        self.notes: list[Note] = []
        self.marking = Marking(name, strict, context.pair.target)
        self._mark: Callable[[Sequence[Segment], Answers], np.ndarray]
        if name in OVERLAP:
            self._mark, signature = self._overlap, ""
        elif name == "checked":
            from mteval.toeic.deductions import rules_signature

            self._mark, signature = self._checked, rules_signature()
        elif name == "meaning" and name not in context.settings.external:
            self._mark, signature = self._meaning, self._find_models()
        else:
            self._mark, signature = self._by_metric, self._metric_signature()
        self.marking = msgspec.structs.replace(self.marking, signature=signature)

    def marks(self, segments: Sequence[Segment], answers: Answers) -> list[np.ndarray]:
        """Each segment's marks: 0 for an empty answer, and NaN for one that a judge could not mark."""
        segments, answers = self.corpus.uncoded_segments(segments), list(map(self.corpus.uncoded, answers))
        distinct = [[text for text in dict.fromkeys(texts) if text.strip()] for texts in answers]
        values = iter(self._mark(segments, distinct).tolist() if any(distinct) else ())
        tables = ({text: next(values) for text in texts} for texts in distinct)
        return [
            np.array([table.get(text, 0.0) for text in texts])
            for table, texts in zip(tables, answers, strict=True)
        ]

    def _overlap(self, segments: Sequence[Segment], answers: Answers) -> np.ndarray:
        name = self.marking.name if self.marking.name in OVERLAP else "chrf"
        marking = msgspec.structs.replace(self.marking, name=name)
        return np.concatenate(mark_texts(marking, answers, [segment.references for segment in segments]))

    def _checked(self, segments: Sequence[Segment], answers: Answers) -> np.ndarray:
        from mteval.toeic.deductions import find_deductions

        cut = find_deductions(self.corpus, segments, answers)
        return np.asarray(
            self._overlap(segments, answers) * ~(cut.void | cut.reversed) * cut.order * cut.length
        )

    def _find_models(self) -> str:
        """Their signature. They are loaded only when a mark is not in the cache."""
        from mteval.meaning.entailment import entailment_model
        from mteval.meaning.similarity import similarity_model
        from mteval.toeic.deductions import rules_signature

        settings, workspace = self._context.settings.meaning, self._context.workspace
        self._similarity = similarity_model(settings, workspace)
        self._entailment = entailment_model(settings, self.marking.language, workspace)
        if self._entailment is None:
            figures = {"language": self.marking.language}
            self.notes.append(Note("meaning.similarity-alone", "marking", figures=figures))
        entailment = self._entailment.signature if self._entailment else "entailment:none"
        return f"{rules_signature()}|{self._similarity.signature}|{entailment}"

    def _meaning(self, segments: Sequence[Segment], answers: Answers) -> np.ndarray:
        """The models forgive bad grammar, which is what tells learners apart, so overlap counts too."""
        from mteval.toeic.deductions import find_deductions

        each, texts = _flat(segments, answers)
        references, track = [segment.references for segment in each], self._context.workspace.track
        with track("Reading for similarity", len(texts)) as advance:
            similarity = self._similarity.similarities(references, texts, advance=advance)
        cut = find_deductions(self.corpus, segments, answers)
        reversal = cut.reversed.astype(float)
        if self._entailment:
            with track("Reading for contradiction", len(texts)) as advance:
                found = self._entailment.contradictions(references, texts, self.marking.language, advance)
            chances = np.array([contradiction.probability for contradiction in found])
            reversal = chances ** np.where(cut.reversed, _WITH_RULE, _WITHOUT_RULE)
        marks = _OVERLAP_WEIGHT * self._overlap(segments, answers) + (1 - _OVERLAP_WEIGHT) * similarity
        order = np.minimum(cut.order / _ENOUGH_ORDER, 1)
        return np.asarray(marks * ~cut.void * (1 - reversal) * order * cut.length)

    def _metric(self, segments: Sequence[Segment]) -> Metric:
        try:
            settings = msgspec.structs.replace(self._context.settings, chosen=(self.marking.name,))
            settings.__post_init__()
            corpus = replace(self.corpus, segments=tuple(segments))
            return build_metrics(Context(corpus, corpus.segments, settings, self._context.workspace))[0]
        except (InputError, ValueError) as problem:
            raise InputError(
                f"`{self.marking.name}` cannot be the marking. {str(problem).rstrip('.')}. A marking is "
                f"{', '.join(WITHOUT_MODEL)}, meaning, or a metric of the project that holds the corpus."
            ) from None

    def _metric_signature(self) -> str:
        """Without the count of references, which changes as a corpus grows. A scale knows its own."""
        if self.marking.strict:
            raise InputError(f"`strict` does not apply to the metric `{self.marking.name}`. Leave it out.")
        referenced = [segment for segment in self.corpus.segments if segment.references]
        if not referenced:
            raise InputError(f"`{self.corpus.name}` has no references, so nothing can be marked. Add some.")
        fields = self._metric(referenced).measure.signature.split("|")
        return "|".join(field for field in fields if not field.startswith("nrefs:"))

    def _by_metric(self, segments: Sequence[Segment], answers: Answers) -> np.ndarray:
        """All the answers go as one output, so that an outside program is started once."""
        each, texts = _flat(segments, answers)
        metric = self._metric(each)
        measure, measurement = metric.measure, metric.evaluate(Output("answers", texts))
        shares = np.clip((measure.score(measurement.statistics) - measure.lowest) / measure.span, 0, 1)
        return np.where(measurement.counted, shares if measure.higher_is_better else 1 - shares, np.nan)


def _flat(segments: Sequence[Segment], answers: Answers) -> tuple[list[Segment], list[str]]:
    """Every answer, and the segment of each."""
    each = [segment for segment, texts in zip(segments, answers, strict=True) for _ in texts]
    return each, [text for texts in answers for text in texts]


class _ProjectMetrics(msgspec.Struct):
    """The one table of mteval.toml that a marking reads."""

    metrics: MetricSettings = msgspec.field(default_factory=MetricSettings)


@contextmanager
def open_marker(
    corpus: Corpus, name: str, strict: bool = False, track: Track = untracked
) -> Iterator[Marker]:
    """With the metrics and the cache of the project that holds the corpus, or else the current folder."""
    root = None if name in WITHOUT_MODEL else project_root(corpus.folder) or project_root(Path())
    settings = load_settings(root / PROJECT_FILE, _ProjectMetrics) if root else _ProjectMetrics()
    hidden = withholding(is_restricted(corpus), f"The marking `{name}`", "Try it on a public corpus.")
    with open_cache(root) if root else nullcontext() as cache, hidden:
        workspace = Workspace(root or Path(), cache, track)
        yield Marker(Context(corpus, corpus.segments, settings.metrics, workspace), name, strict)


def is_restricted(corpus: Corpus) -> bool:
    return corpus.settings.withhold_text or project_withholds(corpus.folder)


def mark_answers(
    marker: Marker, segments: Sequence[Segment], answers: PanelCells[str], advance: Advance = ignore_progress
) -> PanelCells[float]:
    """The marks of answers to those of `segments` that have a reference. `advance` counts answers."""
    given: dict[str, dict[str, str]] = {}
    for (learner, name), text in answers.values.items():
        given.setdefault(name, {})[learner] = text
    asked = [segment for segment in segments if segment.id in given and segment.references]
    size = max(1, _ANSWERS_PER_BATCH // max(map(len, given.values()), default=1))
    marks: dict[tuple[str, str], float] = {}
    for start in range(0, len(asked), size):
        batch = asked[start : start + size]
        texts = [list(given[segment.id].values()) for segment in batch]
        for segment, row in zip(batch, marker.marks(batch, texts), strict=True):
            marks.update(zip(((who, segment.id) for who in given[segment.id]), row.tolist(), strict=True))
        advance(sum(map(len, texts)))
    made = {key: mark for key, mark in marks.items() if not math.isnan(mark)}
    if len(made) == len(marks):
        return PanelCells(made, answers.notes)
    figures = {"left_out": len(marks) - len(made), "total": len(marks)}
    if 2 * len(made) < len(marks):
        raise RunError(
            f"`{marker.marking.name}` could mark only {len(made)} of {len(marks)} translations, "
            "which is too few to rest on. Try it with `mteval check`."
        )
    return PanelCells(made, (*answers.notes, Note("toeic.unmarked", marker.marking.name, figures=figures)))


def mark_system(
    scale: Scale, marker: Marker, segments: Sequence[Segment], hypotheses: Sequence[str]
) -> tuple[dict[str, float], tuple[Note, ...]]:
    """A system's mark on each of `segments` that the scale knows, selected or not, by id."""
    scale.require_marked_by(marker.marking)
    scale.require_segments(segments)
    known = {(segment.id, segment.digest) for segment in scale.segments}
    pairs = zip(segments, hypotheses, strict=True)
    answers = {("", s.id): text for s, text in pairs if (s.id, digest(s)) in known}
    cells = mark_answers(marker, segments, PanelCells(answers))
    return {name: mark for (_, name), mark in cells.values.items()}, cells.notes

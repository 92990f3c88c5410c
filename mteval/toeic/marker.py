"""A marking, made ready for one corpus. Learners and systems go through the same code."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from mteval.corpus.corpus import Corpus, Segment
from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.errors import InputError, withholding
from mteval.io.cache import open_cache
from mteval.io.progress import Track, untracked
from mteval.io.settings import PROJECT_FILE, load_settings, project_root, project_withholds
from mteval.metrics.base import Context, Metric
from mteval.metrics.registry import build_metrics
from mteval.metrics.settings import MetricSettings
from mteval.reasons import Note
from mteval.toeic.overlap import OVERLAP, mark_texts
from mteval.toeic.scale import Marking

if TYPE_CHECKING:  # Slow to import, and every nightly job imports this module, with a panel or without.
    from mteval.toeic.deductions import Deductions

Answers = Sequence[Sequence[str]]
"""For each segment, any number of translations."""

WITHOUT_MODEL = ("checked", *OVERLAP)

_MOST_OVERRATED = 0.2
"""The share of a sound output's lines that `checked` may cut by over half. Real systems stay under it."""
_CHANCE_OVERLAP = 0.1
"""An empty or untranslated line earns less than this, so overlap does see its fault."""

# Of the marking `meaning`. Its marks are high, so a false alarm costs more than it does under `checked`.
_OVERLAP_WEIGHT = 0.4
_WITH_RULE, _WITHOUT_RULE = 1 / 4, 16
"""Powers of the chance of contradiction. A doubt is enough if a rule agrees; alone, it must be sure."""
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

    def overrates(self, segments: Sequence[Segment], answers: Sequence[str]) -> bool:
        """Whether many of one output's `answers` have faults that this marking cannot see.

        Only `chrf` and `edit` are tested, since they give a reversed or shuffled sentence much of its mark.
        """
        if self.marking.name not in ("chrf", "edit"):
            return False
        # 1/√n allows for chance: it is two and a half standard errors of a share of one fifth.
        return self.overrated_share(segments, answers) > _MOST_OVERRATED + 1 / math.sqrt(len(answers))

    def overrated_share(self, segments: Sequence[Segment], answers: Sequence[str]) -> float:
        """The share of `answers` that earn a mark by overlap, and would lose most of it under `checked`."""
        segments, each = self.corpus.uncoded_segments(segments), [[a] for a in self.corpus.uncoded(answers)]
        earns = self._overlap(segments, each) > _CHANCE_OVERLAP
        return float(np.mean(earns & (self._deductions(segments, each).kept < 0.5)))

    def _deductions(self, segments: Sequence[Segment], answers: Answers) -> "Deductions":
        from mteval.toeic.deductions import find_deductions

        return find_deductions(self.corpus, segments, answers)

    def _overlap(self, segments: Sequence[Segment], answers: Answers) -> np.ndarray:
        name = self.marking.name if self.marking.name in OVERLAP else "chrf"
        marking = msgspec.structs.replace(self.marking, name=name)
        return np.concatenate(mark_texts(marking, answers, [segment.references for segment in segments]))

    def _checked(self, segments: Sequence[Segment], answers: Answers) -> np.ndarray:
        return np.asarray(self._overlap(segments, answers) * self._deductions(segments, answers).kept)

    def _find_models(self) -> str:
        """Choose the models and return their signature. They load only when a mark is not in the cache."""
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
        """Similarity and overlap, less faults. The models alone would forgive learners' bad grammar."""
        each, texts = _flat(segments, answers)
        references, track = [segment.references for segment in each], self._context.workspace.track
        with track("Reading for similarity", len(texts)) as advance:
            similarity = self._similarity.similarities(references, texts, advance=advance)
        cut = self._deductions(segments, answers)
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
        """The metric's signature, less the count of references, which changes as a corpus grows."""
        if self.marking.strict:
            raise InputError(f"`strict` does not apply to the metric `{self.marking.name}`. Leave it out.")
        referenced = [segment for segment in self.corpus.segments if segment.references]
        if not referenced:
            raise InputError(f"`{self.corpus.name}` has no references, so nothing can be marked. Add some.")
        fields = self._metric(referenced).measure.signature.split("|")
        return "|".join(field for field in fields if not field.startswith("nrefs:"))

    def _by_metric(self, segments: Sequence[Segment], answers: Answers) -> np.ndarray:
        """The metric's scores, from 0 to 1. The answers go as one output, so a program starts only once."""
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
    """A marker with the metrics and cache of the project around the corpus, or around the current folder."""
    root = None if name in WITHOUT_MODEL else project_root(corpus.folder) or project_root(Path())
    settings = load_settings(root / PROJECT_FILE, _ProjectMetrics) if root else _ProjectMetrics()
    hidden = withholding(is_restricted(corpus), f"The marking `{name}`", "Try it on a public corpus.")
    with open_cache(root) if root else nullcontext() as cache, hidden:
        workspace = Workspace(root or Path(), cache, track)
        yield Marker(Context(corpus, corpus.segments, settings.metrics, workspace), name, strict)


def is_restricted(corpus: Corpus) -> bool:
    return corpus.settings.withhold_text or project_withholds(corpus.folder)

"""The score of a system's newest text: from people where they read it, and from a model reader elsewhere."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, zip_longest
from statistics import fmean
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import asdict

from mteval.errors import MtevalError
from mteval.reasons import Note
from mteval.stats.clustered import Estimate, accuracy_interval, short_of_certain, weighted_accuracy
from mteval.stats.fitting import TINY, t_quantile
from mteval.toefl.allocation import plan_wave, wave_readers
from mteval.toefl.comparison import Evidence, Scored, scored
from mteval.toefl.designs import Design, are_alike, as_seen
from mteval.toefl.marking import Marked
from mteval.toefl.prediction import FEWEST_PASSAGES, ReaderLine, fit_reader
from mteval.toefl.run_score import RunScore
from mteval.toefl.scoring import are_fixed, conversion_of
from mteval.toefl.study import Passage, Study, Texts
from mteval.toefl.waves import Arm, Text

TOO_WIDE = 1.5
"""New readers are due when an estimate's interval is this many times as wide as people's own would be."""

Ask = Callable[[Sequence[Passage], Texts], Mapping[str, float]]
"""A model reader: its share right on each of the passages, given their paragraphs by id."""

_LEAN = 1.25
"""The most by which one side of an estimate's interval exceeds its margin, as a ratio."""
_TOO_SMALL = Note("toefl.too-small-to-estimate", figures={"fewest": FEWEST_PASSAGES})
_SIDES = {-1: "below", 1: "above"}


class _Moved(NamedTuple):
    """People's accuracy, moved by the model's change."""

    estimate: Estimate
    beyond: int
    proven: bool
    reaches: list[float]
    """On each side where the line cannot be trusted: how far off the truth may be, with its sign."""


class ReadStudy:
    """A study with people's answers, ready to score any text. Of several conditions, it takes the largest."""

    def __init__(self, study: Study, design: Design, marked: Marked, reader: str | None, ask: Ask) -> None:
        self._study, self._design, self._reader, self._ask = study, design, reader, ask
        self._simulated, self._conversion = marked.simulated, conversion_of(study)
        self._evidence = Evidence.of(marked.answers, design, are_fixed(marked, study.settings.passages))
        sizes = Counter(answer.condition for answer in marked.answers if answer.wave == 1)
        self._condition = max(sorted(sizes), key=sizes.__getitem__, default="")
        self._waves = self._evidence.kept
        self._texts = [text for text in self._waves.texts if text.arm.condition == self._condition]
        self._passages = {passage.id: passage for passage in design.corrected(study.passages)}

    def score(self, system: str, hypotheses: Sequence[str | None]) -> RunScore:
        """Score a system's text: one hypothesis for each paragraph, or None where the system failed."""
        tonight = self._study.passage_texts([text or "" for text in hypotheses])
        arm = Arm(self._condition, system)
        found = {passage: self._waves.find(arm, passage, own) for passage, own in tonight.items()}
        unread = [passage for passage, text in found.items() if text is None]
        versions = [
            name
            for name in self._design.versions_of(system)
            if Arm(self._condition, name) in self._waves.weights
        ]
        same = [name for name in versions if not unread and are_alike(self._design.texts[name], tonight)]
        version = next(iter(same or versions), None)
        last = self._scored(self._evidence.accuracy(Arm(self._condition, version))) if version else None
        result = RunScore(
            segments=len(hypotheses),
            changed=sum(self._paragraphs_changed(passage, tonight[passage]) for passage in unread),
            last_score=last.score if last else None,
            version=version,
            condition=self._condition or None,
            simulated=self._simulated,
            design=self._design.fingerprint,
        )
        if same and last:
            return msgspec.structs.replace(result, **asdict(last))
        if None in hypotheses:
            return _without_score(result, Note("toefl.untranslated"))
        if unknown := [passage for passage in unread if not self._read_texts(passage)]:
            return _without_score(result, Note("toefl.unread-passages", figures={"passages": unknown}))

        anchors = {
            passage: [text] if text else self._anchors(version, passage) for passage, text in found.items()
        }
        means = [np.mean([self._waves.of_text(text) for text in own], axis=0) for own in anchors.values()]
        weights = self._waves.whole(means, [own[0] for own in anchors.values()], arm)
        people = weighted_accuracy(self._waves.cells, weights, fixed=self._evidence.fixed)
        if not unread:
            return msgspec.structs.replace(result, **asdict(self._scored(people)))
        due = wave_readers(self._design, plan_wave(self._design, system, unread, versions))
        outcome = self._estimate(tonight, {passage: anchors[passage] for passage in unread}, weights)
        if isinstance(outcome, Note):
            return _without_score(result, outcome, due)
        estimate, beyond, proven, reaches = outcome
        figures = self._reaching(
            estimate, [math.copysign(math.hypot(reach, people.margin), reach) for reach in reaches]
        )
        too_wide = max([estimate.margin, *map(abs, reaches)]) > TOO_WIDE * people.margin
        return msgspec.structs.replace(
            result,
            **asdict(figures),
            estimated=True,
            beyond=_SIDES.get(beyond),
            unproven=not proven,
            reader=self._reader,
            readers_due=due if too_wide else 0,
        )

    def _estimate(
        self, tonight: Texts, anchors: Mapping[str, Sequence[Text]], weights: np.ndarray
    ) -> _Moved | Note:
        """People's accuracy by `weights`, moved by the model's change from the `anchors`; or why not."""
        if self._reader is None:
            return Note("toefl.no-reader")
        try:
            # Counting first spares the reader a study that is too small.
            if len({text.passage for text in self._texts}) < FEWEST_PASSAGES or self.line is None:
                return _TOO_SMALL
            if not self.line.is_useful(len(anchors), len(tonight)):
                return Note("toefl.useless-reader", self._reader)
            now = self._ask([self._passages[passage] for passage in anchors], tonight)
        except MtevalError:
            # Its message may quote the text, and the metric `reading` reports the same reader's failure.
            return Note("toefl.reader-failed", self._reader)
        cells, codes = self._waves.cells, [self._waves.counts.passages[passage] for passage in anchors]
        mass = np.bincount(cells.passage, weights)
        change = np.array([now[passage] - self._model_mean(own) for passage, own in anchors.items()])
        lead = np.array([now[passage] - self._model_mean(self._read_texts(passage)) for passage in anchors])
        predicted = self.line.predict(change, lead, mass[codes], np.array([*map(len, anchors.values())]))
        shifts = np.bincount(codes, predicted.shifts, len(mass))
        moved = weighted_accuracy(cells, weights, fixed=self._evidence.fixed, shifts=shifts)
        if not moved.freedom:
            return _TOO_SMALL
        t = t_quantile(moved.freedom)
        # Where passages are a sample, their spread already holds the errors that differ by passage.
        combine = math.hypot if self._evidence.fixed else max
        error = math.hypot(combine(moved.error, predicted.text_margin / t), predicted.shared_margin / t)
        # The line can overshoot, and no text is answered all wrongly or all rightly.
        estimate = replace(moved, value=min(max(moved.value, 0.02), 0.98), error=error)
        kept = np.delete(np.bincount(cells.passage, weights * cells.right / cells.asked), codes).sum()
        reaches = []
        # Beyond the systems that people read, the changed passages may be all wrong, or all right. They may
        # also be all wrong if the model's agreement with people can be luck, since it may miss any fall.
        if predicted.beyond < 0 or not self.line.proven:
            reaches.append(min(-TINY, kept - estimate.value))
        if predicted.beyond > 0:
            reaches.append(max(TINY, kept + mass[codes].sum() - estimate.value))
        return _Moved(estimate, predicted.beyond, self.line.proven, reaches)

    def _model_mean(self, texts: Sequence[Text]) -> float:
        return fmean(self._model[text] for text in texts)

    @cached_property
    def line(self) -> ReaderLine | None:
        cells, texts = self._waves.cells, self._texts
        people = [self._waves.of_text(text) @ (cells.right / cells.asked) for text in texts]
        passages = [self._waves.counts.passages[text.passage] for text in texts]
        _, systems = np.unique(
            [self._design.system_of(text.arm.system) for text in texts], return_inverse=True
        )
        return fit_reader(
            np.array([self._model[text] for text in texts]), np.array(people), np.array(passages), systems
        )

    @cached_property
    def _model(self) -> dict[Text, float]:
        """The model reader's accuracy on every text that people read."""
        accuracies: dict[Text, float] = {}
        for arm, group in groupby(self._texts, lambda text: text.arm):
            own = list(group)
            read = self._ask([self._passages[text.passage] for text in own], self._design.texts[arm.system])
            accuracies |= {text: read[text.passage] for text in own}
        return accuracies

    def _read_texts(self, passage: str) -> list[Text]:
        """The texts of a passage that people read; none if it has since been given another source."""
        written = next(p for p in self._study.passages if p.id == passage)
        frozen = self._passages.get(passage)
        if frozen is None or frozen.paragraphs != written.paragraphs:
            return []
        return [text for text in self._texts if text.passage == passage]

    def _anchors(self, version: str | None, passage: str) -> list[Text]:
        """The texts from which a changed passage is estimated: the system's last, or else all of them."""
        arm = Arm(self._condition, version or "")
        own = self._waves.find(arm, passage, self._design.texts[version][passage]) if version else None
        return [own] if own else self._read_texts(passage)

    def _paragraphs_changed(self, passage: str, paragraphs: Sequence[str]) -> int:
        """How many paragraphs differ from the most similar text of the passage that people read."""
        seen = [self._waves.paragraphs(text) for text in self._texts if text.passage == passage]
        counts = (sum(a != b for a, b in zip_longest(as_seen(paragraphs), each)) for each in seen)
        return min([len(paragraphs), *counts])

    def _reaching(self, estimate: Estimate, reaches: Sequence[float]) -> Scored:
        """Convert an estimate, with no band, and with an interval that goes at least as far as `reaches`."""
        value, margin = estimate.value, estimate.margin
        # The line errs in points, either way. The logit scale adds the lean that accuracies have towards the
        # middle, but near 0 it would stretch a ruined text's interval up to 100, so it is held in.
        leaning = np.clip(np.subtract(accuracy_interval(estimate), value), -_LEAN * margin, _LEAN * margin)
        either_way = short_of_certain(value, value - margin, value + margin)
        ends = np.clip([*either_way, *(value + leaning), *np.add(value, reaches)], 0, 1).tolist()
        low, high = (self._conversion.convert(100 * end) for end in (min(ends), max(ends)))
        return msgspec.structs.replace(
            self._scored(estimate),
            accuracy_low=low.percent,
            accuracy_high=high.percent,
            low=low.score,
            high=high.score,
            band=None,
        )

    def _scored(self, estimate: Estimate) -> Scored:
        control = self._evidence.control_accuracy(self._condition, self._design.control)
        return scored(estimate, self._conversion, control)


def _without_score(result: RunScore, obstacle: Note, readers_due: int = 0) -> RunScore:
    return msgspec.structs.replace(result, obstacle=obstacle, readers_due=readers_due)

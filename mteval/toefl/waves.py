"""Counting answers, and linking the readers of later waves to those of the first.

A later wave's readers may be abler or keener than the first's. On each passage they also read texts that
earlier readers did, and their lead on those is taken off their accuracy on the new text. Every accuracy
is then a weighted sum of readings, on the scale of the first wave, whose own figures never move.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mteval.errors import InputError
from mteval.stats.clustered import Cells
from mteval.toefl.designs import Design, as_seen
from mteval.toefl.responses import Answer

MAX_ARMS = 100


class Arm(NamedTuple):
    """A system under one condition. Results are by arm, so that conditions are never pooled."""

    condition: str
    system: str


@dataclass(frozen=True)
class Tally:
    """Answers counted by reader and passage, and the codes that `cells` holds."""

    cells: Cells
    arms: dict[tuple[int, Arm], int]
    """The code in `cells.system` of each wave (from 1) and arm."""
    readers: dict[str, int]
    passages: dict[str, int]


def tally(answers: Sequence[Answer]) -> Tally:
    # Sorting makes every figure independent of the order of the rows.
    asked = sorted(Counter((a.reader, a.passage, a.wave, a.condition, a.system) for a in answers).items())
    right = Counter((a.reader, a.passage) for a in answers if a.right)
    found = sorted({(cell[2], Arm(*cell[3:])) for cell, _ in asked})
    if (count := len({arm for _, arm in found})) > MAX_ARMS:
        raise InputError(
            f"There are {count:,} combinations of system and condition; the limit is {MAX_ARMS}. "
            "Check those two columns."
        )
    arms = {arm: code for code, arm in enumerate(found)}
    readers: dict[str, int] = {}
    passages: dict[str, int] = {}
    rows = [
        (
            readers.setdefault(reader, len(readers)),
            passages.setdefault(passage, len(passages)),
            arms[wave, Arm(condition, system)],
            right[reader, passage],
            count,
        )
        for (reader, passage, wave, condition, system), count in asked
    ]
    return Tally(Cells(*np.array(rows).T.copy()), arms, readers, passages)


class Text(NamedTuple):
    """One passage in one system's translation, as it was first read under one condition."""

    wave: int
    arm: Arm
    passage: str


class Waves:
    """A study's readings in all its waves, with the weights that turn them into accuracies."""

    def __init__(self, counts: Tally, design: Design | None = None) -> None:
        self.counts, self.cells, self._design = counts, counts.cells, design
        self.first_arms = {arm: code for (wave, arm), code in counts.arms.items() if wave == 1}
        self.first_cells = self.cells.where(self.cells.system < len(self.first_arms))
        self._weights: dict[Text, np.ndarray] = {}

    @cached_property
    def weights(self) -> dict[Arm, np.ndarray]:
        """The cells' weights in each arm's accuracy: the first wave's arms, and fully read versions."""
        weights = {arm: self._mean(self.cells.system == code) for arm, code in self.first_arms.items()}
        for arm, texts in self._versions():
            weights[arm] = self.whole([self.of_text(text) for text in texts], texts, arm)
        return weights

    def readings_of(self, arm: Arm) -> Cells:
        """The readings of an arm's own texts, without those that only link them."""
        if arm in self.first_arms:
            return self.cells.where(self.cells.system == self.first_arms[arm])
        return self.cells.where(
            np.any([self._cells_of(text) for text in dict(self._versions())[arm]], axis=0)
        )

    @cached_property
    def texts(self) -> list[Text]:
        """Every text of the design that has been read and can be linked, in the order of the waves."""
        arms, passages = list(self.counts.arms), list(self.counts.passages)
        pairs = sorted(set(zip(self.cells.system.tolist(), self.cells.passage.tolist(), strict=True)))
        added = [wave.version for wave in self._design.waves] if self._design else []
        texts: list[Text] = []
        for text in (Text(arms[arm][0], arms[arm][1], passages[passage]) for arm, passage in pairs):
            if text.wave == 1 or (text.arm.system == added[text.wave - 2] and self._links(text, texts)):
                texts.append(text)
        return texts

    def paragraphs(self, text: Text) -> tuple[str, ...]:
        assert self._design
        return as_seen(self._design.texts[text.arm.system][text.passage])

    def find(self, arm: Arm, passage: str, paragraphs: Sequence[str]) -> Text | None:
        """The text that was read with these very words: the arm's own system's, if there are several."""
        return self._find(self.texts, arm, passage, paragraphs)

    def of_text(self, text: Text) -> np.ndarray:
        """The weights of one text's accuracy, as the first wave's readers would have scored."""
        if text not in self._weights:
            weights = self._mean(self._cells_of(text))
            links = self._links(text, self.texts) if text.wave > 1 else {}
            for again, earlier in links.items():
                weights += (self.of_text(earlier) - self._mean(self._cells_of(again))) / len(links)
            self._weights[text] = weights
        return self._weights[text]

    def whole(self, weights: Sequence[np.ndarray], texts: Sequence[Text], arm: Arm) -> np.ndarray:
        """Combine passages' `weights` into one accuracy's, in the system's proportions in the first wave."""
        assert self._design
        cells, codes = self.cells, [self.counts.passages[text.passage] for text in texts]
        first = self.first_arms.get(Arm(arm.condition, self._design.system_of(arm.system)), -1)
        answers = np.bincount(cells.passage, cells.asked * (cells.system == first))[codes]
        questions = (np.bincount(cells.passage, cells.asked) / np.bincount(cells.passage))[codes]
        mass = answers if answers.all() else questions
        whole: np.ndarray = mass @ np.array(weights) / mass.sum()
        return whole

    def _versions(self) -> Iterator[tuple[Arm, list[Text]]]:
        """Each later version of which every passage has been read, with those texts."""
        if not (design := self._design):
            return
        for condition in dict.fromkeys(arm.condition for arm in self.first_arms):
            for arm in (Arm(condition, wave.version) for wave in design.waves):
                own = design.texts[arm.system]
                texts = [
                    self.find(arm, passage, own[passage])
                    for passage in own
                    if passage in self.counts.passages
                ]
                if all(texts) and any(text.arm == arm for text in self.texts):
                    yield arm, [text for text in texts if text]

    def _links(self, text: Text, among: Sequence[Text]) -> Mapping[Text, Text]:
        """Map each linking text that was read beside `text` to an earlier reading of the same words."""
        assert self._design
        earlier = [each for each in among if each.wave < text.wave]
        links = {}
        for name in self._design.waves[text.wave - 2].links:
            again = text._replace(arm=Arm(text.arm.condition, name))
            found = self._find(earlier, again.arm, text.passage, self.paragraphs(again))
            if found and self._cells_of(again).any():
                links[again] = found
        return links

    def _find(self, among: Sequence[Text], arm: Arm, passage: str, paragraphs: Sequence[str]) -> Text | None:
        assert self._design
        system_of, seen = self._design.system_of, as_seen(paragraphs)
        same = (text for text in among if (text.passage, text.arm.condition) == (passage, arm.condition))
        found = [text for text in same if self.paragraphs(text) == seen]
        return min(found, key=lambda text: system_of(text.arm.system) != system_of(arm.system), default=None)

    def _cells_of(self, text: Text) -> np.ndarray:
        arm, passage = self.counts.arms.get((text.wave, text.arm), -1), self.counts.passages[text.passage]
        chosen: np.ndarray = (self.cells.system == arm) & (self.cells.passage == passage)
        return chosen

    def _mean(self, chosen: np.ndarray) -> np.ndarray:
        asked = self.cells.asked * chosen
        weights: np.ndarray = asked / asked.sum()
        return weights

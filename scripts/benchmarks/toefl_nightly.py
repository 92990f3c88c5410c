"""Coverage of the nightly estimate, of top-up waves and of results for fixed passages, in simulated studies.

A person's answer is right with probability logistic(system + reader + passage + question + text), as in
toefl_statistics.py. A simulated model reader answers each question once, from its own view of the text.
Name parts to run only those: fixed, waves, estimates.
"""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.special import expit

from mteval.corpus.languages import Pair
from mteval.toefl.allocation import make_design, with_wave
from mteval.toefl.comparison import Evidence, scored
from mteval.toefl.conversion import PAPER
from mteval.toefl.designs import Booklet, Design
from mteval.toefl.estimation import ReadStudy
from mteval.toefl.marking import Marked
from mteval.toefl.responses import Answer
from mteval.toefl.study import Passage, Question, Study, StudySettings, Texts
from mteval.toefl.waves import Arm

NODES, WEIGHTS = np.polynomial.hermite_e.hermegauss(30)
WEIGHTS = WEIGHTS / WEIGHTS.sum()
CONTROL_LEVEL = 2.4


@dataclass
class World:
    """One study's truth, in logits. A text is written as `level passage`, so that it shows its level."""

    rng: np.random.Generator
    passages: int = 12
    questions: int = 5
    reader: float = 0.7
    passage: float = 0.6
    question: float = 0.6
    text: float = 0.4
    _ease: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        questions = tuple(Question(str(n), "?", tuple("abcd"), 0) for n in range(self.questions))
        names = [f"p{n}" for n in range(self.passages)]
        passages = tuple(Passage(p, "1", (p,), (f"{CONTROL_LEVEL} {p}",), questions) for p in names)
        self.study = Study("s", Pair("en", "ja"), Path(), StudySettings(pair="en-ja"), passages)
        spreads = ((self.passage, 1), (self.question, self.questions))
        self.offsets = {p: sum(self.rng.normal(0, *spread) for spread in spreads) for p in names}

    def texts(self, level: float) -> Texts:
        return {passage: (f"{level} {passage}",) for passage in self.offsets}

    def changed(self, old: Texts, level: float, count: int) -> Texts:
        return old | dict(list(self.texts(level).items())[:count])

    def quality(self, text: str) -> float:
        if text not in self._ease:
            self._ease[text] = float(text.split()[0]) + self.rng.normal(0, self.text)
        return self._ease[text]

    def answers(self, design: Design, booklets: Sequence[Booklet], lead: float = 0) -> list[Answer]:
        """`lead` is how much abler these readers are than the first wave's."""
        answers, wave = [], len(design.waves) + 1
        for booklet in booklets:
            skill = self.rng.normal(lead, self.reader)
            for each in booklet.readings:
                quality = self.quality(design.texts[each.system][each.passage][0])
                right = self.rng.random(self.questions) < expit(skill + quality + self.offsets[each.passage])
                answers += [
                    Answer(booklet.reader, each.passage, str(n), each.system, right=mark, wave=wave)
                    for n, mark in enumerate(right.tolist())
                ]
        return answers

    def on_these(self, texts: Texts) -> float:
        """The percentage that all of the first wave's kind of reader would get right on these very texts."""
        logits = np.array([self.quality(own[0]) + self.offsets[p] for p, own in texts.items()])
        return 100 * float((expit(logits[..., None] + self.reader * NODES) @ WEIGHTS).mean())

    def in_general(self, texts: Texts) -> float:
        """The same on all passages like these."""
        levels = np.array([float(own[0].split()[0]) for own in texts.values()])
        sd = np.linalg.norm([self.reader, self.passage, self.question, self.text])
        return 100 * float((expit(levels[:, None] + sd * NODES) @ WEIGHTS).mean())


@dataclass(frozen=True)
class ModelKind:
    """A model's logit is `offset`, plus `slope` times the text's, plus a `bias` of this SD by system."""

    slope: float
    offset: float = 0.0
    bias: float = 0.0

    def reader_of(self, world: World):
        seen, biases, rng = {}, {}, world.rng
        offsets = {p: own / 2 + rng.normal(0, 0.6, len(own)) for p, own in world.offsets.items()}

        def accuracy(passage: str, text: str) -> float:
            if text not in seen:
                bias = biases.setdefault(text.split()[0], rng.normal(0, self.bias))
                logits = self.offset + self.slope * world.quality(text) + bias + offsets[passage]
                # Four rotations of a question agree more often than four coins: they count as two.
                seen[text] = rng.binomial(2, expit(logits)).mean() / 2
            return seen[text]

        def ask(passages: Sequence[Passage], texts: Texts) -> dict[str, float]:
            return {passage.id: accuracy(passage.id, texts[passage.id][0]) for passage in passages}

        return ask


READERS = {
    "good": ModelKind(1.0, -0.3),
    "too harsh, and dull": ModelKind(0.5, -1.0),
    "biased by system": ModelKind(1.0, -0.3, bias=0.5),
    "useless": ModelKind(0.0, 0.3),
    "useless, and biased by system": ModelKind(0.0, 0.3, bias=0.5),
}


def estimates(
    kind: ModelKind,
    changed: int,
    studies: int,
    rng: np.random.Generator,
    systems: int = 3,
    level: float | None = None,
) -> dict:
    """60 readers read `systems` and the control; then the first one's level is drawn again, or is `level`."""
    rows = []
    for _ in range(studies):
        world = World(rng)
        texts = {f"s{n}": world.texts(rng.normal(0.9, 0.7)) for n in range(systems)}
        design = make_design(world.study, texts, 60, seed=int(rng.integers(2**32)))
        marked = Marked(world.answers(design, design.booklets))
        tonight = world.changed(texts["s0"], rng.normal(0.9, 0.7) if level is None else level, changed)
        read = ReadStudy(world.study, design, marked, "model", kind.reader_of(world))
        found = read.score("s0", [own[0] for own in tonight.values()])
        if found.score is not None:
            truth, low, high = world.in_general(tonight), found.accuracy_low, found.accuracy_high
            stale = abs(read.score("s0", [own[0] for own in texts["s0"].values()]).accuracy - truth)
            rows.append(
                (
                    low <= truth <= high,
                    (high - low) / 2,
                    abs(found.accuracy - truth),
                    stale,
                    found.readers_due > 0,
                    found.unproven,
                )
            )
    names = ("covered", "half-width", "error", "last score's error", "readers due", "unproven")
    return {"estimated": len(rows) / studies} | (
        dict(zip(names, np.mean(rows, axis=0), strict=True)) if rows else {}
    )


def _measured(evidence: Evidence, new: str, old: str, truth: float, gap: float) -> list[float]:
    """The new text's error, half-width and coverage, and then those of its difference from the old."""
    found = scored(evidence.accuracy(Arm("", new)), PAPER, None)
    change = evidence.contrast(Arm("", new), Arm("", old))
    low, high, missed = found.accuracy_low, found.accuracy_high, 100 * change.value - gap
    return [
        found.accuracy - truth,
        (high - low) / 2,
        low <= truth <= high,
        missed,
        100 * change.margin,
        abs(missed) <= 100 * change.margin,
    ]


def waves(
    studies: int, rng: np.random.Generator, lead: float, fixed: bool, changed: int = 3
) -> dict[str, dict]:
    """A top-up wave of the default size, beside a new study of 60 readers on the same three texts."""
    rows, readings = {"wave": [], "new study": []}, {}
    for _ in range(studies):
        world, seed = World(rng), int(rng.integers(2**32))
        old = world.texts(0.7)
        new = world.changed(old, 1.4, changed)
        truth_of = world.on_these if fixed else world.in_general
        truth, gap = truth_of(new), truth_of(new) - truth_of(old)
        first = make_design(world.study, {"mt": old, "other": world.texts(0.2)}, 60, seed=seed)
        topped = with_wave(first, "mt", new)
        answers = world.answers(first, first.booklets) + world.answers(topped, topped.latest_booklets, lead)
        rows["wave"].append(_measured(Evidence.of(answers, topped, fixed), "mt@2", "mt", truth, gap))
        again = make_design(world.study, {"old": old, "new": new}, 60, seed=seed)
        evidence = Evidence.of(world.answers(again, again.booklets), again, fixed)
        rows["new study"].append(_measured(evidence, "new", "old", truth, gap))
        for name, design in (("wave", topped), ("new study", again)):
            readings[name] = sum(len(booklet.readings) for booklet in design.latest_booklets)
    return {name: {"readings": readings[name]} | _summary(own) for name, own in rows.items()}


def _summary(rows: list[list[float]]) -> dict[str, float]:
    table = np.array(rows, float)
    table[:, [0, 3]] = np.sqrt((table[:, [0, 3]] ** 2).mean(axis=0))
    names = ("RMSE", "half-width", "covered", "difference's RMSE", "its half-width", "its coverage")
    return dict(zip(names, table.mean(axis=0), strict=True))


def few_passages(
    studies: int,
    rng: np.random.Generator,
    readers: int,
    *,
    level: float = 1.0,
    one_system: bool = False,
    fixed: bool = True,
    **world_options: float,
) -> dict:
    """Two systems and the control."""
    rows = []
    for _ in range(studies):
        world = World(rng, **world_options)
        texts = {"a": world.texts(level), "b": world.texts(level - 0.4)}
        design = make_design(
            world.study, texts, readers, seed=int(rng.integers(2**32)), one_system=one_system
        )
        evidence = Evidence.of(world.answers(design, design.booklets), design, fixed)
        a, b = map(world.on_these if fixed else world.in_general, texts.values())
        rows.append(_measured(evidence, "a", "b", a, a - b))
    return _summary(rows)


ONE = {"passages": 1, "questions": 10}
FEW_PASSAGES = {
    "1 passage, 150 readers": {"readers": 150, **ONE},
    "1 passage, 60 readers": {"readers": 60, **ONE},
    "1 passage, 24 readers": {"readers": 24, **ONE},
    "1 passage, 60 readers who vary widely": {"readers": 60, "reader": 1.5, **ONE},
    "1 passage, 60 readers alike": {"readers": 60, "reader": 0.1, "question": 1.2, **ONE},
    "1 passage, 60 readers, about 90% right": {"readers": 60, "level": 2.6, **ONE},
    "1 passage of 4 questions, 60 readers": {"readers": 60, "passages": 1, "questions": 4},
    "3 passages, 60 readers": {"readers": 60, "passages": 3},
    "12 passages, 60 readers": {"readers": 60},
    "12 passages, one system a reader": {"readers": 60, "one_system": True},
    "the same, passages sampled": {"readers": 60, "one_system": True, "fixed": False},
}


def show(name: str, figures: Mapping[str, float]) -> None:
    print(f"{name:52}", ", ".join(f"{key} {value:.3g}" for key, value in figures.items()), flush=True)


def main() -> None:
    parts, rng = sys.argv[1:] or ["fixed", "waves", "estimates"], np.random.default_rng(0)
    if "fixed" in parts:
        for name, options in FEW_PASSAGES.items():
            show(name, few_passages(2000 if options.get("passages") == 1 else 500, rng, **options))
    if "waves" in parts:
        for fixed, lead in ((False, 0), (False, 0.7), (True, 0), (True, 0.7)):
            for name, figures in waves(400, rng, lead, fixed).items():
                show(f"{'fixed' if fixed else 'sampled'}, lead {lead}: {name}", figures)
    if "estimates" in parts:
        for name, kind in READERS.items():
            for changed in (3, 12):
                # Few of its studies get an estimate, so it takes more of them to measure the coverage.
                studies = 1500 if kind.bias and not kind.slope else 400
                show(f"{name}, {changed} of 12 changed", estimates(kind, changed, studies, rng))
        show(
            "good, 12 changed, one system and the control",
            estimates(READERS["good"], 12, 400, rng, systems=1),
        )
        show("good, 12 ruined", estimates(READERS["good"], 12, 400, rng, level=-1.3))
        show(
            "too harsh, and dull, 12 ruined",
            estimates(READERS["too harsh, and dull"], 12, 400, rng, level=-1.3),
        )
        lucky = READERS["useless, and biased by system"]
        show("useless and biased, 12 changed, one system", estimates(lucky, 12, 1500, rng, systems=1))
        show("useless and biased, 12 ruined", estimates(lucky, 12, 1500, rng, level=-1.3))


if __name__ == "__main__":
    main()

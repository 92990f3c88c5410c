"""How many readers and passages a study needs to detect a given difference."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import chdtri, ndtr

from mteval.errors import InputError
from mteval.io.records import Frame, records_frame
from mteval.reasons import Note
from mteval.stats.clustered import Cells, centred
from mteval.stats.fitting import t_quantile
from mteval.toefl.comparison import ALPHA
from mteval.toefl.designs import MAX_READERS, Design
from mteval.toefl.waves import MAX_ARMS

MAX_PASSAGES = 1_000
MAX_TEXTS = 2_000
LONGEST_SITTING = 60
"""In minutes."""
SECONDS_A_QUESTION = 60
"""The time that a question takes, with its share of the passage, unless a pilot was timed."""
_FEWEST_FREEDOM = 3
_QUANTILES = (np.arange(200) + 0.5) / 200


class Spread(msgspec.Struct, frozen=True):
    """Standard deviations of one reader's percentage on one passage, by cause."""

    reader: float
    passage: float
    interaction: float
    """A system does better on some passages than on others. More readers do not average this out."""
    residual: float
    """Mostly the luck of a few questions."""


class StudySize(msgspec.Struct, frozen=True):
    """Numbers of readers and passages, and the power that they give."""

    readers: int
    passages: int
    per_reader: int
    power: float
    minutes: float
    """How long one reader's sitting takes."""


class PowerAnalysis(msgspec.Struct, frozen=True):
    """The sizes of study that detect `difference` points between two of `systems`."""

    difference: float
    systems: int
    spread: Spread
    plans: list[StudySize]
    simulated: bool
    basis: Note
    """Where `spread` comes from."""
    notes: list[Note]

    def frame(self) -> Frame:
        return records_frame(self.plans, StudySize)


def _require_within(name: str, value: float | None, low: float, high: float) -> None:
    if value is not None and not low <= value <= high:
        allowed = f"{low} or more" if high == math.inf else f"a number from {low} to {high:,}"
        raise InputError(f"Cannot plan with {value:g} for {name}. Give {allowed}.")


def assumed_spread(
    accuracy: float, questions: float, reader: float, passage: float, interaction: float
) -> Spread:
    """The spread at a mean `accuracy`, with `questions` on each passage."""
    for deviation in (reader, passage, interaction):
        _require_within("a standard deviation", deviation, 0, 50)
    left = accuracy * (100 - accuracy) - reader**2 - passage**2 - interaction**2
    if not left > 0 or not 1 <= questions < math.inf:
        raise InputError(
            f"At {accuracy:g}% accuracy, percentages cannot spread that widely, or there are too few "
            "questions. Give smaller standard deviations, an accuracy nearer 50, and at least one question."
        )
    return Spread(reader, passage, interaction, math.sqrt(left / questions))


@dataclass(frozen=True)
class Planner:
    """Power to call two given systems different, when they are `difference` points apart.

    `systems` counts the control. The pair is tested at the strictest of Holm's levels, so other
    real differences in the study can only add power. `per_reader` caps the passages in a booklet.
    """

    difference: float
    systems: int
    spread: Spread
    per_reader: int | None = None
    one_system: bool = False
    """Whether each reader sees only one system."""
    fixed: bool = False
    """Whether the result is to be for these passages alone. With one passage, it always is."""
    minutes_a_passage: float = 5

    def __post_init__(self) -> None:
        if not 0 < self.difference < 100:
            raise InputError(
                f"Cannot plan for a difference of {self.difference:g}. Give points of accuracy, such as 10."
            )
        _require_within("the systems", self.systems, 2, MAX_ARMS)
        _require_within("the passages in a booklet", self.per_reader, 1, math.inf)

    def sizes(self, readers: int | None, passages: int | None, power: float) -> list[StudySize]:
        """The sizes that reach `power`, given what is fixed. With both fixed, that size and its power."""
        if not 0 < power < 1:
            raise InputError(f"The power is a share between 0 and 1, such as 0.8, not {power:g}.")
        _require_within("the readers", readers, 2, MAX_READERS)
        _require_within("the passages", passages, 1, MAX_PASSAGES)
        if readers and passages:
            return [self.plan(readers, passages)]
        if readers:
            size = self.fewest_passages(readers, power)
        elif passages:
            size = self.fewest_readers(passages, power)
        else:
            return self.trade_offs(power)
        return [size] if size else []

    def plan(self, readers: int, passages: int) -> StudySize:
        per_reader = min(self.per_reader or passages, passages)
        readings = readers * per_reader / self.systems
        fixed, minutes = self.fixed or passages == 1, per_reader * self.minutes_a_passage
        own_readers = readers / self.systems if self.one_system else readers
        freedom = int(min(own_readers, readings, math.inf if fixed else passages)) - 1
        if freedom < 1:
            return StudySize(readers, passages, per_reader, 0.0, minutes)
        spread = self.spread
        by_cell = 2 * spread.residual**2 / readings
        by_reader = 2 / own_readers if self.one_system else readers * self._uneven(per_reader) / readings**2
        variance = by_cell + spread.reader**2 * by_reader
        if not fixed:
            variance += 2 * spread.interaction**2 / min(passages, readings)
        if not self.one_system:
            uneven = self._uneven(readers * per_reader // passages)
            variance += spread.passage**2 * passages * uneven / readings**2 * (passages > 1)
        # The estimated variance scatters as chi-squared, but scoring never takes it below the readers' own.
        estimated = np.maximum(variance * chdtri(freedom, _QUANTILES) / freedom, by_cell)
        needed = t_quantile(freedom, ALPHA / math.comb(self.systems, 2)) * np.sqrt(estimated)
        power = ndtr((self.difference - needed) / math.sqrt(max(variance, 1e-12))).mean()
        return StudySize(readers, passages, per_reader, float(power), minutes)

    def _uneven(self, readings: int) -> float:
        """The chance that two given systems get unequal numbers of so many evenly spread readings."""
        spare = readings % self.systems
        return spare * (self.systems - spare) / math.comb(self.systems, 2)

    def fewest_readers(self, passages: int, power: float) -> StudySize | None:
        """The smallest study of `passages`, in multiples of the number of systems; None if none will do."""
        if self.plan(MAX_READERS, passages).power < power:
            return None
        plans = (
            self.plan(readers, passages) for readers in range(self.systems, MAX_READERS + 1, self.systems)
        )
        return next((plan for plan in plans if plan.power >= power), None)

    def fewest_passages(self, readers: int, power: float) -> StudySize | None:
        plans = (self.plan(readers, count) for count in range(self.systems, MAX_PASSAGES + 1, self.systems))
        return next((plan for plan in plans if plan.power >= power), None)

    def trade_offs(self, power: float) -> list[StudySize]:
        """Up to six ways to reach `power`, from few passages and many readers to the reverse."""
        plans: list[StudySize] = []
        for multiple in (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 30, 50, 100):
            plan = self.fewest_readers(multiple * self.systems, power)
            if plan and (not plans or plan.readers < plans[-1].readers):
                plans.append(plan)
        return plans[:6]


def sitting_notes(sizes: Sequence[StudySize]) -> Iterator[Note]:
    if long := [size for size in sizes if size.minutes > LONGEST_SITTING]:
        shortest = min(long, key=lambda size: size.minutes)
        figures = {"minutes": shortest.minutes, "passages": shortest.per_reader, "longest": LONGEST_SITTING}
        most = max(1, int(LONGEST_SITTING * shortest.per_reader / shortest.minutes))
        yield Note("toefl.long-sitting", figures=figures | {"per_reader": most})


def design_notes(design: Design, fixed: bool) -> Iterator[Note]:
    """Warnings on a new design: too little power to find 10 points, or too long a sitting."""
    questions = sum(len(passage.questions) for passage in design.passages) / len(design.passages)
    planner = Planner(
        difference=10,
        systems=min(max(len(design.texts), 2), MAX_ARMS),
        spread=assumed_spread(70, questions, 10, 12, 5),
        per_reader=design.per_reader,
        one_system=design.one_system,
        fixed=fixed,
        minutes_a_passage=questions * SECONDS_A_QUESTION / 60,
    )
    size = planner.plan(len(design.booklets) // len(design.conditions), len(design.passages))
    if len(design.texts) > 1 and size.power < 0.8:
        enough = planner.fewest_readers(size.passages, 0.8)
        readers = enough and enough.readers * len(design.conditions)
        yield Note("toefl.low-power", figures={"power": size.power, "difference": 10, "readers": readers})
    yield from sitting_notes([size])


class _Fit(NamedTuple):
    """The sum of squares that some effects explain after the readers', and its degrees of freedom.

    `passage` and `interaction` say how many times each of those variances is expected in that sum.
    """

    squares: float
    freedom: int
    passage: float
    interaction: float

    def after(self, other: "_Fit") -> "_Fit":
        return _Fit._make(ours - theirs for ours, theirs in zip(self, other, strict=True))


def pilot_spread(cells: Cells) -> Spread:
    """Estimate the spread from a pilot, by Henderson's method III (1953). A text is a passage in one system.

    The systems' effects are fixed, and all others random. Each variance comes from the sum of squares that
    its effects explain after all the others. Plain mean squares will not do: in a Latin square, where groups
    of readers share a booklet, they take the groups' differences for a system-by-passage effect.
    """
    pairs, text = np.unique(np.column_stack([cells.passage, cells.system]), axis=0, return_inverse=True)
    if len(pairs) > MAX_TEXTS:
        raise InputError(
            f"This pilot has {len(pairs):,} combinations of passage and system; the limit is {MAX_TEXTS:,}. "
            "Give the answers to fewer passages."
        )
    text, percent = text.ravel(), 100 * cells.right / cells.asked
    within_readers = centred(percent, cells.reader)
    systems, additive, texts = _fits(within_readers, cells.reader, text, pairs)
    passages, interactions = additive.after(systems), texts.after(additive)
    freedom = len(text) - len(set(cells.reader)) - texts.freedom
    if min(freedom, interactions.freedom, passages.freedom + 1) < _FEWEST_FREEDOM:
        raise InputError(
            "This pilot is too small to tell readers, passages and luck apart. It needs several passages per "
            "reader, and several readers of each passage in each of two or more systems. Leave out --pilot."
        )
    residual = (within_readers @ within_readers - texts.squares) / freedom
    if residual < 1e-6:
        raise InputError(
            "This pilot shows no luck at all, as when every answer is right, so it would promise too much. "
            "Use harder questions, or leave out --pilot."
        )
    interaction = max(0, (interactions.squares - interactions.freedom * residual) / interactions.interaction)
    noise = passages.freedom * residual + passages.interaction * interaction
    passage = (passages.squares - noise) / passages.passage
    within_texts = centred(percent, text)
    reader = within_texts @ within_texts / (len(text) - len(pairs)) - residual
    return Spread(*(math.sqrt(max(0, variance)) for variance in (reader, passage, interaction, residual)))


def _fits(values: np.ndarray, reader: np.ndarray, text: np.ndarray, pairs: np.ndarray) -> list[_Fit]:
    """Fit the systems, the systems and passages, and the texts. `pairs` is (texts, 2): passage, system."""
    from scipy.sparse import csr_array

    read = csr_array((np.bincount(reader)[reader] ** -0.5, (reader, text)))
    # The texts' normal equations, (texts, texts), with the readers' effects absorbed.
    normal, totals = np.diag(np.bincount(text)) - (read.T @ read).toarray(), np.bincount(text, values)
    passages, systems = (np.equal.outer(codes, np.unique(codes)).astype(float) for codes in pairs.T)

    def fit(effects: np.ndarray) -> _Fit:
        sizes, axes = np.linalg.eigh(effects.T @ normal @ effects)
        basis = effects @ axes[:, sizes > 1e-6] / np.sqrt(sizes[sizes > 1e-6])
        loadings = normal @ basis
        squares, passage, interaction = (
            float(np.square(each).sum()) for each in (totals @ basis, passages.T @ loadings, loadings)
        )
        return _Fit(squares, basis.shape[1], passage, interaction)

    return [fit(systems), fit(np.hstack([systems, passages])), fit(np.eye(len(pairs)))]

"""The allocation of tasks to people: balanced, and in an order of each person's own."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

import msgspec
import numpy as np

from mteval.collect.tasks import Allocation, AskedQuestion, PairTask, PassageTask, SentenceTask
from mteval.errors import InputError
from mteval.toefl.designs import Booklet, Design
from mteval.toefl.study import LETTERS

MAX_TASKS = 1_000_000
"""For one invitation command."""


def allocate_sentences(
    sentences: Sequence[SentenceTask], given: Counter[str], count: int, each: int, rng: np.random.Generator
) -> list[Allocation]:
    """Give each learner the `each` sentences that fewest have so far; `given` counts those by segment id.

    Ties break at random, so that the subsets overlap in many ways and link every learner to the others.
    """
    _require_size(count * each)
    uses = np.array([given[sentence.segment] for sentence in sentences])
    allocations = []
    for _ in range(count):
        picks = np.argsort(uses + rng.random(len(uses)))[:each]
        uses[picks] += 1
        allocations.append(Allocation(tuple(sentences[index] for index in rng.permutation(picks))))
    return allocations


def allocate_pairs(
    pairs: Sequence[PairTask], count: int, each: int | None, rng: np.random.Generator
) -> list[Allocation]:
    """Give each pair to one judge; with `each`, an equal sample for every learner and system.

    Every judge gets a share of every learner, so a strict judge cannot pass for a weak learner.
    """
    groups: dict[tuple[str, str], list[PairTask]] = defaultdict(list)
    for index in rng.permutation(len(pairs)):
        groups[pairs[index].learner, pairs[index].system].append(pairs[index])
    in_turn = [pair for pair in chain.from_iterable(zip_longest(*groups.values())) if pair is not None]
    chosen = sorted(in_turn[: each and count * each], key=lambda pair: (pair.learner, pair.system))
    _require_size(len(chosen))
    return [Allocation(_blinded(chosen[judge::count], rng)) for judge in range(count)]


def allocate_booklet(design: Design, booklet: Booklet, condition: str) -> Allocation:
    tasks = tuple(
        PassageTask(
            passage.id,
            reading.system,
            paragraphs,
            tuple(AskedQuestion(each.id, each.text, each.options) for each in passage.questions),
            tuple(LETTERS[each.key] for each in passage.questions),
        )
        for reading, (passage, paragraphs) in zip(booklet.readings, design.pages(booklet), strict=True)
    )
    return Allocation(tasks, booklet.reader, booklet.condition or condition)


def _blinded(pairs: Sequence[PairTask], rng: np.random.Generator) -> tuple[PairTask, ...]:
    """Shuffle the pairs, with the system on each side for half of the pairs."""
    sides = rng.permutation(np.arange(len(pairs)) + rng.integers(2)) % 2
    order = rng.permutation(len(pairs))
    return tuple(
        msgspec.structs.replace(pairs[index], system_first=bool(side))
        for index, side in zip(order, sides, strict=True)
    )


def _require_size(tasks: int) -> None:
    if tasks > MAX_TASKS:
        raise InputError(
            f"That makes {tasks:,} tasks, and one command takes {MAX_TASKS:,}. Lower --count or --per-person."
        )

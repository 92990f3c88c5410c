"""Which tasks each person gets, and in what order."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import cycle, islice, zip_longest

import msgspec
import numpy as np

from mteval.collect.tasks import Allocation, AskedQuestion, PairTask, PassageTask, SentenceTask
from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.toefl.designs import Booklet, Design
from mteval.toefl.study import LETTERS

MAX_TASKS = 1_000_000
"""The most tasks that one `invite` makes."""
ANCHOR_SHARE = 0.25
"""The share of a learner's sentences that are anchors, which every learner gets."""
DEPTH = 4
"""How many learners get a sentence before it makes way for a new one."""

_CANDIDATES = 100
"""How many of a group's pairs are considered for one place. They are shuffled, so more would add little."""

_Group = tuple[str, str]
"""A learner and a system."""


def allocate_sentences(
    sentences: Sequence[SentenceTask], given: Counter[str], count: int, each: int, rng: np.random.Generator
) -> list[Allocation]:
    """Give each learner `each` sentences; `given` counts by segment id how many learners have one so far.

    The anchors make any two learners comparable, whoever turns up. The other sentences are the least used
    of a pool that grows with the panel, so that a small panel is not spread thin over a large corpus.
    """
    _require_size(count * each)
    uses = np.array([given[sentence.segment] for sentence in sentences])
    shared = math.ceil(ANCHOR_SHARE * each)
    own = each - shared
    allocations = []
    for _ in range(count):
        most_used_first = np.argsort(rng.random(len(uses)) - uses)
        anchors, others = most_used_first[:shared], most_used_first[shared:]
        pool = others[: max(own, np.count_nonzero(uses[others]), (uses[others].sum() + own) // DEPTH)]
        picks = np.concatenate([anchors, pool[len(pool) - own :]])
        uses[picks] += 1
        allocations.append(Allocation(tuple(sentences[index] for index in rng.permutation(picks))))
    return allocations


def allocate_pairs(
    pairs: Sequence[PairTask], count: int, each: int | None, rng: np.random.Generator
) -> list[Allocation]:
    """Share the pairs among `count` judges: all, or `each` per judge, drawn evenly from every group.

    Every judge gets a share of every learner, so that a strict judge does not make one learner look weak.
    Walkovers that are drawn are kept, on top of `each`: dropping them would flatter learners who skip.
    """
    shuffled = (pairs[index] for index in rng.permutation(len(pairs)))
    groups = grouped(((pair.learner, pair.system), pair) for pair in shuffled)
    places, walkovers = _sample(groups, count * each if each else len(pairs))
    _require_size(places.total() + len(walkovers))
    judged = _share_out(groups, places, count)
    return [Allocation(_blinded(judged[judge], walkovers[judge::count], rng)) for judge in range(count)]


def _sample(groups: dict[_Group, list[PairTask]], size: int) -> tuple[Counter[_Group], list[PairTask]]:
    """Draw from the groups in turn until `size` of the drawn pairs need a judge.

    Returns how many of those each group has (its places), and the walkovers that were drawn.
    """
    places: Counter[_Group] = Counter()
    walkovers = []
    for turn in zip_longest(*groups.values()):
        for pair in filter(None, turn):
            if pair.walkover:
                walkovers.append(pair)
            elif size:
                places[pair.learner, pair.system] += 1
                size -= 1
            else:
                return places, walkovers
    return places, walkovers


def _share_out(
    groups: dict[_Group, list[PairTask]], places: Counter[_Group], count: int
) -> list[list[PairTask]]:
    """Fill each group's places, judge by judge, with the pair whose system's text the judge has seen least.

    A judge who meets one text again and again learns that it is the system's.
    """
    choices = {group: [pair for pair in groups[group] if not pair.walkover] for group in places}
    judged: list[list[PairTask]] = [[] for _ in range(count)]
    seen: list[Counter[tuple[str, str]]] = [Counter() for _ in range(count)]
    judges = cycle(range(count))
    for group in sorted(places, key=lambda group: len(choices[group])):
        left = choices[group]
        for judge in islice(judges, places[group]):
            times = [seen[judge][pair.system, pair.source] for pair in left[:_CANDIDATES]]
            pair = left.pop(times.index(min(times)))
            seen[judge][pair.system, pair.source] += 1
            judged[judge].append(pair)
    return judged


def _blinded(
    pairs: Sequence[PairTask], walkovers: Sequence[PairTask], rng: np.random.Generator
) -> tuple[PairTask, ...]:
    """Shuffle one judge's pairs and walkovers together. The system is A in half of the pairs."""
    sides = rng.permutation(np.arange(len(pairs)) + rng.integers(2)) % 2
    tasks = [
        msgspec.structs.replace(pair, system_first=bool(side))
        for pair, side in zip(pairs, sides, strict=True)
    ] + list(walkovers)
    return tuple(tasks[index] for index in rng.permutation(len(tasks)))


def allocate_booklet(design: Design, booklet: Booklet, condition: str) -> Allocation:
    """A booklet of the design as tasks. `condition` applies if the booklet has none of its own."""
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


def _require_size(tasks: int) -> None:
    if tasks > MAX_TASKS:
        raise InputError(
            f"That makes {tasks:,} tasks, and one command takes {MAX_TASKS:,}. Lower --count or --per-person."
        )

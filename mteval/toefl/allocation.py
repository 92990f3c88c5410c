"""Making a balanced design: who reads which passage in which system (Tomita et al. 1993, section 3)."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.toefl.designs import MAX_READERS, Booklet, Design, Reading, Texts
from mteval.toefl.study import Passage, Study


def allocate(
    tests: Sequence[str], systems: int, readers: int, per_reader: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Indices of passages and of systems, each (readers, per_reader), in reading order.

    `tests` names each passage's test. No reader gets a passage twice. Counts differ by at most one:
    of the systems in a booklet, and of the readings of each system, each passage and each pair of them.
    That holds for the first n booklets too, so a study that recruits too few readers stays balanced,
    and asking for more readers leaves the first ones' booklets as they were.
    """
    count = len(tests)
    cycle = full_cycle(count, systems, per_reader)
    slots = np.arange(cycle * per_reader).reshape(cycle, per_reader)
    # Passages and systems advance together. Where they would repeat a pair, the passages skip one.
    positions = (slots + slots // math.lcm(count, systems)) % count
    passage, system = [], []
    for _ in range(math.ceil(readers / cycle)):
        order = rng.random(slots.shape).argsort(axis=1)
        passage.append(_shuffled_by_test(tests, rng)[np.take_along_axis(positions, order, axis=1)])
        system.append(rng.permutation(systems)[np.take_along_axis(slots, order, axis=1) % systems])
    return np.concatenate(passage)[:readers], np.concatenate(system)[:readers]


def full_cycle(passages: int, systems: int, per_reader: int) -> int:
    """The fewest readers who read every passage equally often in every system."""
    return passages * systems // math.gcd(passages * systems, per_reader)


def _shuffled_by_test(tests: Sequence[str], rng: np.random.Generator) -> np.ndarray:
    """A random order that keeps each test together, so that the systems spread evenly over it."""
    _, test = np.unique(tests, return_inverse=True)
    return np.lexsort((rng.random(len(test)), rng.permutation(test.max() + 1)[test]))


def make_design(
    study: Study,
    translations: Mapping[str, Texts],
    readers: int,
    *,
    per_reader: int | None = None,
    conditions: Sequence[str] = (),
    seed: int = 0,
) -> Design:
    """Booklets over the systems in `translations` and the study's control, balanced within each condition."""
    texts = with_control(study, translations)
    per_reader = len(study.passages) if per_reader is None else per_reader
    groups = list(dict.fromkeys(conditions)) or [""]
    require_feasible(study, readers, per_reader, groups, seed)
    return Design(
        study=study.name,
        title=study.settings.title,
        instructions=study.settings.instructions,
        source_language=study.pair.source,
        language=study.pair.target,
        seed=seed,
        control=study.control,
        passages=study.passages,
        texts=texts,
        booklets=_booklets(
            study.passages, list(texts), readers, per_reader, groups, np.random.default_rng(seed)
        ),
    )


def require_feasible(
    study: Study, readers: int, per_reader: int | None, conditions: Sequence[str], seed: int
) -> None:
    if per_reader is not None and not 1 <= per_reader <= len(study.passages):
        raise InputError(f"A reader can read from 1 to {len(study.passages)} passages, not {per_reader}.")
    if not 0 <= seed <= 2**32:
        raise InputError(f"The seed is a number from 0 to {2**32}, not {seed}.")
    _require_readers(readers, conditions)


def _require_readers(readers: int, conditions: Sequence[str]) -> None:
    if not (fewest := max(1, len(set(conditions)))) <= readers <= MAX_READERS:
        raise InputError(f"This design takes from {fewest} to {MAX_READERS:,} readers, not {readers}.")


def with_readers(design: Design, readers: int) -> Design:
    """The same design, with booklets added up to the number of `readers`."""
    _require_readers(readers, design.conditions)
    rng = np.random.default_rng(design.seed)
    booklets = _booklets(
        design.passages, list(design.texts), readers, design.per_reader, design.conditions, rng
    )
    # The frozen booklets stand even if a later NumPy draws other numbers from the seed.
    return msgspec.structs.replace(design, booklets=design.booklets + booklets[len(design.booklets) :])


def with_control(study: Study, translations: Mapping[str, Texts]) -> dict[str, Texts]:
    """The systems' texts in the order of their names, and then the control's."""
    texts = dict(sorted(translations.items()))
    if study.control in texts:
        raise InputError(
            f"A system and the control are both called {study.control}. Change `control` in study.toml."
        )
    if study.control is not None:
        texts[study.control] = {passage.id: passage.control for passage in study.passages}
    if not texts:
        raise InputError(
            f"The study {study.name} has nothing to read. Add a system or a control translation."
        )
    return texts


def _booklets(
    passages: Sequence[Passage],
    systems: Sequence[str],
    readers: int,
    per_reader: int,
    conditions: Sequence[str],
    rng: np.random.Generator,
) -> tuple[Booklet, ...]:
    tests = [passage.test for passage in passages]
    booklets = {}
    for first, (condition, stream) in enumerate(zip(conditions, rng.spawn(len(conditions)), strict=True)):
        numbers = range(first + 1, readers + 1, len(conditions))
        for number, *rows in zip(
            numbers, *allocate(tests, len(systems), len(numbers), per_reader, stream), strict=True
        ):
            readings = tuple(Reading(passages[p].id, systems[s]) for p, s in zip(*rows, strict=True))
            booklets[number] = Booklet(f"R{number:02}", readings, condition)
    return tuple(booklets[number] for number in sorted(booklets))


class Balance(msgspec.Struct, frozen=True):
    """The fewest and the most of each count. They are equal in an exact balance."""

    exact: bool
    passages_per_system: tuple[int, int]
    """In one booklet."""
    readers_per_text: tuple[int, int]
    """Of one passage in one system, under one condition."""
    readers_multiple: int
    """`readers_per_text` is exact when the number of readers is a multiple of this."""


def measure_balance(design: Design) -> Balance:
    conditions = design.conditions
    held = Counter((booklet.reader, each.system) for booklet in design.booklets for each in booklet.readings)
    read = Counter((booklet.condition, each) for booklet in design.booklets for each in booklet.readings)
    per_system = _extremes(list(held.values()), len(design.booklets) * len(design.texts))
    per_text = _extremes(list(read.values()), len(conditions) * len(design.passages) * len(design.texts))
    cycle = full_cycle(len(design.passages), len(design.texts), design.per_reader)
    exact = per_system[0] == per_system[1] and per_text[0] == per_text[1]
    return Balance(exact, per_system, per_text, cycle * len(conditions))


def _extremes(counts: Sequence[int], cells: int) -> tuple[int, int]:
    return (min(counts) if len(counts) == cells else 0, max(counts))

"""Making a balanced design: who reads which passage in which system (Tomita et al. 1993, section 3)."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.toefl.designs import MAX_READERS, WAVE_LETTERS, Booklet, Design, Reading, Wave, as_seen
from mteval.toefl.study import Passage, Study, Texts

_WAVE_SURPLUS = 1.5
"""A wave's text gets this many times the readers of a first one, to make up for the error of the link."""
_FEWEST_PER_TEXT = 4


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


def allocate_apart(
    tests: Sequence[str], systems: int, readers: int, per_reader: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """As `allocate`, but each reader sees one system. Neighbouring booklets hold the same passages."""
    sets, _ = allocate(tests, 1, math.ceil(readers / systems), per_reader, rng)
    system = np.resize(np.arange(systems), readers)
    return np.repeat(sets, systems, axis=0)[:readers], np.repeat(system[:, None], per_reader, axis=1)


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
    one_system: bool = False,
) -> Design:
    """Booklets over the systems in `translations` and the study's control, balanced within each condition."""
    texts = with_control(study, translations)
    per_reader = len(study.passages) if per_reader is None else per_reader
    groups = list(dict.fromkeys(conditions)) or [""]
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
            study.passages, list(texts), readers, per_reader, groups, np.random.default_rng(seed), one_system
        ),
        one_system=one_system,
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
    """The same design, with booklets added to its newest wave up to the number of `readers`."""
    _require_readers(readers, design.conditions)
    if design.waves:
        booklets = _wave_booklets(design, design.waves[-1], design.texts, len(design.waves) + 1, readers)
    else:
        rng, systems = np.random.default_rng(design.seed), list(design.texts)
        booklets = _booklets(
            design.passages, systems, readers, design.per_reader, design.conditions, rng, design.one_system
        )
    # The frozen booklets stand even if a later NumPy draws other numbers from the seed.
    return msgspec.structs.replace(design, booklets=design.booklets + booklets[len(design.latest_booklets) :])


def plan_wave(design: Design, system: str, passages: Sequence[str], read: Collection[str]) -> Wave:
    """The next wave: `passages` of a system's new text, beside the control and the last version `read`."""
    versions = design.versions_of(system)
    last = [name for name in versions if name in read or name in design.first_texts][:1]
    links = (*last, *([design.control] if design.control else [])) or (next(iter(design.texts)),)
    version = f"{system}@{len(design.waves) + 2}" if versions else system
    return Wave(system, version, links, tuple(passages), len(design.booklets))


def wave_readers(design: Design, wave: Wave) -> int:
    """How many readers make a wave's version about as precise as a system of the first wave."""
    first, conditions = design.booklets_by_wave[0], len(design.conditions)
    per_text = len(first) * design.per_reader / (len(design.passages) * len(design.first_texts) * conditions)
    # Where most passages are new, a wave need not outgrow the whole first study.
    surplus = min(
        _WAVE_SURPLUS, len(design.passages) * len(design.first_texts) / (len(wave.passages) * len(wave.arms))
    )
    readings = max(max(surplus, 1) * per_text, _FEWEST_PER_TEXT) * len(wave.passages)
    per_arm = math.ceil(readings / min(design.per_reader, len(wave.passages)))
    return min(per_arm * len(wave.arms) * conditions, MAX_READERS)


def with_wave(
    design: Design, system: str, texts: Texts, read: Collection[str] = (), readers: int | None = None
) -> Design:
    """The design with a top-up wave, for the passages of `texts` that are new to its readers.

    The first wave's texts are not new, nor are those of the later versions that have been `read`.
    """
    dealt = {
        (each.passage, each.system) for booklet in design.booklets_by_wave[0] for each in booklet.readings
    }
    dealt |= {
        (passage, wave.version) for wave in design.waves if wave.version in read for passage in wave.passages
    }
    held = {(passage, as_seen(design.texts[name][passage])) for passage, name in dealt}
    new = [passage.id for passage in design.passages if (passage.id, as_seen(texts[passage.id])) not in held]
    if not new:
        raise InputError(
            f"The design already holds every passage as {system} translates it, so no wave is needed. "
            "If some are still unread, hand out its remaining booklets. If the system has changed since its "
            "last run, use `mteval run` first."
        )
    wave = plan_wave(design, system, new, read)
    if wave.version in design.texts or system == design.control:
        raise InputError(f"The design already has another text called {wave.version}. Rename the system.")
    readers = wave_readers(design, wave) if readers is None else readers
    _require_readers(readers, design.conditions)
    all_texts = design.texts | {wave.version: texts}
    booklets = design.booklets + _wave_booklets(design, wave, all_texts, len(design.waves) + 2, readers)
    return msgspec.structs.replace(design, texts=all_texts, booklets=booklets, waves=(*design.waves, wave))


def _wave_booklets(
    design: Design, wave: Wave, texts: Mapping[str, Texts], number: int, readers: int
) -> tuple[Booklet, ...]:
    """A wave's booklets. Readers' ids end in a digest of its texts, so no other wave's answers fit them."""
    digest = json_digest([wave, [texts[name] for name in wave.arms]])
    tag = "".join(WAVE_LETTERS[int(digit, 16)] for digit in digest[:4])
    passages = [passage for passage in design.passages if passage.id in wave.passages]
    per_reader, rng = min(design.per_reader, len(passages)), np.random.default_rng([design.seed, number])
    booklets = _booklets(passages, wave.arms, readers, per_reader, design.conditions, rng, design.one_system)
    return tuple(
        msgspec.structs.replace(booklet, reader=f"R{position:02}-{tag}")
        for position, booklet in enumerate(booklets, wave.start + 1)
    )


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
    one_system: bool,
) -> tuple[Booklet, ...]:
    tests, arrange = [passage.test for passage in passages], allocate_apart if one_system else allocate
    booklets = {}
    for first, (condition, stream) in enumerate(zip(conditions, rng.spawn(len(conditions)), strict=True)):
        numbers = range(first + 1, readers + 1, len(conditions))
        for number, *rows in zip(
            numbers, *arrange(tests, len(systems), len(numbers), per_reader, stream), strict=True
        ):
            readings = tuple(Reading(passages[p].id, systems[s]) for p, s in zip(*rows, strict=True))
            booklets[number] = Booklet(f"R{number:02}", readings, condition)
    return tuple(booklets[number] for number in sorted(booklets))


class Balance(msgspec.Struct, frozen=True):
    """The fewest and the most of each count. They are equal in an exact balance."""

    exact: bool
    passages_per_system: tuple[int, int]
    """The passages of one system in one booklet."""
    readers_per_text: tuple[int, int]
    """The readers of one passage in one system, under one condition."""
    readers_multiple: int
    """`readers_per_text` is exact when the number of readers is a multiple of this."""


def measure_balance(design: Design) -> Balance:
    """The balance of the newest wave."""
    booklets, conditions, wave = design.latest_booklets, len(design.conditions), design.waves[-1:]
    passages = len(wave[0].passages if wave else design.passages)
    systems, per_reader = len(wave[0].arms if wave else design.texts), len(booklets[0].readings)
    apart = design.one_system or passages == 1
    held = Counter((booklet.reader, each.system) for booklet in booklets for each in booklet.readings)
    read = Counter((booklet.condition, each) for booklet in booklets for each in booklet.readings)
    per_system = _extremes(list(held.values()), len(booklets) * (1 if apart else systems))
    per_text = _extremes(list(read.values()), conditions * passages * systems)
    cycle = (
        systems * full_cycle(passages, 1, per_reader) if apart else full_cycle(passages, systems, per_reader)
    )
    exact = per_system[0] == per_system[1] and per_text[0] == per_text[1]
    return Balance(exact, per_system, per_text, cycle * conditions)


def _extremes(counts: Sequence[int], cells: int) -> tuple[int, int]:
    """The fewest and the most, where `counts` leaves out those of the `cells` that are 0."""
    return (min(counts) if len(counts) == cells else 0, max(counts))

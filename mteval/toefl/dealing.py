"""Making a design: dealing a study's passages and systems into booklets."""

from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from mteval.errors import InputError
from mteval.toefl.allocation import allocate
from mteval.toefl.design import MAX_READERS, Booklet, Design, Reading, Texts
from mteval.toefl.study import Passage, Study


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
    require_feasible(study, readers, per_reader, groups)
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


def require_feasible(study: Study, readers: int, per_reader: int | None, conditions: Sequence[str]) -> None:
    if per_reader is not None and not 1 <= per_reader <= len(study.passages):
        raise InputError(f"A reader can read from 1 to {len(study.passages)} passages, not {per_reader}.")
    if not (fewest := max(1, len(set(conditions)))) <= readers <= MAX_READERS:
        raise InputError(f"This design takes from {fewest} to {MAX_READERS:,} readers, not {readers}.")


def with_readers(design: Design, readers: int) -> Design:
    """The same design, with booklets added up to the number of `readers`."""
    rng = np.random.default_rng(design.seed)
    dealt = _booklets(design.passages, list(design.texts), readers, design.per_reader, design.conditions, rng)
    # The frozen booklets stand even if a later NumPy draws other numbers from the seed.
    return msgspec.structs.replace(design, booklets=design.booklets + dealt[len(design.booklets) :])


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

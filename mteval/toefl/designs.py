"""A study's booklets, frozen together with every text that their readers see."""

import hashlib
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import msgspec

from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.io.files import decode_stored, write_atomically, write_stored
from mteval.io.text import nfc, read_bytes
from mteval.toefl.study import Passage, Study, Texts

DESIGN_FILE = "design.json"
FORMAT = 2
MAX_READERS = 2_000
WAVE_LETTERS = "CDFGHJKLMNPQRTVW"
WAVE_READER = re.compile(rf"R\d+-[{WAVE_LETTERS}]{{4}}")
"""The id of a reader in a top-up wave."""


class Reading(msgspec.Struct, frozen=True, array_like=True):
    """One passage in one system's translation."""

    passage: str
    system: str


class Booklet(msgspec.Struct, frozen=True):
    """What one reader reads, in order. `condition` is blank where the design has none."""

    reader: str
    readings: tuple[Reading, ...]
    condition: str = ""


class Wave(msgspec.Struct, frozen=True):
    """Later readers, for one new system or version. They read only the `passages` that nobody had read."""

    system: str
    version: str
    """The name of its text: the system's own if that is new to the study, or else such as `mt@2`."""
    links: tuple[str, ...]
    """The earlier texts that are read beside it, to show how these readers differ from the earlier ones."""
    passages: tuple[str, ...]
    start: int
    """The position of its first booklet in the design."""

    @property
    def arms(self) -> tuple[str, ...]:
        return (self.version, *self.links)


class Design(msgspec.Struct, frozen=True, kw_only=True):
    """Who reads which text. Later changes to the study or its systems do not reach it. Not for readers."""

    format: int = FORMAT
    study: str
    title: str
    instructions: str
    source_language: str
    language: str
    """The readers' language."""
    seed: int
    control: str | None
    passages: tuple[Passage, ...]
    texts: dict[str, Texts]
    """By system, the control and later versions included."""
    booklets: tuple[Booklet, ...]
    """Those of the first wave, and then those of each of `waves`."""
    one_system: bool = False
    """Whether each reader sees only one system."""
    waves: tuple[Wave, ...] = ()

    def __post_init__(self) -> None:
        ids = {passage.id for passage in self.passages}
        readings = {each for booklet in self.booklets for each in booklet.readings}
        if not readings or any(
            each.passage not in ids or each.passage not in self.texts.get(each.system, {})
            for each in readings
        ):
            raise ValueError("its booklets do not match its texts")
        starts = [0, *(wave.start for wave in self.waves), len(self.booklets)]
        if starts != sorted(set(starts)) or any(set(wave.arms) - self.texts.keys() for wave in self.waves):
            raise ValueError("its waves do not match its booklets")

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(booklet.condition for booklet in self.booklets))

    @property
    def booklets_by_wave(self) -> list[tuple[Booklet, ...]]:
        starts = [0, *(wave.start for wave in self.waves), len(self.booklets)]
        return [self.booklets[start:end] for start, end in pairwise(starts)]

    @property
    def latest_booklets(self) -> tuple[Booklet, ...]:
        """The booklets to hand out now: the newest wave's."""
        return self.booklets_by_wave[-1]

    @property
    def first_texts(self) -> dict[str, Texts]:
        added = {wave.version for wave in self.waves}
        return {name: texts for name, texts in self.texts.items() if name not in added}

    def system_of(self, version: str) -> str:
        return next((wave.system for wave in self.waves if wave.version == version), version)

    def versions_of(self, system: str) -> list[str]:
        """The names of a system's texts, the newest first."""
        return [name for name in reversed(self.texts) if self.system_of(name) == system]

    @property
    def per_reader(self) -> int:
        """The number of passages in a booklet of the first wave."""
        return len(self.booklets[0].readings)

    @property
    def fingerprint(self) -> str:
        """The id that ties answers to the design under which they were given. Additions keep it."""
        content = [self.seed, self.passages, self.first_texts, self.booklets[0], self.conditions]
        # The letter stops a spreadsheet from taking it for a number.
        return "d" + json_digest([*content, "one system"] if self.one_system else content)[:7]

    def allows(
        self,
        readers: int | None,
        systems: Sequence[str],
        per_reader: int | None,
        conditions: Sequence[str],
        seed: int | None,
        one_system: bool = False,
    ) -> bool:
        """Whether the options that are given describe this design, or this design with more readers."""
        return (
            (readers is None or readers >= len(self.latest_booklets))
            and (not systems or {*systems, self.control} == {*self.first_texts, self.control})
            and per_reader in (None, self.per_reader)
            and list(conditions) in ([], self.conditions)
            and seed in (None, self.seed)
            and (self.one_system or not one_system)
        )

    def corrected(self, written: Sequence[Passage]) -> tuple[Passage, ...]:
        """The frozen passages, with each key as now `written` if its question is otherwise unchanged."""
        now = {(p.id, q.id, q.text, q.options): q for p in written for q in p.questions}
        return tuple(
            msgspec.structs.replace(
                p, questions=tuple(now.get((p.id, q.id, q.text, q.options), q) for q in p.questions)
            )
            for p in self.passages
        )

    def pages(self, booklet: Booklet) -> list[tuple[Passage, tuple[str, ...]]]:
        """Each passage of a booklet, with the paragraphs that its reader sees."""
        passages = {passage.id: passage for passage in self.passages}
        return [(passages[each.passage], self.texts[each.system][each.passage]) for each in booklet.readings]


def find_design(study_folder: Path) -> Design | None:
    path = study_folder / DESIGN_FILE
    return read_design(path) if path.exists() else None


def load_design(study_folder: Path) -> Design:
    if (design := find_design(study_folder)) is None:
        raise InputError(f"{study_folder} has no design yet. Make one with `mteval toefl design`.")
    return design


def read_design(path: Path) -> Design:
    """Open a design of any format. Format 1 is format 2 without waves."""
    return msgspec.structs.replace(decode_stored(read_bytes(path), Design, str(path), FORMAT), format=FORMAT)


def earlier_designs(study_folder: Path) -> list[Path]:
    """The files of the designs that were replaced."""
    return sorted(study_folder.glob("design-*.json"))


def require_replaceable(study: Study, replace: bool) -> None:
    """Refuse to replace a frozen design, unless that was asked for and the study names no answers to it."""
    if not (path := study.folder / DESIGN_FILE).exists():
        return
    if not replace:
        raise InputError(
            f"{path} holds a different design, which readers may already have seen. "
            "Leave out the options to print it again, or add --replace to set it aside."
        )
    if study.responses:
        raise InputError(
            f"{study.responses[0]} answers the present design, so it cannot be replaced. "
            "Take `responses` out of study.toml first, or copy the study under another name."
        )


def freeze_design(design: Design, study: Study, *, replace: bool = False) -> Path | None:
    """Store a design. If one is frozen, this may only add readers or waves to it, unless `replace` is given.

    A replaced design is kept under another name, which is returned.
    """
    path, kept = study.folder / DESIGN_FILE, None
    if path.exists() and (replace or not _extends(design, read_design(path))):
        require_replaceable(study, replace)
        old = read_bytes(path)
        kept = path.with_stem(f"design-{hashlib.sha256(old).hexdigest()[:8]}")
        write_atomically(kept, old)
    write_stored(path, design)
    return kept


def _extends(design: Design, old: Design) -> bool:
    return (
        design.fingerprint == old.fingerprint
        and (design.title, design.instructions) == (old.title, old.instructions)
        and design.booklets[: len(old.booklets)] == old.booklets
        and design.waves[: len(old.waves)] == old.waves
        and all(design.texts.get(name) == texts for name, texts in old.texts.items())
    )


def are_alike(a: Texts, b: Texts) -> bool:
    return a.keys() == b.keys() and all(as_seen(a[passage]) == as_seen(b[passage]) for passage in a)


def as_seen(paragraphs: Sequence[str]) -> tuple[str, ...]:
    """A passage without the differences that a reader cannot see, for comparing it with another."""
    return tuple(nfc(paragraph).strip() for paragraph in paragraphs)

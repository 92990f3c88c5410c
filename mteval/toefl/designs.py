"""A study's booklets, frozen together with every text that their readers see."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from mteval.errors import InputError
from mteval.io.digests import json_digest
from mteval.io.files import decode_stored, write_atomically, write_stored
from mteval.io.text import read_bytes
from mteval.toefl.study import Passage, Study

DESIGN_FILE = "design.json"
FORMAT = 1
MAX_READERS = 2_000

Texts = dict[str, tuple[str, ...]]
"""The paragraphs of each passage, by its id."""


class Reading(msgspec.Struct, frozen=True, array_like=True):
    """One passage in one system's translation."""

    passage: str
    system: str


class Booklet(msgspec.Struct, frozen=True):
    """What one reader reads, in order. `condition` is blank where the design has none."""

    reader: str
    readings: tuple[Reading, ...]
    condition: str = ""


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
    """By system, the control included."""
    booklets: tuple[Booklet, ...]

    def __post_init__(self) -> None:
        ids = {passage.id for passage in self.passages}
        readings = {each for booklet in self.booklets for each in booklet.readings}
        if not readings or any(
            each.passage not in ids or each.passage not in self.texts.get(each.system, {})
            for each in readings
        ):
            raise ValueError("its booklets do not match its texts")

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(booklet.condition for booklet in self.booklets))

    @property
    def latest_booklets(self) -> tuple[Booklet, ...]:
        """The booklets to hand out now."""
        return self.booklets

    @property
    def per_reader(self) -> int:
        return len(self.booklets[0].readings)

    @property
    def fingerprint(self) -> str:
        """The id that ties answers to the design under which they were given. Adding readers keeps it."""
        content = [self.seed, self.passages, self.texts, self.booklets[0], self.conditions]
        # The letter stops a spreadsheet from taking it for a number.
        return "d" + json_digest(content)[:7]

    def allows(
        self,
        readers: int | None,
        systems: Sequence[str],
        per_reader: int | None,
        conditions: Sequence[str],
        seed: int | None,
    ) -> bool:
        """Whether these options, where given, ask for this design with at most more readers."""
        return (
            (readers is None or readers >= len(self.booklets))
            and (not systems or {*systems, self.control} == {*self.texts, self.control})
            and per_reader in (None, self.per_reader)
            and list(conditions) in ([], self.conditions)
            and seed in (None, self.seed)
        )

    def corrected(self, written: Sequence[Passage]) -> tuple[Passage, ...]:
        """The frozen passages, with the keys now `written` for questions that are still what readers saw."""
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
    return decode_stored(read_bytes(path), Design, str(path), FORMAT)


def earlier_designs(study_folder: Path) -> list[Path]:
    """The files of the designs that were replaced."""
    return sorted(study_folder.glob("design-*.json"))


def require_replaceable(study: Study, replace: bool) -> None:
    """Refuse to go from a frozen design to another, unless that was asked for and loses nothing."""
    if not (path := study.folder / DESIGN_FILE).exists():
        return
    if not replace:
        raise InputError(
            f"{path} holds a different design, which readers may already have seen. "
            "Leave out the options to print it again, or add --replace to set it aside."
        )
    if study.responses and study.responses.exists():
        raise InputError(
            f"{study.responses} answers the present design, so it cannot be replaced. "
            "Take `responses` out of study.toml first, or copy the study under another name."
        )


def freeze_design(design: Design, study: Study, *, replace: bool = False) -> Path | None:
    """Store a first design, or the frozen one with more readers, or with `replace` any other.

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
    return msgspec.structs.replace(design, booklets=design.booklets[: len(old.booklets)]) == old

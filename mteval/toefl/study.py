"""A reading study as its author writes it: `study.toml`, and one file per passage in `passages/`."""

import re
import string
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec

from mteval.corpus.corpus import Corpus, CorpusSettings, Segment
from mteval.corpus.languages import UNSPACED, Pair, parse_pair
from mteval.errors import InputError
from mteval.io.settings import Settings, load_settings
from mteval.io.text import file_name

STUDY_FILE = "study.toml"
LETTERS = string.ascii_uppercase
_KANA = dict(zip("アイウエオカキクケコ", LETTERS, strict=False))

Texts = dict[str, tuple[str, ...]]
"""One system's translation of a study: the paragraphs of each passage, by its id."""


class StudySettings(Settings, frozen=True, kw_only=True):
    """study.toml. Paths are relative to that file, and `encoding` is that of its tables."""

    pair: str
    title: str = ""
    description: str = ""
    control: str = "control"
    """The name under which the control translation is reported."""
    instructions: str = ""
    """Shown to readers in place of the built-in instructions, which exist in Japanese and English."""
    responses: str | tuple[str, ...] = ()
    """One table, or several, as for the waves of a study on paper."""
    conversion: str | None = None
    passages: Literal["sampled", "fixed"] | None = None
    """With `fixed`, results are for these texts alone. That is the default for a single passage."""
    encoding: str = "utf-8"
    simulated: bool = False
    """Whether the readers in `responses` are simulated."""
    withhold_text: bool = False


class Question(msgspec.Struct, frozen=True):
    """A question in the readers' language. Its id is unique within its passage: "1", "2" ... by default."""

    id: str
    text: str
    options: tuple[str, ...]
    key: int
    """The index of the right option, from 0."""


class Passage(msgspec.Struct, frozen=True):
    """`paragraphs` is the source text. `control` is aligned with it, or empty in a study without one."""

    id: str
    test: str
    paragraphs: tuple[str, ...]
    control: tuple[str, ...]
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class Study:
    """Passages are in the order of their files' names, with `p2` before `p10`."""

    name: str
    pair: Pair
    folder: Path
    settings: StudySettings
    passages: tuple[Passage, ...]

    @property
    def control(self) -> str | None:
        """The control's name, if the study has a control translation."""
        return self.settings.control if self.passages[0].control else None

    @property
    def responses(self) -> list[Path]:
        """The tables that study.toml names, as far as they exist yet."""
        named = self.settings.responses
        paths = [self.folder / name for name in ([named] if isinstance(named, str) else named) if name]
        return [path for path in dict.fromkeys(paths) if path.exists()]

    @cached_property
    def corpus(self) -> Corpus:
        """One segment per paragraph, so that every system keeps the paragraphs."""
        segments = tuple(
            Segment(f"{passage.id}.{index + 1}", source, passage.control[index : index + 1], passage.id)
            for passage in self.passages
            for index, source in enumerate(passage.paragraphs)
        )
        return Corpus(self.name, self.pair, segments, self.folder, CorpusSettings(pair=self.settings.pair))

    def passage_texts(self, hypotheses: Sequence[str]) -> Texts:
        """Translations of the segments of `corpus`, gathered into each passage's paragraphs."""
        if len(hypotheses) != len(self.corpus.segments):
            raise InputError(
                f"There are {len(hypotheses)} translations, but the study {self.name} has "
                f"{len(self.corpus.segments)} paragraphs. Give one translation per paragraph."
            )
        remaining = iter(hypotheses)
        return {passage.id: tuple(next(remaining) for _ in passage.paragraphs) for passage in self.passages}


def option_index(typed: str, count: int) -> int | None:
    """Which of `count` options `b`, `B`, `Ｂ`, `(b)`, `イ`, `②` or `2` names, from 0; or None."""
    plain = unicodedata.normalize("NFKC", typed).strip().upper().translate(str.maketrans(_KANA))
    match = re.fullmatch(r"\(?(?:([A-Z])|([0-9]{1,2})(?:[.,]0+)?)[.)]?", plain)
    if not match:
        return None
    index = LETTERS.index(match[1]) if match[1] else int(match[2]) - 1
    return index if 0 <= index < count else None


def is_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()


def load_study(folder: Path) -> Study:
    settings = load_settings(folder / STUDY_FILE, StudySettings)
    pair = parse_pair(settings.pair)
    # Files that start with a dot are editors' and macOS's litter.
    paths = sorted((folder / "passages").glob("[!.]*.toml"), key=_natural_order)
    if not paths:
        raise InputError(f"{folder / 'passages'} holds no passage. Write each passage there as NAME.toml.")
    passages = tuple(_read_passage(path, pair) for path in paths)
    lacking = [path for path, passage in zip(paths, passages, strict=True) if not passage.control]
    if 0 < len(lacking) < len(paths):
        raise InputError(f"{lacking[0]} has no `control`. Give a control translation to every passage.")
    return Study(file_name(folder.resolve()), pair, folder, settings, passages)


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    """The order in which a person, or a file manager, lists the passages. Line-aligned output follows it."""
    name = file_name(path.with_suffix(""))
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if part.isdecimal() else part for part in parts], name


class _WrittenQuestion(Settings, frozen=True, kw_only=True):
    text: str
    options: list[str | int]
    answer: str | int
    id: str | int | None = None


class _WrittenPassage(Settings, frozen=True, kw_only=True):
    source: str
    questions: list[_WrittenQuestion]
    control: str = ""
    test: str | int = "1"


def _read_passage(path: Path, pair: Pair) -> Passage:
    written = load_settings(path, _WrittenPassage)
    source, control = (
        split_paragraphs(written.source, pair.source),
        split_paragraphs(written.control, pair.target),
    )
    if not source or not written.questions:
        raise InputError(f"{path} needs a `source` with some text, and at least one [[questions]] table.")
    if control and len(control) != len(source):
        raise InputError(
            f"{path}: `source` has {len(source)} paragraphs but `control` has {len(control)}. "
            "Leave a blank line between paragraphs, at the same places in both."
        )
    questions = tuple(
        make_question(
            f"{path}, question {number}",
            str(number if each.id is None else each.id),
            each.text,
            list(map(str, each.options)),
            str(each.answer),
        )
        for number, each in enumerate(written.questions, 1)
    )
    if len({question.id for question in questions}) < len(questions):
        raise InputError(f"{path}: two questions have the same `id`. Change one, or leave the ids out.")
    return Passage(file_name(path).removesuffix(".toml"), str(written.test), source, control, questions)


def make_question(where: str, id: str, text: str, options: Sequence[str], answer: str) -> Question:
    """A question as its author typed it, checked."""
    options, answer = tuple(map(str.strip, options)), answer.strip()
    if not text.strip() or not all(options):
        raise InputError(f"{where}: the text or an option is blank. Fill it in.")
    if not 2 <= len(options) <= len(LETTERS) or len(set(options)) < len(options):
        raise InputError(f"{where}: give from 2 to {len(LETTERS)} `options`, all different.")
    key = option_index(answer, len(options))
    if key is None:
        raise InputError(
            f"{where}: `answer` names no option. Write a letter from A to {LETTERS[len(options) - 1]}."
        )
    if answer.isdigit() and answer in options and options.index(answer) != key:
        raise InputError(f"{where}: `answer` may be an option or its position. Write its letter.")
    return Question(id, text.strip(), options, key)


def split_paragraphs(text: str, language: str) -> tuple[str, ...]:
    """A blank line ends a paragraph; other line breaks are only wrapping."""
    joint = "" if language in UNSPACED else " "
    blocks = (block.strip() for block in re.split(r"\n\s*\n", text))
    return tuple(joint.join(line.strip() for line in block.split("\n")) for block in blocks if block)

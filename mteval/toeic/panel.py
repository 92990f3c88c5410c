"""A panel, read and marked: who scored what, and how well each translated each segment."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict

import msgspec
import numpy as np

from mteval.corpus.corpus import CORPUS_FILE, Corpus, is_corpus
from mteval.corpus.files import load_corpus
from mteval.corpus.panel import TOEIC, Blank, Exam, PanelSettings
from mteval.errors import InputError
from mteval.io.frames import TableSource
from mteval.io.progress import Track, untracked
from mteval.io.settings import convert_settings, require_known
from mteval.reasons import Note
from mteval.stats.fitting import TINY, fit_line
from mteval.toeic.answers import mark_answers, read_corpus_answers, with_references
from mteval.toeic.item_responses import MIN_ANSWERS
from mteval.toeic.marker import Marker, is_restricted, open_marker
from mteval.toeic.scale import MIN_LEARNERS, Marking
from mteval.toeic.tables import (
    MAX_LEARNERS,
    Known,
    Learner,
    PanelTable,
    as_matrix,
    natural_order,
    panel_table,
    read_learners,
    read_marks,
)
from mteval.toeic.validation import plain_marks


class PanelOptions(TypedDict, total=False):
    """Keywords that name a panel. Each overrides the same key of the corpus's `[panel]`."""

    learners: "TableSource | None"
    answers: "TableSource | None"
    marks: "TableSource | None"
    blank: Blank | None
    marking: str | None
    strict: bool
    exam: tuple[str, float, float, float] | None
    """Name, lowest score, highest score and step."""
    simulated: bool
    encoding: str | None


@dataclass(frozen=True)
class PanelSource:
    """Where a panel's tables are, and how to read them."""

    settings: PanelSettings
    corpus: Corpus | None = None
    encoding: str = "utf-8"
    given: Mapping[str, PanelTable] = field(default_factory=dict)
    """Tables that replace the settings' own, by key."""

    def table(self, key: str) -> PanelTable:
        folder = self.corpus.folder if self.corpus else Path()
        return self.given.get(key) or folder / str(getattr(self.settings, key))

    def learners(self) -> dict[str, Learner] | None:
        if self.settings.learners is None:
            return None
        return read_learners(self.table("learners"), self.settings.exam, self.encoding)

    @property
    def marking(self) -> str | None:
        """The marking's name; `None` if the panel was marked elsewhere, in a way that is not stated."""
        if self.settings.marking:
            return self.settings.marking.lower()
        return "checked" if self.settings.answers else None

    def open_marker(self, track: Track = untracked) -> AbstractContextManager[Marker | None]:
        if self.corpus is None or self.marking is None:
            return nullcontext()
        return open_marker(self.corpus, self.marking, self.settings.strict, track)


@dataclass(frozen=True)
class Panel:
    """Learners, their certified scores, and their marks."""

    learners: tuple[str, ...]
    scores: np.ndarray
    """(learners,), with NaN for someone without a certificate."""
    segments: tuple[str, ...]
    marks: np.ndarray
    """(learners, segments), from 0 to 1; NaN where a learner was not asked."""
    professional: np.ndarray
    """(learners,) of bool"""
    waves: np.ndarray
    """(learners,), as positions in `wave_names`."""
    wave_names: tuple[str, ...] = ("",)
    exam: Exam = TOEIC
    simulated: bool = False
    about: str | None = None
    marking: Marking | None = None
    corpus: Corpus | None = None
    notes: tuple[Note, ...] = ()
    """What was left out, without naming any learner."""

    @property
    def scored(self) -> np.ndarray:
        """A mask of the learners through whom a line is fitted. Professionals are only anchors."""
        return np.asarray(~np.isnan(self.scores) & ~self.professional)

    def only(self, rows: np.ndarray) -> "Panel":
        """The people in the mask `rows`."""
        return replace(
            self,
            learners=tuple(name for name, kept in zip(self.learners, rows, strict=True) if kept),
            scores=self.scores[rows],
            marks=self.marks[rows],
            professional=self.professional[rows],
            waves=self.waves[rows],
        )

    def with_scores(self) -> "Panel":
        """The panel of only the `scored`. It is refused if they cannot support a line."""
        scored = self.only(self.scored)
        require_spread(scored.scores, "The panel")
        _require_rising(scored, "The panel")
        return scored


def open_corpus(path: str | Path) -> Corpus:
    """The corpus at `path`, which is its folder or its corpus.toml."""
    folder = Path(path).parent if Path(path).name == CORPUS_FILE else Path(path)
    if not is_corpus(folder):
        raise InputError(f"{folder} is not a corpus folder: it has no corpus.toml.")
    return load_corpus(folder)


def require_shareable(corpus: Corpus, include_withheld: bool) -> None:
    """Refuse to give out the text of a restricted test set, unless that is asked for."""
    if not include_withheld and is_restricted(corpus):
        raise InputError(
            f"The text of `{corpus.name}` is restricted by `withhold_text`. "
            "Add `--include-withheld` to list it, and keep the list as private as the test set."
        )


def find_panel(folder: str | Path | None, options: PanelOptions) -> PanelSource:
    """The `[panel]` of the corpus in `folder`, if any, with `options` laid over it."""
    require_known(options, PanelOptions.__annotations__, "panel option")
    corpus = open_corpus(folder) if folder else None
    stored = corpus.settings.panel if corpus else None
    tables: dict[str, Any] = {key: options.get(key) for key in ("learners", "answers", "marks")}
    given = {key: panel_table(table, key) for key, table in tables.items() if table is not None}
    values: dict[str, Any] = msgspec.to_builtins(stored) if stored else {}
    if corpus and stored and ("answers" in given or "marks" in given):
        values |= {"answers": None, "marks": None}
        own = corpus.folder / (stored.learners or "")
        if isinstance(learners := given.get("learners"), Path) and learners.resolve() != own.resolve():
            values |= {"simulated": False, "about": None}  # These are other people than the corpus's.
    if "marks" in given:
        values["marking"] = None  # The corpus's marking says nothing about another table's marks.
    values |= {key: str(table) for key, table in given.items()}
    values |= {
        key: value for key in ("blank", "marking", "strict", "simulated") if (value := options.get(key))
    }
    if exam := options.get("exam"):
        values["exam"] = dict(zip(Exam.__struct_fields__, exam, strict=False))
    if not (stored or given):
        raise InputError("Name a panel: a corpus folder that has a [panel], or `--learners` with `--marks`.")
    encoding = options.get("encoding") or (corpus.settings.encoding if corpus else "utf-8")
    return PanelSource(
        convert_settings(values, PanelSettings, "The panel's options"), corpus, encoding, given
    )


def load_panel(source: PanelSource, marker: Marker | None = None, track: Track = untracked) -> Panel:
    """Read, mark and check a panel."""
    settings, corpus = source.settings, source.corpus
    path, people = source.table("marks" if settings.marks else "answers"), source.learners()
    if settings.marks:
        cells = read_marks(path, Known.of(corpus, people), settings.blank, source.encoding)
        cells = with_references(cells, corpus, path) if corpus else cells
    elif marker:
        answers = read_corpus_answers(path, marker.corpus, people, settings.blank, source.encoding)
        answers = with_references(answers, marker.corpus, path)
        with track("Marking answers", len(answers.values)) as advance:
            cells = mark_answers(marker, marker.corpus.segments, answers, advance)
    else:
        raise InputError(f"{path} cannot be marked without references. Name a corpus folder.")

    people = people or dict.fromkeys(cells.by_learner(), Learner())
    if len(people) > MAX_LEARNERS:
        raise InputError(f"{path} has {len(people):,} learners; the limit is {MAX_LEARNERS:,}. Use a sample.")
    learners, segments = sorted(people), cells.segments
    if corpus:
        asked = set(cells.segments)
        segments = [segment.id for segment in corpus.segments if segment.id in asked]
    marks = as_matrix(cells, learners, segments)
    kept, notes = _comparable(marks)
    if len(learners) >= MIN_LEARNERS and not len(kept):
        raise InputError(
            f"{path}: no segment was answered by two learners, so they cannot be compared. Collect more."
        )
    learners = [learners[row] for row in kept]
    members = [people[learner] for learner in learners]
    waves = sorted({member.wave for member in members}, key=natural_order)
    panel = Panel(
        learners=tuple(learners),
        scores=np.array([member.score for member in members]),
        segments=tuple(segments),
        marks=marks[kept],
        professional=np.array([member.professional for member in members], bool),
        waves=np.array([waves.index(member.wave) for member in members], int),
        wave_names=tuple(waves),
        exam=settings.exam,
        about=settings.about,
        simulated=settings.simulated,
        marking=marker.marking if marker else None,
        corpus=corpus,
        notes=(*(marker.notes if marker else ()), *cells.notes, *notes),
    )
    if settings.learners and panel.scored.all():
        require_spread(panel.scores, f"{source.table('learners')} and {path}")
        _require_rising(panel, path)
    elif len(learners) < MIN_LEARNERS:
        raise InputError(
            f"{path}: too few people. {len(learners)} have answers to compare; "
            f"a panel needs at least {MIN_LEARNERS}, and about 20 to be of use."
        )
    else:
        _require_different_marks(plain_marks(panel.marks, panel.scores), path)
    return panel


def _comparable(marks: np.ndarray) -> tuple[np.ndarray, list[Note]]:
    """The rows of the learners who share a segment with another, and notes on what cannot be used."""
    shared = (~np.isnan(marks)).sum(axis=0) >= MIN_ANSWERS
    rows = (~np.isnan(marks[:, shared])).any(axis=1)
    notes = [
        Note(kind, figures={"left_out": int((~kept).sum()), "total": len(kept)})
        for kind, kept in (("toeic.single-answers", shared), ("toeic.learners-left-out", rows))
        if not kept.all()
    ]
    return np.flatnonzero(rows), notes


def require_spread(scores: np.ndarray, where: str) -> None:
    if len(scores) < MIN_LEARNERS:
        raise InputError(
            f"{where}: too few learners. {len(scores)} have a score and answers to compare; "
            f"a scale needs at least {MIN_LEARNERS}, and about 20 to be of use."
        )
    if not np.ptp(scores):
        raise InputError(
            f"{where}: every learner has the score {scores[0]:g}, so there is no spread to fit a line to. "
            "Recruit learners of different levels."
        )


def _require_different_marks(totals: np.ndarray, path: PanelTable | str) -> None:
    if np.ptp(totals) <= TINY:
        raise InputError(
            f"{path}: every learner has the same mark, {totals[0]:.3g}, so there is no spread. "
            "Use segments that tell the learners apart, or a graded marking."
        )


def _require_rising(panel: Panel, path: PanelTable | str) -> None:
    totals = plain_marks(panel.marks, panel.scores)
    _require_different_marks(totals, path)
    if fit_line(totals, panel.scores).slope <= TINY:
        raise InputError(
            f"{path}: learners with higher scores do not get higher marks (the slope is not positive), "
            "so this panel cannot support a scale. Check that the tables' ids match, and that 1 means right."
        )

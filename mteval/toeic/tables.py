"""The tables of a panel: learners' scores, their answers or marks, and judgments against systems."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np

from mteval.corpus.corpus import Corpus
from mteval.corpus.panel import Blank, Exam
from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.io.frames import TableSource, path_of, read_frame_or_table
from mteval.io.settings import suggest
from mteval.io.sidecars import sidecar_path
from mteval.io.tables import RIGHT_SIGNS, WRONG_SIGNS, Table, as_number
from mteval.io.text import as_id
from mteval.reasons import Note

MAX_LEARNERS = 5_000
MAX_CELLS = 10_000_000

_OUTCOMES = {
    **dict.fromkeys(["win", "勝ち", "勝", "勝利", *RIGHT_SIGNS], 1.0),
    **dict.fromkeys(["tie", "引き分け", "引分け", "引分", "同等", "△"], 0.5),
    **dict.fromkeys(["loss", "負け", "負", "敗", "敗北", *WRONG_SIGNS], 0.0),
}
_FORM_HEADER = re.compile(r"((?:[Qq]|設?問)?\s*(\d+))\s*(?:[.:)、]\s+|[.:)、](?=\D)|\s)(.+)", re.DOTALL)
"""A form's header: a question's number and then its text, as in `1. 予約があります。`."""
_YES = {"yes", "y", "true", "1", "ok", "✓", "✔", "はい", *RIGHT_SIGNS}
_NO = {"", "no", "n", "false", "0", "ng", "いいえ", *WRONG_SIGNS}

T = TypeVar("T")


@dataclass(frozen=True)
class Learner:
    """A row of the learners' table."""

    score: float = math.nan
    """NaN for someone without a certificate."""
    professional: bool = False
    wave: str = ""


@dataclass(frozen=True)
class NamedFrame:
    """A DataFrame in place of a file, and the argument that it was given as."""

    argument: str
    frame: TableSource

    def __str__(self) -> str:
        return f"The table `{self.argument}`"


PanelTable = Path | NamedFrame


def panel_table(table: TableSource, argument: str) -> PanelTable:
    return path_of(table) or NamedFrame(argument, table)


@dataclass(frozen=True)
class PanelCells(Generic[T]):
    """One value for each (learner, segment) that was asked."""

    values: dict[tuple[str, str], T]
    notes: tuple[Note, ...] = ()

    def by_learner(self) -> dict[str, dict[str, T]]:
        rows: dict[str, dict[str, T]] = {}
        for (learner, segment), value in self.values.items():
            rows.setdefault(learner, {})[segment] = value
        return rows

    @property
    def segments(self) -> list[str]:
        """The segments' ids, in an order that does not depend on the rows': 2 comes before 10."""
        return sorted({segment for _, segment in self.values}, key=natural_order)


@dataclass(frozen=True)
class Known:
    """The ids that a table may name; `None` allows any."""

    learners: Collection[str] | None = None
    segments: Collection[str] | None = None
    sources: Mapping[str, str] | None = None
    """By segment, the text that a form's header may quote."""

    @staticmethod
    def of(corpus: Corpus | None, learners: Collection[str] | None = None) -> "Known":
        sources = {segment.id: segment.source for segment in corpus.segments} if corpus else None
        return Known(learners, sources, sources)


def as_matrix(cells: PanelCells[float], learners: Sequence[str], segments: Sequence[str]) -> np.ndarray:
    """(learners, segments), with NaN for what was not asked. Cells of other segments are left out."""
    if len(learners) * len(segments) > MAX_CELLS:
        raise InputError(
            f"{len(learners):,} learners by {len(segments):,} segments is over the limit of "
            f"{MAX_CELLS:,} marks. Use fewer of either."
        )
    rows, columns = ({name: n for n, name in enumerate(names)} for names in (learners, segments))
    matrix = np.full((len(learners), len(segments)), np.nan)
    for (learner, segment), value in cells.values.items():
        if segment in columns:
            matrix[rows[learner], columns[segment]] = value
    return matrix


def read_learners(path: PanelTable, exam: Exam, encoding: str = "utf-8") -> dict[str, Learner]:
    """The learners, by id. A score may be blank, or lie between the exam's steps."""
    table = _read(path, ("learner", "score"), encoding, ("professional", "wave"))
    if len(table) > MAX_LEARNERS:
        raise InputError(f"{path} has {len(table):,} learners; the limit is {MAX_LEARNERS:,}. Use a sample.")
    scores = table.numbers("score", exam.low, exam.high, allow_blank=True).tolist()
    learners = map(Learner, scores, read_ticks(table, "professional"), table.ids("wave", allow_blank=True))
    return dict(zip(_unique_learners(table), learners, strict=True))


def read_ticks(table: Table, column: str) -> list[bool]:
    """A column of yes and no, as people fill one in. A blank is no."""
    cells = [unicodedata.normalize("NFKC", cell).casefold() for cell in table.ids(column, allow_blank=True)]
    for row, cell in enumerate(cells):
        if cell not in _YES | _NO:
            raise InputError(f"{table.where(row)}: {column} `{cell}` is not `yes`, `no` or blank.")
    return [cell in _YES for cell in cells]


def read_answers(
    path: PanelTable, known: Known, blank: Blank | None = None, encoding: str = "utf-8"
) -> PanelCells[str]:
    """Learners' translations, long or wide. In a long table, an empty one is a wrong answer."""
    table = _long_or_wide(path, "translation", encoding)
    if table.has("segment"):
        return PanelCells(dict(zip(_long_keys(table, known), table.text("translation"), strict=True)))
    table = _under_segment_ids(table, known)
    segments, notes = _segment_columns(table, "translation", known)
    cells = _wide_cells(table, segments, known, blank)
    return PanelCells({key: table.columns[key[1]][row] for key, row in cells.items()}, notes)


def read_marks(
    path: PanelTable, known: Known, blank: Blank | None = None, encoding: str = "utf-8"
) -> PanelCells[float]:
    """Marks from 0 to 1, long or wide."""
    table = _long_or_wide(path, "mark", encoding)
    if table.has("segment"):
        marks = table.numbers("mark", 0, 1, allow_blank=blank is not None).tolist()
        rows = zip(_long_keys(table, known), marks, strict=True)
        if blank == "wrong":
            return PanelCells({key: 0.0 if math.isnan(mark) else mark for key, mark in rows})
        return PanelCells({key: mark for key, mark in rows if not math.isnan(mark)})
    table = _under_segment_ids(table, known)
    segments, notes = _segment_columns(table, "mark", known)
    cells = _wide_cells(table, segments, known, blank)
    columns = {s: np.nan_to_num(table.numbers(s, 0, 1, allow_blank=True)).tolist() for s in segments}
    return PanelCells({key: columns[key[1]][row] for key, row in cells.items()}, notes)


def read_judgments(path: PanelTable, known: Known, encoding: str = "utf-8") -> dict[str, PanelCells[float]]:
    """Each system's outcomes: 1 for a win, 0.5 for a tie, 0 for a loss. Repeated judgments are averaged."""
    table = _read(path, ("system", "learner", "segment", "outcome"), encoding)
    keys = _keys(table, known)
    judged: dict[str, dict[tuple[str, str], list[float]]] = {}
    for row, (system, key, outcome) in enumerate(
        zip(table.names("system"), keys, table.ids("outcome"), strict=True)
    ):
        if outcome.lower() not in _OUTCOMES:
            raise InputError(f"{table.where(row)}: outcome `{outcome}` is not `win`, `tie` or `loss`.")
        judged.setdefault(system, {}).setdefault(key, []).append(_OUTCOMES[outcome.lower()])
    return {
        system: PanelCells({key: sum(outcomes) / len(outcomes) for key, outcomes in cells.items()})
        for system, cells in judged.items()
    }


def natural_order(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name), name


def _read(
    path: PanelTable, required: Sequence[str], encoding: str, optional: Sequence[str] = (), wide: bool = False
) -> Table:
    source = path.frame if isinstance(path, NamedFrame) else path
    return read_frame_or_table(source, required, optional, encoding, keep_extra=wide, name=str(path))


def _long_or_wide(path: PanelTable, column: str, encoding: str) -> Table:
    """A table with a row per learner and segment, or else one with a column per segment."""
    try:
        return _read(path, ("learner", "segment", column), encoding)
    except InputError:
        table = _read(path, ("learner",), encoding, ("segment", column), wide=True)
        if table.has("segment") or table.has(column):
            raise
        return table


def _known_ids(table: Table, column: str, known: Collection[str] | None) -> list[str]:
    ids = table.names(column) if known is None and column == "learner" else table.ids(column)
    if known is not None and (unknown := set(ids).difference(known)):
        row = next(row for row, name in enumerate(ids) if name in unknown)
        home = "the learners' table" if column == "learner" else "the test set"
        raise InputError(
            f"{table.where(row)}: {column} `{ids[row]}` is not in {home}. {suggest(ids[row], known)}"
        )
    return ids


def _first_repeat(keys: Sequence[object]) -> int | None:
    first: dict[object, int] = {}
    return next((row for row, key in enumerate(keys) if first.setdefault(key, row) != row), None)


def _unique_learners(table: Table, known: Collection[str] | None = None) -> list[str]:
    learners = _known_ids(table, "learner", known)
    if (row := _first_repeat(learners)) is not None:
        raise InputError(f"{table.where(row)}: learner `{learners[row]}` is listed twice. Keep one row.")
    return learners


def _keys(table: Table, known: Known) -> list[tuple[str, str]]:
    learners = _known_ids(table, "learner", known.learners)
    return list(zip(learners, _known_ids(table, "segment", known.segments), strict=True))


def _long_keys(table: Table, known: Known) -> list[tuple[str, str]]:
    keys = _keys(table, known)
    if (row := _first_repeat(keys)) is not None:
        raise InputError(
            f"{table.where(row)}: learner `{keys[row][0]}` has segment `{keys[row][1]}` twice. Keep one row."
        )
    return keys


def _under_segment_ids(table: Table, known: Known) -> Table:
    """Give a header such as `Q1` or `1. 予約…` its segment's id, where nothing else could be meant."""
    if absent := set(table.segments or ()).difference(table.extra):
        raise InputError(
            f"{sidecar_path(table.path)} names the column `{min(absent)}`, which {table.path} lacks."
        )
    ids = grouped((name.casefold(), name) for name in known.segments or ())
    by_source = grouped((_letters(source), name) for name, source in (known.sources or {}).items())

    def meant(header: str) -> list[str]:
        if header.casefold() in ids or not (form := _FORM_HEADER.fullmatch(header)):
            return ids.get(header.casefold()) or by_source.get(_letters(header), [])
        label, number, text = form.groups()
        numbered = [number] if known.segments is None else ids.get(label.casefold()) or ids.get(number, [])
        if known.sources is None:
            return numbered
        # A form numbers its own questions, which may be only some of the segments, or about the learner.
        quoted = [name for name in numbered if _letters(known.sources[name]) in _letters(text)]
        same = by_source.get(_letters(text), [])
        return same if same and not set(quoted) & set(same) else quoted

    found = {header: meant(header) for header in table.segments or table.extra}
    claims = Counter(name for names in found.values() for name in names)
    renamed = {
        header: names[0]
        for header, names in found.items()
        if len(names) == 1 == claims[names[0]] and names[0] not in table.extra
    }
    return replace(
        table,
        columns={renamed.get(name, name): cells for name, cells in table.columns.items()},
        extra=tuple(renamed.get(name, name) for name in table.extra),
        segments=table.segments and tuple(renamed.get(name, name) for name in table.segments),
    )


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", as_id(text).casefold()) or text


def _segment_columns(table: Table, column: str, known: Known) -> tuple[list[str], tuple[Note, ...]]:
    """The columns of a wide table that are segments, and a note that lists the others."""
    wanted = set(
        _numbered_marks(table) if known.segments is None and not table.segments else known.segments or ()
    )
    if table.segments:
        if known.segments is not None and (unknown := set(table.segments) - wanted):
            raise InputError(f"{table.path}: the column `{min(unknown)}` is not a segment of the test set.")
        wanted = set(table.segments)
    segments = [name for name in table.extra if name in wanted]
    if not segments:
        raise InputError(
            f"{table.path} needs the columns `learner`, `segment` and `{column}`, "
            "or else `learner` and one column for each segment, headed by its id."
        )
    ignored = [name for name in table.extra if name not in wanted]
    note = Note("toeic.ignored-columns", table.path.name, figures={"columns": ignored})
    return segments, (note,) if ignored else ()


def _numbered_marks(table: Table) -> list[str]:
    """The columns that hold marks, where no corpus names the segments.

    They must be one series, such as q1, q2 ..., because a 0/1 fact about the learner looks like a mark too.
    """
    names = [
        n for n in table.extra if n not in table.unnamed and _holds_marks(table.ids(n, allow_blank=True))
    ]
    series = grouped((re.sub(r"\d+", "0", name.casefold()), name) for name in names)
    if len(series) > 1:
        longest = max(series.values(), key=len)
        doubtful = next(name for name in names if name not in longest)
        listed = ", ".join(f'"{name}"' for name in (longest if len(longest) > 1 else names))
        raise InputError(
            f"{table.path}: is the column `{doubtful}` a segment, or a fact about the learner? Give one row "
            f"for each learner and segment, or name the segments' columns in {sidecar_path(table.path)}:\n"
            f"  segments = [{listed}]"
        )
    return names


def _holds_marks(cells: Sequence[str]) -> bool:
    # Half is enough, so that a mistyped mark is an error and does not drop its column.
    looks = [_is_mark(cell) for cell in cells if cell]
    return bool(looks) and 2 * sum(looks) >= len(looks)


def _is_mark(cell: str) -> bool:
    try:
        as_number(cell, 0, 1)
    except ValueError:
        return False
    return True


def _wide_cells(
    table: Table, segments: Sequence[str], known: Known, blank: Blank | None
) -> dict[tuple[str, str], int]:
    """The row of each (learner, segment) that was asked."""
    cells = {}
    for row, learner in enumerate(_unique_learners(table, known.learners)):
        for segment in segments:
            if blank == "wrong" or table.columns[segment][row].strip():
                cells[learner, segment] = row
            elif blank is None:
                raise InputError(
                    f"{table.where(row)}: segment `{segment}` is blank, which could mean two things. "
                    'Set `blank = "wrong"` or `blank = "not-asked"` under [panel], or pass `--blank`.'
                )
    return cells

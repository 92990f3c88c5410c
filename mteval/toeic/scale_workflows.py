"""`place` and `segments`, the public functions that use a scale and its corpus."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, get_args

from msgspec import Struct
from msgspec.structs import asdict

from mteval.checks.registry import Checker
from mteval.corpus.corpus import CORPUS_FILE, Corpus, is_corpus
from mteval.corpus.panel import Blank
from mteval.errors import InputError
from mteval.io.frames import TableSource
from mteval.io.outputs import TABLES, require_output
from mteval.io.progress import Track, untracked
from mteval.io.records import Frame, rows_frame
from mteval.io.settings import require_known, suggest
from mteval.io.sheets import write_table
from mteval.io.tables import find_header
from mteval.reasons import Note
from mteval.toeic.answers import mark_answers, read_corpus_answers, with_references
from mteval.toeic.marker import Marker, open_marker
from mteval.toeic.panel import open_corpus, require_shareable
from mteval.toeic.placement import Placement, PlacementDifference, difference, place_person, place_system
from mteval.toeic.scale import Scale, load_scale
from mteval.toeic.standing import Standing
from mteval.toeic.systems import Hypotheses, mark_output, read_outputs, with_faults
from mteval.toeic.tables import Known, PanelCells, PanelTable, panel_table, read_marks


class Placements(Struct, frozen=True):
    """Systems or people on a scale, and each one's difference from the one named `against`."""

    scale: Scale
    placements: tuple[Placement, ...]
    against: str | None
    differences: dict[str, PlacementDifference]
    notes: tuple[Note, ...]

    def frame(self) -> Frame:
        """A row per system or person."""
        return rows_frame(self.rows())

    def rows(self) -> list[dict[str, Any]]:
        """The placements, with a column such as `standing_low` for each figure of a standing."""
        rows = []
        for placement in self.placements:
            row = asdict(placement)
            for group in ("standing", "professionals"):
                standing = row.pop(group)
                row |= {f"{group}_{key}": getattr(standing, key, None) for key in Standing.__struct_fields__}
            rows.append(row)
        return rows


class ScaleSegments(Struct, frozen=True):
    """A scale's segments, each with its answers, difficulty, discrimination and weight."""

    scale: Scale
    rows: tuple[dict[str, Any], ...]

    def frame(self) -> Frame:
        """A row per segment."""
        return rows_frame(self.rows)


class _Placed(NamedTuple):
    placements: list[Placement]
    marks: dict[str, dict[str, float]]
    """By name, and then by segment."""
    notes: tuple[Note, ...]


def place(
    scale: Scale | str | Path,
    hypotheses: Hypotheses | None = None,
    *,
    answers: "TableSource | None" = None,
    marks: "TableSource | None" = None,
    system_marks: "TableSource | None" = None,
    blank: Blank | None = None,
    marking: str | None = None,
    corpus: str | Path | None = None,
    selected_only: bool = False,
    against: str | None = None,
    output: str | Path | None = None,
    encoding: str = "utf-8",
    track: Track = untracked,
) -> Placements:
    """Place systems from their `hypotheses` or `system_marks`, or people from their `answers` or `marks`."""
    if sum(given is not None for given in (hypotheses, system_marks, answers, marks)) != 1:
        raise InputError("Give exactly one of: output files, `--system-marks`, `--answers`, `--marks`.")
    require_known([blank] if blank else [], get_args(Blank), "meaning of a blank")
    scale, path = _open_scale(scale)
    if output:
        files = [answers, marks, system_marks, *(hypotheses if isinstance(hypotheses, Sequence) else ())]
        _require_table_output(Path(output), _corpus_folder(scale, path, corpus), files)
    if marking and (scale.marking is None or marking.lower() != scale.marking.name):
        made_for = scale.marking or "given elsewhere"
        raise InputError(f"{path or 'The scale'} was made for the marking `{made_for}`, not `{marking}`.")

    of_systems = answers is None and marks is None
    if (given := system_marks if of_systems else marks) is not None:
        scale = scale.for_corpus(open_corpus(corpus)) if corpus else scale
        table = panel_table(given, "system_marks" if of_systems else "marks")
        cells = read_marks(table, Known(segments=[segment.id for segment in scale.segments]), blank, encoding)
        if not marking:
            scale.require_alike(cells.values.values(), str(table))
        placed = _place_marks(scale, cells, of_systems)
    else:
        scale.require_marking()
        scale, texts = _with_corpus(scale, path, corpus)
        if answers is not None:
            placed = _place_answers(scale, texts, panel_table(answers, "answers"), blank, encoding, track)
        else:
            if selected_only:
                asked = tuple(texts.segments[texts.rows[name]] for name in scale.selected)
                texts = dataclasses.replace(texts, segments=asked)
            placed = _place_outputs(scale, texts, hypotheses, encoding, track)

    notes = placed.notes
    if of_systems:
        against, notes = against or placed.placements[0].name, (*notes, *scale.notes)
    differences = _differences(scale, placed, against, of_systems) if against else {}
    result = Placements(scale, tuple(placed.placements), against, differences, notes)
    if output:
        _write_rows(Path(output), result.rows())
    return result


def segments(
    scale: Scale | str | Path,
    *,
    selected: bool = False,
    sources: bool = False,
    include_withheld: bool = False,
    corpus: str | Path | None = None,
    output: str | Path | None = None,
) -> ScaleSegments:
    """List a scale's segments, or only the `selected`. Difficulty is one less the learners' mean mark."""
    scale, path = _open_scale(scale)
    if output:
        _require_table_output(Path(output), _corpus_folder(scale, path, corpus))
    source_of = {}
    if sources or corpus:
        scale, texts = _with_corpus(scale, path, corpus)
        if sources:
            require_shareable(texts, include_withheld)
        source_of = {segment.id: segment.source for segment in texts.segments}
    rows = tuple(
        {
            "segment": segment.id,
            "answers": segment.answers,
            "difficulty": min(max(1 - segment.mean, 0.0), 1.0),
            "discrimination": segment.discrimination,
            "weight": segment.weight,
            "simulated": scale.simulated,
        }
        | ({"source": source_of[segment.id]} if sources else {})
        for segment in scale.segments
        if segment.weight or not selected
    )
    if output:
        _write_rows(Path(output), rows)
    return ScaleSegments(scale, rows)


def _place_marks(scale: Scale, cells: PanelCells[float], of_systems: bool) -> _Placed:
    """Those with no mark on a selected segment are only noted: one absentee does not hold up a class."""
    selected, rows, notes = set(scale.selected), cells.by_learner(), cells.notes
    marks = {name: row for name, row in rows.items() if not selected.isdisjoint(row)}
    if not marks:
        raise InputError(f"No one has a mark on any of the scale's {len(selected)} selected segments.")
    if absent := [name for name in rows if name not in marks]:
        notes += (Note("toeic.not-placed", figures={"names": absent}),)
    place_one = place_system if of_systems else place_person
    return _Placed([place_one(scale, name, row) for name, row in marks.items()], marks, notes)


def _place_answers(
    scale: Scale, corpus: Corpus, table: PanelTable, blank: Blank | None, encoding: str, track: Track
) -> _Placed:
    answers = with_references(read_corpus_answers(table, corpus, None, blank, encoding), corpus, table)
    with (
        _open_marker(scale, corpus, track) as marker,
        track("Marking answers", len(answers.values)) as advance,
    ):
        cells = mark_answers(marker, corpus.segments, answers, advance)
    return _place_marks(scale, PanelCells(cells.values, (*cells.notes, *marker.notes)), of_systems=False)


def _place_outputs(
    scale: Scale, corpus: Corpus, hypotheses: Hypotheses | None, encoding: str, track: Track
) -> _Placed:
    outputs, notes = read_outputs(hypotheses, corpus, encoding)
    checker, placements, marks = Checker(corpus), [], {}
    with _open_marker(scale, corpus, track) as marker:
        for output in outputs:
            marks[output.name], unmarked = mark_output(scale, marker, output)
            notes += unmarked
            placement = place_system(scale, output.name, marks[output.name])
            placements.append(with_faults(placement, scale, marker, output, checker.check(output)))
    return _Placed(placements, marks, (*notes, *marker.notes))


def _differences(
    scale: Scale, placed: _Placed, against: str, of_systems: bool
) -> dict[str, PlacementDifference]:
    """Each one's difference from the one named `against`, where both have marks that can be compared."""
    if against not in placed.marks:
        raise InputError(
            f"`--against {against}` names no one who was placed. {suggest(against, placed.marks)}"
        )
    rejected = {placement.name for placement in placed.placements if placement.is_rejected}
    base = placed.marks[against].keys() & scale.selected
    return {
        name: gap
        for name, row in placed.marks.items()
        if name != against and rejected.isdisjoint((name, against)) and not base.isdisjoint(row)
        if (gap := difference(scale, row, placed.marks[against], of_systems=of_systems))
    }


@contextmanager
def _open_marker(scale: Scale, corpus: Corpus, track: Track) -> Iterator[Marker]:
    """A marker that marks as the scale's learners were marked."""
    stored = scale.require_marking()
    with open_marker(corpus, stored.name, stored.strict, track) as marker:
        scale.require_marked_by(marker.marking)
        yield marker


def _open_scale(scale: Scale | str | Path) -> tuple[Scale, Path | None]:
    return (scale, None) if isinstance(scale, Scale) else (load_scale(Path(scale)), Path(scale))


def _corpus_folder(scale: Scale, path: Path | None, named: str | Path | None) -> Path | None:
    """The corpus that is `named`; or else the first found: beside the scale, where it was, under corpora/."""
    if named or scale.corpus is None:
        return Path(named) if named else None
    near = [path.resolve().parent / route for route in ("", scale.corpus.folder or "")] if path else []
    return next(filter(is_corpus, [*near, Path("corpora", scale.corpus.name)]), None)


def _with_corpus(scale: Scale, path: Path | None, named: str | Path | None) -> tuple[Scale, Corpus]:
    """The scale under today's ids, and the corpus that holds its text."""
    if folder := _corpus_folder(scale, path, named):
        corpus = open_corpus(folder)
        return scale.for_corpus(corpus), corpus
    if scale.corpus is None:
        raise InputError(f"{path or 'The scale'} was made from a table of marks, so it has no corpus.")
    raise InputError(
        f"{path or 'The scale'} needs the text of the corpus `{scale.corpus.name}`, "
        "which is not where it was. Name its folder with `--corpus`."
    )


def _require_table_output(output: Path, corpus: Path | None, reading: Iterable[object] = ()) -> None:
    """Refuse to replace an input, a file of the scale's corpus wherever it lies, or a panel's table."""
    files = [Path(file) for file in reading if isinstance(file, str | Path)]
    if corpus:
        files.append(corpus if corpus.name == CORPUS_FILE else corpus / CORPUS_FILE)
    require_output(output, TABLES, files)
    # A scale does not say where its panel is, and no settings file need name it.
    if output.is_file() and _has_learner_column(output):
        raise InputError(f"Writing {output} would replace a table of learners or answers. Name another.")


def _write_rows(output: Path, rows: Sequence[Mapping[str, object]]) -> None:
    write_table(output, list(rows[0]), [list(row.values()) for row in rows])


def _has_learner_column(path: Path) -> bool:
    for encoding in ("utf-8", "latin-1", "utf-16"):  # Latin-1 finds the header in Shift_JIS and the like.
        with suppress(InputError):
            return bool(find_header(path, ["learner"], encoding))
    return False

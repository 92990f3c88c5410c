"""The public functions of `mteval.toeic`, one per command. A table is a path or a DataFrame."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, Unpack, get_args

import numpy as np
from msgspec.structs import asdict, replace

from mteval.checks.registry import Checker
from mteval.corpus.corpus import CORPUS_FILE, Corpus, CorpusSettings, is_corpus
from mteval.corpus.files import complete, read_output
from mteval.corpus.lists import checked_hypotheses
from mteval.corpus.output import Output
from mteval.corpus.panel import Blank, MethodName, PanelSettings, SelectionSettings
from mteval.errors import InputError
from mteval.io.frames import TableSource
from mteval.io.outputs import TABLES, require_output
from mteval.io.progress import Track, untracked
from mteval.io.settings import convert_settings, load_settings, require_known, suggest
from mteval.io.sheets import write_table
from mteval.io.tables import find_header
from mteval.io.text import file_names, read_bytes
from mteval.reasons import Note
from mteval.toeic import placement
from mteval.toeic.calibration import calibrate_panel, require_length, scale_notes, selection_notes
from mteval.toeic.faults import with_faults
from mteval.toeic.marker import Marker, mark_system, open_marker
from mteval.toeic.marking import require_same_marking
from mteval.toeic.paired_comparison import outcomes_from_marks, place_paired
from mteval.toeic.panel import (
    Panel,
    PanelOptions,
    PanelSource,
    find_panel,
    load_panel,
    open_corpus,
    read_marked_answers,
    require_shareable,
)
from mteval.toeic.planning import learners_needed, precision_with
from mteval.toeic.probes import probe_marking, probe_notes
from mteval.toeic.results import (
    NamedCalibration,
    PairedPlacements,
    PanelPlan,
    Placements,
    ScaleSegments,
    Validation,
)
from mteval.toeic.scale import Scale, load_scale, save_scale
from mteval.toeic.selection import SELECTORS
from mteval.toeic.tables import (
    MAX_LEARNERS,
    Known,
    PanelCells,
    as_matrix,
    panel_table,
    read_judgments,
    read_marks,
)
from mteval.toeic.validation import (
    Errors,
    Protocol,
    fit_test,
    folds,
    guessing_error,
    held_out,
    paper_candidates,
    summarise,
)
from mteval.toeic.waves import link_waves

Hypotheses = Sequence[str | Path] | Mapping[str, Sequence[str]]
"""Files with one line per segment, or each system's translations by its name."""

_PLANNED_SIZES = {10, 20, 30, 50, 100, 200, 500}


def validate(
    panel: str | Path | None = None,
    *,
    methods: Sequence[str] = (),
    length: int | None = None,
    protocol: Literal["nested", "fixed", "both"] = "nested",
    lengths: Iterable[int] = (),
    strongest: bool = False,
    paper_filter: bool = False,
    track: Track = untracked,
    **options: Unpack[PanelOptions],
) -> Validation:
    """Compare selection methods, by default all, by their error on learners who were left out."""
    names = list(dict.fromkeys([methods] if isinstance(methods, str) else methods or SELECTORS))
    require_known(names, SELECTORS, "method")
    require_known([protocol], ("nested", "fixed", "both"), "protocol")
    source = find_panel(panel, options)
    with source.open_marker(track) as marker:
        marked = _load(source, marker, track)
    marked = dataclasses.replace(marked, marks=link_waves(marked)[0]).with_scores()
    marks, scores, notes = marked.marks, marked.scores, list(marked.notes)
    counted = paper_candidates(marks, scores) if paper_filter else np.ones(len(scores), bool)

    def errors(size: int | None, how: Protocol) -> dict[str, Errors]:
        table = {}
        with track("Validating", len(names) * len(folds(scores))) as advance:
            for name in names:
                # `all` has no short form, and stays beside the others as the yardstick.
                settings = _selection(source.settings, name, None if name == "all" else size, strongest)
                require_length(marked, settings)
                selection = fit_test(marks, scores, settings).selection
                notes.extend(note for note in selection_notes(settings, selection) if note not in notes)
                residuals = held_out(marks, scores, settings, how, advance).residuals
                table[name] = summarise(residuals[counted], selection, marked.exam)
        return table

    first: Protocol = "fixed" if protocol == "fixed" else "nested"
    length = source.settings.length if length is None else length
    return Validation(
        protocol=first,
        methods=errors(length, first),
        fixed=errors(length, "fixed") if protocol == "both" else None,
        by_length={int(size): errors(size, first) for size in sorted(set(lengths))},
        guessing_error=guessing_error(scores, counted),
        exam=marked.exam.name,
        learners=len(scores),
        left_out=int(counted.sum()),
        segments=len(marked.segments),
        simulated=marked.simulated,
        notes=tuple(notes),
    )


def calibrate(
    panel: str | Path | None = None,
    *,
    method: MethodName | None = None,
    length: int | None = None,
    strongest: bool = False,
    output: str | Path | None = None,
    track: Track = untracked,
    **options: Unpack[PanelOptions],
) -> NamedCalibration:
    """Make a scale from a panel, and write it to `output` if that is given."""
    if output:
        _require_scale_output(Path(output))
    source = find_panel(panel, options)
    if length is None and method != "all":
        length = source.settings.length
    settings = _selection(source.settings, method or source.settings.method, length, strongest)
    if strongest and not settings.strongest:
        raise InputError("`--strongest` chooses a short test by the method `auto`, so give it a `--length`.")
    with source.open_marker(track) as marker:
        marked = _load(source, marker, track)
        probes = probe_marking(marker, marked) if marker else ()
        notes = probe_notes(marker, probes) if marker else []
    with track("Validating", len(folds(marked.scores[marked.scored]))) as advance:
        made = calibrate_panel(marked, settings, advance)
    scale = made.scale
    if output:
        if scale.corpus and marked.corpus:
            route = Path(os.path.relpath(marked.corpus.folder.resolve(), Path(output).resolve().parent))
            scale = replace(scale, corpus=replace(scale.corpus, folder=route.as_posix()))
        save_scale(scale, Path(output))
    return NamedCalibration(
        **asdict(replace(made, scale=scale, notes=(*made.notes, *notes))),
        learners=marked.learners,
        probes=probes,
    )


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

    notes: tuple[Note, ...] = ()
    of_systems = answers is None and marks is None
    if (given := system_marks if of_systems else marks) is not None:
        scale = scale.require_corpus(open_corpus(corpus)) if corpus else scale
        table = panel_table(given, "system_marks" if of_systems else "marks")
        cells = read_marks(table, Known(segments=[segment.id for segment in scale.segments]), blank, encoding)
        if not marking:
            require_same_marking(scale, list(cells.values.values()), str(table))
        marked, notes = _people(scale, cells)
        place_one = placement.place_system if of_systems else placement.place_person
        placements = [place_one(scale, name, row) for name, row in marked.items()]
    else:
        scale.require_marking()
        scale, texts = _with_corpus(scale, path, corpus)
        if answers is not None:
            table, known = panel_table(answers, "answers"), Known(segments=texts.rows)
            with _scales_marker(scale, texts, track) as marker, track("Marking answers", None) as advance:
                cells = read_marked_answers(table, marker, known, blank, encoding, advance)
            marked, notes = _people(scale, cells)
            placements = [placement.place_person(scale, name, row) for name, row in marked.items()]
        else:
            asked = (
                [texts.segments[texts.rows[s]] for s in scale.selected] if selected_only else texts.segments
            )
            tested = dataclasses.replace(texts, segments=tuple(asked))
            outputs, notes = read_outputs(hypotheses, tested, encoding)
            with _scales_marker(scale, texts, track) as marker:
                results = {name: mark_system(scale, marker, asked, lines) for name, lines in outputs.items()}
            marked = {name: row for name, (row, _) in results.items()}
            notes += tuple(note for _, of_marks in results.values() for note in of_marks)
            placements = _checked_systems(scale, tested, outputs, marked)
        notes += tuple(marker.notes)

    if of_systems:
        against, notes = against or next(iter(marked)), (*notes, *scale_notes(scale))
    differences = _differences(scale, marked, against, of_systems) if against else {}
    if broken := {each.name for each in placements if each.no_score == "broken"}:
        differences = {name: gap for name, gap in differences.items() if broken.isdisjoint((name, against))}
    result = Placements(scale, tuple(placements), against, differences, notes)
    if output:
        _write_rows(Path(output), result.rows())
    return result


def paired(
    panel: str | Path | None = None,
    hypotheses: Hypotheses | None = None,
    *,
    judgments: "TableSource | None" = None,
    system_marks: "TableSource | None" = None,
    method: Literal["all", "sugaya"] = "all",
    tie: float = 0.0,
    track: Track = untracked,
    **options: Unpack[PanelOptions],
) -> PairedPlacements:
    """Find the score of the learners whom each system beats half the time."""
    if sum(given is not None for given in (hypotheses, judgments, system_marks)) != 1:
        raise InputError("Give exactly one of: a panel and output files, `--judgments`, `--system-marks`.")
    require_known([method], ("all", "sugaya"), "method of paired comparison")
    if not 0 <= tie <= 1:
        raise InputError(f"`tie` is {tie}. Give a difference between marks, from 0 to 1.")

    notes: tuple[Note, ...] = ()
    if judgments is not None:
        table = panel_table(judgments, "judgments")
        # The judgments take the place of the panel's answers, which need not be at hand.
        source = find_panel(panel, options | {"answers": None, "marks": judgments})
        if (people := source.learners()) is None:
            raise InputError("A paired comparison needs the learners' scores. Give `--learners`.")
        judged, names = (
            read_judgments(table, Known(people, source.segment_ids), source.encoding),
            sorted(people),
        )
        scores = np.array([np.nan if people[name].professional else people[name].score for name in names])
        scored = ~np.isnan(scores)
        outcomes = {name: as_matrix(cells, names, cells.segments)[scored] for name, cells in judged.items()}
        scores = scores[scored]
    else:
        source = find_panel(panel, options)
        with source.open_marker(track) as marker:
            marked = _load(source, marker, track).with_scores()
            scores, notes = marked.scores, marked.notes
            if system_marks is None:
                systems, of_files = _marked_like(
                    marked, marker, hypotheses, options.get("encoding") or "utf-8"
                )
                notes += of_files
        if system_marks is not None:
            table, known = panel_table(system_marks, "system_marks"), Known(segments=marked.segments)
            cells = read_marks(table, known, source.settings.blank, source.encoding)
            names, notes = list(cells.by_learner()), notes + cells.notes
            systems = dict(zip(names, as_matrix(cells, names, marked.segments), strict=True))
        outcomes = {name: outcomes_from_marks(row, marked.marks, tie) for name, row in systems.items()}

    exam, simulated = source.settings.exam, source.settings.simulated
    crossings = tuple(
        place_paired(name, matrix, scores, exam, sugaya=method == "sugaya", simulated=simulated)
        for name, matrix in outcomes.items()
    )
    return PairedPlacements(crossings, exam, simulated, notes)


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


def plan(scale: Scale | str | Path, *, precision: float | None = None) -> PanelPlan:
    """Project a pilot's scale to other panel sizes, and find how many learners reach ±`precision` points."""
    if precision is not None and not precision > 0:
        raise InputError("`--precision` must be above zero.")
    scale, _ = _open_scale(scale)
    learners = scale.require_scoring().panel.learners
    sizes = tuple(precision_with(scale, size) for size in sorted(_PLANNED_SIZES | {learners}))
    floor = precision_with(scale, MAX_LEARNERS).placement
    return PanelPlan(scale, sizes, floor, learners_needed(scale, precision) if precision else None)


def _load(source: PanelSource, marker: Marker | None, track: Track) -> Panel:
    with track("Marking answers", None) as advance:
        return load_panel(source, marker, advance)


@contextmanager
def _scales_marker(scale: Scale, corpus: Corpus, track: Track) -> Iterator[Marker]:
    stored = scale.require_marking()
    with open_marker(corpus, stored.name, stored.strict, track) as marker:
        scale.require_marked_by(marker.marking)
        yield marker


def _selection(stored: PanelSettings, method: str, length: int | None, strongest: bool) -> SelectionSettings:
    values = {
        key: value for key, value in asdict(stored).items() if key in SelectionSettings.__struct_fields__
    }
    values |= {"method": method, "length": int(length) if isinstance(length, np.integer) else length}
    values["strongest"] = (strongest or stored.strongest) and method == "auto" and length is not None
    return convert_settings(values, SelectionSettings, "The selection")


def _open_scale(scale: Scale | str | Path) -> tuple[Scale, Path | None]:
    return (scale, None) if isinstance(scale, Scale) else (load_scale(Path(scale)), Path(scale))


def _corpus_folder(scale: Scale, path: Path | None, named: str | Path | None) -> Path | None:
    """The scale's corpus: the one that is named, or beside the scale, where it was, or in the project."""
    if named or scale.corpus is None:
        return Path(named) if named else None
    near = [path.resolve().parent / route for route in ("", scale.corpus.folder or "")] if path else []
    return next(filter(is_corpus, [*near, Path("corpora", scale.corpus.name)]), None)


def _with_corpus(scale: Scale, path: Path | None, named: str | Path | None) -> tuple[Scale, Corpus]:
    """The scale under today's ids, and the corpus that holds its text."""
    if folder := _corpus_folder(scale, path, named):
        corpus = open_corpus(folder)
        return scale.require_corpus(corpus), corpus
    if scale.corpus is None:
        raise InputError(f"{path or 'The scale'} was made from a table of marks, so it has no corpus.")
    raise InputError(
        f"{path or 'The scale'} needs the text of the corpus `{scale.corpus.name}`, "
        "which is not where it was. Name its folder with `--corpus`."
    )


def _require_scale_output(output: Path) -> None:
    """Refuse to replace any file but an earlier scale, which may be damaged."""
    start = read_bytes(output)[:100] if output.is_file() else b""
    if start and (output.suffix.lower() != ".json" or b'"exam"' not in start):
        raise InputError(f"{output} exists and is no scale, so it is left alone. Name another file.")
    require_output(output, (".json",), role="scale")


def _require_table_output(output: Path, corpus: Path | None, reading: Iterable[object] = ()) -> None:
    """Refuse to replace an input, a file of the scale's corpus wherever it lies, or a panel's table."""
    files = [Path(file) for file in reading if isinstance(file, str | Path)]
    folder = corpus.parent if corpus and corpus.name == CORPUS_FILE else corpus
    if folder and is_corpus(folder) and output.exists():
        settings = asdict(load_settings(folder / CORPUS_FILE, CorpusSettings))
        names = [
            *settings["references"],
            *(settings[key] for key in ("source", "table", "documents", "tags")),
        ]
        files += [folder / name for name in names if name]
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


def read_outputs(
    hypotheses: Hypotheses | None, corpus: Corpus, encoding: str
) -> tuple[dict[str, list[str]], tuple[Note, ...]]:
    """Each system's translations by its name, and the notes on their files."""
    if isinstance(hypotheses, Mapping) and hypotheses:
        return {
            name: checked_hypotheses(lines, corpus.segments, f"hypotheses[{name!r}]")
            for name, lines in hypotheses.items()
        }, tuple(corpus.notes)
    files = hypotheses if isinstance(hypotheses, list | tuple) else ()
    if not files or not all(isinstance(file, str | Path) for file in files):
        raise InputError("`hypotheses` must be a list of files, or a dict of each system's translations.")
    paths = list(map(Path, files))
    outputs = [complete(read_output(path, corpus, encoding), corpus) for path in paths]
    texts = [output.texts(range(len(corpus.segments))) for output in outputs]
    notes = (*corpus.notes, *(note for output in outputs for note in output.notes))
    return dict(zip(file_names(paths), texts, strict=True)), notes


def _marked_like(
    panel: Panel, marker: Marker | None, hypotheses: Hypotheses | None, encoding: str
) -> tuple[dict[str, np.ndarray], tuple[Note, ...]]:
    """Each system's marks on the panel's segments, made as the learners' were."""
    if marker is None:
        raise InputError(
            "This panel was marked elsewhere, so outputs cannot be marked alike. Give `--system-marks`."
        )
    every = marker.corpus.segments
    outputs, notes = read_outputs(hypotheses, marker.corpus, encoding)
    rows = [marker.corpus.rows[name] for name in panel.segments]
    texts = [[lines[row] for lines in outputs.values()] for row in rows]
    marks = marker.marks([every[row] for row in rows], texts)
    return dict(zip(outputs, np.array(marks).T, strict=True)), notes


def _checked_systems(
    scale: Scale, corpus: Corpus, outputs: Mapping[str, list[str]], marked: Mapping[str, Mapping[str, float]]
) -> list[placement.Placement]:
    checker, placements = Checker(corpus), []
    for name, lines in outputs.items():
        output, placed = Output(name, lines), placement.place_system(scale, name, marked[name])
        placements.append(with_faults(placed, scale, corpus, output, checker.check(output)))
    return placements


def _people(scale: Scale, cells: PanelCells[float]) -> tuple[dict[str, dict[str, float]], tuple[Note, ...]]:
    """The marks of those who can be placed, and notes: one absentee does not hold up a class."""
    selected, rows = set(scale.selected), cells.by_learner()
    marked = {name: row for name, row in rows.items() if not selected.isdisjoint(row)}
    if not marked:
        raise InputError(f"No one has a mark on any of the scale's {len(selected)} selected segments.")
    if absent := [name for name in rows if name not in marked]:
        return marked, (*cells.notes, Note("toeic.not-placed", figures={"names": absent}))
    return marked, cells.notes


def _differences(
    scale: Scale, marked: Mapping[str, Mapping[str, float]], against: str, of_systems: bool
) -> dict[str, placement.PlacementDifference]:
    if against not in marked:
        raise InputError(f"`--against {against}` names no one who was placed. {suggest(against, marked)}")
    base = marked[against].keys() & scale.selected
    return {
        name: gap
        for name, row in marked.items()
        if name != against and not base.isdisjoint(row)
        if (gap := placement.difference(scale, row, marked[against], of_systems=of_systems))
    }

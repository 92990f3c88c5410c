"""`mteval toeic paired`: place systems by how often they beat each learner."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import typer

from mteval.cli.console import print_json, print_table, warn
from mteval.cli.options import Json
from mteval.cli.toeic import panels
from mteval.cli.toeic.scales import estimate_cells
from mteval.corpus.panel import PanelSettings
from mteval.errors import InputError
from mteval.io.text import file_names, read_aligned
from mteval.toeic.marking import mark_texts
from mteval.toeic.paired import outcomes_from_marks, place_paired
from mteval.toeic.panel import Panel
from mteval.toeic.tables import Known, as_matrix, read_judgments, read_learners, read_marks


def paired(
    folder: panels.Folder = None,
    hypotheses: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[HYP]...", help="Outputs, to be marked as the learners are."),
    ] = None,
    judgments: Annotated[
        Path | None, typer.Option(help="A table of system, learner, segment, outcome.")
    ] = None,
    system_marks: Annotated[
        Path | None, typer.Option(help="A table of marks whose `learner` column names systems.")
    ] = None,
    method: Annotated[Literal["all", "sugaya"], typer.Option(help="Which segments count.")] = "all",
    tie: Annotated[float, typer.Option(min=0, max=1, help="Marks this close are a tie.")] = 0.0,
    learners: panels.Learners = None,
    answers: panels.Answers = None,
    marks: panels.Marks = None,
    blank: panels.BlankOption = None,
    marking: panels.MarkingOption = None,
    strict: panels.Strict = False,
    exam: panels.ExamOption = None,
    simulated: panels.Simulated = False,
    encoding: panels.PanelEncoding = None,
    as_json: Json = False,
) -> None:
    """Find the score of the learners whom a system beats half the time."""
    if sum(map(bool, (hypotheses, judgments, system_marks))) != 1:
        raise InputError("Give exactly one of: a panel and output files, `--judgments`, `--system-marks`.")
    options = panels.PanelOptions(
        folder, learners, answers, marks, blank, marking, strict, exam, simulated, encoding
    )
    if judgments:
        settings, scores, outcomes = _judged(options, judgments)
    else:
        panel, settings = options.load()
        if system_marks:
            systems = _given_marks(panel, system_marks, settings, options.table_encoding(panel.corpus))
        else:
            systems = _marked_outputs(panel, hypotheses or [], encoding or "utf-8")
        scores = panel.scores
        outcomes = {name: outcomes_from_marks(row, panel.marks, tie) for name, row in systems.items()}

    crossings = [
        place_paired(
            name, table, scores, settings.exam, sugaya=method == "sugaya", simulated=settings.simulated
        )
        for name, table in outcomes.items()
    ]
    if as_json:
        print_json({"placements": crossings, "method": method, "simulated": settings.simulated})
        return
    rows = [
        [c.name, f"{c.winning_rate:.1%}", *estimate_cells(c, c.line_score), c.learners, c.segments]
        for c in crossings
    ]
    print_table(
        ["System", "Winning rate", settings.exam.name, "95% interval", "CEFR", "Learners", "Segments"],
        rows,
        f"Paired comparison with {'simulated ' * settings.simulated}learners; not official scores",
    )


def _judged(
    options: panels.PanelOptions, path: Path
) -> tuple[PanelSettings, np.ndarray, dict[str, np.ndarray]]:
    corpus = options.corpus()
    # The judgments take the place of the panel's answers, which need not be at hand.
    settings = replace(options, answers=None, marks=path).settings(corpus)
    encoding = options.table_encoding(corpus)
    scores = read_learners((corpus.folder if corpus else Path()) / settings.learners, settings.exam, encoding)
    learners = sorted(scores)
    judged = read_judgments(
        path, Known(scores, [s.id for s in corpus.segments] if corpus else None), encoding
    )
    outcomes = {name: as_matrix(cells, learners, cells.segments) for name, cells in judged.items()}
    return settings, np.array([scores[learner] for learner in learners]), outcomes


def _given_marks(panel: Panel, path: Path, settings: PanelSettings, encoding: str) -> dict[str, np.ndarray]:
    cells = read_marks(path, Known(segments=panel.segments), settings.blank, encoding)
    for note in cells.notes:
        warn(note)
    names = list(cells.by_learner())
    return dict(zip(names, as_matrix(cells, names, panel.segments), strict=True))


def _marked_outputs(panel: Panel, paths: Sequence[Path], encoding: str) -> dict[str, np.ndarray]:
    if panel.corpus is None or panel.marking is None:
        raise InputError(
            "This panel was marked elsewhere, so outputs cannot be marked alike. Give `--system-marks`."
        )
    segments = panel.corpus.segments
    outputs = [read_aligned(path, len(segments), encoding) for path in paths]
    marks = mark_texts(panel.marking, list(zip(*outputs, strict=True)), [s.references for s in segments])
    by_id = {segment.id: row for segment, row in zip(segments, marks, strict=True)}
    return dict(zip(file_names(paths), np.array([by_id[name] for name in panel.segments]).T, strict=True))

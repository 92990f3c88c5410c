"""`mteval collect export`."""

import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from mteval.cli.collect.names import corpus_name, shown
from mteval.cli.collect.next_steps import next_steps
from mteval.cli.console import print_json, say, warn
from mteval.cli.options import Json
from mteval.collect.answers import close_all_overdue
from mteval.collect.exports import require_ours, write_export
from mteval.collect.people import Person, list_people, progress_of
from mteval.collect.store import FOLDER, Store, open_store
from mteval.collect.tables import Sheet, judgment_sheets, learner_sheets, response_sheets
from mteval.corpus.corpus import load_corpus
from mteval.errors import InputError
from mteval.io.files import private_folder
from mteval.io.settings import suggest
from mteval.project.project import Project, find_project
from mteval.toefl.design import find_design


def export(
    corpus: Annotated[str | None, typer.Argument(help="A corpus or study. By default, all of them.")] = None,
    output: Annotated[
        Path | None, typer.Option(help=f"The folder for the tables, in place of {FOLDER}/CORPUS.")
    ] = None,
    suffix: Annotated[
        Literal["csv", "tsv", "xlsx"], typer.Option("--format", help="The kind of file.")
    ] = "csv",
    finished: Annotated[
        bool, typer.Option("--finished", help="Leave out those who have not finished.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write the answers so far as tables.

    They are read by `toeic calibrate`, `toeic paired` and `toefl score`.
    """
    project = find_project()
    with open_store(project.root) as store:
        close_all_overdue(store, time.time())
        sheets = {name: _sheets(project, store, name, finished) for name in _corpora(project, store, corpus)}
        files = {
            name: {
                (output or project.root / FOLDER / name) / f"{sheet.name}.{suffix}": sheet for sheet in own
            }
            for name, own in sheets.items()
            if own
        }
        if not files:
            raise InputError(
                "There are no answers to export yet. `mteval collect status` shows everyone's progress."
            )
        if output and len(files) > 1:
            raise InputError(f"--output takes the tables of one corpus. Name one of: {', '.join(files)}.")
        require_ours(store, project.root, (path for own in files.values() for path in own))
        if output:
            _prepare(output)
        for name, own in files.items():
            for path, sheet in own.items():
                write_export(store, project.root, path, name, sheet)
    _print_exports(project, files, as_json)


def _corpora(project: Project, store: Store, given: str | None) -> list[str]:
    names = list(dict.fromkeys(person.corpus for person in list_people(store)))
    if given is None:
        return names
    if (name := corpus_name(project, given)) not in names:
        raise InputError(f"Nobody was invited to `{given}`. {suggest(name, names)}")
    return [name]


def _sheets(project: Project, store: Store, name: str, only_finished: bool) -> list[Sheet]:
    """The tables that have rows."""
    if name not in project.folders:
        warn(f"corpora/{name} is gone, so its answers are not exported. Put it back under that name.")
        return []
    roles: dict[str, list[Person]] = {"learner": [], "reader": [], "judge": []}
    unfinished = 0
    for person in list_people(store, name):
        progress = progress_of(store, person)
        unfinished += 0 < progress.answered < progress.tasks
        if progress.state == "finished" or not only_finished:
            roles[person.role].append(person)
    if unfinished:
        fate = (
            "are left out"
            if only_finished
            else "are included as far as they came; --finished leaves them out"
        )
        warn(f"{name}: those who have not finished ({unfinished}) {fate}.")
    sheets = []
    if roles["reader"]:
        design = find_design(project.folder(name))
        sheets += response_sheets(store, roles["reader"], design.fingerprint if design else None)
    if roles["learner"] or roles["judge"]:
        segments = load_corpus(project.folder(name)).segments
        scores, answers = learner_sheets(store, roles["learner"], segments)
        exported = {str(row[0]) for row in scores.rows}
        sheets += [scores, answers, *judgment_sheets(store, roles["judge"], exported, segments)]
    for sheet in (sheet for sheet in sheets if sheet.left_out):
        warn(
            f"{name}: left out {sheet.left_out} {sheet.kind} on sentences that were since edited or removed."
        )
    return [sheet for sheet in sheets if sheet.rows]


def _prepare(output: Path) -> None:
    if not output.exists():
        private_folder(output)
    elif not output.is_dir():
        raise InputError(f"{output} is a file. --output takes a folder, since there may be several tables.")
    elif not (output / ".gitignore").exists():
        warn(f"{shown(output)} will hold people's answers. Keep them out of git.")


def _print_exports(project: Project, files: dict[str, dict[Path, Sheet]], as_json: bool) -> None:
    steps = [step for name, own in files.items() for step in next_steps(project, name, own)]
    written = [(name, path, sheet) for name, own in files.items() for path, sheet in own.items()]
    if as_json:
        tables = [
            {"corpus": name, "table": sheet.kind, "path": path.absolute(), "rows": len(sheet.rows)}
            for name, path, sheet in written
        ]
        print_json({"files": tables, "next": steps})
        return
    for _, path, sheet in written:
        say(f"Wrote {shown(path)} (rows: {len(sheet.rows):,}).")
    for step in steps:
        say(f"\n{step.purpose}")
        if step.settings or step.command:
            say(f"    {step.settings or step.command}")

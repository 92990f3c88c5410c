"""Starting a reading study, and finding one.

A study is given as its folder, or by its name in the project of the working folder. With none given, it is
that project's only one. Modules that scoring a table does not need are imported where they are used.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from mteval.corpus.languages import parse_pair
from mteval.errors import InputError
from mteval.io.frames import TableSource
from mteval.io.settings import project_withholds, suggest
from mteval.toefl.study import STUDY_FILE, Study, is_study, load_study

if TYPE_CHECKING:
    from mteval.toefl.authoring import StartedStudy


def init(
    name: str,
    pair: str,
    *,
    sheet: "TableSource | None" = None,
    encoding: str = "utf-8",
    project_dir: str | Path = ".",
) -> "StartedStudy":
    """Write a new study under corpora/: from a `sheet` with one row per question, or as an outline."""
    from mteval.project.project import find_project
    from mteval.toefl.authoring import OUTLINE, StartedStudy, read_passages, write_study

    if not re.fullmatch(r"[^\W_][\w-]*", name):
        raise InputError(f"`{name}` cannot name a study's folder. Use letters, digits, - and _.")
    folder, languages = find_project(project_dir).root / "corpora" / name, parse_pair(pair)
    if folder.exists():
        raise InputError(f"{folder} exists already. Give the study another name.")
    passages = [OUTLINE] if sheet is None else read_passages(sheet, languages, encoding)
    write_study(folder, pair, passages)
    return StartedStudy(name, folder, len(passages), sum(len(p.questions) for p in passages), sheet is None)


def find_study(name: str | Path | None, include_withheld: bool = False) -> Study:
    """The study, whose `withhold_text` takes in its project's setting and `include_withheld`."""
    folder = Path(name or ".")
    study = load_study(folder if is_study(folder) else _folder_in_project(str(name or "")))
    withhold = not include_withheld and (study.settings.withhold_text or project_withholds(study.folder))
    return replace(study, settings=msgspec.structs.replace(study.settings, withhold_text=withhold))


def _folder_in_project(name: str) -> Path:
    from mteval.project.project import find_project

    folders = {each: folder for each, folder in find_project().folders.items() if is_study(folder)}
    if not folders:
        raise InputError(f"This project has no study. Write one as corpora/NAME/{STUDY_FILE}.")
    if not name and len(folders) > 1:
        raise InputError(f"This project has several studies. Name one of: {', '.join(sorted(folders))}.")
    if name and name not in folders:
        raise InputError(f"There is no study `{name}`. {suggest(name, folders)}")
    return folders[name or min(folders)]

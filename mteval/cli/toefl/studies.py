"""Finding the study that a command means, and the systems' translations of it."""

from collections.abc import Sequence
from pathlib import Path

from mteval.cli.console import progress
from mteval.errors import InputError
from mteval.io.settings import suggest
from mteval.toefl.designs import Texts
from mteval.toefl.responses import Responses, read_responses
from mteval.toefl.study import STUDY_FILE, Study, is_study, load_study


def find_study(name: str | None) -> Study:
    if is_study(Path(name or ".")):
        return load_study(Path(name or "."))
    from mteval.project.project import find_project

    folders = {each: folder for each, folder in find_project().folders.items() if is_study(folder)}
    if not folders:
        raise InputError(f"This project has no study. Write one as corpora/NAME/{STUDY_FILE}.")
    if name is None and len(folders) > 1:
        raise InputError(f"This project has several studies. Name one of: {', '.join(sorted(folders))}.")
    if name is not None and name not in folders:
        raise InputError(f"There is no study `{name}`. {suggest(name, folders)}")
    return load_study(folders[name or min(folders)])


def responses_with_study(
    path: Path, name: str | None, encoding: str | None, *, has_key: bool = False
) -> tuple[Responses, Study | None]:
    """The study is the one named, or that holds the file, or for choices, the project's only one."""
    holders = (str(folder) for folder in path.resolve().parents if is_study(folder))
    name = name or next(holders, None)
    study = find_study(name) if name else None
    responses = read_responses(path, encoding or (study.settings.encoding if study else "utf-8"))
    if not (study or has_key or responses.table.has("correct")):
        try:
            study = find_study(None)
        except InputError as error:
            raise InputError(f"{path} holds choices, which need the key of a --study. {error}") from None
    return responses, study


def translate_study(study: Study, names: Sequence[str] | None) -> dict[str, Texts]:
    from mteval.project.project import find_project
    from mteval.project.translation import translate_all

    project = find_project(study.folder)
    systems = {name: system for name, system in project.systems.items() if system.pair == study.pair}
    chosen = [name for name in dict.fromkeys(names or ()) if name != study.control or name in systems]
    if unknown := [name for name in chosen if name not in systems]:
        raise InputError(f"There is no {study.pair} system `{unknown[0]}`. {suggest(unknown[0], systems)}")
    if not names:
        chosen = [name for name in systems if study.name in (systems[name].settings.corpora or [study.name])]
    if names and not chosen:
        raise InputError(f"`{study.control}` is the control, which is always included. Name a system.")
    if not chosen:
        raise InputError(
            f"No system translates the study {study.name}. Add one for {study.pair} under systems/."
        )
    texts = {}
    for name in chosen:
        with progress(name, len(study.corpus.segments)) as advance:
            texts[name] = study.passage_texts(translate_all(project, systems[name], study.corpus, advance))
    return texts

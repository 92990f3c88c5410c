"""How the commands name corpora and files."""

import shlex
from pathlib import Path

from mteval.project.project import Project


def corpus_name(project: Project, given: str) -> str:
    """The name of the corpus or study that is `given` by its name or by its folder."""
    by_folder = (
        name for name, folder in project.folders.items() if folder.resolve() == Path(given).resolve()
    )
    return given if given in project.folders else next(by_folder, given)


def shown(path: Path) -> str:
    """As it can be typed in the current folder."""
    whole = path.absolute()
    return shlex.quote(str(whole.relative_to(Path.cwd()) if whole.is_relative_to(Path.cwd()) else whole))

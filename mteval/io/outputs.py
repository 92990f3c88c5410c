"""The guard that keeps a file which the user names as an output from replacing one of their inputs."""

import glob
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from mteval.errors import InputError
from mteval.io.settings import PROJECT_FILE, read_toml

TABLES = (".csv", ".tsv", ".xlsx")
FIGURES = (".svg", ".png")
PAGES = (".html", ".htm")
_SETTINGS = (PROJECT_FILE, "corpus.toml", "study.toml")


def require_output(
    path: Path | None, suffixes: Collection[str], reading: Iterable[Path | None] = (), *, role: str = ""
) -> None:
    """Refuse to write `path` if the command is `reading` it, or if a settings file names it.

    The settings files are those among `reading`, and those around `path` and the working folder.
    `role` is the one key under which settings may name it, as `scale` names the file that calibrating writes.
    """
    if path is None:
        return
    # An option that lacks its value would otherwise take the next input file, and overwrite it.
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path} would be written. Give a file name that ends in {' or '.join(suffixes)}.")
    if not path.exists():
        return
    inputs = [other for other in reading if other and other.exists()]
    if any(map(path.samefile, inputs)):
        raise InputError(f"Writing {path} would replace a file that is being read. Name another.")
    given = [(file, file.parent) for file in inputs if file.name in _SETTINGS]
    for settings, folder in (*given, *_settings_around(path)):
        for key, value in _strings(read_toml(settings), ""):
            if key != role and _names(folder, value, path):
                raise InputError(f"Writing {path} would replace a file that {settings} names. Name another.")


def _settings_around(path: Path) -> Iterator[tuple[Path, Path]]:
    """The settings files above `path` or the working folder, each with the folder that its paths start at."""
    for folder in dict.fromkeys([*path.resolve().parents, Path.cwd(), *Path.cwd().parents]):
        yield from ((folder / name, folder) for name in _SETTINGS if (folder / name).is_file())
        if (folder / PROJECT_FILE).is_file():
            yield from ((file, folder) for file in folder.glob("systems/[!.]*.toml"))
            yield from (
                (file, file.parent) for name in _SETTINGS for file in folder.glob(f"corpora/*/{name}")
            )


def _strings(value: object, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _strings(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, key)


def _names(folder: Path, value: str, path: Path) -> bool:
    with suppress(OSError, ValueError):  # Most strings are no file's name.
        pattern = glob.escape(str(folder / value)).replace("{corpus}", "*")
        return any(map(path.samefile, glob.glob(pattern)))  # noqa: PTH207  # `value` may be absolute.
    return False

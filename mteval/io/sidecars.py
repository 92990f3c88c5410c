"""How to read one file, as stated in a TOML file beside it: `learners.csv.toml` for `learners.csv`."""

import os
from pathlib import Path

from mteval.io.settings import Settings, load_settings


class Sidecar(Settings, frozen=True, kw_only=True):
    encoding: str | None = None
    """Outranks the corpus's and the command's."""
    columns: dict[str, str] = {}  # noqa: RUF012
    """By our name for a column, the table's own header."""
    segments: tuple[str, ...] | None = None
    """The headers of a wide table that are segments."""


def sidecar_path(path: Path) -> Path:
    return path.parent / f"{path.name}.toml"


def sidecar_of(path: Path) -> Sidecar:
    beside = sidecar_path(path)
    # Unlike `Path.is_file`, it leaves a name that is too long or out of reach for the reader to report.
    return load_settings(beside, Sidecar) if os.path.isfile(beside) else Sidecar()  # noqa: PTH113

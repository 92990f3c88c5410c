"""How to read one file, as stated in a TOML file beside it: `learners.csv.toml` for `learners.csv`."""

import os
from pathlib import Path

from mteval.io.settings import Settings, load_settings


class Sidecar(Settings, frozen=True, kw_only=True):
    encoding: str | None = None
    """Outranks the corpus's, the command's, and any that the file itself declares."""
    columns: dict[str, str] = {}  # noqa: RUF012
    """The table's own header for each of our column names."""
    segments: tuple[str, ...] | None = None
    """The headers of a wide table that are segments."""


def sidecar_path(path: Path) -> Path:
    return path.parent / f"{path.name}.toml"


def sidecar_of(path: Path) -> Sidecar:
    beside = sidecar_path(path)
    # Unlike `Path.is_file`, it leaves a name that is too long or out of reach for the reader to report.
    return load_settings(beside, Sidecar) if os.path.isfile(beside) else Sidecar()  # noqa: PTH113


def encoding_of(path: Path, default: str) -> str:
    return sidecar_of(path).encoding or default

"""New project folders: an empty one for `init`, and the example for `demo`."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from mteval.errors import InputError
from mteval.io.files import write_atomically

_PACKAGE = Path(__file__).parents[1]
_STARTER = Path(__file__).parent / "starter"
_STARTER_FILES = {
    "mteval.toml": "project.toml",
    "systems/system.toml.example": "system.toml",
    "corpora/corpus.toml.example": "corpus.toml",
    ".github/workflows/mteval.yml": "workflow.yml",
}
_EXAMPLE_FOLDERS = ("systems", "corpora", "baselines")
_DEMO_MARKER = ".mteval-demo"


@dataclass(frozen=True)
class Started:
    written: list[str]
    kept: list[str]


def init(project_dir: str | Path = ".") -> Started:
    """Write the starter files that a folder lacks. No file of the user's is replaced."""
    root = Path(project_dir)
    _require_folder(root)
    kept = [name for name in _STARTER_FILES if (root / name).exists()]
    written = [name for name in _STARTER_FILES if name not in kept]
    for name in written:
        write_atomically(root / name, (_STARTER / _STARTER_FILES[name]).read_bytes())
    (written if _extend_gitignore(root / ".gitignore") else kept).append(".gitignore")
    return Started(written, kept)


def _extend_gitignore(path: Path) -> bool:
    present = path.read_bytes() if path.exists() else b""
    missing = [
        line
        for line in (_STARTER / "gitignore").read_bytes().splitlines()
        if line not in present.splitlines()
    ]
    if missing:
        write_atomically(path, b"\n".join([*present.splitlines(), *missing, b""]))
    return bool(missing)


def copy_example(root: Path) -> None:
    """Copy the example project to `root`, unless an earlier demo did."""
    _require_folder(root)
    if (root / _DEMO_MARKER).exists():
        return
    if root.exists() and any(root.iterdir()):
        raise InputError(f"{root} is not empty. Give the demo a new or empty folder.")
    # A wheel carries the example inside the package; in a checkout it is the repository itself.
    example = _PACKAGE / "example" if (_PACKAGE / "example").is_dir() else _PACKAGE.parent
    litter = shutil.ignore_patterns("__pycache__", "collected", "print")
    for name in _EXAMPLE_FOLDERS:
        shutil.copytree(example / name, root / name, ignore=litter, copy_function=shutil.copyfile)
    shutil.copyfile(example / "mteval.toml", root / "mteval.toml")
    (root / _DEMO_MARKER).touch()


def _require_folder(root: Path) -> None:
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Give a folder.")

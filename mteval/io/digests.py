"""Digests that tell whether content has changed. Stored files hold them, so they must stay the same."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import msgspec

from mteval.errors import InputError

# Tools rewrite these while the model stays the same.
_IGNORED = frozenset({".cache", ".DS_Store", ".git", "__pycache__"})


def digest_files(paths: Iterable[Path]) -> str:
    """SHA-256 over files and whole folders, in the order given. Names count only inside a folder."""
    import hashlib

    total = hashlib.sha256()
    for index, path in enumerate(paths):
        try:
            for file in _files(path, frozenset()):
                with file.open("rb") as stream:
                    content = hashlib.file_digest(stream, "sha256").hexdigest()
                total.update(ascii((index, file.relative_to(path).as_posix(), content)).encode())
        except OSError as error:
            raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    return total.hexdigest()


def named_files(root: Path, command: Sequence[str], function: str | None) -> list[Path]:
    """The module of `module:function`, and each argument that is a file or, after `-m`, a module."""
    modules = [part for flag, part in pairwise(command) if flag == "-m"]
    if function:
        modules.append(function.partition(":")[0])
    endings = (".py", "/__init__.py", "/__main__.py")
    names = [*command, *(module.replace(".", "/") + end for module in modules for end in endings)]
    # Unlike `Path.is_file`, this takes an inline script that is too long to be a name.
    return [root / name for name in names if os.path.isfile(root / name)]  # noqa: PTH113


def _files(path: Path, parents: frozenset[Path]) -> Iterator[Path]:
    """The files at or under `path`. It follows links, as hub caches need, but not in a circle."""
    if path.is_dir():
        if (real := path.resolve()) not in parents:
            for child in sorted(path.iterdir()):
                if child.name not in _IGNORED:
                    yield from _files(child, parents | {real})
    elif path.is_file() or not path.exists():
        yield path


def json_digest(value: object) -> str:
    """SHA-256 of `value` as compact JSON, in hexadecimal."""
    import hashlib  # It loads OpenSSL, which scoring plain files does without.

    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()

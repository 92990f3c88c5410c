"""Files that we write and must be able to read back."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from mteval.errors import InputError, RunError

T = TypeVar("T")


class _Versioned(msgspec.Struct):
    format: int


def write_atomically(path: Path, content: bytes | str | Iterable[bytes]) -> None:
    """Write the whole file or leave the old one, even if the process is killed or the disk is full."""
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file. Give the name of a file to write.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("xb") as file:
                if path.exists():
                    draft.chmod(path.stat().st_mode)
                content = content.encode() if isinstance(content, str) else content
                file.writelines([content] if isinstance(content, bytes) else content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.") from None


def private_folder(path: Path) -> Path:
    """Create a folder that only its owner can open, and that keeps itself out of git."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (path / ".gitignore").exists():
        write_atomically(path / ".gitignore", "*\n")
    return path


def write_stored(path: Path, record: msgspec.Struct) -> None:
    """As indented JSON, so that git can show what changed."""
    write_atomically(path, msgspec.json.format(msgspec.json.encode(record), indent=1) + b"\n")


def decode_stored(content: bytes, kind: type[T], where: str, newest: int) -> T:
    """A stored JSON record whose `format` key is at most `newest`."""
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        version = msgspec.json.decode(content, type=_Versioned).format
        if version <= newest:
            return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise damaged(where, error) from None
    raise InputError(
        f"{where} has format {version}, which is newer than this mteval reads ({newest}). Upgrade mteval."
    )


def damaged(where: str, cause: object) -> InputError:
    return InputError(f"{where} is damaged ({cause}). Restore it, or make it again.")

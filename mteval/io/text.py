"""Text files, and line-aligned text in which only a line feed ends a line."""

import io
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import IO, TextIO

from mteval.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_SEGMENT_CHARACTERS = 100_000
MAX_ROWS = 5_000_000
STDIN = Path("-")
_GZIP = b"\x1f\x8b"


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def as_id(cell: str) -> str:
    """An id without surrounding spaces and at normal width. `007` and `NA` stay as they are."""
    return unicodedata.normalize("NFKC", cell).strip()


def storable(text: str) -> str:
    """`text` without the surrogates of a file name or argument that is not UTF-8, which JSON cannot hold."""
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def respelt_ids(name: str, known: Iterable[str]) -> list[str]:
    """The ids that `name` may have been: a spreadsheet saves 01 as 1, and a data frame with a gap as 1.0."""
    return [each for each in known if name.removesuffix(".0") in (each, each.isdecimal() and str(int(each)))]


def located(folder: Path, name: str) -> Path:
    """The file that a settings file in `folder` names."""
    return STDIN if name == "-" else folder / name


def read_bytes(path: Path) -> bytes:
    """The content of a file, or of standard input for `-`, unpacked if it is gzip."""
    try:
        content = _read_stdin(sys.stdin) if path == STDIN else _read_file(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if content.startswith(_GZIP) and len(content) <= MAX_FILE_BYTES:
        content = _unpacked(content, path)
    _require_size(len(content), path)
    return content


def _read_file(path: Path) -> bytes:
    _require_size(size := path.stat().st_size, path)
    with path.open("rb") as file:
        # A pipe has no size, so it is cut off while it is read instead.
        return file.read(size) if size else _read_stream(file)


@lru_cache(maxsize=1)
def _read_stdin(stdin: TextIO | None) -> bytes:
    """Cached, since a pipe can be read only once and a corpus may be loaded again."""
    if stdin is None or stdin.isatty():
        raise InputError("`-` stands for standard input, but nothing is piped in. Name a file.")
    return _read_stream(stdin.buffer)


def _unpacked(content: bytes, path: Path) -> bytes:
    import gzip
    import zlib

    try:
        return _read_stream(gzip.GzipFile(fileobj=io.BytesIO(content)))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy or compress it again.") from None


def _require_size(size: int, path: Path) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 2**20} MiB. Split it.")


def _read_stream(file: IO[bytes] | io.BufferedIOBase) -> bytes:
    """Read to just past the limit, in pieces, since `read(limit)` reserves the whole limit at once."""
    content = bytearray()
    while len(content) <= MAX_FILE_BYTES and (piece := file.read(2**20)):
        content += piece
    return bytes(content)


def read_text(path: Path, encoding: str | None = "utf-8") -> str:
    """The file's text in NFC, without a byte order mark. `None` is for formats that are always UTF-8."""
    return decoded(read_bytes(path), path, encoding)


def decoded(content: bytes, path: Path, encoding: str | None, *, normalised: bool = True) -> str:
    """`content` as `read_text` gives it.

    Leave markup un-`normalised`, since NFC can join a combining mark to the `>` before it.
    """
    remedy = "Save it as UTF-8"
    if encoding:
        remedy += (
            ", or name its encoding with `--encoding` or the `encoding` setting: "
            "`cp932` for Shift_JIS, `utf-16` for UTF-16. "
            "For this file alone, or to overrule an encoding that it declares, "
            f'write `encoding = "cp932"` in {path.name}.toml beside it'
        )
    try:
        text = content.decode(encoding or "utf-8")
    except LookupError:
        raise InputError(f"{path}: `{encoding}` is not an encoding that mteval knows. {remedy}.") from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{path}, line {line}, is not {encoding or 'utf-8'} text. {remedy}.") from None
    # English in UTF-16 is also valid UTF-8, with every other character a NUL.
    if text.count("\0") > max(2, len(text) // 3):
        raise InputError(f"{path} is full of NUL bytes, as UTF-16 is. {remedy}.")
    # Files joined end to end each bring their byte order mark.
    text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n")
    return nfc(text) if normalised else text


def split_lines(text: str, path: Path) -> list[str]:
    """The lines of `text`. Unlike `str.splitlines`, it leaves a lone CR, U+2028 or U+0085 in its line."""
    lines = text.replace("\r\n", "\n").split("\n")
    if not lines[-1]:
        lines.pop()
    if len(lines) == 1 and "\r" in lines[0].rstrip("\r"):
        raise InputError(f"{path} ends its lines with CR alone. Save it with LF or CRLF line ends.")
    return lines


def require_within_limits(segments: Sequence[str], where: str, unit: str = "line") -> None:
    if len(segments) > MAX_ROWS:
        raise InputError(f"{where} has {len(segments):,} {unit}s; the limit is {MAX_ROWS:,}. Split it.")
    if max(map(len, segments), default=0) > MAX_SEGMENT_CHARACTERS:
        number = next(n for n, text in enumerate(segments, 1) if len(text) > MAX_SEGMENT_CHARACTERS)
        raise InputError(
            f"{where}, {unit} {number}, is longer than the limit of {MAX_SEGMENT_CHARACTERS:,} characters. "
            "Use sentences or paragraphs as segments."
        )


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    return checked_lines(read_text(path, encoding), path)


def checked_lines(text: str, path: Path) -> list[str]:
    """The lines of a plain text, each of which is a segment."""
    lines = split_lines(text, path)
    require_within_limits(lines, str(path))
    return lines


def filled_length(lines: Sequence[str]) -> int:
    """The number of lines up to the last one that is not blank."""
    return next((n for n in range(len(lines), 0, -1) if lines[n - 1].strip()), 0)


def aligned(lines: list[str], count: int, where: str) -> list[str]:
    """Exactly `count` lines. Blank lines beyond that count are dropped; any other difference is refused."""
    if len(lines) < count or filled_length(lines) > count:
        raise InputError(
            f"{where} has {len(lines)} lines but the test set has {count}. "
            "Write one segment per line, keeping blank lines for empty ones."
        )
    return lines[:count]


def read_aligned(path: Path, count: int, encoding: str = "utf-8") -> list[str]:
    return aligned(read_lines(path, encoding), count, str(path))


def file_names(paths: Sequence[Path]) -> list[str]:
    """A distinct name for each file: its stem, extended by its suffix and folders where two collide."""
    choices = [_longer_names(path) for path in paths]
    names = [choice[0] for choice in choices]
    for depth in range(1, max(map(len, choices), default=0)):
        owners = Counter(name for name, _ in {(n, c[-1]) for n, c in zip(names, choices, strict=True)})
        names = [
            choice[min(depth, len(choice) - 1)] if owners[name] > 1 else name
            for name, choice in zip(names, choices, strict=True)
        ]
    # What still collides is one file, given more than once.
    repeats = [names[:position].count(name) for position, name in enumerate(names)]
    return [f"{name} ({n + 1})" if n else name for name, n in zip(names, repeats, strict=True)]


def file_name(path: Path) -> str:
    """The last part of `path`, as text that can be stored."""
    return storable(path.name)


def _longer_names(path: Path) -> list[str]:
    whole = Path(storable(str(path.absolute())))
    stem = "stdin" if path == STDIN else Path(whole.name.removesuffix(".gz")).stem
    return [stem, *("/".join(whole.parts[-n:]) for n in range(1, len(whole.parts)))]

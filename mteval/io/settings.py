"""TOML settings, checked against typed records."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec

from mteval.errors import InputError
from mteval.io.text import read_text, respelt_ids

PROJECT_FILE = "mteval.toml"

Name = Annotated[str, msgspec.Meta(min_length=1)]
Count = Annotated[int, msgspec.Meta(ge=1)]
NonNegative = Annotated[int, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Seconds = Annotated[float, msgspec.Meta(gt=0, le=1_000_000)]
Concurrency = Annotated[int, msgspec.Meta(ge=1, le=256)]
Temperature = Annotated[float, msgspec.Meta(ge=0, le=100)] | Literal["default"]
"""`"default"` sends none, as some reasoning models demand."""


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Base of every table of settings. A `ValueError` in `__post_init__` is reported with the file's name."""


S = TypeVar("S", bound=msgspec.Struct)


def read_toml(path: Path, parse_float: Callable[[str], object] = float) -> dict[str, Any]:
    import tomllib  # Scoring plain files reads no settings.

    try:
        return tomllib.loads(read_text(path, encoding=None), parse_float=parse_float)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Put text in plain quotes, and write paths with `/`."
        ) from None


def project_root(start: Path) -> Path | None:
    """The nearest folder, at or above `start`, that has an mteval.toml."""
    folder = start.resolve()
    return next((root for root in (folder, *folder.parents) if (root / PROJECT_FILE).is_file()), None)


def project_withholds(folder: Path) -> bool:
    """Whether an mteval.toml above `folder` or the working folder sets `withhold_text`."""
    # A folder that is linked into a project lies beneath it only by one of its paths.
    folders = (folder.absolute(), folder.resolve(), Path.cwd())
    files = {root / PROJECT_FILE for each in folders for root in (each, *each.parents)}
    try:
        return any(read_toml(file).get("withhold_text") for file in files if file.is_file())
    except InputError:
        return True  # The settings that cannot be read may be the ones that restrict it.


def load_settings(path: Path, kind: type[S]) -> S:
    return convert_settings(read_toml(path), kind, str(path))


def convert_settings(values: Mapping[str, Any], kind: type[S], where: str, also: Iterable[str] = ()) -> S:
    """`values` as a `kind`. `also` lists keys that the caller reads itself, to suggest for a misspelt one."""
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        table = f", at `{place}" if place else ""
        unknown = re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL)
        if unknown:
            hint = suggest(unknown[1], _keys_at(kind, place.rstrip("`")) + ([] if place else list(also)))
            raise InputError(f"{where}{table}: unknown key `{unknown[1]}`. {hint}") from None
        problem = problem.replace("Object missing required field", "missing key")
        raise InputError(f"{where}{table}: {problem}{'' if problem.endswith(('.', '?')) else '.'}") from None


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    import difflib

    names = sorted(known)
    if nearest := respelt_ids(name, names) or difflib.get_close_matches(name, names, n=1):
        return f"Did you mean `{nearest[0]}`?"
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:30])}{' ...' if len(names) > 30 else '.'}"


def require_known(names: Iterable[str], known: Collection[str], kind: str) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"`{name}` is not a {kind}. {suggest(name, known)}")


def require_lists(**arguments: object) -> None:
    """Refuse a single name where a list is wanted, since it would be taken letter by letter."""
    for name, value in arguments.items():
        if isinstance(value, str | Path):
            raise InputError(f"`{name}` takes a list, as in `[{str(value)!r}]`.")


def _keys_at(kind: type[msgspec.Struct], place: str) -> list[str]:
    """The keys of the table at a dotted `place` such as `metrics.external[...]`."""
    fields = _fields(msgspec.inspect.type_info(kind))
    for key in filter(None, re.sub(r"\[.*?\]", "", place).split(".")):
        fields = _fields(fields[key])
    return list(fields)


def _fields(info: msgspec.inspect.Type) -> dict[str, msgspec.inspect.Type]:
    match info:
        case msgspec.inspect.StructType():
            return {field.encode_name: field.type for field in info.fields}
        case msgspec.inspect.UnionType():
            return {key: value for member in info.types for key, value in _fields(member).items()}
        case msgspec.inspect.DictType():
            return _fields(info.value_type)
        case msgspec.inspect.CollectionType():
            return _fields(info.item_type)
    return {}

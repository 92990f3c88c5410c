"""Results as DataFrames. pandas is imported only when one is asked for."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias, get_args, get_type_hints

import msgspec

if TYPE_CHECKING:
    import pandas as pd

Frame: TypeAlias = "pd.DataFrame"


def rows_frame(
    rows: Iterable[Mapping[str, object] | Sequence[object]], columns: Sequence[str] | None = None
) -> Frame:
    """Each row is a mapping by column, or else has its cells in the order of `columns`."""
    import pandas as pd

    return pd.DataFrame(list(rows), columns=None if columns is None else list(columns))


def records_frame(records: Sequence[msgspec.Struct], kind: type[msgspec.Struct]) -> Frame:
    """One row per record. A nested record's fields become columns such as `gain_low`."""
    import pandas as pd

    return pd.json_normalize(msgspec.to_builtins(list(records)), sep="_").reindex(columns=[*_columns(kind)])


def field_frame(result: object, field: str) -> Frame:
    """The `records_frame` of a field that is declared as a sequence of records."""
    kind = get_args(get_type_hints(type(result))[field])[0]
    return records_frame(getattr(result, field), kind)


def _columns(kind: type[msgspec.Struct]) -> Iterator[str]:
    for field in msgspec.structs.fields(kind):
        nested = [each for each in (field.type, *get_args(field.type)) if hasattr(each, "__struct_fields__")]
        yield from [f"{field.name}_{name}" for name in _columns(nested[0])] if nested else [field.name]

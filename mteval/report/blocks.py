"""What a command shows in the terminal: sentences and tables, in order."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class TitledTable(NamedTuple):
    """One with no rows is not shown."""

    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str


Blocks = Iterator[str | TitledTable]

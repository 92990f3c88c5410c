"""References that were approved later, in a table beside a corpus of any format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from mteval.corpus.corpus import Segment, present_references
from mteval.corpus.matching import match_segments
from mteval.errors import InputError
from mteval.grouping import grouped
from mteval.io.tables import Table, read_table

COLUMNS = ("segment", "source", "reference")


def with_more_references(segments: Sequence[Segment], path: Path) -> tuple[Segment, ...]:
    table = read_table(path, COLUMNS)
    added = grouped(zip(positions_of(table, segments), map(str.strip, table.text("reference")), strict=True))
    extended = list(segments)
    for position, texts in added.items():
        own = segments[position].references
        new = [text for text in dict.fromkeys(present_references(texts)) if text not in own]
        extended[position] = replace(segments[position], references=(*own, *new))
    return tuple(extended)


def positions_of(table: Table, segments: Sequence[Segment], rows: Sequence[int] | None = None) -> list[int]:
    """The position among `segments` of each of the table's `rows`, found by its source, as ids may move."""
    keys = [
        (name, text.strip()) for name, text in zip(table.ids("segment"), table.text("source"), strict=True)
    ]
    rows = range(len(table)) if rows is None else rows
    distinct = list(dict.fromkeys(keys[row] for row in rows))
    matches = match_segments(distinct, [(segment.id, segment.source.strip()) for segment in segments])
    found = {distinct[match]: position for position, match in enumerate(matches) if match is not None}
    for row in rows:
        if keys[row] not in found:
            raise InputError(
                f"{table.where(row)}: no segment has this source, which was `{keys[row][0]}`'s. "
                "If the source was reworded, correct it here too. If it was removed, delete this row."
            )
    return [found[keys[row]] for row in rows]

"""Finding segments again after a corpus has been edited, in which ids may be line numbers that have moved."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from operator import neg

from mteval.grouping import grouped

Key = tuple[str, Hashable]
"""A segment's id, and the content by which it is recognised, such as its source."""
Texts = tuple[str, str, tuple[str, ...]]
"""A segment's id, source and references."""


def match_segments(old: Sequence[Key], new: Sequence[Key]) -> list[int | None]:
    """For each of `new`, its position in `old`, or None. Only equal contents pair, and none pairs twice.

    Repeats of one content pair by id if no id has passed to another segment. Otherwise each goes with its
    neighbours (Heckel 1978), and any that remain pair in order. So give both lists in their corpus's order.
    """
    if old == new:
        return list(range(len(new)))
    found = _by_id(old, new)
    for position, partner in _unique_pairs(old, new).items():
        found[position] = partner
    _extend_to_neighbours(old, new, found)
    _pair_in_order(old, new, found)
    return found


def match_texts(old: Sequence[Texts], new: Sequence[Texts], *, loosely: bool = False) -> list[int | None]:
    """As `match_segments`, by source. Where segments have moved, references tell repeated sources apart.

    With `loosely`, the rest are paired by their letters and digits or by their references, so that editing a
    source cannot take its segment out of the gate.
    """
    if [texts[:2] for texts in old] == [texts[:2] for texts in new]:
        return list(range(len(new)))
    views: list[Callable[[Texts], Hashable]] = [lambda texts: texts[1:], lambda texts: texts[1]]
    views += [_words, lambda texts: texts[2] or texts[1]] if loosely else []
    found: list[int | None] = [None] * len(new)
    for view in views:
        rows = [row for row, partner in enumerate(found) if partner is None]
        free = sorted(set(range(len(old))).difference(found)) if rows else []
        keys = ([(side[n][0], view(side[n])) for n in some] for side, some in ((old, free), (new, rows)))
        for row, partner in zip(rows, match_segments(*keys), strict=True):
            found[row] = None if partner is None else free[partner]
    return found


def _words(texts: Texts) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", texts[1]).casefold()) or texts[1]


def _by_id(old: Sequence[Key], new: Sequence[Key]) -> list[int | None]:
    content_of, position_of = dict(old), {key: position for position, key in enumerate(old)}
    contents = set(content_of.values())
    moved = any(content_of.get(name, content) != content and content in contents for name, content in new)
    return [None if moved else position_of.get(key) for key in new]


def _unique_pairs(old: Sequence[Key], new: Sequence[Key]) -> dict[int, int]:
    before, after = _positions(old), _positions(new)
    return {
        positions[0]: before[content][0]
        for content, positions in after.items()
        if len(positions) == 1 == len(before.get(content, ()))
    }


def _extend_to_neighbours(old: Sequence[Key], new: Sequence[Key], found: list[int | None]) -> None:
    free = set(range(len(old))).difference(found)
    for step, positions in ((1, range(1, len(new))), (-1, range(len(new) - 2, -1, -1))):
        for position in positions:
            if found[position] is None and (anchor := found[position - step]) is not None:
                partner = anchor + step
                if partner in free and old[partner][1] == new[position][1]:
                    found[position] = partner
                    free.remove(partner)


def _pair_in_order(old: Sequence[Key], new: Sequence[Key], found: list[int | None]) -> None:
    """Pair each that remains with the first free equal after its predecessor's partner, or else the first."""
    taken = set(found)
    # Last first, so that taking them in order pops from the end.
    free = {content: [at for at in ats[::-1] if at not in taken] for content, ats in _positions(old).items()}
    previous = 0
    for position, (_, content) in enumerate(new):
        if found[position] is None and (choices := free.get(content)):
            found[position] = choices.pop(bisect_right(choices, -previous, key=neg) - 1)
        previous = found[position] or previous


def _positions(keys: Sequence[Key]) -> dict[Hashable, list[int]]:
    return grouped((content, position) for position, (_, content) in enumerate(keys))

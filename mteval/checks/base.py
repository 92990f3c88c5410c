"""What every check is: a rule that names the lines which have one kind of fault."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

import msgspec

from mteval.corpus.corpus import Need, Segment
from mteval.corpus.languages import Pair


class Finding(msgspec.Struct, frozen=True):
    """One kind of fault in one segment's translation."""

    segment: str
    kind: str


@dataclass(frozen=True)
class Lines:
    """Translations to check, beside their segments."""

    segments: Sequence[Segment]
    hypotheses: Sequence[str]
    pair: Pair
    found: Mapping[str, Set[str]] = field(default_factory=dict)
    """For a check that needs a baseline: by kind, the ids of the segments that the other checks found."""
    other: "Lines | None" = None
    """For a check that needs a baseline: the other side's translations of the same segments."""

    def having(self, *kinds: str) -> set[str]:
        return {segment for kind in kinds for segment in self.found.get(kind, ())}


@dataclass(frozen=True)
class Check:
    kind: str
    find: Callable[[Lines], Iterable[int]]
    """The positions of the lines that have the fault."""
    needs: frozenset[Need] = frozenset()
    """It is given only the segments that have these. With `baseline`, it is given only lines that changed,
    from each side in turn, so that swapping the sides swaps broken and mended, as a sign test needs."""

"""Finding the sentences that people saw in today's corpus, where line numbers may have shifted."""

from collections import defaultdict
from collections.abc import Sequence

from mteval.corpus.corpus import Segment


class Alignment:
    def __init__(self, segments: Sequence[Segment]) -> None:
        self._ids: dict[str, list[str]] = defaultdict(list)
        for segment in segments:
            self._ids[segment.source].append(segment.id)

    def ids(self, seen: Sequence[tuple[str, str]]) -> list[str | None]:
        """Today's id for each (id, source) that one person saw; None where that source is gone.

        No id is given twice, and where a source occurs more than once, an unchanged id is kept.
        """
        found = [old if old in self._ids.get(source, ()) else None for old, source in seen]
        taken = set(found)
        for index, (_, source) in enumerate(seen):
            if found[index] is None:
                found[index] = next((new for new in self._ids.get(source, ()) if new not in taken), None)
                taken.add(found[index])
        return found

"""Finding today's segments in a stored run, by their source text, so that a test set can grow."""

from collections import defaultdict, deque
from collections.abc import Sequence

from mteval.corpus.corpus import Segment
from mteval.project.records import SegmentResult


def pair_by_source(segments: Sequence[Segment], lines: Sequence[SegmentResult]) -> list[SegmentResult | None]:
    """For each segment, the line that has its source, or None. No line is used twice.

    Repeats of one source pair in order, or by id where every one of them has kept its id.
    """
    waiting: dict[str, deque[SegmentResult]] = defaultdict(deque)
    for line in lines:
        waiting[line.source.strip()].append(line)
    by_id = {(line.segment, line.source.strip()): line for line in lines}
    keys = [(segment.id, segment.source.strip()) for segment in segments]
    moved = {key[1] for key in keys if key not in by_id}
    return [
        by_id[key] if key[1] not in moved else waiting[key[1]].popleft() if waiting[key[1]] else None
        for key in keys
    ]

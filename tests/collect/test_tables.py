"""Answers follow their segments through edits of the corpus, repeated sources included."""

import pytest

from mteval.collect.tables import SegmentIds
from mteval.collect.tasks import SentenceTask
from mteval.corpus.corpus import Segment


def lines(text):
    return [Segment(str(n), source, ("ref",)) for n, source in enumerate(text.split(), 1)]


def found(store, before, seen, after, *, version_kept):
    """Today's line for each of the `seen` lines of `before`."""
    version = SegmentIds(store, lines(before)).save_version() if version_kept else 0
    tasks = [SentenceTask(str(n), before.split()[n - 1]) for n in seen]
    ids = SegmentIds(store, lines(after)).find(version, tasks)
    return [int(ids[task.key]) if task.key in ids else None for task in tasks]


@pytest.mark.parametrize("version_kept", [True, False])
@pytest.mark.parametrize(
    ("before", "seen", "after", "expected"),
    [
        ("a yes b yes", [4, 1], "a yes b yes", [4, 1]),
        ("yes yes yes", [3], "yes yes yes", [3]),
        ("a yes yes b", [3, 4, 1, 2], "new a yes yes b", [4, 5, 2, 3]),
        ("a yes b yes c", [5, 1, 4], "new a yes b yes c", [6, 2, 5]),
        ("yes a b yes", [4, 2], "new yes a b yes", [5, 3]),
        ("a yes b yes", [4, 3, 2, 1], "b yes a yes", [2, 1, 4, 3]),
        ("a yes b yes", [1, 2, 3, 4], "a b yes", [1, None, 2, 3]),
        ("a b c d e f g h yes i yes", [11, 10, 9], "b c d e f g h yes i yes", [10, 9, 8]),
    ],
)
def test_a_repeat_goes_with_the_neighbours_that_were_seen(site, version_kept, before, seen, after, expected):
    assert found(site.store, before, seen, after, version_kept=version_kept) == expected


@pytest.mark.parametrize(
    ("seen", "after", "expected"),
    [
        ([4], "new a yes b yes", [5]),
        ([4], "new newer a yes b yes", [6]),  # Line 4 is now the other "yes".
        ([2], "a b yes", [None]),
        ([4], "a yes b", [None]),
    ],
)
def test_a_repeat_goes_with_neighbours_that_nobody_saw(site, seen, after, expected):
    assert found(site.store, "a yes b yes", seen, after, version_kept=True) == expected


def test_adjacent_repeats_go_with_their_references_and_survive_a_corrected_one(site):
    def repeats(*references):
        return [Segment(str(n), "はい。", (text,)) for n, text in enumerate(references, 1)]

    version = SegmentIds(site.store, repeats("Yes.", "Here.", "Rihgt.")).save_version()

    def moves(*references):
        ids = SegmentIds(site.store, repeats(*references)).find(version, [])
        return {old: new for (old, _), new in ids.items()}

    assert moves("Here.", "Rihgt.") == {"2": "1", "3": "2"}
    assert moves("Here.", "Yes.", "Right.", "Sure.") == {"1": "2", "2": "1", "3": "3"}
    # With every source in its place, the matcher takes it that only references were edited.
    assert moves("Here.", "Yes.", "Right.") == {"1": "1", "2": "2", "3": "3"}

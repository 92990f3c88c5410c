import random

import pytest

from mteval.corpus.matching import match_segments


def numbered(contents):
    """As in a text file, whose ids are line numbers."""
    return [(str(n), content) for n, content in enumerate(contents, 1)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("", "", []),
        ("", "a", [None]),
        ("abc", "abc", [0, 1, 2]),
        ("abc", "bc", [1, 2]),
        ("abc", "axbc", [0, None, 1, 2]),
        ("abc", "aXc", [0, None, 2]),
        ("abcd", "cdab", [2, 3, 0, 1]),
        ("yaybyc", "abyc", [1, 3, 4, 5]),
        ("yaybyc", "ybyc", [2, 3, 4, 5]),
        ("ayby", "byay", [2, 3, 0, 1]),
        ("ayyyb", "xayyyb", [None, 0, 1, 2, 3, 4]),
        ("ayb", "aybyy", [0, 1, 2, None, None]),
        ("ayb", "yayb", [None, 0, 1, 2]),
        ("yyy", "yy", [0, 1]),
        ("ynyn", "xynyn", [None, 0, 1, 2, 3]),
    ],
)
def test_lines_are_found_by_content_and_repeats_by_their_neighbours(old, new, expected):
    assert match_segments(numbered(old), numbered(new)) == expected


def test_repeats_with_ids_of_their_own_follow_those_ids():
    old = [("greeting", "yes"), ("place", "here"), ("consent", "yes"), ("doubt", "yes")]

    assert match_segments(old, [old[3], old[1], old[0]]) == [3, 1, 0]


def test_a_renamed_segment_is_found_and_an_edited_one_is_not():
    assert match_segments([("a", "one"), ("b", "two")], [("c", "one"), ("b", "two!")]) == [0, None]


@pytest.mark.parametrize("seed", range(5))
def test_lines_that_all_repeat_stay_in_step_when_the_first_are_deleted(seed):
    # With no line of its own to go by, a test set still has its order.
    old = random.Random(seed).choices(["yes", "no", "thanks"], k=60)

    found = match_segments(numbered(old), numbered(old[2:]))

    assert found[10:] == list(range(12, 60))


def edited(rng, blocks):
    """Blocks of old positions, with some deleted and moved, and with new lines (None) between them."""
    kept = [block for block in blocks if rng.random() < 0.8]
    for _ in range(rng.randrange(3)):
        start, gap = rng.randrange(len(kept)), rng.randrange(len(kept))
        moved, kept[start : start + 3] = kept[start : start + 3], []
        kept[gap:gap] = moved
    return [position for block in kept for position in [None] * (rng.random() < 0.2) + block]


@pytest.mark.parametrize("seed", range(20))
def test_planted_edits_of_a_text_file_are_recovered(seed):
    # Each exchange opens and closes with lines of its own, and has stock replies between them.
    rng, contents, blocks = random.Random(seed), [], []
    for n in range(20):
        lines = [f"opening {n}", *rng.choices(["yes", "no"], k=rng.randrange(5)), f"closing {n}"]
        blocks.append(list(range(len(contents), len(contents) + len(lines))))
        contents += lines
    truth = edited(rng, blocks)
    new = [f"new {n}" if position is None else contents[position] for n, position in enumerate(truth)]

    assert match_segments(numbered(contents), numbered(new)) == truth


@pytest.mark.parametrize("seed", range(20))
def test_planted_edits_of_a_table_with_stable_ids_are_recovered(seed):
    rng = random.Random(seed)
    old = [(f"id{n}", rng.choice(["yes", "no", f"line {n}"])) for n in range(40)]
    truth = [*rng.sample(range(40), 30), None, None]
    rng.shuffle(truth)
    new = [(f"new{n}", f"new {n}") if position is None else old[position] for n, position in enumerate(truth)]

    assert match_segments(old, new) == truth


@pytest.mark.parametrize("seed", range(20))
def test_any_two_lists_pair_as_many_equal_lines_as_they_share_and_none_twice(seed):
    rng = random.Random(seed)
    old, new = (rng.choices("aaabbcdefg", k=rng.randrange(30)) for _ in range(2))

    found = match_segments(numbered(old), numbered(new))

    pairs = {partner: content for partner, content in zip(found, new, strict=True) if partner is not None}
    assert all(old[partner] == content for partner, content in pairs.items())
    assert (
        len(pairs) == len(found) - found.count(None) == sum(min(old.count(c), new.count(c)) for c in set(old))
    )

from pathlib import Path

from mteval.io.text import file_names


def test_names_are_stems_extended_only_where_they_collide():
    paths = ["old/out.txt", "new/out.txt", "x/a.en", "x/a.ja", "b.txt", "b.txt"]

    assert file_names([Path(path) for path in paths]) == [
        "old/out.txt",
        "new/out.txt",
        "a.en",
        "a.ja",
        "b",
        "b (2)",
    ]

import unicodedata

import pytest

from mteval.errors import InputError
from mteval.io import text
from mteval.io.text import read_aligned, read_lines


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "訳 文.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        "a\nが\n",
        "a\nが",
        "a\r\nが\r\n",
        "\ufeffa\nが\n",
        "\ufeffa\n\ufeffが\n",
        "a\nが\n\n \n",
        unicodedata.normalize("NFD", "a\nが\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved, content):
    assert read_aligned(saved(content), 2) == ["a", "が"]


@pytest.mark.parametrize("inside", ["\r", "\u2028", "\x85", "\x0c", "\0"])
def test_only_a_line_feed_ends_a_line(saved, inside):
    assert read_lines(saved(f"a{inside}b\nc\n")) == [f"a{inside}b", "c"]


@pytest.mark.parametrize("content", ["a\rb\rc\r", "a\rb"])
def test_a_file_with_only_carriage_returns_is_not_scored_as_one_segment(saved, content):
    with pytest.raises(InputError, match="CR alone"):
        read_lines(saved(content))


def test_a_blank_last_line_within_the_count_is_a_segment(saved):
    assert read_aligned(saved("a\n\n"), 2) == ["a", ""]


@pytest.mark.parametrize(("content", "lines"), [("a\n", 1), ("a\n\nb\n", 3)])
def test_a_misaligned_file_is_refused_with_both_counts(saved, content, lines):
    with pytest.raises(InputError, match=f"訳 文.txt has {lines} lines but the test set has 2"):
        read_aligned(saved(content), 2)


@pytest.mark.parametrize(
    ("line", "encoding"), [("駅はどこ", "cp932"), ("駅", "utf-16"), ("station", "utf-16-le")]
)
def test_another_encoding_is_named_as_the_cause_and_reads_once_stated(saved, line, encoding):
    path = saved(line.encode(encoding))

    with pytest.raises(InputError, match="--encoding"):
        read_lines(path)
    assert read_lines(path, encoding) == [line]


def test_input_past_a_limit_is_refused(saved, monkeypatch):
    with pytest.raises(InputError, match="line 2, is longer than the limit of 100,000"):
        read_lines(saved("a\n" + "b" * 100_001))
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_lines(saved("a" * 11))

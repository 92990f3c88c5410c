"""Tables as text, and the choice of lines for a short log."""

import pytest
from rich.cells import cell_len

from mteval.report.blocks import TitledTable
from mteval.report.brief import fitted, parts_of
from mteval.report.explanation import PLAIN, Example, Explanation
from mteval.report.wording import amount


@pytest.mark.parametrize(
    "text", ["plain", "駅はどこ？", "ｶﾀｶﾅ", "か\u3099", "e\u0301", "한국어", "😀", "a\x1bb\tc"]
)
def test_columns_line_up_in_a_terminal(text):
    lines = TitledTable(["text", "n"], [[text, 1], ["x" * 20, None]]).lines()

    assert {cell_len(line) for line in lines} == {23}


def failure(name):
    examples = tuple(Example(f"{name}{n}", ()) for n in (1, 2))
    return Explanation("c", name, "regressed", "", (f"{name} fell", f"{name} broke"), examples)


def test_every_failure_is_named_with_a_reason_before_any_gets_a_second():
    lines, cut = fitted(list(parts_of([failure("a"), failure("b")], PLAIN)), room=6)

    assert cut
    assert [line.split()[1] for line in lines] == ["a", "a", "a1", "b", "b", "b1"]


def test_no_line_of_a_failure_shows_without_its_headline():
    lines, _ = fitted(list(parts_of([failure("a"), failure("b")], PLAIN)), room=4)

    assert [line.split()[1] for line in lines] == ["a", "a", "a1"]


def test_with_room_for_all_the_log_is_the_whole_explanation():
    assert fitted(list(parts_of([failure("a")], PLAIN)), room=99) == (failure("a").lines(), False)


def test_an_amount_has_about_three_digits():
    assert list(map(amount, [0, 0.00002, 0.12345, 12.34, 12345.6])) == [
        "0",
        "0.000020",
        "0.123",
        "12.3",
        "12,346",
    ]

import pytest

from mteval.errors import InputError
from mteval.io.settings import convert_settings
from mteval.toefl.model_reading import NO_CHOICE
from mteval.toefl.reader import chosen_option
from mteval.toefl.reader_settings import ReaderSettings

OPTIONS = ("A red fox", "Vitamin C", "1", "川の水")


@pytest.mark.parametrize(
    "reply",
    [
        "B",
        " b\n",
        "(B)",
        "**B**",
        "Ｂ",
        "B.",
        "B. Vitamin C",
        "B) Vitamin C.",
        "B - it is in the passage",
        "B\n\nA lack of it causes scurvy.",
        "B, a vitamin",
        "vitamin c.",
        "Answer: B",
        "The answer is B.",
        "The correct answer is **B. Vitamin C**",
        "The correct answer is:\n\nB. Vitamin C",
        "I think the best option is (B) because A is an animal.",
        "Option A: no.\nOption B: yes.\nSo the answer is B.",
        "A. is wrong.\nC. is wrong.\nAnswer: B",
        "答えはBです。",
        "正解は「B」です。",
        "Bです",
        "Bが正解です。",
        "選択肢B",
        "B（ビタミン）",
        "The answer is B since it is a vitamin.",
        "The final answer is $\\boxed{B}$",
        "<answer>B</answer>",
        '{"answer": "B"}',
    ],
)
def test_a_reply_that_names_one_option_is_understood(reply):
    assert chosen_option(reply, OPTIONS) == 1


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "E",
        "2",
        "A lack of it is the cause.",
        "The answer is A lack of vitamins",
        "I cannot tell without the passage.",
        "It mentions vitamin C.",
        "A or B",
        "答えはAでありません。",
        "A, B",
        "The answer is A, or B.",
        "A. A red fox\nB. Vitamin C",
    ],
)
def test_a_reply_that_names_none_or_several_is_no_choice(reply):
    assert chosen_option(reply, OPTIONS) == NO_CHOICE


def test_a_number_or_a_phrase_is_an_options_text_and_never_a_position_or_a_letter():
    assert [chosen_option(reply, OPTIONS) for reply in ("1", "川の水。", "a red fox")] == [2, 3, 0]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"key_env": "KEY"}, "`key_env` has no effect without `base_url`"),
        (
            {"base_url": "http://127.0.0.1:8000/v1", "device": "cuda"},
            "`device` has no effect with `base_url`",
        ),
        ({"base_url": "127.0.0.1:8000"}, "must be an address"),
        ({"base_url": "http://127.0.0.1:8000/v1", "extra": {"api_key": "x"}}, "does not belong in `extra`"),
        ({"gated": True}, "Did you mean `gate`"),
    ],
)
def test_settings_that_cannot_work_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        convert_settings({"model": "m", **keys}, ReaderSettings, "mteval.toml")

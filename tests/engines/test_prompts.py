import pytest

from mteval.engines.prompts import without_reasoning


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        (" Hello.\n", "Hello."),
        ("", ""),
        ("<think>\nA greeting.\n</think>\n\nHello.", "Hello."),
        ("The template opened the block.</think>Hello.", "Hello."),
        ("<think>One.</think><think>Two.</think>Hello.", "Hello."),
        ("<think>Let me", None),
        ("<think>One.</think><think>And then", None),
    ],
)
def test_reasoning_is_removed_or_else_the_reply_is_rejected(reply, answer):
    assert without_reasoning(reply) == answer


@pytest.mark.parametrize("reasoning", ["", "<think>Keep the tags.</think>\n"])
@pytest.mark.parametrize(
    "text", ["Use <think> and </think> here.", "<think>x</think> is a block.", "Type <think>."]
)
def test_tags_that_belong_to_the_source_are_kept(text, reasoning):
    assert without_reasoning(reasoning + text, text) == text

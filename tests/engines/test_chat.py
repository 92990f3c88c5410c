import pytest

from mteval.engines.chat import without_reasoning
from mteval.engines.chat_settings import ChatSettings
from tests.adapters.servers import Server, chat_reply


def complete(server, texts):
    finished = ChatSettings(model="m", base_url=server.url).complete(texts)
    return {index: reply for replies in finished for index, reply in replies.items()}


def test_replies_come_back_under_their_index_and_a_cut_off_one_has_no_text():
    def respond(request):
        letter = request.json["messages"][0]["content"]
        return chat_reply(letter, "length" if letter == "A" else "stop")

    with Server(respond) as server:
        completions = complete(server, "ABC")

    assert [completions[n].text for n in range(3)] == [None, "B", "C"]
    assert "Authorization" not in server.requests[0].headers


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

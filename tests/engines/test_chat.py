from mteval.engines.chat import ChatClient
from tests.adapters.servers import Response, Server, chat_reply


def complete(server, texts):
    finished = ChatClient(server.url, {"model": "m"}).complete(texts)
    return {index: reply for replies in finished for index, reply in replies.items()}


def test_replies_come_back_under_their_index_and_a_cut_off_one_has_no_text():
    def respond(request):
        letter = request.json["messages"][0]["content"]
        return chat_reply(letter, "length" if letter == "A" else "stop")

    with Server(respond) as server:
        completions = complete(server, "ABC")

    assert [completions[n].text for n in range(3)] == [None, "B", "C"]
    assert "Authorization" not in server.requests[0].headers


def test_a_reply_counts_the_attempts_that_it_took():
    script = [chat_reply("B"), Response("", 500), Response("", 429)]

    with Server(lambda request: script.pop()) as server:
        usage = complete(server, ["A"])[0].usage

    assert (usage["requests"], usage["retries"]) == (1, 2)

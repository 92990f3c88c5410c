from mteval.engines.chat import chat_endpoint, complete_all
from mteval.engines.http import Policy
from tests.adapters.servers import Server, chat_reply


def test_replies_come_back_under_their_index_and_a_cut_off_one_has_no_text():
    def respond(request):
        letter = request.json["messages"][0]["content"]
        return chat_reply(letter, "length" if letter == "A" else "stop")

    bodies = [{"model": "m", "messages": [{"role": "user", "content": letter}]} for letter in "ABC"]
    with Server(respond) as server:
        finished = complete_all(chat_endpoint(server.url, None), bodies, Policy())
        completions = dict(pair for pairs in finished for pair in pairs)

    assert [completions[n].text for n in range(3)] == [None, "B", "C"]
    assert "Authorization" not in server.requests[0].headers

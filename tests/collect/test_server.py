import http.client
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.collect.projects import consent_form, rows, token_of
from tests.collect.servers import Visitor, serving

PEOPLE, SENTENCES = 200, 4


def test_with_200_people_and_a_kill_midway_every_acknowledged_answer_is_there_once(cli, project, invite):
    acknowledged = []
    together = threading.Barrier(PEOPLE)

    def answer(link):
        """From the first sentence on, as if every earlier acknowledgement had been lost."""
        visitor = Visitor(link)
        together.wait()
        with closing(visitor.connection), suppress(OSError, http.client.HTTPException):
            assert visitor.send(**consent_form()) == 303
            for position in range(1, SENTENCES + 1):
                assert visitor.send() == 200
                text = f"{token_of(link)} {position}"
                assert visitor.send(position=position, translation=text) == 303
                acknowledged.append(text)
                if len(acknowledged) >= PEOPLE * SENTENCES * 0.4:
                    first.process.kill()

    def stored():
        cli("collect", "export")
        return [text for (text,) in rows(project / "collected/talk/answers.csv", "translation")]

    with ThreadPoolExecutor(PEOPLE) as pool:
        with serving(project) as first:
            links = invite("talk", PEOPLE, "--base-url", first.url)
            list(pool.map(answer, links))
        after_kill = stored()
        assert first.process.returncode == -signal.SIGKILL
        assert set(acknowledged) <= set(after_kill)
        assert len(set(after_kill)) == len(after_kill) < PEOPLE * SENTENCES

        with serving(project, first.port):
            list(pool.map(answer, links))

    assert sorted(stored()) == sorted(f"{token_of(link)} {n + 1}" for link in links for n in range(SENTENCES))


def test_the_server_listens_on_loopback_logs_no_token_and_stops_cleanly(project, invite):
    with serving(project) as server:
        [link] = invite("talk", 1, "--base-url", server.url)
        visitor = Visitor(link)
        with closing(visitor.connection):
            assert [visitor.send(), visitor.send(score="bad"), visitor.send(score="9" * 70_000)] == [
                200,
                422,
                413,
            ]
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(20) == 0
        output = server.process.stdout.read() + (project / "server.log").read_text()

    assert server.url.startswith("http://127.0.0.1:")
    assert output == ""


def test_headers_without_end_close_their_connection_but_many_ordinary_requests_do_not(server, invite):
    visitor = Visitor(*invite("talk", 1, "--base-url", server.url))

    with closing(visitor.connection):
        assert [visitor.send(score="9" * 60_000) for _ in range(8)] == [422] * 8
        with pytest.raises(ConnectionError):
            visitor.send(headers={"Cookie": "a" * 1_000_000})


def test_links_made_after_the_server_started_lead_to_it(project, invite):
    with serving(project) as server:
        [link] = invite("talk")

    assert link.startswith(f"{server.url}/test/")


def test_a_port_in_use_is_a_message(cli, project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("collect", "serve", "--port", taken.getsockname()[1])

    assert result.code == 2
    assert "--port" in result.stderr

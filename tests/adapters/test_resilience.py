"""The HTTP core against servers that misbehave."""

import itertools
import socket
import threading
import time

import pytest

from mteval.errors import RunError
from tests.adapters.contract import make_adapter, make_job, outputs_of
from tests.adapters.servers import (
    SERVICES,
    Faulty,
    Response,
    chat_reply,
    chat_source,
    deepl,
    libretranslate,
    openai,
    rendering,
)

SOURCES = [f"文 {n}" for n in range(2000)]
TRANSLATIONS = list(map(rendering, SOURCES))


def scripted(*responses):
    script = list(responses)
    return lambda request: script.pop(0) if script else openai(request)


@pytest.fixture
def closed_port():
    """Ours, but not listening."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved


@pytest.mark.parametrize("service", SERVICES)
def test_2000_segments_arrive_in_order_though_a_fifth_of_requests_fail(call, hurried, service):
    faulty = Faulty(SERVICES[service])
    batching = {} if service == "openai" else {"batch_size": 16}

    outputs = call(service, SOURCES, faulty, timeout=0.5, concurrency=32, **batching)

    assert outputs == TRANSLATIONS
    assert len(faulty.spoilt) == 5
    assert faulty.spoilt.total() > 0.1 * len(call.server.requests)


def test_the_stated_number_of_requests_is_in_flight_and_no_more(call):
    call("openai", SOURCES[:12], lambda request: Response(openai(request).body, delay=0.3), concurrency=6)

    assert call.server.peak == 6


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_honoured(call, hurried, status):
    call("openai", respond=scripted(Response("", status, {"Retry-After": 0.3})))

    first, second = call.server.requests
    assert second.time - first.time >= 0.3


def test_a_very_long_retry_after_stops_at_once(call):
    with pytest.raises(RunError, match="wait of 3,600 s"):
        call("openai", respond=scripted(Response("", 429, {"Retry-After": 3600})))


def test_a_rate_limit_that_keeps_lifting_uses_up_no_retries(call, hurried):
    turns = itertools.count()

    def respond(request):
        return Response("", 429) if next(turns) % 2 else openai(request)

    assert call("openai", SOURCES[:60], respond, retries=1, concurrency=1) == TRANSLATIONS[:60]


def test_a_rate_limit_pauses_all_requests_so_that_refusals_earn_no_ban(call):
    """As LibreTranslate does. Eight requests that each backed off would be refused 32 times."""
    refused = []

    def respond(request):
        if len(refused) >= 15:
            return Response({"error": "Too many request limits violations"}, 403)
        if len(call.server.requests) > 10 and time.monotonic() < (refused or [request.time])[0] + 1.2:
            refused.append(request.time)
            return Response({"error": "Slowdown: 10 per 1 minute"}, 429)
        return libretranslate(request)

    assert call("http", SOURCES[:40], respond) == TRANSLATIONS[:40]
    assert 2 <= len(refused) <= 8 + 2


LOADING = Response({"error": {"message": "Loading model", "type": "unavailable_error", "code": 503}}, 503)


def test_a_server_that_is_loading_its_model_is_waited_for_beyond_patience(call, hurried, caplog):
    outputs = call("openai", SOURCES[:20], scripted(*[LOADING] * 13), patience=0.001, retries=1)

    assert outputs == TRANSLATIONS[:20]
    assert "is loading its model" in caplog.text


def test_a_model_that_never_loads_stops_the_system(call, hurried, monkeypatch):
    monkeypatch.setattr("mteval.engines.http.LOADING_SECONDS", 0.01)

    with pytest.raises(RunError, match="still loading"):
        call("openai", SOURCES, lambda request: LOADING, patience=0.1)


def test_latency_is_each_requests_own_time_without_the_wait_to_retry(serve, tmp_path):
    slow = Response(chat_reply("Station").body, delay=0.05)
    server = serve(scripted(Response("", 429, {"Retry-After": 0.6}), slow))
    started = time.perf_counter()

    [batch] = make_adapter("openai", base_url=server.url, model="m").translate(make_job("駅", tmp_path))

    [seconds] = batch.latencies
    assert 0.05 <= seconds <= time.perf_counter() - started - 0.6


def test_a_request_counts_the_attempts_that_it_took(serve, hurried, tmp_path):
    server = serve(scripted(Response("", 429), Response("", 500), chat_reply("Station")))

    [batch] = make_adapter("openai", base_url=server.url, model="m").translate(make_job("駅", tmp_path))

    assert (batch.usage["requests"], batch.usage["retries"]) == (1, 2)


def test_a_rate_limit_that_never_lifts_stops_the_system(call, hurried):
    with pytest.raises(RunError, match="still limits the rate"):
        call("openai", SOURCES, lambda request: Response("", 429), concurrency=2, retries=3)

    assert len(call.server.requests) <= 8


def test_a_reply_that_trickles_for_ever_times_out(call):
    [failure] = call("openai", respond=scripted(Response("x" * 10_000, trickle=0.02)), timeout=0.2, retries=0)

    assert "timed out after 0.2 s" in failure.reason


def test_an_endless_reply_is_abandoned(call, monkeypatch):
    monkeypatch.setattr("mteval.engines.http.MAX_REPLY_BYTES", 1_000_000)

    [failure] = call("openai", respond=scripted(chat_reply("x" * 2_000_000)), retries=0)

    assert "over 1 MB" in failure.reason


def test_a_reply_with_a_translation_missing_is_never_used(call, hurried):
    script = [Response({"translations": [{"text": "only one"}]})]

    outputs = call("deepl", SOURCES[:2], lambda request: script.pop() if script else deepl(request))

    assert outputs == TRANSLATIONS[:2]


@pytest.mark.parametrize(
    "response",
    [
        chat_reply("Where is", "abort"),
        chat_reply("Where is", "insufficient_system_resource"),
        Response({"choices": [{"message": {}}]}),
    ],
)
def test_a_chat_reply_that_the_server_broke_off_is_asked_for_again(call, hurried, response):
    assert call("openai", respond=scripted(response)) == [rendering("駅")]


def test_a_text_that_always_crashes_the_server_fails_alone(call, hurried):
    def respond(request):
        return Response("CUDA error", 500) if chat_source(request) == SOURCES[9] else openai(request)

    outputs = call("openai", SOURCES[:10], respond, patience=0.001)

    assert outputs[:9] == TRANSLATIONS[:9]
    assert "HTTP 500 CUDA error" in outputs[9].reason
    assert list(map(chat_source, call.server.requests)).count(SOURCES[9]) == 11


def test_many_batches_that_shrink_at_once_are_not_taken_for_an_outage(call):
    def respond(request):
        return Response("too many", 413, delay=0.2) if len(request.json["q"]) > 2 else libretranslate(request)

    assert call("http", SOURCES[:256], respond, batch_size=8, concurrency=32) == TRANSLATIONS[:256]


def test_batches_shrink_to_a_limit_that_only_the_server_knows(call):
    def respond(request):
        return Response("too many", 400) if len(request.json["q"]) > 3 else libretranslate(request)

    assert call("http", SOURCES[:40], respond, batch_size=20) == TRANSLATIONS[:40]


@pytest.mark.parametrize(
    "response",
    [
        Response("Bad gateway", 502),
        Response("<html>Sign in</html>"),
        Response(cut="before"),
        Response(delay=9),
    ],
    ids=["502", "html", "cut", "silent"],
)
def test_a_server_that_answers_nothing_stops_the_system_before_the_next_segment(call, response):
    with pytest.raises(RunError, match="No request is getting through"):
        call("openai", SOURCES, lambda request: response, timeout=0.2, patience=0.05)

    assert len({request.content for request in call.server.requests}) <= 8


def test_a_server_that_rejects_everything_is_not_sent_everything(call):
    with pytest.raises(RunError, match=r"failing every request.*bad field"):
        call("openai", SOURCES, lambda request: Response("bad field", 400))

    assert len(call.server.requests) < 60


def test_batches_are_not_halved_for_ever_at_a_server_that_rejects_everything(call):
    with pytest.raises(RunError, match="failing every request"):
        call("http", SOURCES, lambda request: Response("bad field", 400), batch_size=32)

    assert len(call.server.requests) < 200


def test_an_absent_server_stops_the_system(closed_port, hurried, tmp_path):
    url = f"http://127.0.0.1:{closed_port.getsockname()[1]}"
    batches = make_adapter("openai", base_url=url, model="m").translate(make_job(SOURCES, tmp_path))

    with pytest.raises(RunError, match=f"{url}/chat/completions cannot be reached"):
        next(batches)


def test_a_server_that_comes_up_a_moment_late_is_waited_for(closed_port, serve, tmp_path):
    port = closed_port.getsockname()[1]
    adapter = make_adapter("http", url=f"http://127.0.0.1:{port}/translate", key_env="STAND_IN", retries=0)
    threading.Timer(0.2, lambda: (closed_port.close(), serve(libretranslate, port))).start()

    assert outputs_of(adapter, make_job(SOURCES[:3], tmp_path)) == TRANSLATIONS[:3]


def test_a_server_on_this_machine_is_not_called_through_a_proxy(call, serve, monkeypatch):
    proxy = serve(lambda request: Response("", 403))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")

    assert call("openai") == [rendering("駅")]
    assert proxy.requests == []

"""Each service's own protocol."""

from collections import Counter

import pytest

from mteval.adapters.base import Failure
from mteval.errors import InputError, RunError
from tests.adapters.contract import make_adapter, make_job, outputs_of
from tests.adapters.servers import (
    KEY,
    SERVICES,
    Response,
    azure_error,
    chat_reply,
    google_error,
    rendering,
    settings_for,
)

NOWHERE = "http://127.0.0.1:8000"  # Only ever parsed.


@pytest.mark.parametrize(
    ("service", "sources", "requests"),
    [
        ("deepl", ["あ"] * 101, 3),
        ("deepl", ["あ" * 10_000] * 6, 2),
        ("deepl", ["\x01" * 10_000] * 3, 3),
        ("google", ["あ"] * 257, 3),
        ("google", ["あ" * 2_000] * 5, 3),
        ("azure", ["あ"] * 2_001, 3),
        ("azure", ["𠮷" * 2_500] * 5, 3),
    ],
)
def test_batches_are_filled_within_the_services_limits(call, service, sources, requests):
    assert call(service, sources) == list(map(rendering, sources))
    assert len(call.server.requests) == requests


@pytest.mark.parametrize("service", ["deepl", "google", "azure"])
def test_a_segment_too_long_for_the_service_fails_alone(call, service):
    first, long, last = call(service, ["a", "あ" * 60_000, "b"])

    assert (first, last) == (rendering("a"), rendering("b"))
    assert "rejected this text" in long.reason


@pytest.mark.parametrize(
    ("service", "spent"),
    [
        ("openai", {"requests": 2, "input_tokens": 22, "output_tokens": 14}),
        ("deepl", {"requests": 1, "characters": 4}),
        ("google", {"requests": 1, "characters": 4}),
        ("azure", {"requests": 1, "characters": 5}),
        ("http", {"requests": 2, "characters": 4}),
    ],
)
def test_usage_adds_up_and_a_blank_source_costs_nothing(serve, tmp_path, service, spent):
    adapter = make_adapter(service, **settings_for(service, serve(SERVICES[service])))
    job = make_job(["𠮷野家", " ", "駅"], tmp_path)

    assert sum((Counter(batch.usage) for batch in adapter.translate(job)), Counter()) == spent
    assert sum(len(batch.latencies) for batch in adapter.translate(job)) == spent["requests"]
    assert f"in {spent['requests']} request" in adapter.plan(job)


@pytest.mark.parametrize(
    ("service", "response", "cause"),
    [
        ("openai", Response({"error": {"type": "insufficient_quota"}}, 429), "quota is spent"),
        ("openai", Response({"error": {"code": "unsupported_value"}}, 400), "settings"),
        ("openai", Response({"error": {"message": "No such model"}}, 404), "No such model"),
        ("deepl", Response({"message": "Quota exceeded"}, 456), "quota is spent"),
        ("google", google_error(403, "Daily Limit Exceeded"), "quota is spent"),
        ("azure", azure_error(403001, "The free quota is exceeded."), "quota is spent"),
    ],
)
def test_a_spent_quota_or_a_wrong_setting_stops_at_once(call, service, response, cause):
    with pytest.raises(RunError, match=cause):
        call(service, ["text"] * 3000, lambda request: response, concurrency=2)

    assert len(call.server.requests) <= 2


@pytest.mark.parametrize("service", ["deepl", "google", "azure", "http"])
def test_an_unsupported_language_stops_at_once(call, service):
    with pytest.raises(RunError, match="settings"):
        call(service, ["text"] * 3000, target_language="xx", concurrency=2)

    assert len(call.server.requests) <= 2


@pytest.mark.parametrize(
    ("service", "response"),
    [("google", google_error(403, "User Rate Limit Exceeded")), ("deepl", Response("", 529))],
)
def test_a_rate_limit_under_another_status_is_retried(call, hurried, service, response):
    script = [response]

    outputs = call(service, respond=lambda request: script.pop() if script else SERVICES[service](request))

    assert outputs == [rendering("駅")]


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (chat_reply("Where is", "length"), "cut off"),
        (chat_reply("Where is", "MAX_TOKENS"), "cut off"),
        (chat_reply("", "content_filter"), "content filter"),
        (chat_reply("Where is", "content_filter: OTHER"), "content filter"),
        (chat_reply("Where is", "never_heard_of"), "never_heard_of"),
        (Response({"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}), "content filter"),
        (
            Response({"error": {"message": 'm requires moderation. Your input was flagged: "quota"'}}, 403),
            "flagged",
        ),
        (Response({"error": {"message": "Request too large for m on tokens per min"}}, 429), "too large"),
        (chat_reply("", "refusal"), "refused"),
        (chat_reply([{"type": "refusal", "refusal": "No."}]), "null"),
        (chat_reply(None, refusal="I cannot help."), "refused: I cannot help."),
        (chat_reply(None, reasoning="Hmm"), "null"),
        (chat_reply("<think>Let me"), "inside its reasoning"),
        (Response({"error": {"code": "context_length_exceeded"}}, 400), "context_length_exceeded"),
    ],
)
def test_a_chat_reply_without_an_answer_fails_once_with_its_reason(call, response, reason):
    [failure] = call("openai", respond=lambda request: response)

    assert reason in failure.reason
    assert len(call.server.requests) == 1


@pytest.mark.parametrize(
    ("content", "output"),
    [
        ("", ""),
        ("<think>Hm.</think>\nStation", "Station"),
        ([{"type": "text", "text": "Station"}], "Station"),
    ],
)
def test_a_chat_reply_gives_its_answer_even_if_empty(call, content, output):
    assert call("openai", respond=lambda request: chat_reply(content)) == [output]


def test_the_chat_request_is_what_the_settings_say(call):
    call(
        "openai",
        ["{target_language}"],
        prompt='As {"text": ...}: {source}',
        system_prompt="{source_language} to {target_language}",
        temperature="default",
        max_completion_tokens=9,
        extra={"chat_template_kwargs": {"enable_thinking": False}},
    )

    assert call.server.requests[0].json == {
        "model": "stand-in",
        "messages": [
            {"role": "system", "content": "Japanese to English"},
            {"role": "user", "content": 'As {"text": ...}: {target_language}'},
        ],
        "max_completion_tokens": 9,
        "chat_template_kwargs": {"enable_thinking": False},
    }


def test_chat_is_greedy_by_default(call):
    call("openai")

    assert call.server.requests[0].json["temperature"] == 0


def test_deepl_gets_a_variant_of_english(call):
    call("deepl", formality="prefer_more")

    sent = call.server.requests[0].json
    assert (sent["source_lang"], sent["target_lang"], sent["formality"]) == ("JA", "EN-US", "prefer_more")


@pytest.mark.parametrize(("key", "host"), [("abc:fx", "api-free.deepl.com"), ("abc", "api.deepl.com")])
def test_deepl_plans_for_the_host_of_its_kind_of_key(monkeypatch, tmp_path, key, host):
    monkeypatch.setenv("DEEPL_AUTH_KEY", key)

    assert f"https://{host}/v2/translate" in make_adapter("deepl").plan(make_job("a", tmp_path))


def test_azure_and_google_send_their_account_headers(call):
    call("azure", region="japaneast", category="a&b", pair="eng_Latn-jpn_Jpan")
    [azure] = call.server.requests
    call("google", bearer=True, project="mine")
    [google] = call.server.requests

    assert azure.headers["Ocp-Apim-Subscription-Region"] == "japaneast"
    assert azure.query.items() >= {"from": "en", "to": "ja", "category": "a&b"}.items()
    assert (google.headers["Authorization"], google.headers["X-goog-user-project"]) == (
        f"Bearer {KEY}",
        "mine",
    )


def test_http_fits_a_service_of_another_shape(call):
    def respond(request):
        assert (request.headers["X-Token"], request.headers["Authorization"]) == (KEY, None)
        assert request.json["options"] == {"route": "ja>en", "beam": 4}
        return Response({"out": [{"best": [None if t == "c" else t.upper()]} for t in request.json["texts"]]})

    body = {"texts": "{sources}", "options": {"route": "{source_language}>{target_language}", "beam": 4}}
    outputs = call("http", "abc", respond, body=body, reply="out.*.best.0", headers={"X-Token": "{key}"})

    assert outputs == ["A", "B", Failure("the service returned null")]
    assert len(call.server.requests) == 1


@pytest.mark.parametrize("ending", ["/v1", "/v1/", "/v1/chat/completions", "/v1?api-version=1"])
def test_a_base_url_works_however_it_was_pasted(serve, tmp_path, ending):
    url = serve(SERVICES["openai"]).url + ending
    adapter = make_adapter("openai", base_url=url, model="m", key_env="STAND_IN")

    assert outputs_of(adapter, make_job("a", tmp_path)) == [rendering("a")]


@pytest.mark.parametrize(
    ("service", "settings", "message"),
    [
        ("openai", {"base_url": "localhost:8000"}, "must be an address"),
        ("openai", {"base_url": "http://127.0.0.1:port"}, "must be an address"),
        ("openai", {"prompt": "Translate."}, "must hold `{source}`"),
        ("openai", {"prompt": "{source} to {target_lang}"}, "Did you mean `target_language`"),
        ("openai", {"extra": {"stream": True}}, "does not belong"),
        ("openai", {"concurrency": 0}, "concurrency"),
        ("openai", {"timeout": float("inf")}, "timeout"),
        ("openai", {"headers": {"X-A": "a\nb"}}, "on one line"),
        ("openai", {"neighbours": 3}, "needs `{before}`"),
        ("deepl", {"neighbours": 1, "batch_size": 2}, "one context"),
        ("google", {"batch_size": 129}, "at most 128"),
        ("http", {"body": {"q": "text"}}, "must hold either"),
        ("http", {"body": {"q": "all of {sources}"}}, "whole value"),
        ("http", {"body": {"q": "{source}"}, "batch_size": 2}, "needs `{sources}`"),
        ("http", {"headers": {"X-Token": "{key}"}}, "needs `key_env`"),
    ],
)
def test_a_bad_setting_is_refused_on_loading(service, settings, message):
    least = {"openai": {"base_url": NOWHERE, "model": "m"}, "http": {"url": NOWHERE}}.get(service, {})

    with pytest.raises(InputError, match=message):
        make_adapter(service, **least | settings)


@pytest.mark.parametrize(
    ("base_url", "path"),
    [
        ("https://mine.cognitiveservices.azure.com/", "/translator/text/v3.0/translate"),
        ("https://mine.cognitiveservices.azure.com/translator/text/v3.0", "/translator/text/v3.0/translate"),
        ("https://api-apc.cognitive.microsofttranslator.com", "/translate"),
    ],
)
def test_azure_plans_for_the_path_of_its_kind_of_address(tmp_path, base_url, path):
    plan = make_adapter("azure", base_url=base_url).plan(make_job("a", tmp_path))

    assert f".com{path} in 1 request" in plan

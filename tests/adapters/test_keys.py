"""A key goes to its service, and nowhere else."""

import json
import logging
import traceback
from urllib.parse import quote_plus

import pytest

from mteval.errors import InputError, RunError
from tests.adapters.contract import make_adapter, make_job
from tests.adapters.servers import KEY, SERVICES, Response, settings_for

CORE = KEY[-10:]  # The same however the key is escaped.
ECHO = f"{KEY} {quote_plus(KEY)} {json.dumps(KEY).replace('/', chr(92) + '/')}"


def all_that_is_said(action):
    try:
        return repr(action())
    except (InputError, RunError) as error:
        return "".join(traceback.format_exception(error))


@pytest.mark.parametrize("service", SERVICES)
def test_a_bad_key_stops_at_once_and_names_its_variable(call, monkeypatch, service):
    monkeypatch.setenv("STAND_IN", "wrong-key-123")

    with pytest.raises(RunError, match=r"refused the key(.|\n)*STAND_IN") as caught:
        call(service, ["text"] * 3000, concurrency=2)

    assert len(call.server.requests) <= 2
    assert "wrong-key-123" not in str(caught.value)


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("status", [200, 400, 401, 500])
def test_a_key_that_the_server_echoes_is_hidden(call, caplog, service, status):
    caplog.set_level(logging.DEBUG)

    said = all_that_is_said(lambda: call(service, respond=lambda request: Response(ECHO, status), retries=0))

    assert said.count("[redacted]") == 3
    assert CORE not in said + caplog.text


def test_shortening_a_reply_leaves_no_part_of_the_key(call):
    for padding in range(370, 400, 6):
        response = Response("." * padding + KEY, 401)

        assert KEY[:4] not in all_that_is_said(lambda r=response: call("openai", respond=lambda request: r))


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("status", [302, 307])
def test_a_redirect_is_not_followed(call, serve, service, status):
    other = serve(SERVICES[service])
    redirect = Response("", status, {"Location": f"{other.url}/in?key={KEY}"})

    said = all_that_is_said(lambda: call(service, respond=lambda request: redirect))

    assert f"{other.url}/in" in said
    assert CORE not in said
    assert other.requests == []


@pytest.mark.parametrize("service", SERVICES)
def test_neither_plan_nor_identity_holds_the_key(serve, tmp_path, service):
    adapter = make_adapter(service, **settings_for(service, serve(SERVICES[service])))

    assert CORE not in repr((adapter, adapter.identity(tmp_path), adapter.plan(make_job("a", tmp_path))))


def test_a_key_pasted_with_a_final_newline_works(call, monkeypatch):
    monkeypatch.setenv("STAND_IN", f" {KEY}\r\n")

    assert call("deepl") == ["It's 駅."]


@pytest.mark.parametrize("value", ["", f"{KEY}\n{KEY}", f"“{KEY}”"])
def test_a_missing_or_mangled_key_names_its_variable(call, monkeypatch, value):
    monkeypatch.setenv("STAND_IN", value)

    said = all_that_is_said(lambda: call("deepl"))

    assert "InputError" in said
    assert "STAND_IN" in said
    assert CORE not in said
    assert call.server.requests == []


@pytest.mark.parametrize(
    "settings",
    [
        {"key_env": KEY},
        {"key_env": CORE},
        {"url": f"http://me:{CORE}@127.0.0.1/translate"},
        {"url": f"http://127.0.0.1/translate?api_key={CORE}"},
        {"headers": {"Authorization": f"Bearer {KEY}"}},
        {"body": {"q": "{source}", "api_key": KEY}},
        {"body": [{"q": "{source}", "api_key": KEY}]},
        {"body": {"jobs": [{"q": "{source}", "auth": {"token": KEY}}]}},
    ],
)
def test_a_key_written_into_the_settings_is_refused_without_being_repeated(call, settings):
    said = all_that_is_said(lambda: call("http", **settings))

    assert "InputError" in said
    assert "key_env" in said
    assert CORE not in said

from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("tests.adapters.contract")

from tests.adapters.contract import make_adapter, make_job, outputs_of  # noqa: E402
from tests.adapters.servers import KEY, SERVICES, Server, settings_for  # noqa: E402


@pytest.fixture
def serve(monkeypatch):
    """Starts stand-in servers, whose key is in a variable that is not named like a secret."""
    monkeypatch.setenv("STAND_IN", KEY)
    with ExitStack() as servers:
        yield lambda respond, port=0: servers.enter_context(Server(respond, port))


@pytest.fixture
def hurried(monkeypatch):
    """Shortens the waits between attempts, for tests of what is tried and not of when."""
    monkeypatch.setattr("mteval.engines.retries.FIRST_WAIT_SECONDS", 0.0002)
    monkeypatch.setattr("mteval.engines.retries.FIRST_CONTACT_SECONDS", 0.05)


@pytest.fixture
def call(serve, tmp_path):
    """Translates through a new stand-in, which is then `call.server`."""

    def translate(service, sources=("駅",), respond=None, pair="ja-en", **settings):
        translate.server = serve(respond or SERVICES[service])
        adapter = make_adapter(service, **settings_for(service, translate.server) | settings)
        return outputs_of(adapter, make_job(sources, tmp_path, pair=pair))

    return translate

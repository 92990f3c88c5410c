import time
from urllib.parse import urlsplit

import pytest

from mteval.collect.server import open_app
from tests import patience
from tests.collect.browsing import Judge, Learner, Reader
from tests.collect.projects import LocalSite, make_project
from tests.collect.servers import ClockedServer


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)


@pytest.fixture
def site(project):
    with open_app(project) as app:
        yield LocalSite(app, time.time())


@pytest.fixture
def invite(cli, project):
    def links(corpus, count=1, *options):
        result = cli("collect", "invite", corpus, "--count", count, *options, cwd=project)
        assert result.code == 0, result.stderr
        return result.stdout.splitlines()

    return links


@pytest.fixture
def designed(cli, project):
    assert cli("toefl", "design", "bees", "--readers", 4, cwd=project).code == 0


@pytest.fixture
def translated(cli, project):
    assert cli("run", "--system", "zebra", cwd=project).code == 0


@pytest.fixture
def server(project):
    with ClockedServer().running(project) as running:
        yield running


@pytest.fixture
def open_page(browser):
    """Opens a link on a new device. No page may throw, send a referrer or call another server."""
    contexts, faults = [], []

    def opened(link, **device):
        def check(request):
            if urlsplit(request.url).netloc != urlsplit(link).netloc or request.headers.get("referer"):
                faults.append(request)

        context = browser.new_context(**device)
        context.set_default_timeout(patience.MILLISECONDS)
        contexts.append(context)
        context.on("weberror", lambda thrown: faults.append(thrown.error))
        context.on("request", check)
        page = context.new_page()
        page.goto(link)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def role(request, project, invite):
    """The role that the test names. `role.link(url, ...)` invites one person, with at least two tasks."""
    role, arguments = {
        "learner": (Learner(), ["talk", 1]),
        "reader": (Reader(), ["bees", 1]),
        "judge": (Judge(), ["talk", 1, "--judge", "zebra"]),
    }[request.param]
    if request.param == "reader":
        request.getfixturevalue("designed")
    if request.param == "judge":
        request.getfixturevalue("translated")
        request.getfixturevalue("site").take(*invite("talk"), lambda page: {"translation": "Words."})
    role.link = lambda url, *options: invite(*arguments, "--base-url", url, *options)[0]
    return role

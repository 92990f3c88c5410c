"""Each role in real Chromium, from link to score. MTEVAL_SCREENSHOTS names a folder for pictures."""

import os
import shlex
from datetime import date
from pathlib import Path

import httpx
import pytest

from tests.collect.projects import OUTPUTS, REFERENCES, SOURCES, Site, make_project, rows, source_on
from tests.collect.servers import serving

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def server(project):
    with serving(project) as running:
        yield running


@pytest.fixture
def site(server):
    with httpx.Client(trust_env=False, timeout=60) as client:
        yield Site(client.request)


@pytest.fixture
def open_page(browser, server):
    """Opens a link in a new browser profile. No page may throw, send a referrer or call another server."""
    contexts, faults = [], []

    def opened(link, **device):
        context = browser.new_context(**device)
        contexts.append(context)
        context.on("weberror", faults.append)
        context.on(
            "request", lambda request: request.url.startswith(server.url) or faults.append(request.url)
        )
        context.on(
            "request", lambda request: request.headers.get("referer") and faults.append(request.headers)
        )
        page = context.new_page()
        page.goto(link)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    if folder := os.environ.get("MTEVAL_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}-{page.viewport_size['width']}.png", full_page=True)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, selector):
    with page.expect_navigation():
        page.click(selector)


def consent(page, score=None):
    if score:
        page.fill("[name=score]", score)
        page.fill("[name=date]", date.today().isoformat())
    page.check("[name=consent]")
    click(page, "button")


def consent_by_keyboard(page):
    for key in ("Tab", "Tab", "Space", "Tab"):
        page.keyboard.press(key)
    press(page, "Enter")


def follow_export(cli):
    """Run the commands that `export` prints, and return the result of the last."""
    steps = cli("collect", "export", "--json").json["next"]
    results = [cli(*shlex.split(step["command"])[1:], "--json") for step in steps if "command" in step]
    assert [result.code for result in results] == [0] * len(results), results
    return results[-1].json


def simulated_learners(site, links):
    """The nth learner scores 400 + 100n, and gets the first n sentences right."""
    for level, link in enumerate(links):
        answers = dict(zip(SOURCES, REFERENCES[:level], strict=False))
        site.take(
            link,
            lambda page, a=answers: {"translation": a.get(source_on(page), "No idea.")},
            400 + 100 * level,
        )


def test_a_learner_on_a_phone_goes_from_link_to_a_placement(cli, project, server, invite, site, open_page):
    link, *others = invite("talk", 6, "--base-url", server.url)
    simulated_learners(site, others)
    page = open_page(link, **PHONE)
    look(page, "consent")
    consent(page, "８００")

    for number in range(len(SOURCES)):
        page.keyboard.type(REFERENCES[SOURCES.index(page.inner_text("#source"))])
        if number == 1:
            page.reload()
            look(page, "learner")
        press(page, "Enter")

    assert "L001" in page.inner_text("#finished")
    assert page.evaluate("localStorage.length") == 0
    look(page, "finished")
    follow_export(cli)
    assert {("L001", text) for text in REFERENCES} <= set(
        rows(project / "collected/talk/answers.csv", "learner", "translation")
    )
    (project / "half.txt").write_text("\n".join([*REFERENCES[:2], "No idea.", "No idea."]))
    [placement] = cli("toeic", "place", "corpora/talk/scale.json", "half.txt", "--json").json["placements"]
    assert placement["score"] == pytest.approx(600, abs=30)


def test_a_reader_goes_from_link_to_a_score_by_keyboard(
    cli, project, designed, server, invite, site, open_page
):
    link, *others = invite("bees", 4, "--base-url", server.url)
    for other in others:
        site.take(other, lambda page: {})
    page = open_page(link, **DESKTOP)
    consent_by_keyboard(page)

    for _ in range(2):
        second_option = ["ArrowDown"] if "2" in page.inner_text("article") else []
        for key in ("Tab", "Tab", "Tab", "Space", *second_option, "Tab", "Space"):
            page.keyboard.press(key)
        page.reload()
        look(page, "reader")
        for _ in range(5):
            page.keyboard.press("Tab")
        press(page, "Enter")

    assert page.is_visible("#finished")
    assert [system["accuracy"] for system in follow_export(cli)["systems"]] == [25, 25]


def test_a_judge_goes_from_link_to_a_placement_by_keys(
    cli, project, translated, server, invite, site, open_page
):
    simulated_learners(site, invite("talk", 5, "--base-url", server.url))
    page = open_page(*invite("talk", 1, "--judge", "zebra"), **DESKTOP)
    consent_by_keyboard(page)
    look(page, "judge")

    for number in range(5 * len(SOURCES)):
        if number == 7:
            page.reload()
        a, b = (
            (text in OUTPUTS) + 2 * (text in REFERENCES) for text in page.locator(".pair p").all_inner_texts()
        )
        press(page, "1" if a > b else "3")

    assert page.is_visible("#finished")
    # The system beats the learner at 400 every time, and the one at 800 never.
    assert follow_export(cli)["placements"][0]["score"] == 600
    look(open_page(server.organiser, **PHONE), "organiser")


def test_enter_during_composition_does_not_submit(server, invite, open_page):
    page = open_page(*invite("talk", 1, "--base-url", server.url))
    consent(page, "600")
    page.evaluate("addEventListener('submit', (event) => { event.preventDefault(); window.sent = true; })")
    protocol = page.context.new_cdp_session(page)
    enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter"}

    protocol.send("Input.imeSetComposition", {"text": "ねこ", "selectionStart": 2, "selectionEnd": 2})
    protocol.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 13})
    protocol.send("Input.insertText", {"text": "猫"})
    protocol.send("Input.dispatchKeyEvent", enter | {"windowsVirtualKeyCode": 229})  # As Safari orders them.

    assert (page.input_value("textarea"), page.evaluate("window.sent")) == ("猫", None)
    assert page.evaluate("[document.body.translate, translation.spellcheck]") == [False, False]
    page.keyboard.press("Enter")
    assert page.evaluate("window.sent")


def test_a_draft_outlasts_a_closed_tab_a_lost_connection_and_a_change_of_device(server, invite, open_page):
    [link] = invite("talk", 1, "--base-url", server.url)
    page = open_page(link)
    consent(page, "600")
    page.route("**/test/*", lambda route: route.abort())
    page.keyboard.type("Half a sen")
    page.close()

    page = page.context.new_page()
    with page.expect_response(lambda response: response.status == 204):
        page.goto(link)

    assert page.input_value("textarea") == open_page(link).input_value("textarea") == "Half a sen"


def test_when_time_is_up_the_text_is_sent_and_the_test_waits(cli, project, server, invite, open_page):
    page = open_page(*invite("talk", 1, "--base-url", server.url, "--time-limit", 60))
    page.clock.install()
    consent(page, "600")
    page.keyboard.type("Unfinish")
    assert page.inner_text("#clock b").startswith(("1:00", "0:"))

    with page.expect_navigation():
        page.clock.fast_forward(61_000)

    assert page.inner_text("h1") == "時間切れです"
    cli("collect", "export")
    assert rows(project / "collected/talk/answers.csv", "translation") == [("Unfinish",)]


def test_the_pages_work_without_javascript(cli, project, server, invite, open_page):
    make_project(project, SOURCES[:2], REFERENCES[:2])
    page = open_page(*invite("talk", 1, "--base-url", server.url), java_script_enabled=False)
    consent(page, "600")

    page.fill("textarea", "two\nlines")
    click(page, ".primary")
    click(page, "#skip")

    cli("collect", "export")
    assert rows(project / "collected/talk/answers.csv", "translation") == [("two\nlines",), ("",)]


def test_a_double_click_does_not_skip_the_next_sentence_too(server, invite, open_page):
    page = open_page(*invite("talk", 1, "--base-url", server.url))
    consent(page, "600")
    click(page, "#skip")

    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)

    assert page.evaluate("document.activeElement.id") == "skip"
    page.reload()
    assert page.inner_text(".count") == "2 / 4"


def test_coming_back_to_a_device_keeps_the_newer_draft_from_another(server, invite, site, open_page):
    [link] = invite("talk", 1, "--base-url", server.url)
    page = open_page(link)
    consent(page, "600")
    page.fill("textarea", "Begun")
    page.wait_for_function("() => localStorage.length === 0")
    site.post(link, position=1, translation="Begun, and carried on", draft="yes")

    page.reload()

    assert page.input_value("textarea") == "Begun, and carried on"

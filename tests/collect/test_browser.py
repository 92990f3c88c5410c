"""Each role in real Chromium, from link to score."""

import shlex
from datetime import date

import pytest

from tests.accessibility import serious_violations
from tests.collect.browsing import (
    DESKTOP,
    PHONE,
    click,
    consent,
    look,
    press,
    resume,
    touch,
    wait_until,
)
from tests.collect.projects import OUTPUTS, REFERENCES, SOURCES, make_project, rows, source_on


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


def test_enter_during_composition_does_not_submit(server, invite, open_page):
    page = open_page(*invite("talk", 1, "--base-url", server.url))
    consent(page, "600")
    page.evaluate(
        """addEventListener('submit', (event) => {
            event.preventDefault();
            event.stopPropagation();
            window.sent = true;
        }, true)"""
    )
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


def test_the_pages_work_without_javascript(cli, project, server, invite, open_page):
    make_project(project, SOURCES[:2], REFERENCES[:2])
    page = open_page(*invite("talk", 1, "--base-url", server.url), java_script_enabled=False)
    consent(page, "600")

    page.fill("textarea", "two\nlines")
    click(page, "[name=draft]")
    assert resume(page).input_value("textarea") == "two\nlines"
    click(page, ".primary")
    click(page, "#skip")

    cli("collect", "export")
    assert rows(project / "collected/talk/answers.csv", "translation") == [("two\nlines",), ("",)]


def test_a_change_of_language_keeps_what_was_typed_and_a_learner_may_name_another_exam(
    cli, project, server, invite, open_page
):
    page = open_page(*invite("talk", 1, "--base-url", server.url), **PHONE)
    page.fill("[name=date]", date.today().isoformat())
    touch(page, "[name=certificate][value=other]")
    page.fill("[name=other_exam]", "英検")
    page.fill("[name=other_score]", "2級")
    click(page, "#language")
    assert (page.get_attribute("html", "lang"), page.input_value("[name=date]")) == (
        "en",
        date.today().isoformat(),
    )
    look(page, "other-exam")
    consent(page)

    page.keyboard.type("Half")
    click(page, "#language")
    assert (page.get_attribute("html", "lang"), page.input_value("textarea")) == ("ja", "Half")
    click(page, ".primary")

    cli("collect", "export")
    assert rows(project / "collected/talk/learners.csv", "score", "other_exam", "other_score") == [
        ("", "英検", "2級")
    ]


def test_a_learner_who_is_stuck_can_take_a_break(server, invite, open_page):
    page = consent(open_page(*invite("talk", 1, "--base-url", server.url, "--time-limit", 600), **PHONE))

    click(page, ".aside [name=pause]")

    assert (page.get_attribute("#pause", "data-heading"), page.locator("#clock").count()) == ("break", 0)


def test_a_reader_is_asked_before_leaving_blanks_and_can_take_a_break(designed, server, invite, open_page):
    page = consent(open_page(*invite("bees", 1, "--base-url", server.url), **PHONE))
    assert not page.is_visible("#skip")

    touch(page, "summary")
    look(page, "leave-blank")
    click(page, "details [name=pause]")

    assert page.get_attribute("#pause", "data-heading") == "break"


def test_no_page_has_a_serious_fault_of_accessibility(designed, translated, server, invite, site, open_page):
    simulated_learners(site, invite("talk", 5, "--base-url", server.url))
    [learner] = invite("talk", 1, "--time-limit", 600, "--per-person", 2)
    page, found = open_page(learner, **PHONE), {}

    def check(name, *, dark_and_wide=False):
        look(page, name)
        found[name] = serious_violations(page)
        if dark_and_wide:
            page.emulate_media(color_scheme="dark")
            page.set_viewport_size(DESKTOP["viewport"])
            check(f"{name}-dark")
            page.emulate_media(color_scheme="light")
            page.set_viewport_size(PHONE["viewport"])

    click(page, "[name=decline]")
    check("declined")
    click(page, "main a")
    page.check("[name=consent]")
    click(page, ".primary")
    check("consent-faults")
    consent(page).keyboard.type("Half a sen")
    wait_until(page, "saved", "saved")
    page.context.set_offline(True)
    page.keyboard.type("tence")
    wait_until(page, "notice", "offline")
    check("offline", dark_and_wide=True)
    server.ahead += 700
    with page.expect_navigation():
        page.context.set_offline(False)
    check("late")
    resume(page).goto(learner)
    check("resume")
    server.ahead += 700
    page.wait_for_selector("#finished")
    check("finished-late")
    for name, arguments in (("reader", ["bees", 1]), ("judge", ["talk", 1, "--judge", "zebra"])):
        page.goto(*invite(*arguments))
        consent(page)
        check(name, dark_and_wide=name == "reader")
    for name, link in (("organiser", server.organiser), ("missing", learner[:-1])):
        page.goto(link)
        check(name)

    assert {name: violations for name, violations in found.items() if violations} == {}

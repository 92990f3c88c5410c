"""What each role does on its pages in Playwright. MTEVAL_SCREENSHOTS names a folder for pictures."""

import os
from datetime import date
from pathlib import Path

from mteval import collect
from tests.collect.projects import OUTPUTS, rows

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}


def look(page, name):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    if folder := os.environ.get("MTEVAL_SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}-{page.viewport_size['width']}.png", full_page=True)


def settle(page):
    """Skip the moment in which a new page takes no tap or key."""
    page.wait_for_load_state()
    page.evaluate("document.getAnimations().forEach((animation) => animation.finish())")


def touch(page, selector):
    settle(page)
    (page.tap if page.viewport_size == PHONE["viewport"] else page.click)(selector)


def press(page, key):
    settle(page)
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, selector):
    with page.expect_navigation():
        touch(page, selector)


def consent(page, score="600"):
    if page.is_visible("[name=score]"):
        page.fill("[name=score]", score)
        page.fill("[name=date]", date.today().isoformat())
    page.check("[name=consent]")
    click(page, ".primary")
    return page


def resume(page):
    click(page, "[name=start]")
    return page


def wait_until(page, element, shown):
    """Wait for the page to say that its text is `saved` or `unsaved`, or to give a notice."""
    page.wait_for_selector(f"#{element}[data-shown={shown}]", state="attached")


def number_on(page):
    return int(page.inner_text(".count").split("/")[0])


def exported(project, table, column):
    [path] = [file.path for file in collect.export(project=project).files if file.table == table]
    return [cell for (cell,) in rows(path, column)]


class Learner:
    """Each role has an `older` and a `newer` answer. `stored` lists its answers in those terms."""

    older, newer = "Begun", "Begun, and finished"

    def enter(self, page, answer):
        page.fill("textarea", answer)

    def shown(self, page):
        return page.input_value("textarea")

    def send(self, page, answer):
        self.enter(page, answer)
        touch(page, ".primary")

    def stored(self, project):
        return exported(project, "answers", "translation")


class Reader:
    older, newer = "A", "C"

    def enter(self, page, answer):
        touch(page, f"[name=q1][value={answer}]")

    def shown(self, page):
        return page.evaluate("task.elements.q1.value")

    def send(self, page, answer):
        self.enter(page, answer)
        touch(page, "[name=q2][value=A]")
        touch(page, ".primary")

    def stored(self, project):
        return exported(project, "responses", "choice")[::2]


class Judge:
    older, newer = "loss", "win"

    def send(self, page, answer):
        system_is_a = page.inner_text(".pair p") in OUTPUTS
        touch(page, f"[name=better][value={'A' if system_is_a == (answer == 'win') else 'B'}]")

    def stored(self, project):
        return exported(project, "judgments", "outcome")

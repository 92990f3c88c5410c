"""The main paths of each role in stock Firefox, which Selenium drives through geckodriver."""

import shutil
from datetime import date

import pytest

from tests import patience
from tests.collect.browsing import Judge, Learner, exported
from tests.collect.projects import OUTPUTS
from tests.collect.servers import serving

# Firefox's own traffic. With names unresolved, it reaches nothing but the address that it is given.
QUIET = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class Firefox:
    def __init__(self, driver):
        self.driver = driver
        driver.implicitly_wait(patience.SECONDS)
        driver.set_script_timeout(patience.SECONDS)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def settle(self):
        self.driver.execute_async_script(
            """const done = arguments[0];
            const finish = () => done(document.getAnimations().forEach((animation) => animation.finish()));
            document.readyState === "complete" ? finish() : addEventListener("load", finish);"""
        )

    def click(self, selector):
        element = self.find(selector)
        self.settle()
        element.click()

    def reach(self, number):
        self.find(f"[name=position][value='{number}']")
        self.settle()

    def start(self, link):
        self.driver.get(link)
        if self.driver.execute_script("return 'score' in consent.elements"):
            self.find("[name=score]").send_keys("600")
            self.find("[name=date]").send_keys(date.today().isoformat())
        self.click("[name=consent]")
        self.click(".primary")
        self.reach(1)


@pytest.fixture(scope="module")
def firefox():
    webdriver = pytest.importorskip("selenium.webdriver")
    program, geckodriver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (program and geckodriver):
        pytest.skip("Firefox or geckodriver is not on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    for name, value in QUIET.items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        yield Firefox(driver)


def test_a_learner_types_reloads_goes_back_and_runs_out_of_time(project, server, invite, firefox):
    firefox.start(*invite("talk", 1, "--base-url", server.url, "--time-limit", 600, "--per-person", 2))
    firefox.find("textarea").send_keys("One")
    firefox.driver.refresh()
    firefox.find("textarea").send_keys(" more\ue007")  # Enter.
    firefox.reach(2)
    firefox.find("textarea").send_keys("Half")
    firefox.driver.back()
    firefox.find("#running")
    firefox.click("[name=start]")
    firefox.find("#saved[data-shown=saved]")

    server.ahead += 700

    assert "Half" in firefox.find("#finished #late").text
    assert Learner().stored(project) == ["One more", "Half"]


def test_a_reader_chooses_while_the_server_is_dead_and_leaves_the_rest_blank(
    project, designed, invite, firefox
):
    with serving(project) as first:
        firefox.start(*invite("bees", 1, "--base-url", first.url))
    firefox.click("[name=q1][value=C]")
    firefox.click("[name=q2][value=B]")
    firefox.click(".primary")
    firefox.find("#notice[data-shown=offline]")

    with serving(project, first.port):
        firefox.reach(2)
        firefox.click("[name=q1][value=B]")
        firefox.driver.refresh()
        firefox.click("summary")
        firefox.click("#skip")
        firefox.find("#finished")

    assert exported(project, "responses", "choice") == ["C", "B", "B", ""]


def test_a_judge_chooses_by_key_and_by_button(project, translated, server, invite, site, firefox):
    site.take(*invite("talk", 1, "--per-person", 2), lambda page: {"translation": "Words."})
    firefox.start(*invite("talk", 1, "--judge", "zebra", "--base-url", server.url))

    firefox.find("body").send_keys("1" if firefox.find(".pair p").text in OUTPUTS else "3")
    firefox.reach(2)
    firefox.click("[value=equal]")

    firefox.find("#finished")
    assert Judge().stored(project) == ["win", "tie"]

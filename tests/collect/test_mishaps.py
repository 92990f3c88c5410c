"""Two devices, two tabs, a network cut, Back, reload, touch and a killed server, in real Chromium."""

import pytest

from mteval import collect
from tests.collect.browsing import (
    PHONE,
    click,
    consent,
    number_on,
    resume,
    settle,
    touch,
    wait_until,
)
from tests.collect.servers import serving

every_role = pytest.mark.parametrize("role", ["learner", "reader", "judge"], indirect=True)
roles_with_drafts = pytest.mark.parametrize("role", ["learner", "reader"], indirect=True)
TIMED = ("--time-limit", 600)


def new_tab(page, link):
    tab = page.context.new_page()
    tab.goto(link)
    return resume(tab)


def cut_off(page):
    """Keep a page from the server, and so from learning what happens elsewhere."""
    page.route("**/test/*", lambda route: route.abort())


def reconnect(page_or_context):
    page_or_context.unroute_all(behavior="ignoreErrors")  # A retry may be under way.


def clock_runs(page):
    return page.inner_text("#clock b") not in ("", "0:00")


def answered(project):
    return collect.status(project=project).people[-1].answered


@roles_with_drafts
def test_at_the_timeout_an_idle_tab_and_device_do_not_replace_the_answer(project, server, role, open_page):
    link = role.link(server.url, *TIMED)
    idle_tab = consent(open_page(link))
    role.enter(idle_tab, role.older)
    wait_until(idle_tab, "saved", "saved")
    idle_device, active = resume(open_page(link, **PHONE)), new_tab(idle_tab, link)
    assert role.shown(idle_device) == role.older

    role.enter(active, role.newer)
    wait_until(active, "saved", "saved")
    server.ahead += 600
    for page in (idle_tab, idle_device):
        page.wait_for_selector("#late")

    assert role.stored(project) == [role.newer]


@roles_with_drafts
def test_an_unsent_edit_outlasts_its_tab_but_gives_way_to_a_newer_one(server, role, open_page):
    link = role.link(server.url)
    first = consent(open_page(link))
    first.context.route(
        "**/test/*", lambda route: route.abort() if route.request.post_data else route.continue_()
    )
    role.enter(first, role.older)
    first.reload()
    assert role.shown(first) == role.older
    wait_until(first, "saved", "unsaved")
    second = resume(open_page(link, **PHONE))
    role.enter(second, role.newer)
    wait_until(second, "saved", "saved")

    reconnect(first.context)
    wait_until(first, "notice", "superseded")
    second.reload()

    assert (role.shown(first), role.shown(second)) == (role.newer, role.newer)
    assert first.evaluate("localStorage.length") == 0


@roles_with_drafts
def test_an_edit_in_a_network_cut_is_shown_as_unsaved_and_sent_again(project, server, role, open_page):
    page = consent(open_page(role.link(server.url, *TIMED), **PHONE))
    cut_off(page)  # Unlike going offline, this gives the page no event when it ends.
    top = page.evaluate("task.offsetTop")
    role.enter(page, role.newer)
    wait_until(page, "saved", "unsaved")
    assert page.is_visible("#notice")
    assert page.evaluate("task.offsetTop") == top  # Or the next tap would land on another option.

    reconnect(page)
    wait_until(page, "saved", "saved")
    server.ahead += 700
    page.reload()

    assert role.stored(project) == [role.newer]


@roles_with_drafts
def test_offline_at_the_timeout_our_page_stays_and_then_says_what_was_lost(project, server, role, open_page):
    page = open_page(role.link(server.url, *TIMED))
    page.clock.install()
    role.enter(consent(page), role.older)
    wait_until(page, "saved", "saved")
    page.context.set_offline(True)
    role.enter(page, role.newer)

    page.clock.fast_forward(700_000)
    wait_until(page, "notice", "time_offline")
    server.ahead += 700
    page.context.set_offline(False)

    assert page.get_attribute("#warning", "data-kind") == "late"
    assert role.stored(project) == [role.older]


@pytest.mark.parametrize("role", ["learner"], indirect=True)
def test_a_devices_clock_cannot_end_a_task(project, server, role, open_page):
    page = open_page(role.link(server.url, *TIMED))
    page.clock.install()
    consent(page)

    page.clock.fast_forward(700_000)
    page.wait_for_selector("#task:not([inert])")
    role.enter(page, role.newer)

    wait_until(page, "saved", "saved")
    assert (answered(project), clock_runs(page)) == (0, True)


@every_role
def test_an_old_tab_or_device_answers_neither_its_task_again_nor_the_next(project, server, role, open_page):
    link = role.link(server.url)
    page = consent(open_page(link))
    others = [new_tab(page, link), resume(open_page(link, **PHONE))]
    for other in others:
        cut_off(other)
    with page.expect_navigation():
        role.send(page, role.newer)

    for other in others:
        role.send(other, role.older)
        wait_until(other, "notice", "offline")
        reconnect(other)
        assert other.get_attribute("#warning", "data-kind") == "stale"

    assert role.stored(project) == [role.newer]


@every_role
def test_an_answer_whose_reply_is_lost_counts_once(project, server, role, open_page):
    page = consent(open_page(role.link(server.url), **PHONE))

    def lose_the_reply(route):
        route.fetch()
        route.abort()

    page.route("**/test/*", lambda route: lose_the_reply(route) if route.request.post_data else route.abort())
    role.send(page, role.newer)
    wait_until(page, "notice", "offline")
    with page.expect_navigation():
        reconnect(page)

    assert (number_on(page), role.stored(project)) == (2, [role.newer])


@every_role
def test_back_forward_and_reload_show_the_servers_state(project, server, role, open_page):
    page = consent(open_page(role.link(server.url)))
    with page.expect_navigation():
        role.send(page, role.newer)
    page.reload()
    assert number_on(page) == 2

    page.go_back()
    page.wait_for_selector("#pause[data-heading=resume]")
    page.go_forward()

    assert (number_on(page), role.stored(project)) == (2, [role.newer])


@roles_with_drafts
def test_after_a_break_and_continue_back_says_that_the_clock_runs(server, role, open_page):
    page = consent(open_page(role.link(server.url, *TIMED)))
    role.enter(page, role.newer)
    if page.is_visible("[name=q2]"):
        touch(page, "[name=q2]")
    click(page, "[name=pause]")
    click(page, "#language")
    assert page.locator("#running").count() == 0

    resume(page).go_back()

    assert page.is_visible("#running")
    assert clock_runs(page)


@every_role
def test_a_second_tap_or_key_does_not_answer_the_next_task_unseen(project, server, role, open_page):
    page = consent(open_page(role.link(server.url), **PHONE))
    # The next page's guard is started afresh and held at 400 ms of age, however late the page loads.
    page.add_init_script(
        """addEventListener('load', () => {
            if (!window.task) return;
            task.style.animationName = 'none';
            task.getAnimations();
            task.style.animationName = '';
            for (const animation of task.getAnimations()) {
                animation.pause();
                animation.currentTime = 400;
            }
        })"""
    )
    with page.expect_navigation():
        role.send(page, role.newer)
    posts = []
    page.on("request", lambda request: request.post_data and posts.append(request))

    for target in page.locator("#task button:visible, #task input:visible").all():
        target.scroll_into_view_if_needed()
        box = target.bounding_box()
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.keyboard.press("1")

    assert (page.evaluate("task.inert"), page.locator(":checked").count(), posts) == (False, 0, [])
    assert answered(project) == 1
    settle(page)
    with page.expect_navigation():
        role.send(page, role.newer)
    assert answered(project) == 2


@every_role
def test_an_answer_given_while_the_server_is_dead_is_saved_when_it_is_back(project, role, open_page):
    with serving(project) as first:
        page = consent(open_page(role.link(first.url), **PHONE))
        with page.expect_navigation():
            role.send(page, role.newer)
    role.send(page, role.newer)
    wait_until(page, "notice", "offline")

    with serving(project, first.port):
        page.wait_for_selector("#finished, [name=position][value='3']", state="attached")

    assert role.stored(project) == [role.newer] * 2


@pytest.mark.parametrize("role", ["learner"], indirect=True)
def test_an_erased_persons_draft_leaves_the_browser(project, server, role, open_page):
    page = consent(open_page(role.link(server.url)))
    cut_off(page)
    role.enter(page, "Private words")
    assert page.evaluate("localStorage.length") == 1
    collect.erase("L001", project=project)

    with page.expect_navigation() as navigation:
        reconnect(page)

    assert (navigation.value.status, page.evaluate("localStorage.length")) == (404, 0)

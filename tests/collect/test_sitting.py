"""Two devices edit one timed test over a network that delays, repeats and loses, while the server restarts.

The oracle knows only what was typed when, and when each request arrived.
"""

import json
import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from mteval import collect
from mteval.collect.server import open_app
from tests.collect.projects import SCRIPT, LocalSite, make_project, position_on

LIMIT, GRACE, TASKS = 10, 2, 8
DEVICES = st.sampled_from([0, 1])


@dataclass
class Task:
    opened: float
    arrived: list = field(default_factory=lambda: [(0, "")])
    """(when it was typed, text) of the edits that came in time."""
    sent: bool = False

    @property
    def newest(self):
        return max(self.arrived)


@dataclass
class Device:
    position: int = 1
    shown: tuple = (0, "")


class Sitting(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.stack = Path(tempfile.mkdtemp()), ExitStack()
        make_project(self.root, [str(n) for n in range(TASKS)], ["ref"] * TASKS)
        invited = collect.invite("talk", 1, time_limit=LIMIT, project=self.root)
        self.link = invited.invitations[0].link
        self.site = LocalSite(self.stack.enter_context(open_app(self.root)), 1_800_000_000.0)
        self.site.post(self.link, consent="yes", certificate="none")
        self.tasks, self.devices, self.network = [Task(self.site.now)], [Device(), Device()], []

    def teardown(self):
        self.stack.close()
        shutil.rmtree(self.root)

    def is_open(self, task):
        return not task.sent and self.site.now <= task.opened + LIMIT + GRACE

    def send(self, device, at_once, **button):
        self.network.append((device.position, device.shown, button))
        if at_once:
            self.arrive(self.network.pop())

    def arrive(self, request):
        position, (version, text), button = request
        form = {"position": position, "translation": text, "translation.version": version, **button}
        receipt = self.site.request("POST", self.link, data=form, headers=SCRIPT).json()["receipt"]
        task = self.tasks[position - 1]
        if self.is_open(task):
            task.arrived.append((version, text))
            task.sent = "draft" not in button and task.newest[1] == text
            if task.sent and not button and position < TASKS and self.site.now < task.opened + LIMIT:
                self.tasks.append(Task(self.site.now))
        assert (receipt == "saved") == (task.newest[1] == text)

    @rule(
        which=DEVICES,
        texts=st.lists(st.sampled_from(["a", "b", "c", ""]), min_size=1, max_size=3),
        data=st.data(),
    )
    def type(self, which, texts, data):
        """Mostly on the open task, since all that follows a closed one is alike."""
        if (
            not self.is_open(self.tasks[self.devices[which].position - 1])
            and data.draw(st.integers(0, 4)) < 4
        ):
            self.open_the_link_and_continue(which)
        for text in texts:
            self.site.now += 0.125
            self.devices[which].shown = (round(self.site.now * 1000), text)
            self.send(self.devices[which], data.draw(st.booleans()), draft="yes")

    @rule(which=DEVICES, button=st.sampled_from([{}, {"pause": "break"}]), at_once=st.booleans())
    def press_send(self, which, button, at_once):
        self.send(self.devices[which], at_once, **button)

    @precondition(lambda self: self.network)
    @rule(data=st.data(), fate=st.sampled_from(["arrives", "arrives", "arrives twice", "is lost"]))
    def network_decides(self, data, fate):
        request = data.draw(st.sampled_from(self.network[::-1]))
        if fate != "arrives twice":
            self.network.remove(request)
        if fate != "is lost":
            self.arrive(request)

    @rule(age=st.sampled_from([LIMIT, LIMIT - 0.25, LIMIT + GRACE - 0.25, LIMIT + GRACE + 0.125, 3600]))
    def wait_until_the_task_is(self, age):
        self.site.now = max(self.site.now, self.tasks[-1].opened + age)

    @rule()
    def restart(self):
        self.stack.close()
        self.site = LocalSite(self.stack.enter_context(open_app(self.root)), self.site.now)

    @rule(which=DEVICES)
    def open_the_link_and_continue(self, which):
        running = self.is_open(self.tasks[-1])
        page = self.site.page(self.link)
        assert bool(page.xpath("//*[@id='clock']")) == running
        if late := page.xpath("//*[@id='late']"):
            assert "".join(late[0].xpath("*[@lang]/text()")) == self.tasks[-1].newest[1]
        if not running and len(self.tasks) == TASKS:
            assert page.xpath("//*[@id='finished']")
            return
        page = self.site.resume(self.link)
        if not running:
            self.tasks.append(Task(self.site.now))
        [state] = map(json.loads, page.xpath("//@data-state"))
        shown = (state["edits"]["translation"]["version"], page.find(".//textarea").text[1:])
        assert (position_on(page), shown) == (str(len(self.tasks)), self.tasks[-1].newest)
        self.devices[which] = Device(len(self.tasks), shown)

    @invariant()
    def the_store_has_the_newest_edit_that_came_in_time_and_no_other_clock(self):
        query = "SELECT shown_at, coalesce(answer, draft, '{}') FROM tasks WHERE shown_at ORDER BY position"
        stored = [
            (at, json.loads(text).get("translation", "")) for at, text in self.site.store.execute(query)
        ]
        assert stored == [(task.opened, task.newest[1]) for task in self.tasks]


TestSitting = Sitting.TestCase
TestSitting.settings = settings(max_examples=30, stateful_step_count=40)

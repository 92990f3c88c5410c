"""Reuse, --resume and failed segments, with a planted adapter that logs what it is asked for."""

import json
from typing import ClassVar

import pytest

from mteval.adapters.base import Adapter, Batch, Failure, Identity
from mteval.errors import RunError
from mteval.project import systems
from tests.project.grounds import notes


class Planted(Adapter, frozen=True, kw_only=True):
    temperature: float = 0.0
    asked: ClassVar[list] = []
    faults: ClassVar[dict] = {}

    def translate(self, job):
        for position in job.wanted:
            self.asked.append(position)
            fault = self.faults.get(position)
            if isinstance(fault, BaseException):
                raise fault
            if fault != "skip":
                yield Batch(
                    {position: fault or job.corpus.segments[position].references[0]}, {"characters": 2}
                )

    def identity(self, root):
        return Identity({"temperature": self.temperature})

    def plan(self, job):
        return "ask the planted adapter"


@pytest.fixture
def define(project, monkeypatch):
    monkeypatch.setattr(systems, "adapter_class", lambda name: Planted)
    monkeypatch.setattr(Planted, "asked", [])
    monkeypatch.setattr(Planted, "faults", {})

    def write(settings="", name="s"):
        project.write(f"systems/{name}.toml", f'adapter = "planted"\npair = "ja-en"\n{settings}')

    write()
    return write


def counts(project, *arguments):
    run = project.run(*arguments)[1]
    return run["translated"], run["reused"]


def test_by_default_every_run_translates_again(project, define):
    assert [counts(project), counts(project), counts(project, "--resume")] == [(100, 0)] * 3


def test_reuse_holds_until_a_setting_or_the_version_changes(project, define):
    define('reuse = true\nversion = "1"')
    assert counts(project) == (100, 0)
    run = project.run()[1]
    assert (run["translated"], run["reused"]) == (0, 100)
    assert notes(run)["project.all-reused"]["figures"] == {"reused": 100}

    define('reuse = true\nversion = "1"\ntemperature = 0.7')
    assert counts(project) == (100, 0)
    define('reuse = true\nversion = "2"\ntemperature = 0.7')
    assert counts(project) == (100, 0)


def test_version_1_10_does_not_reuse_the_output_of_1_1(project, define):
    define("reuse = true\nversion = 1.1")
    project("run")
    define("reuse = true\nversion = 1.10")

    assert counts(project) == (100, 0)


def test_reuse_is_refused_where_nothing_would_show_a_new_model(project, define):
    define("reuse = true")

    result = project("run")

    assert (result.code, "version" in result.stderr, Planted.asked) == (2, True, [])


def test_a_failed_segment_fails_the_run_and_is_tried_again(project, define):
    define('reuse = true\nversion = "1"')
    Planted.faults[7] = Failure("refused")
    code, run = project.run()
    assert (code, run["status"], run["scores"]) == (3, "failed", {})
    assert "segment 8: refused" in run["error"]
    assert project("promote", run["id"]).code == 2

    Planted.faults.clear()
    assert counts(project) == (1, 99)


def test_tolerated_failures_are_left_out_on_both_sides_and_counted_as_broken(project, define):
    define("max_failed = 10")
    project.release()
    Planted.faults.update(dict.fromkeys(range(10), Failure("cut off")))

    code, run = project.run()

    assert (code, run["scores"]["chrf"]["score"], run["comparison"]["metrics"]["chrf"]["delta"]) == (
        1,
        100,
        0,
    )
    assert [(f["segment"], f["kind"]) for f in run["comparison"]["broken"]] == [
        (str(n), "failed") for n in range(1, 11)
    ]


@pytest.mark.parametrize(("fault", "code"), [(KeyboardInterrupt(), 130), (RunError("quota"), 3)])
def test_resume_asks_only_for_what_had_not_come(project, define, fault, code):
    Planted.faults[60] = fault
    assert project("run").code == code
    Planted.faults.clear()
    Planted.asked.clear()

    assert counts(project, "--resume") == (40, 60)
    assert Planted.asked == list(range(60, 100))
    assert counts(project, "--resume") == (100, 0)


def test_resume_refuses_a_system_that_has_changed_and_a_plain_run_starts_afresh(project, define):
    Planted.faults[60] = RunError("quota")
    project("run")
    Planted.faults.clear()
    define("temperature = 1")

    refused = project("run", "--resume")

    assert (refused.code, "has changed" in refused.stderr) == (2, True)
    assert counts(project) == (100, 0)


@pytest.mark.parametrize(("fault", "message"), [("skip", "left 1 of 100"), (KeyError("oops"), "KeyError")])
def test_an_adapter_that_breaks_the_protocol_fails_its_run(project, define, fault, message):
    Planted.faults[3] = fault

    code, run = project.run()

    assert (code, message in run["error"]) == (3, True)


def test_a_dry_run_counts_what_would_be_sent_and_sends_nothing(project, define):
    [plan] = project("run", "--dry-run", "--json").json["plans"]

    assert (plan["segments"], plan["characters"]) == (100, sum(map(len, project.sources)))
    assert Planted.asked == []
    assert not (project.root / "results").exists()


def test_check_tries_one_sentence_and_names_a_system_that_fails(project, define):
    assert project("check", "--json").json["systems"][0]["translation"] == project.references[0]
    assert Planted.asked == [0]

    Planted.faults[0] = Failure("refused")
    result = project("check")
    assert (result.code, "s on c: The segment failed: refused" in result.stderr) == (3, True)


def test_check_reads_and_names_a_corpus_that_no_system_runs_on(project, define):
    define('corpora = ["c"]')
    project.corpus(project.sources, project.references, "idle")
    result = project("check")
    assert (result.code, "idle (ja-en)" in result.stderr) == (0, True)

    project.write("corpora/idle/r", "one line")
    assert project("check").code == 2


def test_usage_and_speed_are_stored(project, define):
    project("run")

    [path] = (project.root / "results/runs").iterdir()
    header = json.loads(path.read_text("utf-8").splitlines()[0])
    assert header["usage"] == {"characters": 200}
    assert header["segments_per_second"] > 0


def test_resume_takes_nothing_from_a_run_before_the_interrupted_one(project, define):
    define(name="t")
    Planted.faults[60] = KeyboardInterrupt()
    assert project("run", "--system", "t").code == 130
    assert project("run").code == 130
    Planted.faults.clear()

    runs = project("run", "--resume", "--json").json["runs"]

    assert [(run["system"], run["reused"]) for run in runs] == [("s", 60), ("t", 0)]

import contextlib
import errno
import json
import os
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mteval.errors import InputError
from mteval.project.runfile import read_run
from tests.files import FORMATS

FIXTURE = FORMATS / "run-1.jsonl"


def holds(whole, part):
    """Later versions may add keys, but may lose none."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def test_a_run_of_format_1_opens_whole():
    run = read_run(FIXTURE)

    stored = [json.loads(line) for line in FIXTURE.read_text("utf-8").splitlines()]
    assert holds(json.loads(msgspec.json.encode([run.header, *run.segments])), stored)
    assert (run.header.verdict, run.header.toeic.simulated) == ("regressed", True)


@given(cut=st.floats(0, 1), length=st.integers(0, 30), junk=st.binary(max_size=5))
def test_a_damaged_run_is_refused_or_has_its_translations_intact(tmp_path_factory, cut, length, junk):
    content, path = FIXTURE.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.jsonl"
    at = int(cut * len(content))
    path.write_bytes(content[:at] + junk + content[at + length :])

    with contextlib.suppress(InputError):
        assert [s.hypothesis for s in read_run(path).segments] == [
            s.hypothesis for s in read_run(FIXTURE).segments
        ]


def test_history_lists_runs_in_order_and_names_a_damaged_file(project):
    ids = [project.run("--label", label)[1]["id"] for label in ("one", "two")]
    project.write("results/runs/junk.jsonl", "{")

    result = project("history", "--json")

    assert [(run["id"], run["label"]) for run in result.json["runs"]] == [(ids[0], "one"), (ids[1], "two")]
    assert "junk.jsonl is damaged" in result.stderr


def test_promote_takes_the_latest_complete_run(project):
    project.run()
    latest = project.run()[1]["id"]
    project.system(["too short"])
    project.run()

    assert [run["id"] for run in project("promote", "--json").json["promoted"]] == [latest]


def test_a_full_disk_leaves_history_and_baselines_readable(project, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    project.release()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert [project("run").code, project("promote").code] == [3, 3]

    assert len(project("history", "--json").json["runs"]) == 1
    assert project.run()[1]["verdict"] == "pass"


def start(project, program):
    return subprocess.Popen(
        [sys.executable, "-c", program, "run"], cwd=project.root, stdout=subprocess.DEVNULL
    )


@pytest.mark.parametrize("write", [1, 2, 3, 4])
def test_a_kill_during_any_write_leaves_history_and_baselines_readable(project, write):
    project.release()
    program = (
        "import itertools, os; from mteval.cli.main import main; count = itertools.count(1);"
        f"os.fsync = lambda _: next(count) == {write} and os.kill(os.getpid(), 9); main()"
    )

    assert start(project, program).wait() == -9

    assert project("history", "--json").json["unreadable"] == []
    assert project.run()[1]["verdict"] == "pass"


def test_runs_at_once_lose_nothing(project):
    project.write("systems/s.toml", 'adapter = "command"\npair = "ja-en"\ncommand = ["cat"]')

    jobs = [start(project, "from mteval.cli.main import main; main()") for _ in range(3)]

    assert [job.wait() for job in jobs] == [0, 0, 0]
    assert [run["translated"] for run in project("history", "--json").json["runs"]] == [100, 100, 100]


def test_a_closed_pipe_changes_neither_the_verdict_nor_the_files(project):
    project.release()
    project.system(project.output(3))
    job = subprocess.Popen([sys.executable, "-m", "mteval", "run"], cwd=project.root, stdout=subprocess.PIPE)
    job.stdout.close()

    assert job.wait() == 1
    assert "REGRESSED" in (project.root / "results/summary.md").read_text("utf-8")


def test_a_damaged_cache_is_named_and_does_not_fail_the_next_run_too(project):
    project.release()
    project.write(".mteval/cache.sqlite", "junk" * 100)

    result = project("run")

    assert (result.code, "cache.sqlite was damaged" in result.stderr) == (3, True)
    assert project("run").code == 0


def test_a_removed_systems_last_run_neither_blocks_promote_nor_is_pinned(project):
    project.system(project.output(1), "trial")
    project.release()
    project.system(project.output(3), "trial")
    project("run")
    (project.root / "systems/trial.toml").unlink()

    assert [run["system"] for run in project("promote", "--json").json["promoted"]] == ["s"]


def test_the_report_survives_unreadable_corpus_settings_and_shows_no_text(project):
    project.run()
    project.write("corpora/c/corpus.toml", "withhold_text = tru")

    assert project("report").code == 0
    assert "zebra" not in (project.root / "results/report.html").read_text("utf-8")

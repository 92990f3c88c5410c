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
from msgspec.structs import replace

from mteval.errors import InputError
from mteval.gate.run import Run
from mteval.project.runfile import read_run, write_run
from mteval.report.verdict_json import header_json
from tests.files import FORMATS

FIXTURES = [FORMATS / "run-1.jsonl", FORMATS / "run-2.jsonl"]


def holds(whole, part):
    """Later versions may add keys, but may lose none."""
    if isinstance(part, dict):
        return all(key in whole and holds(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds, whole, part))
    return whole == part


def stored_and_opened(path):
    run = read_run(path)
    opened = json.loads(msgspec.json.encode([header_json(run.header, with_learners=True), *run.segments]))
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()], opened


def test_a_run_of_format_1_opens_whole():
    stored, opened = stored_and_opened(FIXTURES[0])

    assert (stored[0].pop("format"), opened[0]["format"]) == (1, 2)
    # Format 1 kept the comparison's notes apart. They are now among the run's own.
    assert opened[0]["notes"] == stored[0]["comparison"].pop("notes") + stored[0].pop("notes")
    assert holds(opened, stored)
    assert (opened[0]["verdict"], opened[0]["toeic"]["simulated"]) == ("regressed", True)


def without_sentences(record):
    return {key: value for key, value in record.items() if key not in ("reasons", "notes")}


def test_a_run_of_format_2_opens_whole():
    [header, *lines], opened = stored_and_opened(FIXTURES[1])

    # Sentences are made afresh from `grounds`, so their wording may change.
    data = without_sentences(header) | {"comparison": without_sentences(header["comparison"])}
    assert holds(opened, [data, *lines])
    assert (header["format"], header["verdict"]) == (2, "regressed")
    assert len(opened[0]["reasons"]) == len(header["grounds"]["reasons"]) > 0
    assert header["toeic"]["scale"]["points"]
    assert all(line["references"] for line in lines)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_a_run_that_is_written_again_loses_nothing(fixture, tmp_path):
    write_run(tmp_path / "again.jsonl", read_run(fixture), with_learners=True)

    assert read_run(tmp_path / "again.jsonl") == read_run(fixture)


@given(
    fixture=st.sampled_from(FIXTURES),
    cut=st.floats(0, 1),
    length=st.integers(0, 30),
    junk=st.binary(max_size=5),
)
def test_a_damaged_run_is_refused_or_has_its_translations_intact(
    tmp_path_factory, fixture, cut, length, junk
):
    content, path = fixture.read_bytes(), tmp_path_factory.getbasetemp() / "damaged.jsonl"
    at = int(cut * len(content))
    path.write_bytes(content[:at] + junk + content[at + length :])

    with contextlib.suppress(InputError):
        assert [s.hypothesis for s in read_run(path).segments] == [
            s.hypothesis for s in read_run(fixture).segments
        ]


def test_history_lists_runs_in_order_and_names_a_damaged_file(project):
    ids = [project.run("--label", label)[1]["id"] for label in ("one", "two")]
    project.write("results/runs/junk.jsonl", "{")

    result = project("history", "--json")

    assert [(run["id"], run["label"]) for run in result.json["runs"]] == [(ids[0], "one"), (ids[1], "two")]
    assert "junk.jsonl is damaged" in result.stderr


def test_promote_takes_the_latest_run_and_never_an_older_one_in_place_of_a_failure(project):
    project.run()
    latest = project.run()[1]["id"]
    assert [run["id"] for run in project("promote", "--json").json["promoted"]] == [latest]

    project.system(["too short"])
    failed = project.run()[1]["id"]
    refused = project("promote", "--accept-regression")

    assert (refused.code, failed in refused.stderr) == (2, True)
    assert project("history", "--json").json["baselines"] == [latest]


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


def test_a_removed_systems_last_run_does_not_keep_an_old_damaged_file_in_the_way(project):
    project.system(project.output(1), "trial")
    path = project.root / project.run("--system", "trial")[1]["path"]
    run = read_run(path)
    write_run(path, Run(replace(run.header, id="20200101-000000-trial-c-abcdef"), run.segments))
    (project.root / "systems/trial.toml").unlink()
    project.write("results/runs/20210101-000000-s-c-abcdef.jsonl", "{")

    assert [project(command).code for command in ("run", "report", "promote")] == [0, 0, 0]


def test_the_report_survives_unreadable_corpus_settings_and_shows_no_text(project):
    project.run()
    project.write("corpora/c/corpus.toml", "withhold_text = tru")

    assert project("report").code == 0
    assert "zebra" not in (project.root / "results/report.html").read_text("utf-8")

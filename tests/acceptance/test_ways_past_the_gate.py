"""Ordinary mishaps that once let a worse system pass, or failed an unchanged one."""

import json
import subprocess
import sys
import time
from datetime import datetime, timedelta

import pytest
import sacrebleu

import mteval
from tests.acceptance.users import MTEVAL, sources, spoiled
from tests.projects import sentences

BASELINE = "baselines/mine/talk.jsonl"
DAMAGE = {
    "merge conflict": lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> theirs\n",
    "conflict below the header": lambda text: text.replace("\n", "\n<<<<<<< HEAD\n", 1),
    "cut short": lambda text: "".join(text.splitlines(keepends=True)[:50]),
    "edited": lambda text: text.replace("zebra", "horse"),
    "emptied": lambda text: "",
}


def damage(path, kind):
    path.write_text(DAMAGE[kind](path.read_text("utf-8")), "utf-8")


@pytest.mark.parametrize(("floor", "status", "code"), [(900, "regressed", 1), (300, "pass", 0)])
def test_the_floor_holds_for_compare_as_for_run(released, floor, status, code):
    released.write("mteval.toml", f"[gate]\nmin_toeic = {floor}\n")

    run_code, run = released.run("--system", "conflicted")
    alone = released("compare", run["id"], "--json")
    paired = released("compare", "baselines/conflicted/travel.jsonl", run["id"], "--json")

    comparisons = [run["comparison"], *alone.json["comparisons"], *paired.json["comparisons"]]
    assert (run["verdict"], run["comparison"]["changed"]) == (status, 0)
    assert [comparison["verdict"] for comparison in comparisons] == [status] * 3
    assert [run_code, alone.code, paired.code] == [code] * 3


def test_the_floor_needs_no_baseline(released):
    released.write("mteval.toml", "[gate]\nmin_toeic = 900\n")
    (released.root / "baselines/conflicted/travel.jsonl").unlink()

    code, run = released.run("--system", "conflicted")

    assert (code, run["verdict"]) == (1, "regressed")


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_baseline_is_an_error_everywhere(project, kind):
    project.release()
    damage(project.root / BASELINE, kind)

    run = project.assert_shows("error", 2)

    assert project("compare", run["id"]).code == 2


def test_a_baseline_of_other_segments_is_an_error_everywhere(project):
    project.release()
    project.corpus([f"別の話題{n}について" for n in range(100)], sentences(200)[100:])

    project.assert_shows("error", 2)


def test_sources_that_were_all_reworded_stay_in_the_gate_by_their_references(project):
    project.release()
    project.corpus([f"別の言い方{n}について" for n in range(100)], project.references)
    project.system(project.output(4))

    code, run = project.run()

    assert (code, run["comparison"]["segments"]) == (1, 100)


@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("by_id", [False, True])
def test_a_run_whose_gate_erred_is_promoted_only_on_purpose(project, kind, by_id):
    project.release()
    damage(project.root / BASELINE, kind)
    project.system(project.output(4))
    code, run = project.run()
    chosen = [run["id"]] * by_id

    assert [code, project("promote", *chosen).code, project("run").code] == [2, 2, 2]
    assert [project("promote", *chosen, "--accept-regression").code, project("run").code] == [0, 0]


def test_in_ci_a_damaged_baseline_is_not_taken_for_a_missing_one(project, monkeypatch):
    project.release()
    monkeypatch.setenv("CI", "true")
    damage(project.root / BASELINE, "emptied")

    assert [project("run").code, project("promote").code] == [2, 2]


def test_plain_compare_takes_the_projects_gate_when_asked_and_says_when_it_did_not(project):
    old = project.write("old.txt", project.output(1))
    new = project.write("new.txt", [f"&amp; {project.output(1)[0]}", *project.output(1)[1:]])
    project.write("mteval.toml", "[gate]\nmax_new = { escaped = 0 }\n")
    references = project.root / "corpora/talk/reference.txt"
    plain = ("compare", "--pair", "ja-en", "--ref", references, old, new)

    inside, outside = project(*plain), project.cli(*plain)
    asked = project.cli(*plain, "--project", project.root)

    assert [inside.code, outside.code, asked.code] == [0, 0, 1]
    assert ["--project" in r.stdout + r.stderr for r in (inside, outside, asked)] == [True, False, False]
    assert project(*plain, "--project", ".", "--max-new", "escaped=1").code == 0


@pytest.mark.parametrize(
    ("repeats", "deleted"),
    [
        (range(0, 100, 4), {0, 4}),
        (range(0, 100, 4), {0, 1}),
        (range(1, 100, 4), {41, 42, 43, 44, 45}),
        (range(25), {0, 1}),
        (range(40, 65), {0, 1}),
        (range(40, 65), {40, 41}),
        (range(40, 65), {50, 57}),
        (range(100), {0, 1}),
    ],
)
@pytest.mark.parametrize("worse", [False, True])
def test_repeats_of_a_source_keep_their_own_translations_after_a_deletion(project, repeats, deleted, worse):
    texts = ["はい。" if n in repeats else text for n, text in enumerate(project.sources)]
    project.corpus(texts, project.references)
    old = project.output(1)
    new = [spoiled(line, 4) if worse and n in repeats else line for n, line in enumerate(old)]
    project.release()
    texts, references, old, new = (
        [line for n, line in enumerate(lines) if n not in deleted]
        for lines in (texts, project.references, old, new)
    )
    project.corpus(texts, references)
    project.system(new)

    code, run = project.run()

    truth = sacrebleu.corpus_bleu(new, [references]).score - sacrebleu.corpus_bleu(old, [references]).score
    assert run["comparison"]["metrics"]["bleu"]["delta"] == pytest.approx(truth)
    assert run["comparison"]["changed"] == worse * len(set(repeats) - deleted)
    assert code == int(worse)


def test_mending_the_references_of_repeats_is_no_change_in_the_system(project):
    texts = ["はい。" if n % 4 == 0 else text for n, text in enumerate(project.sources)]
    mended, mixed_up = project.references, list(project.references)
    mixed_up[::4] = [*mended[4::4], mended[0]]
    project.corpus(texts, mixed_up)
    project.system([spoiled(line, 1) for line in mixed_up])
    project.release()
    project.corpus(texts, mended)

    code, run = project.run()

    assert (code, run["comparison"]["changed"]) == (0, 0)


EDITS = {
    "repunctuated": lambda source: source.replace("。", "！"),
    "spaced": lambda source: source.replace("は", "は　"),
    "reworded": lambda source: source.replace("これは", "あちらが").replace("です", "でした"),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(("settings", "emptied"), [("", 10), ("[gate]\nmax_new = { empty = 0 }", 1)])
def test_output_that_broke_where_the_source_was_edited_has_regressed(project, edit, settings, emptied):
    project.write("mteval.toml", settings)
    project.release()
    edited = range(0, 100, 10)
    project.corpus(
        [EDITS[edit](s) if n in edited else s for n, s in enumerate(project.sources)], project.references
    )
    assert project.run()[1]["verdict"] == "pass"
    project.system(["" if n in edited[:emptied] else line for n, line in enumerate(project.output(1))])

    code, run = project.run()

    assert (code, run["verdict"]) == (1, "regressed")
    assert project("compare", run["id"]).code == 1


def test_a_hard_limit_covers_segments_that_were_added(project):
    project.write("mteval.toml", "[gate]\nmax_new = { empty = 0 }")
    project.release()
    project.corpus(sources(103), sentences(103))
    project.system([*project.output(1)[:102], ""])

    assert project.run()[0] == 1


@pytest.mark.parametrize(("segments", "pairs"), [(11, 60), (8, 20)])
def test_a_small_corpus_that_collapses_fails_in_a_large_project(project, segments, pairs):
    project.corpus(sources(segments), sentences(segments))
    for name in ["mine", *range(1, pairs)]:
        project.system(project.output(1), name)
    project.release()
    project.system(project.output(8))

    code, run = project.run("--system", "mine")

    assert (code, run["verdict"], run["comparison"]["broken"]) == (1, "regressed", [])
    assert project("compare", run["id"]).code == 1


@pytest.mark.parametrize(
    "failure", [{"adapter": "command", "command": ["false"]}, {"adapter": "file", "path": "old.txt"}]
)
@pytest.mark.parametrize("narrowed", [(), ("--system", "mine")])
def test_promote_refuses_and_names_a_latest_run_that_failed(project, failure, narrowed):
    _, sound = project.run()
    project.write("old.txt", ["too short"])
    project.define(**failure)
    _, failed = project.run()

    result = project("promote", *narrowed)

    assert (result.code, project.pinned()) == (2, [])
    assert failed["id"] in result.stderr
    assert project("promote", failed["id"], "--accept-regression").code == 2
    assert (project("promote", sound["id"]).code, project.pinned()) == (0, [sound["id"]])


@pytest.mark.parametrize("kind", ["merge conflict", "emptied"])
def test_an_older_run_never_stands_in_for_an_unreadable_one(project, kind):
    project.run()
    _, latest = project.run()
    damage(project.root / latest["path"], kind)

    assert [project("report").code, project("promote").code] == [2, 2]
    assert project.pinned() == []


LEAVING = {
    "system renamed": lambda p: (p.root / "systems/mine.toml").rename(p.root / "systems/ours.toml"),
    "system deleted": lambda p: (p.root / "systems/mine.toml").unlink(),
    "system narrowed": lambda p: p.system(p.output(1), corpora=["other"]),
    "corpus renamed": lambda p: (p.root / "corpora/talk").rename(p.root / "corpora/chat"),
    "corpus parked": lambda p: (p.root / "corpora/talk").rename(p.root / "corpora/_talk"),
    "pair mistyped": lambda p: p.corpus(p.sources, p.references, pair="ka-en"),
}


@pytest.mark.parametrize("change", LEAVING)
def test_a_baseline_that_nothing_runs_stops_the_job_until_it_is_deleted(project, change):
    project.release()
    project.corpus(project.sources, project.references, "other")
    project.system(project.output(1), "second", corpora=["other"])
    LEAVING[change](project)

    result = project("run")

    assert (result.code, len(project.history())) == (2, 1)
    assert BASELINE in result.stderr
    assert project("run", "--system", "second").code == 2
    (project.root / BASELINE).unlink()
    assert project("run").code == 0


def test_a_corpus_that_says_jp_for_japanese_stays_in_the_gate(project):
    project.release()
    project.corpus(project.sources, project.references, pair="jp-en")
    project.system(project.output(4))

    assert project.run()[0] == 1


def test_a_baseline_that_another_system_is_compared_with_is_in_use(project):
    project.release()
    project.system(project.output(4), "next", baseline="mine")

    assert project.run("--system", "next")[0] == 1


def test_a_corpus_that_no_system_runs_is_named(project):
    project.corpus(project.sources, project.references, "forgotten", pair="ka-en")

    result = project("run")

    assert (result.code, "forgotten" in result.stdout + result.stderr) == (0, True)


ENGINE = """
import pathlib, sys, time

def translate(sources):
    if "待って。" in sources and pathlib.Path("hang").exists():
        pathlib.Path("hanging").touch()
        time.sleep(60)
    return [{output!r}] * len(sources)

if __name__ == "__main__":
    print(*translate(sys.stdin.buffer.read().decode().split()), sep="\\n")
"""


@pytest.mark.parametrize(
    "system",
    [
        {"adapter": "command", "command": ["{python}", "engine.py"]},
        {"adapter": "python", "callable": "engine:translate"},
    ],
)
@pytest.mark.parametrize("edited", [False, True])
def test_a_killed_job_is_resumed_only_with_the_same_script(project, system, edited):
    project.corpus(["待って。"], ["please wait at the station"], "wait")
    project.write("engine.py", ENGINE.format(output="please open the small green table"))
    project.define(**system)
    hang = project.write("hang", "")
    with subprocess.Popen([*MTEVAL, "run"], **project.process_options()) as job:
        while job.poll() is None and not (project.root / "hanging").exists():
            time.sleep(0.02)
        job.kill()
    hang.unlink()
    if edited:
        project.write("engine.py", ENGINE.format(output="zebra"))

    result = project.apart("run", "--resume", "--json")

    assert result.returncode == (2 if edited else 0)
    reused = sum(run["reused"] for run in json.loads(result.stdout).get("runs", []))
    assert reused == (0 if edited else 100)


@pytest.mark.parametrize(
    "code",
    [
        "def work(items): os._exit(0)",
        "def work(items): os._exit(1)",
        "def work(items): sys.exit(0)",
        "os._exit(0)",
    ],
)
@pytest.mark.parametrize("role", ["system", "metric"])
def test_a_function_that_ends_its_interpreter_could_not_run(project, code, role):
    project.write("engine.py", f"import os, sys\n{code}\n")
    if role == "system":
        project.define(adapter="python", callable="engine:work")
    else:
        keys = 'callable = "engine:work"\nrange = [0, 1]\nhigher_is_better = true\nversion = "1"'
        project.write("mteval.toml", f"[metrics.external.own]\n{keys}")

    result = project.apart("run", "--json")

    assert result.returncode == 3
    assert [run["verdict"] for run in json.loads(result.stdout)["runs"]] == ["error"]


@pytest.mark.parametrize("hours", [9, -9])
def test_the_run_made_last_is_the_latest_whatever_its_clock_said(project, hours):
    def stamp(run):
        """Rewrite a run as a machine with a wrong clock would have stored it."""
        path = project.root / run["path"]
        wrong = datetime.fromisoformat(run["time"]) + timedelta(hours=hours)
        name = f"{wrong:%Y%m%d-%H%M%S}{run['id'][15:]}"
        text = path.read_text("utf-8").replace(run["time"], wrong.isoformat()).replace(run["id"], name)
        path.unlink()
        project.write(path.with_stem(name), text)
        return name

    made = []
    for wrong_clock in (hours > 0, hours < 0):
        _, run = project.run()
        made.append(stamp(run) if wrong_clock else run["id"])

    assert [run["id"] for run in project.history()] == made
    assert [run["id"] for run in project("report", "--json").json["runs"]] == made[1:]
    assert (project("promote").code, project.pinned()) == (0, made[1:])


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces this limit")
@pytest.mark.parametrize("command", ["history", "check", "run"])
def test_a_small_project_needs_little_address_space(project, command):
    project.run()

    result = project.apart(command, before=["sh", "-c", 'ulimit -v 600000 && exec "$@"', "sh"])

    assert result.returncode == 0, result.stderr


@pytest.mark.filterwarnings("ignore:Segments with no reference")
@pytest.mark.parametrize("blank", ["", " \u3000"])
@pytest.mark.parametrize("at", [0, 41, 99])
def test_a_segment_without_a_reference_is_left_out_of_the_scores_with_a_note(project, blank, at):
    output, references = project.output(1), list(project.references)
    truth = sacrebleu.corpus_bleu(
        output[:at] + output[at + 1 :], [references[:at] + references[at + 1 :]]
    ).score
    references[at] = blank
    project.corpus(project.sources, references)
    project.release()

    code, run = project.run()
    scored = project(
        "score", "--pair", "ja-en", "--ref", "corpora/talk/reference.txt", "out/mine.txt", "--json"
    )
    [compared] = project.compare_files("out/mine.txt", "out/mine.txt", "--json").json["comparisons"]

    assert (code, run["verdict"]) == (0, "pass")
    assert [str(at + 1)] in [note.get("segments") for note in run["grounds"]["notes"]]
    assert [
        run["scores"]["bleu"]["score"],
        scored.json["systems"][0]["scores"]["bleu"]["score"],
        compared["metrics"]["bleu"]["candidate"],
        mteval.score(output, [[line] for line in references], "ja-en")["bleu"].score,
    ] == pytest.approx([truth] * 4)


def test_a_segment_without_a_reference_is_still_checked_for_breakage(project):
    project.write("mteval.toml", "[gate]\nmax_new = { empty = 0 }")
    output = project.output(1)
    project.corpus(project.sources, ["", *project.references[1:]])
    project.release()
    project.system(["", *output[1:]])

    code, run = project.run()

    assert (code, [(b["segment"], b["kind"]) for b in run["comparison"]["broken"]]) == (1, [("1", "empty")])


def test_a_reference_that_is_blank_throughout_is_refused(project):
    project.corpus(project.sources, [""] * 100)

    assert project("run").code == 2

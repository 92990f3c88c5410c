"""A team's week: ranks, costs, labels, one segment's history, pruning and the short log."""

import json

import pytest

import mteval
from tests.files import write_package

ADAPTER = """
from mteval.adapters.base import Adapter, Batch, Identity

class Metered(Adapter, frozen=True, kw_only=True):
    tokens: int
    latency: float = 0.1

    def translate(self, job):
        for n, row in enumerate(job.wanted, 1):
            text = job.corpus.segments[row].references[0]
            yield Batch({row: text}, {"output_tokens": self.tokens}, [self.latency * n])

    def identity(self, root):
        return Identity({})
"""


def night(project, label, wrong=1, empty=()):
    project.system(["" if row in empty else line for row, line in enumerate(project.output(wrong))])
    return project.run("--label", label)[1]["id"]


def test_files_lists_runs_and_the_report_rank_alike(project):
    outputs = {"s": project.output(1), "t": project.output(4), "u": project.output(0)}
    for name, lines in outputs.items():
        project.system(lines, name)
    project("run")

    on_runs = project("rank", "--json").json["systems"]
    on_files = project(
        "rank", "--json", "--pair", "ja-en", "--ref", "corpora/c/r", *(f"out/{n}.txt" for n in outputs)
    )
    on_lists = mteval.rank(outputs, [[reference] for reference in project.references], "ja-en")

    order = [("u", 1, 1), ("s", 2, 2), ("t", 3, 3)]
    for systems in (on_runs, on_files.json["systems"]):
        assert [(system["name"], system["rank"], system["cluster"]) for system in systems] == order
        assert [system["scores"]["chrf"]["low"] for system in systems] == [
            s.scores["chrf"].low for s in on_lists.systems
        ]
    assert "<td>3</td><td>3</td><td>t</td>" in (project.root / "results/report.html").read_text("utf-8")


def test_labels_select_checkpoints_to_rank_compare_and_promote(project):
    ids = [night(project, label, wrong) for label, wrong in (("v1", 4), ("v2", 3), ("v2", 1), ("v3", 2))]

    assert [s["name"] for s in project("rank", "v1", "v2", "v3", "--json").json["systems"]] == [
        "s v2",
        "s v3",
        "s v1",
    ]
    assert [project("compare", *labels).code for labels in (("v1", "v2"), ("v2", "v3"))] == [0, 1]
    assert project("promote", "v2", "--json").json["promoted"][0]["id"] == ids[2]
    assert [run["id"] for run in project("history", "--label", "v2", "--json").json["runs"]] == ids[1:3]
    assert "Did you mean `v2`" in project("promote", "v22").stderr


def test_a_label_that_several_systems_share_compares_each_with_itself(project):
    project.system(project.output(4), "t")
    night(project, "old")
    night(project, "new")

    found = project("compare", "old", "new", "--json")

    assert (found.code, [comparison["changed"] for comparison in found.json["comparisons"]]) == (0, [0, 0])


def test_a_significant_gain_is_called_improved_but_stays_a_pass(project):
    project.release()
    project.system(project.output(0))

    log, (code, run) = project("run").stdout, project.run()

    assert (code, run["verdict"], run["improved"]) == (0, "pass", True)
    files = [
        (project.root / "results" / name).read_text("utf-8")
        for name in ("summary.md", "report.html", "junit.xml")
    ]
    assert all("improved" in text.lower() for text in (log, *files))


@pytest.fixture
def metered(project, tmp_path, monkeypatch):
    write_package(tmp_path / "site", "metered", ADAPTER, "[mteval.adapters]\nmetered = metered:Metered\n")
    monkeypatch.syspath_prepend(tmp_path / "site")

    def define(tokens=10, price=2, latency=0.1, unit="output_tokens"):
        settings = f"tokens = {tokens}\nlatency = {latency}\nprices = {{ {unit} = {price} }}"
        project.write("systems/s.toml", f'adapter = "metered"\npair = "ja-en"\n{settings}')
        return project.run()[1]

    return define


def spending(run, among):
    return [each["subject"] for each in run["grounds"][among] if each["kind"] == "gate.spending"]


def test_a_run_records_its_latency_and_cost(metered, project):
    run = metered()

    assert run["latency"] == {"median": pytest.approx(5.05), "p95": pytest.approx(9.505), "requests": 100}
    assert run["cost"] == pytest.approx(100 * 10 * 2 / 1e6)
    assert metered(unit="characters")["cost"] == pytest.approx(sum(map(len, project.sources)) * 2 / 1e6)
    assert metered(unit="input_tokens")["cost"] is None


def test_a_dearer_or_slower_run_gets_a_note_and_fails_only_a_limit(metered, project):
    metered()
    project("promote")

    noted = metered(price=40, latency=0.5)
    assert (noted["verdict"], spending(noted, "notes")) == ("pass", ["cost", "latency_median", "latency_p95"])

    project.write("mteval.toml", "[gate]\nmax_ratio = { cost = 1.5, latency_p95 = 2 }")
    assert metered(price=2.9, latency=0.19)["verdict"] == "pass"
    failed = metered(price=40)
    assert (failed["verdict"], spending(failed, "reasons")) == ("regressed", ["cost"])
    assert project("compare", failed["id"]).code == 1


def test_a_segments_history_names_the_night_it_broke_although_lines_moved(project):
    ids = [
        night(project, "a"),
        night(project, "b"),
        night(project, "c", empty=[4]),
        night(project, "d", 2, [4]),
    ]
    project.corpus(project.sources[2:], project.references[2:])
    project.system([*project.output(1)[2:4], "", *project.output(1)[5:]])
    project("run")

    [found] = project("history", "--segment", "3", "--json").json["segments"]

    assert [(v["run"], v["runs"], v["event"]) for v in found["versions"]] == [
        (ids[0], 2, "first"),
        (ids[2], 3, "broke"),
    ]
    assert (found["broke"], found["source"]) == (ids[2], project.sources[4])
    project.write("mteval.toml", "withhold_text = true")
    shown = project("history", "--segment", "3").stdout
    assert (project.sources[4] in shown, project.output(1)[4] in shown) == (False, False)


def test_a_segment_broke_when_the_finding_that_it_still_has_arose(project):
    def history(*texts):
        for text in texts:
            project.system([text, *project.output(1)[1:]])
            project("run")
        [found] = mteval.segment_history("1", project.root)
        return [version.event for version in found.versions], found.broke, found.versions[-1].run

    sound = project.output(1)[0]
    events, broke, latest = history(sound, "", f"{sound} {project.sources[0] * 3}")

    assert (events, broke) == (["first", "broke", "broke"], latest)
    assert history(sound)[:2] == (["first", "broke", "broke", "mended"], None)


def test_a_night_on_which_a_segment_failed_does_not_mend_it(project):
    project.write("systems/s.toml", 'adapter = "file"\npair = "ja-en"\npath = "o.jsonl"\nmax_failed = 1')
    lines = [{"src": s, "mt": text} for s, text in zip(project.sources, project.output(1), strict=True)]
    emptied = [lines[0] | {"mt": ""}, *lines[1:]]
    for given in (lines, emptied, lines[1:], emptied):
        project.write("o.jsonl", list(map(json.dumps, given)))
        project("run")

    [found] = mteval.segment_history("1", project.root)

    assert [version.event for version in found.versions] == ["first", "broke", "failed", "changed"]
    assert found.broke == found.versions[1].run


def test_the_log_counts_the_candidates_that_it_has_no_room_for(project):
    files = [project.write(f"{n}.txt", project.output(1 if n < 3 else 4)) for n in range(17)]

    log = project("compare", "--pair", "ja-en", "--ref", "corpora/c/r", *map(str, files))

    assert "14 regressed, 2 passed" in log.stdout
    assert len((log.stdout + log.stderr).splitlines()) <= 25


def test_pruning_spares_baselines_their_runs_and_the_latest(project):
    ids = [night(project, str(n)) for n in range(4)]
    project("promote", ids[0])
    baseline = (project.root / "baselines/s/c.jsonl").read_bytes()
    project.system(["too short"])
    ids.append(project.run()[1]["id"])

    assert project("prune", "--days", "1", "--json").json["removed"] == []
    assert project("prune", "--keep", "1", "--dry-run", "--json").json["removed"] == ids[1:3]
    assert [project("prune", *arguments).code for arguments in ([], ["--keep", "0"], ["--keep", "1"])] == [
        2,
        2,
        0,
    ]

    assert [header.id for header in mteval.history(project.root).runs] == [ids[0], *ids[3:]]
    assert (project.root / "baselines/s/c.jsonl").read_bytes() == baseline


@pytest.mark.parametrize("systems", [1, 12])
def test_the_log_and_the_top_of_the_summary_keep_to_25_lines(project, systems):
    for n in range(1, systems):
        project.system(project.output(4), f"t{n}", 'baseline = "s"\n')
    project("run", "--system", "s")
    project("promote")
    project.system(["", *project.output(4)[1:]])

    log = project("run")

    top = (project.root / "results/summary.md").read_text("utf-8").partition("<details>")[0]
    for text in (log.stdout + log.stderr, top):
        assert len(text.splitlines()) <= 25
        assert all(part in text for part in ("REGRESSED", "bleu fell", project.sources[0]))
    assert "broken segments" in project("run", "--verbose").stdout

"""Every way in reaches the same verdict, and every output shows it."""

import random

import msgspec
import pytest

import mteval
from tests.acceptance.users import junit_statuses, labels, markdown_statuses, sources, spoiled
from tests.files import toml
from tests.projects import sentences

CODES = {"pass": 0, "regressed": 1}
DAMAGES = [
    lambda line, source: "",
    lambda line, source: source,
    lambda line, source: " ".join(line.split()[:2]),
    lambda line, source: f"{line} {line}",
    lambda line, source: f"{line} &amp;",
    lambda line, source: f"<think>hm</think> {line}",
    lambda line, source: spoiled(line, 6),
]


def draw_settings(rng):
    choices = {
        "alpha": [0.01, 0.2],
        "seed": [0, 7],
        "margin": [{"chrf": 3.0}, {"bleu": 0.0, "chrf": 0.0}],
        "max_new": [{"empty": 0}, {"escaped": 1, "untranslated": 2}],
    }
    return {key: rng.choice(values) for key, values in choices.items() if rng.random() < 0.5}


def as_options(settings):
    for key, value in settings.items():
        for item in [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else [value]:
            yield from (f"--{key.replace('_', '-')}", item)


def as_table(settings):
    tables = {key: value for key, value in settings.items() if isinstance(value, dict)}
    plain = {key: value for key, value in settings.items() if key not in tables}
    return f"[gate]\n{toml(**plain)}" + "".join(f"[gate.{k}]\n{toml(**v)}" for k, v in tables.items())


def essentials(comparison):
    figures = ("baseline", "candidate", "low", "high", "p_value", "level", "margin", "regressed")
    return {
        "counts": (comparison["verdict"], comparison["segments"], comparison["changed"]),
        "metrics": {name: [round(m[f], 9) for f in figures] for name, m in comparison["metrics"].items()},
        "broken": [(broken["segment"], broken["kind"]) for broken in comparison["broken"]],
        "breakage": comparison["breakage"],
        "worst": list(comparison["worst"]),
        "reasons": list(comparison["reasons"]),
    }


@pytest.mark.parametrize("seed", range(16))
def test_runs_stored_runs_files_and_lists_get_one_verdict(project, seed):
    rng = random.Random(seed)
    count = rng.choice([12, 40, 90])
    texts, references = sources(count), sentences(count)
    old = [spoiled(line, rng.randrange(3)) for line in references]
    new = [
        spoiled(r, rng.randrange(3)) if rng.random() < 0.3 else o
        for r, o in zip(references, old, strict=True)
    ]
    for side, most in ((old, 2), (new, count // 2 if seed % 2 else 2)):
        for n in rng.sample(range(count), rng.randint(0, most)):
            side[n] = rng.choice(DAMAGES)(side[n], texts[n])
    settings, metrics = draw_settings(rng), rng.choice([["bleu", "chrf"], ["bleu", "chrf", "ter"]])
    project.write("mteval.toml", f"[metrics]\n{toml(names=metrics)}{as_table(settings)}")
    project.corpus(texts, references)
    project.system(old)
    project.release()
    project.system(new)
    files = (project.write("old.txt", old), "out/mine.txt")
    lists = (old, new, [[line] for line in references], "ja-en", texts)

    code, run = project.run()
    commands = {
        "one run": project("compare", run["id"], "--json"),
        "two runs": project("compare", *project.pinned(), run["id"], "--json"),
        "files": project.compare_files(*files, "-m", ",".join(metrics), *as_options(settings), "--json"),
        "files, project": project.compare_files(*files, "--project", ".", "--json"),
    }
    found = {name: result.json["comparisons"][0] for name, result in commands.items()} | {
        "lists": msgspec.to_builtins(mteval.compare(*lists, metrics=metrics, **settings)),
        "lists, project": msgspec.to_builtins(mteval.compare(*lists, project=project.root)),
    }

    status = run["verdict"]
    assert {name: essentials(c) for name, c in found.items()} == dict.fromkeys(
        found, essentials(run["comparison"])
    )
    assert {code, *(result.code for result in commands.values())} == {CODES[status]}
    assert (run["comparison"]["verdict"], bool(run["grounds"]["reasons"])) == (status, status == "regressed")
    project.assert_shows(status, code)
    log = project.compare_files(
        *files, "--project", ".", "--junit", "gate.xml", "--markdown", "gate.md"
    ).stdout
    shown = [
        labels(log),
        junit_statuses(project.root / "gate.xml"),
        markdown_statuses(project.root / "gate.md"),
    ]
    assert shown == [{status}] * 3


@pytest.mark.parametrize(("wrong", "status"), [(0, "pass"), (1, "pass"), (4, "regressed")])
def test_a_planted_change_shows_everywhere(project, wrong, status):
    project.release()
    project.system(project.output(wrong))

    project.assert_shows(status, CODES[status])


def test_a_run_without_a_baseline_is_ungated_everywhere(project):
    project.assert_shows("ungated", 0)


def test_in_ci_it_is_an_error_everywhere_and_can_still_be_promoted(project, monkeypatch):
    monkeypatch.setenv("CI", "true")

    project.assert_shows("error", 2)

    assert project("promote").code == 0
    assert project.run()[1]["verdict"] == "pass"


def test_a_system_that_is_only_tracked_is_ungated_in_ci_too(project, monkeypatch):
    monkeypatch.setenv("CI", "true")
    project.system(project.output(1), gate=False)

    project.assert_shows("ungated", 0)


def test_a_fall_of_a_system_that_is_only_tracked_is_ungated_everywhere(project):
    project.release()
    project.system(project.output(4), gate=False)

    code, run = project.run()

    assert (code, run["verdict"], run["comparison"]["metrics"]["bleu"]["regressed"]) == (0, "ungated", True)
    assert project.statuses_in_files() == {name: {"ungated"} for name in ("junit", "markdown", "page")}
    again = project("compare", run["id"], "--json")
    assert (again.code, again.json["comparisons"][0]["verdict"]) == (0, "ungated")
    assert project("compare", run["baseline"]["id"], run["id"]).code == 1


def test_a_system_that_fails_is_an_error_everywhere(project):
    project.release()
    project.define(adapter="command", command=["false"])

    project.assert_shows("error", 3)


def test_an_output_of_the_wrong_length_is_an_error_everywhere(project):
    project.release()
    project.system(project.output(1)[1:])

    project.assert_shows("error", 2)

"""A job holds few runs and indexes at a time, and its results do not show it."""

import pickle

import pytest
from msgspec.structs import replace

import mteval
from mteval.gate.run import Run
from mteval.metrics.registry import SegmentMetric
from mteval.project import job, runfile, store


def test_results_are_the_same_with_no_room_to_keep_anything(tmp_path, monkeypatch):
    files = {"mteval.toml": "", "source.txt": "Die Katze saß dort.\nDer Hund lief weg.\n"}
    for n, (name, verb) in enumerate({"a": "sat", "b": "stood", "c": "lay"}.items()):
        files[f"{name}.txt"] = f"The cat {verb} over there.\nThe dog ran away.\n"
        files[f"systems/{name}.toml"] = f'adapter = "file"\npair = "de-en"\npath = "{name}.txt"'
        files[f"corpora/{n}/corpus.toml"] = (
            f'pair = "de-en"\nsource = "../../source.txt"\nreferences = ["../../{name}.txt"]'
        )
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    roomy = mteval.run(tmp_path)
    for module, limit in ((job, "_KEPT_CHARACTERS"), (job, "_BATCH_RUNS"), (runfile, "_RUNS_KEPT")):
        monkeypatch.setattr(module, limit, 1)

    cramped = mteval.run(tmp_path)

    assert [(r.header.scores, r.segments) for r in cramped.runs] == [
        (r.header.scores, r.segments) for r in roomy.runs
    ]
    last = cramped.runs[-1].segments
    assert (len(last), last[0].hypothesis) == (2, "The cat lay over there.")
    assert pickle.loads(pickle.dumps(last)) == runfile.read_run(cramped.paths[-1]).segments


def test_a_job_opens_only_its_own_pairs_runs_whatever_their_files_are_called(project, monkeypatch):
    project.system(project.output(2), "s-c")  # Its ids start as those of `s` on `c` do.
    project.release()
    own = next(run for run in mteval.history(project.root).runs if run.system == "s")
    folder = project.root / "results/runs"
    (folder / f"{own.id}.jsonl").rename(folder / "renamed.jsonl")
    (project.root / "baselines/s/c.jsonl").unlink()
    opened = []
    monkeypatch.setattr(store, "read_header", lambda path: opened.append(path) or runfile.read_header(path))

    [run] = mteval.run(project.root, systems=["s"]).runs

    assert "project.same-file" in [note.kind for note in run.header.verdict.notes]
    assert {runfile.read_header(path).system for path in opened if path.exists()} == {"s"}


def scored_names(project, monkeypatch):
    """Tonight's comparison, and the names of the outputs that BLEU and chrF were worked out for."""
    names, evaluate = [], SegmentMetric.evaluate
    with monkeypatch.context() as patch:
        patch.setattr(SegmentMetric, "evaluate", lambda m, out: names.append(out.name) or evaluate(m, out))
        [run] = mteval.run(project.root).runs
    return (run.header.verdict.comparison.metrics, list(run.segments)), names


@pytest.mark.parametrize("change", ["release", "signature", "test set", "absent"])
def test_a_baseline_is_scored_again_unless_its_statistics_are_sure_to_hold(project, monkeypatch, change):
    project.release()
    project.system(project.output(3))
    reused, names = scored_names(project, monkeypatch)
    assert names == ["s", "s"]

    path = project.root / "baselines/s/c.jsonl"
    run = runfile.read_run(path)
    header, lines = run.header, run.segments
    resigned = {name: replace(score, signature="other") for name, score in header.scores.items()}
    changed = {
        "release": Run(replace(header, mteval="0.0.1"), lines),
        "signature": Run(replace(header, scores=resigned), lines),
        "test set": Run(replace(header, fingerprint="other"), lines),
        "absent": Run(header, [replace(line, statistics={}) for line in lines]),
    }
    runfile.write_run(path, changed[change])

    assert scored_names(project, monkeypatch) == (reused, ["s", "s", header.id, header.id])


def test_a_baseline_whose_statistics_were_changed_is_damaged(project):
    project.release()
    path = project.root / "baselines/s/c.jsonl"
    path.write_bytes(path.read_bytes().replace(b'"bleu":[', b'"bleu":[1', 1))

    code, run = project.run()

    assert (code, "damaged" in run["gate_error"]) == (2, True)


def test_statistics_are_stored_for_a_restricted_corpus_but_never_returned(project):
    project.corpus(project.sources, project.references, settings="withhold_text = true")
    project.release()

    result = mteval.run(project.root)

    assert all(line.statistics for line in runfile.read_run(result.paths[0]).segments)
    assert [line.statistics for line in result.runs[0].segments] == [{}] * len(project.sources)

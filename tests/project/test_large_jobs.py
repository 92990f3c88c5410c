"""A job holds few runs and indexes at a time, and its results do not show it."""

import pickle

import mteval
from mteval.project import job, runfile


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

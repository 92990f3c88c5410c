import pytest

from mteval.io.sheets import write_table
from tests.cli.toeic.planted import REFERENCES, SCORES, SEGMENTS, answers_of
from tests.files import write


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "corpora/planted"
    write_table(folder / "learners.csv", ("learner", "score"), SCORES.items())
    rows = [(who, n, text) for who in SCORES for n, text in enumerate(answers_of(int(who[7:])), 1)]
    write_table(folder / "answers.csv", ("learner", "segment", "translation"), rows)
    write_table(
        folder / "marks.csv", ("learner", "segment", "mark"), [(w, n, int(t != "Qqq")) for w, n, t in rows]
    )
    write(folder / "source.txt", [f"文{n}" for n in SEGMENTS])
    write(folder / "ref.txt", REFERENCES)
    (folder / "corpus.toml").write_text(
        'pair = "ja-en"\nsource = "source.txt"\nreferences = ["ref.txt"]\n'
        '[panel]\nlearners = "learners.csv"\nanswers = "answers.csv"\nsimulated = true\n'
    )
    return folder


@pytest.fixture
def scale(cli, corpus, tmp_path):
    assert cli("toeic", "calibrate", corpus, "--output", "scales/scale.json").code == 0
    return tmp_path / "scales/scale.json"


@pytest.fixture
def system(tmp_path):
    return write(tmp_path / "system.txt", answers_of(10))

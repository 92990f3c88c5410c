import json
import shutil

import pytest

from mteval import toeic
from mteval.corpus.files import load_corpus
from mteval.io.files import write_stored
from mteval.toeic.scale import load_scale
from tests.cli.toeic.planted import FIXTURE, loose
from tests.files import write


def test_a_scale_holds_no_learner_and_no_text(scale):
    assert not any(word in scale.read_text() for word in ("person", "Qqq", "sentence", "文"))


def test_a_committed_scale_works_in_another_checkout_without_the_panel(cli, corpus, scale, system, tmp_path):
    clone = tmp_path / "clone"
    for name in ("corpora", "scales"):
        shutil.move(tmp_path / name, clone / name)
    for name in ("learners.csv", "answers.csv"):
        (clone / "corpora/planted" / name).unlink()
    stray = shutil.copy(clone / "scales/scale.json", tmp_path)

    [placed] = cli("toeic", "place", clone / "scales/scale.json", system, "--json").json["placements"]
    assert placed["line_score"] == pytest.approx(600)
    assert "--corpus" in cli("toeic", "place", stray, system).stderr
    assert cli("toeic", "place", stray, system, "--corpus", clone / "corpora/planted").code == 0


def test_a_corpus_may_grow_even_at_the_top(cli, corpus, scale, system):
    for path in (corpus / "source.txt", corpus / "ref.txt", system):
        write(path, ["new", *path.read_text(encoding="utf-8").splitlines(), "newer"])

    [placed] = cli("toeic", "place", scale, system, "--json").json["placements"]
    assert placed["line_score"] == pytest.approx(600)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("ref.txt", "number 5", "no. 5"), ("source.txt", "文5", "別"), ("corpus.toml", "ja-", "de-")],
)
def test_a_scale_refuses_another_corpus(cli, corpus, scale, system, name, old, new):
    (corpus / name).write_text(
        (corpus / name).read_text(encoding="utf-8").replace(old, new), encoding="utf-8"
    )

    result = cli("toeic", "place", scale, system)

    assert (result.code, "was made for" in result.stderr) == (2, True)


def test_a_scale_refuses_another_marking(cli, corpus, scale, system):
    marks = ["--marks", corpus / "marks.csv"]
    cli("toeic", "calibrate", *loose(corpus), "--output", "elsewhere.json")

    assert "made for the marking `checked`" in cli("toeic", "place", scale, *marks).stderr
    assert (
        "made for the marking `checked`" in cli("toeic", "place", scale, system, "--marking", "exact").stderr
    )
    assert "cannot mark translations" in cli("toeic", "place", "elsewhere.json", system).stderr
    assert cli("toeic", "place", scale, *marks, "--marking", "checked").code == 0


def test_the_first_scale_format_opens_whole(cli, corpus, system, tmp_path):
    write_stored(tmp_path / "again.json", load_scale(FIXTURE))

    again, first = json.loads((tmp_path / "again.json").read_text()), json.loads(FIXTURE.read_text())
    again |= again.pop("scoring")
    result = cli("toeic", "place", FIXTURE, system, "--json")

    assert {key: again[key] for key in first} == first | {"format": 2}
    assert [result.json["placements"][0][key] for key in ("score", "placed_as")] == [600, "person"]
    assert "calibrate" in result.stderr


def test_the_second_scale_format_opens_whole(cli, corpus, system, tmp_path):
    fixture = FIXTURE.with_name("scale-2.json")
    write_stored(tmp_path / "again.json", load_scale(fixture))

    [placed] = cli("toeic", "place", fixture, system, "--json").json["placements"]

    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(fixture.read_text())
    assert (placed["score"], placed["placed_as"], placed["beats"]) == (610, "system", 4)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format": 3}, "newer"), ({"segments": []}, "damaged"), ({"rms_error": -1}, "damaged")],
)
def test_a_newer_or_damaged_scale_is_refused(cli, tmp_path, change, message):
    (tmp_path / "s.json").write_text(json.dumps(json.loads(FIXTURE.read_text()) | change))

    assert message in cli("toeic", "plan", "s.json").stderr


def test_repeated_segments_keep_their_own_weights_when_the_lines_move(corpus):
    for name in ("source.txt", "ref.txt"):
        lines = (corpus / name).read_text(encoding="utf-8").splitlines()
        write(corpus / name, [*lines[:5], lines[4], *lines[6:]])
    scale = toeic.calibrate(corpus, marks=corpus / "marks.csv").scale
    for name in ("source.txt", "ref.txt"):
        write(corpus / name, ["new", *(corpus / name).read_text(encoding="utf-8").splitlines()])

    moved = scale.for_corpus(load_corpus(corpus))

    assert {int(s.id) - 1: s.mean for s in moved.segments} == {int(s.id): s.mean for s in scale.segments}

"""A marking by overlap alone gives no score to an output whose faults it cannot see."""

import shutil

import pytest

from mteval import InputError, toeic
from mteval.corpus.files import load_corpus
from mteval.io.text import read_lines
from mteval.toeic.probes import FAULTS
from tests.files import ROOT, write

TRAVEL = ROOT / "corpora/travel"
SOUND = sorted(ROOT.glob("systems/recorded/*/travel.txt"))


def spoilt(kind):
    return [FAULTS[kind](segment.references[0], "en") for segment in load_corpus(TRAVEL).segments]


@pytest.mark.parametrize("marking", ["chrf", "edit"])
def test_reversed_and_shuffled_outputs_get_neither_score_nor_standing(marking):
    scale = toeic.calibrate(TRAVEL, marking=marking, method="all").scale
    outputs = {path.parent.name: read_lines(path) for path in SOUND}
    outputs |= {kind: spoilt(kind) for kind in ("reversed", "shuffled")}

    result = toeic.place(scale, outputs, corpus=TRAVEL)

    *sound, reversed_, shuffled = result.placements
    assert [placement.no_score for placement in sound] == [None] * len(SOUND)
    assert (reversed_.no_score, reversed_.beats, reversed_.standing) == ("unseen-faults", None, None)
    for wrong in (reversed_, shuffled):
        assert (wrong.range, wrong.score, wrong.at_least, wrong.assured) == ("below", None, None, None)
    assert "reversed" not in result.differences
    assert "cannot see" in toeic.statement(result)


def test_lines_that_overlap_does_mark_down_leave_the_score_alone():
    segments = load_corpus(TRAVEL).segments
    partly = [segment.source if n % 5 < 2 else segment.references[0] for n, segment in enumerate(segments)]
    scale = toeic.calibrate(TRAVEL, marking="chrf", method="all").scale

    [placed] = toeic.place(scale, {"partly untranslated": partly}, corpus=TRAVEL).placements

    assert (placed.no_score, placed.range) == (None, "inside")


def test_such_an_output_misses_any_floor_on_a_stored_scale(cli, tmp_path):
    folder = shutil.copytree(TRAVEL, tmp_path / "corpora/travel")
    toeic.calibrate(folder, marking="chrf", method="all", output=folder / "scale.json")
    settings = (folder / "corpus.toml").read_text(encoding="utf-8").partition("[panel]")[0]
    write(folder / "corpus.toml", [settings, 'scale = "scale.json"'])
    write(tmp_path / "mteval.toml", ["[gate]", "min_toeic = 10"])
    (tmp_path / "systems").mkdir()
    write(tmp_path / "systems/mt.toml", ['adapter = "file"', 'pair = "ja-en"', 'path = "mt.txt"'])
    write(tmp_path / "mt.txt", spoilt("shuffled"))

    result = cli("run", "--json")

    assert (result.code, result.json["runs"][0]["toeic"]["no_score"]) == (1, "unseen-faults")


def test_a_paired_comparison_refuses_it():
    with pytest.raises(InputError, match="--marking checked"):
        toeic.paired(TRAVEL, {"mt": spoilt("reversed")}, marking="chrf")

"""The scores that others have published for real systems."""

import csv

import pytest
import sacrebleu

from mteval.corpus.languages import Pair
from mteval.corpus.wmt import read_wmt
from mteval.io.text import read_lines
from mteval.metrics.scoring import score_systems


def published(folder, metric):
    rows = csv.DictReader(read_lines(folder / "published.tsv"), delimiter="\t")
    return {row.get("system") or row["version"]: float(row[metric]) for row in rows}


def scored(cli, pair, folder, systems="systems"):
    files = sorted((folder / systems).glob("*.txt"))
    result = cli("score", "--pair", pair, "--ref", folder / "ref.A.txt", *files, "--json").json
    return {
        metric: {system["name"]: system["scores"][metric]["score"] for system in result["systems"]}
        for metric in ("bleu", "chrf")
    }


def test_wmt23(cli, data):
    for metric, scores in scored(cli, "ja-en", data / "wmt23-ja-en").items():
        assert scores == pytest.approx(published(data / "wmt23-ja-en", metric), abs=0.001)


def test_wmt21(data):
    path = data / "wmt21-xml" / "newstest2021.ja-en.all.xml"
    segments = read_wmt(path.read_bytes(), path, Pair("ja", "en"))
    systems = {name: [segment.hypotheses[name] for segment in segments] for name in segments[0].hypotheses}

    results = score_systems(systems, [segment.references for segment in segments], "ja-en")

    for metric in ("bleu", "chrf"):
        scores = {name: result[metric].score for name, result in results.items()}
        assert scores == pytest.approx(published(data / "wmt21-xml", metric), abs=0.001)


@pytest.mark.parametrize(
    ("pair", "systems"), [("ja-en", "systems"), ("en-ja", "systems"), ("en-ja", "versions")]
)
def test_flores_to_its_one_decimal(cli, data, pair, systems):
    folder = data / f"flores-{pair}"
    expected = published(folder / "versions" if systems == "versions" else folder, "bleu")

    assert scored(cli, pair, folder, systems)["bleu"] == pytest.approx(expected, abs=0.05)


def test_wmt24_paragraphs_in_japanese_score_as_in_sacrebleu(cli, data):
    folder = data / "wmt24-en-ja"
    streams = [read_lines(folder / "ref.A.txt")]
    oracles = {
        "bleu": sacrebleu.BLEU(trg_lang="ja", references=streams),
        "chrf": sacrebleu.CHRF(references=streams),
    }

    for metric, scores in scored(cli, "en-ja", folder).items():
        for name, value in scores.items():
            expected = oracles[metric].corpus_score(read_lines(folder / "systems" / f"{name}.txt"), None)
            assert value == pytest.approx(expected.score, abs=1e-9)

"""`mteval run` on public data gives the figures that were published with it."""

import csv

import pytest

from tests.files import toml


def published(folder):
    with (folder / "published.tsv").open() as file:
        return {row.pop("system"): row for row in csv.DictReader(file, delimiter="\t")}


@pytest.mark.parametrize(
    ("name", "pair", "metrics", "tolerance"),
    [
        ("wmt23-ja-en", "ja-en", ["bleu", "chrf"], 0.001),
        ("wmt21-xml", "ja-en", ["bleu", "chrf"], 0.001),
        ("flores-en-ja", "en-ja", ["bleu"], 0.05),
    ],
)
def test_a_run_gives_every_published_score(project, data, name, pair, metrics, tolerance):
    folder, expected = data / name, published(data / name)
    xml = next(folder.glob("*.xml"), None)
    texts = (
        {"wmt_xml": xml} if xml else {"source": folder / "source.txt", "references": [folder / "ref.A.txt"]}
    )
    project.write("corpora/c/corpus.toml", toml(pair=pair, **texts))
    (project.root / "systems/s.toml").unlink()
    for system in expected:
        output = {"wmt_system": system} if xml else {"path": folder / f"systems/{system}.txt"}
        project.write(f"systems/{system}.toml", toml(adapter="file", pair=pair, **output))

    runs = project("run", "--json").json["runs"]

    found = {(run["system"], m): run["scores"][m]["score"] for run in runs for m in metrics}
    assert found == pytest.approx(
        {(s, m): float(expected[s][m]) for s in expected for m in metrics}, abs=tolerance
    )

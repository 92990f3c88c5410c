"""What a file of units holds besides translations reaches every command's log and JSON."""

import json
import subprocess
import sys

import pytest

CATALOGUE = """\
msgid "Save %s now"
msgstr "%s jetzt speichern"

#, fuzzy
msgid "Close"
msgstr "Zu"

msgid "Open %s"
msgstr "{}"
"""


@pytest.fixture
def mteval(tmp_path):
    (tmp_path / "ref.po").write_text(CATALOGUE.format("%s laden"))
    (tmp_path / "out.po").write_text(
        CATALOGUE.format("Laden").replace('msgid "Save', '#, fuzzy\nmsgid "Save')
    )

    def run(line, piped=""):
        command = [sys.executable, "-m", "mteval", *line.split(), "--json"]
        return subprocess.run(command, cwd=tmp_path, input=piped, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    "line",
    [
        "score --pair en-de --ref ref.po out.po",
        "rank --pair en-de --ref ref.po out.po ref.po",
        "compare --pair en-de --ref ref.po ref.po out.po",
        "run",
    ],
)
def test_fuzzy_units_and_bleu_0_are_noted(mteval, tmp_path, line):
    for name, text in {
        "mteval.toml": "",
        "corpora/app/corpus.toml": 'pair = "en-de"\nreferences = ["../../ref.po"]',
        "systems/mt.toml": 'pair = "en-de"\nadapter = "file"\npath = "out.po"',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    for name in ("ref.po", "out.po"):
        (tmp_path / name).write_text((tmp_path / name).read_text().replace("%s jetzt ", "%s "))

    done = mteval(line)

    for shown in (done.stdout, done.stderr):
        assert "ref.po has 1 unit marked fuzzy" in shown
        assert "out.po has 1 unit marked fuzzy" in shown
        assert "bleu cannot be above 0" in shown


def test_a_piped_catalogue_is_linted_alone_and_findings_name_their_line(mteval):
    done = mteval("lint --pair en-de -", piped=CATALOGUE.format("Laden"))

    result = json.loads(done.stdout)
    [finding] = result["systems"][0]["findings"]
    assert (done.returncode, finding["kind"], finding["segment"], finding["line"]) == (
        1,
        "placeholder",
        "3",
        8,
    )
    assert len(result["notes"]) == 1

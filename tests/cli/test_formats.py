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


@pytest.mark.parametrize(
    ("language", "singular", "forms", "faulty"),
    [
        ("de", "%d file", ["Eine Datei", "%d Dateien"], []),
        ("de", "One file", ["%d Datei", "%d Dateien"], []),
        ("de", "%d file", ["Eine Datei", "Dateien"], ["1[1]"]),
        ("de", "%d file", ["%s Datei", "%d Dateien"], ["1"]),
        ("ar", "%d file", ["لا ملفات", "ملف واحد", "ملفان", "%d ملفات", "%d ملفًا", "ملف"], ["1[5]"]),
        ("fr", "%d file", ["Un fichier", "%d fichiers"], ["1"]),  # It serves 0 too.
        ("ja", "%d file", ["ファイル"], ["1"]),
    ],
)
def test_only_a_plural_form_for_a_single_count_may_spell_it_out(
    cli, tmp_path, language, singular, forms, faulty
):
    entry = f'msgid "{singular}"\nmsgid_plural "%d files"\n'
    path = tmp_path / "out.po"
    path.write_text(entry + "".join(f'msgstr[{n}] "{form}"\n' for n, form in enumerate(forms)), "utf-8")

    [system] = cli("lint", "--pair", f"en-{language}", path, "--json").json["systems"]

    assert [each["segment"] for each in system["findings"] if each["strict"]] == faulty

import subprocess
import sys
import unicodedata

import pytest
import sacrebleu

from mteval import InputError, compare

GOOD = [f"The bus for stop {n} leaves from the east gate." for n in range(40)]
WORSE = [f"A coach to stop {n} goes out at the eastern door." for n in range(40)]
REFERENCES = [[line] for line in GOOD]


def test_deltas_are_sacrebleus():
    found = compare(GOOD, WORSE, REFERENCES, pair="ja-en", metrics=["bleu", "chrf", "ter"])

    assert [result.regressed for result in found.metrics.values()] == [True] * 3
    assert found.metrics["bleu"].delta == pytest.approx(sacrebleu.corpus_bleu(WORSE, [GOOD]).score - 100)
    assert found.metrics["ter"].delta == pytest.approx(sacrebleu.corpus_ter(WORSE, [GOOD]).score)
    assert not compare(WORSE, GOOD, REFERENCES, pair="ja-en").regressed


def test_settings_and_labels_reach_the_gate():
    halves = ["a"] * 20 + ["b"] * 20

    assert not compare(GOOD, WORSE, REFERENCES, "ja-en", margin={"bleu": 100, "chrf": 100}).regressed
    notes = compare(GOOD, WORSE, REFERENCES, "ja-en", documents=halves).grounds.notes
    [figures] = [note.figures for note in notes if note.kind == "gate.too-small"]
    assert (figures["units"], figures["unit"]) == (2, "document")
    assert [part.name for part in compare(GOOD, WORSE, REFERENCES, "ja-en", tags=halves).by_tag] == ["a", "b"]


def test_decomposed_kana_are_no_change():
    lines = ["がぎぐげごを読みます。"] * 10
    decomposed = [unicodedata.normalize("NFD", line) for line in lines]

    assert compare(lines, decomposed, [[line] for line in lines], pair="en-ja").changed == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"candidate": WORSE[:-1]}, "`candidate` has 39"),
        ({"references": [GOOD]}, "one list of references per segment"),
        ({"references": GOOD}, "one list of references per segment"),
        ({"alpha": "5%"}, "alpha"),
        ({"margin": {"blue": 1}}, "Did you mean `bleu`"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        compare(
            **{"baseline": GOOD, "candidate": WORSE, "references": REFERENCES, "pair": "ja-en"} | arguments
        )


def test_a_large_drop_in_too_few_segments_passes_with_a_note():
    good = [f"The bus for stop {n} leaves from the east gate." for n in range(30)]
    worse = ["Nobody here could tell me anything about that."] * 4 + good[4:]
    references = [[line] for line in good]

    fell, rose = (compare(old, new, references, "ja-en") for old, new in ((good, worse), (worse, good)))

    assert not fell.regressed
    assert [note.subject for note in fell.grounds.notes if note.kind == "gate.too-few-differ"] == [
        "bleu",
        "chrf",
    ]
    assert rose.notes == []


def test_choosing_a_tokenizer_keeps_the_projects_metrics(project):
    project.write("mteval.toml", '[metrics]\nnames = ["bleu", "chrf++"]')
    files = ("--ref", "corpora/c/r", "out/s.txt", "corpora/c/r")

    result = project("compare", "--pair", "ja-en", "--project", ".", "--tokenizer", "char", *files, "--json")

    assert list(result.json["signatures"]) == ["bleu", "chrf++"]
    assert "tok:char" in result.json["signatures"]["bleu"]


ON_CORES = """
import sys
from mteval.cli.main import main
from mteval.gate import evaluator
cores = int(sys.argv.pop(1))
evaluator.Evaluator.workers_for = lambda *_: cores
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Workers are forked only on Linux.")
@pytest.mark.parametrize("off", [[], ["--off", "all"]])
def test_two_files_get_one_result_on_any_number_of_cores(project, off):
    project.write("new.txt", ["", *project.output(3)[1:]])
    command = ["compare", "--pair", "ja-en", "--ref", "corpora/c/r", *off, "out/s.txt", "new.txt", "--json"]

    alone, shared = (
        subprocess.run(
            [sys.executable, "-c", ON_CORES, cores, *command], cwd=project.root, capture_output=True
        )
        for cores in "13"
    )

    assert (alone.returncode, shared.returncode, shared.stdout) == (1, 1, alone.stdout)

"""The metric and the check `meaning`: on toy models for the wiring, and on the default ones for sense."""

import shutil
import sys

import numpy as np
import pytest

import mteval
from mteval.engines.workspace import Workspace
from mteval.io.cache import open_cache
from mteval.io.settings import convert_settings
from mteval.meaning.entailment import entailment_model
from mteval.meaning.networks import Network
from mteval.meaning.settings import MeaningSettings
from mteval.meaning.similarity import similarity_model
from mteval.metrics.settings import MetricSettings
from tests.files import toml, write
from tests.models import meaning_toys
from tests.models.meaning_toys import WORDS

LINES = [f"{WORDS[n % 8]} {WORDS[n // 8]} three four." for n in range(24)]
REFERENCES = [[line] for line in LINES]


def settings_of(table):
    return convert_settings({"names": ["meaning"], "meaning": table}, MetricSettings, "The test")


@pytest.fixture(scope="module")
def table(transformers, tmp_path_factory):
    encoder, classifier = (
        str(make(tmp_path_factory.mktemp("toy"))) for make in (meaning_toys.encoder, meaning_toys.classifier)
    )
    return {
        "similarity": {"model": encoder, "pooling": "pooler"},
        "entailment": {"model": classifier, "languages": ["eng"]},
        "dtype": "float32",
    }


@pytest.fixture
def similarity(table):
    return similarity_model(settings_of(table).meaning, Workspace())


@pytest.fixture
def read(monkeypatch):
    """By the class of model, the last text of each input that it has been given."""
    texts, run = {"AutoModel": [], "AutoModelForSequenceClassification": []}, Network.run

    def spy(network, *columns, **options):
        texts[network._head] += columns[-1]
        return run(network, *columns, **options)

    monkeypatch.setattr(Network, "run", spy)
    return texts


@pytest.mark.parametrize("pooling", ["pooler", "mean"])
def test_the_score_equals_plain_library_calls_on_one_text_at_a_time(pooling, table, transformers):
    import torch

    folder = table["similarity"]["model"]
    tokenizer, network = (
        kind.from_pretrained(folder) for kind in (transformers.AutoTokenizer, transformers.AutoModel)
    )

    def embed(text):
        output = network(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        whole = output.pooler_output[0] if pooling == "pooler" else output.last_hidden_state[0].mean(0)
        return whole.detach(), output.hidden_states[2][0, 1:-1].detach()

    def plain(reference, hypothesis):
        (a, first), (b, second) = embed(reference), embed(hypothesis)
        cosines = torch.cosine_similarity(first[:, None], second[None], dim=-1)
        recall, precision = cosines.amax(1).mean(), cosines.amax(0).mean()
        return float(torch.cosine_similarity(a, b, dim=0) + 2 / (1 / recall + 1 / precision)) / 2

    references = [["one two", "five six seven eight"], ["three"], ["two two one four five"]]
    hypotheses = ["five six eight", "three one", "one"]
    settings = settings_of(table | {"similarity": {"model": folder, "pooling": pooling}})

    found = mteval.score(hypotheses, references, "ja-en", metrics=settings)["meaning"]

    best = [
        max(plain(each, text) for each in some) for some, text in zip(references, hypotheses, strict=True)
    ]
    assert found.score == pytest.approx(100 * np.mean(best), abs=1e-3)


def test_a_reference_scores_one_and_nothing_scores_zero(similarity):
    found = similarity.similarities([["one two"]] * 3 + [[]], ["one two", "", " ", "six"])

    assert found.tolist() == pytest.approx([1, 0, 0, 0])


def test_the_end_of_a_text_far_longer_than_the_model_takes_still_counts(table, similarity, read):
    long = "one two three four " * 100
    entailment = entailment_model(settings_of(table).meaning, "en", Workspace())

    same, other = similarity.similarities([[f"{long}five"]] * 2, [f"{long}five", f"{long}eight"])
    plain, negated = entailment.contradictions([[long]] * 2, [f"{long}five", f"{long}not five"], "en")

    assert other < same - 1e-4
    assert plain.probability < 0.2 < 0.8 < negated.probability


def test_bfloat16_stays_close_to_float32_and_a_cpu_without_it_gets_float32(table, similarity, monkeypatch):
    import torch

    def scores(dtype):
        model = similarity_model(settings_of(table | {"dtype": dtype}).meaning, Workspace())
        return model.similarities(REFERENCES, LINES[::-1])

    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)

    assert 0 < abs(scores("bfloat16") - scores("float32")).max() < 0.005
    assert scores("auto").tolist() == scores("float32").tolist()


@pytest.mark.parametrize(("languages", "constant"), [(["en"], "CONTRADICTION_RISE"), ([], "SIMILARITY_FALL")])
def test_a_line_at_the_threshold_is_named_alike_in_either_precision(table, monkeypatch, languages, constant):
    reference, old, new = "one two three", "one two three", "one two not five"

    def settings(dtype):
        return settings_of(
            table | {"dtype": dtype, "entailment": table["entailment"] | {"languages": languages}}
        )

    def worsening(dtype):
        arguments = [[reference]] * 2, [new, old]
        if model := entailment_model(settings(dtype).meaning, "en", Workspace()):
            return -np.diff([each.probability for each in model.contradictions(*arguments, "en")])[0]
        return np.diff(similarity_model(settings(dtype).meaning, Workspace()).similarities(*arguments))[0]

    def named(dtype):
        found = mteval.compare([old], [new], [[reference]], "ja-en", metrics=settings(dtype))
        return any(each.kind == "meaning" for each in found.broken)

    rounded, exact = worsening("bfloat16"), worsening("float32")
    monkeypatch.setattr(f"mteval.checks.meaning.{constant}", (rounded + exact) / 2)

    assert abs(rounded - exact) > 1e-6
    assert named("bfloat16") == named("float32") == (exact > rounded)


def test_each_text_is_read_once_and_a_later_process_reads_only_what_is_new(table, read, tmp_path):
    def scores(hypotheses):
        with open_cache(tmp_path) as cache:
            model, counts = similarity_model(settings_of(table).meaning, Workspace(tmp_path, cache)), []
            found = model.similarities([["one"]] * 3, hypotheses, advance=counts.append)
        assert sum(counts) == 3
        return found.tolist()

    first, later = scores(["two", "two", "six"]), scores(["two", "five", "six"])

    assert read["AutoModel"] == ["one", "two", "six", "one", "five"]
    assert later[::2] == first[::2]


def test_the_signature_follows_the_weights_and_not_the_folder_or_precision(table, similarity, tmp_path):
    copy = shutil.copytree(table["similarity"]["model"], tmp_path / "copy")
    moved = settings_of({"similarity": {"model": "copy", "pooling": "pooler"}}).meaning

    assert similarity_model(moved, Workspace(tmp_path)).signature == similarity.signature
    shutil.copy(f"{table['entailment']['model']}/model.safetensors", copy)
    assert similarity_model(moved, Workspace(tmp_path)).signature != similarity.signature


def test_the_check_reads_only_changed_lines_and_points_at_the_sentence(table, read):
    old = [f"{line} Five six." for line in LINES]
    new = [line.replace("Five six", "Five not six") for line in old[:8]] + old[8:]

    fell, rose = (
        mteval.compare(*sides, list(zip(old)), "ja-en", metrics=settings_of(table), off=["negation"])
        for sides in ((old, new), (new, old))
    )

    assert [(each.segment, each.kind) for each in fell.broken] == [(str(n), "meaning") for n in range(1, 9)]
    assert (fell.breakage["meaning"].regressed, rose.breakage["meaning"].mended, rose.broken) == (True, 8, [])
    assert set(read["AutoModelForSequenceClassification"]) == {"Five six.", "Five not six."}
    [found] = entailment_model(settings_of(table).meaning, "en", Workspace()).contradictions(
        [old[:1]], new[:1], "en"
    )
    assert new[0][slice(*found.span)] == "Five not six."


def test_a_contradiction_that_was_there_before_does_not_hide_a_new_one(table):
    old, new = "One not two. Five six.", "One not two. Five not six."

    found = mteval.compare([old], [new], [["One two. Five six."]], "ja-en", metrics=settings_of(table))

    assert [new[slice(*each.span)] for each in found.broken if each.kind == "meaning"] == ["Five not six."]


def test_the_check_reads_no_inline_code_and_passes_a_reference_that_is_only_one(table, read):
    code = '<x id="1"/>'
    old, new = [f"{code}One two. Five six.", code + "one"], [f"{code}One two. Five not six.", code + "two"]

    found = mteval.compare(old, new, [old[:1], [code]], "ja-en", metrics=settings_of(table))

    assert [new[0][slice(*each.span)] for each in found.broken if each.kind == "meaning"] == ["Five not six."]
    assert set(read["AutoModelForSequenceClassification"]) == {"Five six.", "Five not six."}


def test_a_night_in_a_language_without_entailment_rests_on_similarity_and_says_so(table, read, tmp_path):
    models = "".join(
        f"[metrics.meaning.{name}]\n{toml(**table[name])}" for name in ("similarity", "entailment")
    )
    write(tmp_path / "mteval.toml", f"[metrics]\n{toml(names=['meaning'])}{models}")
    write(tmp_path / "corpora/c/corpus.toml", toml(pair="ja-fi", source="s", references=["r"]))
    write(tmp_path / "corpora/c/s", "".join(f"文{n}\n" for n in range(24)))
    write(tmp_path / "systems/s.toml", toml(adapter="file", pair="ja-fi", path="out"))
    for name in ("corpora/c/r", "out"):
        write(tmp_path / name, "\n".join(LINES) + "\n")
    mteval.run(tmp_path)
    mteval.promote(tmp_path)
    write(tmp_path / "out", "\n".join(["eight seven six five", *LINES[1:]]) + "\n")
    read["AutoModel"].clear()

    [run] = mteval.run(tmp_path).runs

    verdict = run.header.verdict
    [note] = [note for note in verdict.notes if note.kind == "meaning.similarity-alone"]
    assert "Finnish" in mteval.sentence(note)
    assert [(f.segment, f.problem) for f in verdict.comparison.broken if f.kind == "meaning"] == [
        ("1", "drifted")
    ]
    assert read == {"AutoModel": [LINES[0], "eight seven six five"], "AutoModelForSequenceClassification": []}


def test_a_model_of_the_wrong_kind_is_refused(table):
    wrong = settings_of(table | {"entailment": {"model": table["similarity"]["model"], "languages": ["en"]}})

    with pytest.raises(mteval.InputError, match="classifier"):
        mteval.compare(LINES, LINES[::-1], REFERENCES, "ja-en", metrics=wrong)


def test_a_model_that_cannot_be_fetched_names_the_command_that_fetches_it(transformers, monkeypatch):
    def offline(*arguments, **options):
        raise OSError("no connection")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)

    with pytest.raises(mteval.RunError, match="hf download sentence-transformers/LaBSE --revision abc"):
        mteval.score(LINES, REFERENCES, "ja-en", metrics=settings_of({"similarity": {"revision": "abc"}}))


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)

    with pytest.raises(mteval.RunError, match=r'pip install "\.\[meaning\]"'):
        mteval.score(LINES, REFERENCES, "ja-en", metrics="meaning")


@pytest.mark.parametrize(("name", "key"), [("similarity", "pooling"), ("entailment", "languages")])
def test_another_model_must_be_described(name, key):
    with pytest.raises(mteval.InputError, match=key):
        settings_of({name: {"model": "someone/else"}})


def test_an_external_metric_called_meaning_keeps_its_name_and_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    command = [sys.executable, "-c", "import sys\nfor line in sys.stdin: print(0.25)"]
    mine = {
        "command": command,
        "range": [0, 1],
        "higher_is_better": True,
        "version": "1",
        "needs_source": False,
    }
    settings = convert_settings({"external": {"meaning": mine}}, MetricSettings, "The test")

    assert (
        mteval.compare(LINES, LINES[::-1], REFERENCES, "ja-en", metrics=settings).metrics["meaning"].candidate
        == 0.25
    )


def test_the_default_models_tell_a_paraphrase_from_other_words_and_from_a_reversal(transformers):
    cases = {
        "en": (
            "The shop opens on Sundays.",
            "On Sunday the store is open.",
            "The shop never opens on Sundays.",
        ),
        "ja": (
            "この店は日曜日も開いています。",
            "日曜もこのお店は営業中です。",
            "この店は日曜日には開いていません。",
        ),
    }
    workspace = Workspace()
    for language, (reference, paraphrase, reversal) in cases.items():
        entailment = entailment_model(MeaningSettings(), language, workspace)
        similarity = similarity_model(MeaningSettings(), workspace)

        kept, lost = entailment.contradictions([[reference]] * 2, [paraphrase, reversal], language)
        near, far = similarity.similarities([[reference]] * 2, [paraphrase, "The cat sat on the mat."])

        assert kept.probability < 0.1 < 0.8 < lost.probability
        assert near > far + 0.2

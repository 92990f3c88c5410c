import json
import re
import shutil

import pytest

from mteval.errors import InputError, RunError
from tests.adapters.contract import AdapterContract, make_adapter, make_job, outputs_of
from tests.models.conftest import SENTENCES, T5, TO_GERMAN

NUMERALS = ["三 一 五", "二", "四 二"]
ENGLISH = ["three one five", "two", "four two"]


@pytest.fixture(scope="module")
def opus(convert, marian):
    return convert(marian, "source.spm", "target.spm")


@pytest.fixture(scope="module")
def multilingual(convert, nllb):
    return convert(nllb, "sentencepiece.bpe.model")


@pytest.fixture
def copy(opus, tmp_path):
    return shutil.copytree(opus, tmp_path / "mine")


@pytest.fixture
def translate(tmp_path):
    def run(sources, model, pair="ja-en", **settings):
        return outputs_of(
            make_adapter("ctranslate2", model=str(model), **settings), make_job(sources, tmp_path, pair=pair)
        )

    return run


class TestContract(AdapterContract):
    pair = "en-de"
    sources = ("Good morning.", "Yes.", "The old house is very small.", "Yes.")

    @pytest.fixture(autouse=True)
    def _model(self, t5_converted):
        self.model = str(t5_converted)

    def build(self, job):
        return make_adapter("ctranslate2", model=self.model, prefix=TO_GERMAN, batch_size=2)


def test_t5_agrees_with_the_library_called_with_the_transformers_tokenizer(
    transformers, t5_converted, translate
):
    import ctranslate2

    tokenizer, translator = (
        transformers.AutoTokenizer.from_pretrained(T5),
        ctranslate2.Translator(str(t5_converted)),
    )
    inputs = [tokenizer.convert_ids_to_tokens(tokenizer.encode(TO_GERMAN + text)) for text in SENTENCES]
    direct = [translator.translate_batch([tokens])[0].hypotheses[0] for tokens in inputs]

    outputs = translate(SENTENCES, t5_converted, prefix=TO_GERMAN, batch_size=3)

    assert outputs == [tokenizer.decode(tokenizer.convert_tokens_to_ids(tokens)) for tokens in direct]
    assert "Bahnhof" in outputs[0]


def test_opus_mt_uses_a_sentencepiece_model_for_each_side_and_a_whole_tag(translate, opus):
    assert translate(NUMERALS, opus, source_tags=[">>en<<"]) == ENGLISH
    assert translate(NUMERALS, opus, source_tags=[">>de<<"]) == ["drei eins fünf", "zwei", "vier zwei"]


@pytest.mark.parametrize(
    ("code", "expected"), [("eng_Latn", "three one five"), ("deu_Latn", "drei eins fünf")]
)
def test_nllb_is_given_its_target_tag_which_is_dropped_from_the_output(
    translate, multilingual, code, expected
):
    assert translate(NUMERALS, multilingual, source_tags=["jpn_Jpan"], target_tags=[code])[0] == expected


@pytest.fixture
def inputs(monkeypatch):
    """The tokens that reach the library."""
    from ctranslate2 import Translator

    seen, original = [], Translator.translate_batch
    monkeypatch.setattr(
        Translator,
        "translate_batch",
        lambda self, batch, **options: seen.extend(batch) or original(self, batch, **options),
    )
    return seen


def test_nllb_reads_the_tokens_that_its_own_tokenizer_makes(
    transformers, nllb, multilingual, translate, inputs
):
    tokenizer = transformers.AutoTokenizer.from_pretrained(nllb, src_lang="jpn_Jpan")

    translate(["三 一"], multilingual, source_tags=["jpn_Jpan"], target_tags=["eng_Latn"])

    assert inputs == [tokenizer.convert_ids_to_tokens(tokenizer.encode("三 一"))]


@pytest.mark.parametrize(
    ("config", "settings", "ending"),
    [
        pytest.param({}, {}, ["</s>"], id="from transformers"),
        pytest.param({"add_source_eos": True}, {}, [], id="from Marian or Fairseq"),
        pytest.param({"decoder_start_token": "<s>"}, {}, [], id="from OpenNMT"),
        pytest.param({}, {"end_token": False}, [], id="by the user's word"),
    ],
)
def test_the_source_gets_an_end_token_only_where_it_needs_ours(
    translate, copy, inputs, config, settings, ending
):
    path = copy / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | config))

    translate(["二"], "mine", source_tags=[">>en<<"], max_output_tokens=9, **settings)

    assert inputs == [[">>en<<", "▁二", *ending]]


def test_an_old_model_without_a_config_asks_about_the_end_token(translate, copy):
    (copy / "config.json").unlink()

    with pytest.raises(InputError, match="Set `end_token"):
        translate(NUMERALS, "mine", source_tags=[">>en<<"])


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ({"pair": "ja-tlh"}, "Name its target language"),
        ({"pair": "ja_Latn-en"}, "Name its source language"),
        ({"source_tags": ["jpn_Jpan"], "target_tags": ["eng_latn"]}, "Did you mean `eng_Latn`"),
    ],
)
def test_nllb_never_guesses_a_language(translate, multilingual, tags, message):
    with pytest.raises(InputError, match=message):
        translate(NUMERALS, multilingual, **tags)


@pytest.mark.parametrize("settings", [{"pair": "ja-fr"}, {"prefix": ">>en<< "}])
def test_a_multilingual_opus_mt_needs_its_tag_whole(translate, opus, settings):
    with pytest.raises(InputError, match="source_tags"):
        translate(NUMERALS, opus, **settings)


@pytest.mark.parametrize("beam_size", [1, 4])
def test_a_cut_output_fails(translate, opus, beam_size):
    cut, *rest = translate(NUMERALS, opus, source_tags=[">>en<<"], max_output_tokens=3, beam_size=beam_size)

    assert "cut off at 3 tokens" in cut.reason
    assert rest == ENGLISH[1:]


def test_a_long_input_fails_alone(translate, opus):
    long, *rest = translate(NUMERALS, opus, source_tags=[">>en<<"], max_input_tokens=4)

    assert re.findall(r"\d+", long.reason) == ["5", "4"]
    assert rest == ENGLISH[1:]


def test_an_input_beyond_the_models_positions_is_never_truncated(translate, opus):
    with pytest.raises(RunError, match="position"):
        translate(["一 " * 1100], opus, source_tags=[">>en<<"], max_input_tokens=2000)


def test_identity_follows_a_sentencepiece_model_outside_the_folder(translate, copy, tmp_path):
    (copy / "source.spm").rename(tmp_path / "ja.model")
    settings = {"source_sentencepiece": "ja.model", "source_tags": [">>en<<"]}
    adapter = make_adapter("ctranslate2", model="mine", **settings)
    before = adapter.identity(tmp_path)
    assert translate(NUMERALS, "mine", **settings) == ENGLISH

    shutil.copy(copy / "target.spm", tmp_path / "ja.model")

    assert before.pins_model
    assert adapter.identity(tmp_path) != before


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("model.bin", RunError, "mine could not be loaded"),
        ("source.spm", InputError, "is not a SentencePiece model"),
        ("config.json", RunError, "config.json could not be read"),
    ],
)
@pytest.mark.parametrize("content", ["", "version https://git-lfs.github.com/spec/v1\n"])
def test_a_damaged_file_is_named(translate, copy, name, content, error, message):
    (copy / name).write_text(content)

    with pytest.raises(error, match=message):
        translate(NUMERALS, "mine", source_tags=[">>en<<"])


def test_with_reuse_a_run_translates_again_only_when_the_model_changes(cli, copy, tmp_path):
    files = {
        "mteval.toml": "",
        "systems/mine.toml": 'adapter = "ctranslate2"\npair = "ja-en"\nmodel = "mine"\n'
        'source_tags = [">>en<<"]\nreuse = true',
        "corpora/numerals/corpus.toml": 'pair = "ja-en"\nsource = "ja.txt"\nreferences = ["en.txt"]',
        "corpora/numerals/ja.txt": "\n".join(NUMERALS),
        "corpora/numerals/en.txt": "\n".join(ENGLISH),
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n", encoding="utf-8")

    first, second = (cli("run", "--json").json["runs"][0] for _ in range(2))
    with (copy / "model.bin").open("ab") as weights:
        weights.write(b"\0")
    third = cli("run", "--json").json["runs"][0]

    assert first["scores"]["chrf"]["score"] == pytest.approx(100)
    assert [(run["translated"], run["reused"]) for run in (first, second, third)] == [(3, 0), (0, 3), (3, 0)]

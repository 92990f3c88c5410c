"""What holds for a model whether transformers or CTranslate2 runs it."""

import json
import shutil

import pytest

import mteval
from mteval.errors import InputError
from tests.adapters.contract import make_adapter, make_job, outputs_of
from tests.models import toys
from tests.models.conftest import SENTENCES, T5, TO_GERMAN

NUMERALS = ["三 一 五", "二"]
TRANSLATIONS = {"ja-en": ["three one five", "two"], "ja-de": ["drei eins fünf", "zwei"]}


@pytest.fixture(params=["transformers", "ctranslate2"])
def t5(request, t5_converted):
    model = T5 if request.param == "transformers" else str(t5_converted)
    return lambda **settings: make_adapter(request.param, model=model, **{"prefix": TO_GERMAN} | settings)


def translated(adapter, model, pair, **settings):
    return outputs_of(
        make_adapter(adapter, model=str(model), **settings), make_job(NUMERALS, model, pair=pair)
    )


def test_a_paragraph_comes_out_as_its_sentences_do(t5, tmp_path):
    sentences = [SENTENCES[0], SENTENCES[2], SENTENCES[3]]

    *apart, whole = outputs_of(t5(), make_job([*sentences, " ".join(sentences)], tmp_path, pair="en-de"))

    assert whole == " ".join(apart)


def test_tokens_are_counted_as_the_tokenizer_counts_them(t5, transformers, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)

    [batch] = t5().translate(make_job(SENTENCES[:1], tmp_path, pair="en-de"))

    texts = {"input_tokens": TO_GERMAN + SENTENCES[0], "output_tokens": batch.outputs[0]}
    assert batch.usage == {unit: len(tokenizer.encode(text)) for unit, text in texts.items()}
    assert len(batch.latencies) == 1


def test_an_unknown_token_is_a_finding(t5, tmp_path):
    sources = ["The sign says 寿司 in red."]

    outputs = outputs_of(t5(), make_job(sources, tmp_path, pair="en-de"))

    assert "garbled" in [finding.kind for finding in mteval.lint(outputs, sources, "en-de")]


@pytest.mark.parametrize("pair", TRANSLATIONS)
def test_opus_mt_and_nllb_get_their_tags_from_the_pair(convert, marian, nllb, pair):
    for model, files in ((marian, ["source.spm", "target.spm"]), (nllb, ["sentencepiece.bpe.model"])):
        assert translated("transformers", model, pair) == TRANSLATIONS[pair]
        assert translated("ctranslate2", convert(model, *files), pair) == TRANSLATIONS[pair]


@pytest.mark.parametrize("languages", [25, 50])
def test_mbart_translates_whole_into_the_pairs_language(convert, transformers, tmp_path, languages):
    model = toys.mbart(tmp_path, languages)
    converted = convert(model, "sentencepiece.bpe.model")
    config = json.loads((converted / "config.json").read_text())

    for pair, expected in TRANSLATIONS.items():
        assert translated("transformers", model, pair) == expected
        # The converter writes null for either, unless the model's configuration names mBART-50's tokenizer.
        for start in [None] if languages == 25 else [None, "</s>"]:
            (converted / "config.json").write_text(json.dumps(config | {"decoder_start_token": start}))
            assert translated("ctranslate2", converted, pair) == expected
    tags = {"source_tags": ["ja_XX"], "target_tags": ["en_XX"]}
    assert translated("ctranslate2", converted, "ja-de", **tags) == TRANSLATIONS["ja-en"]
    for adapter, folder in (("transformers", model), ("ctranslate2", converted)):
        with pytest.raises(InputError, match="zh-Hant"):
            translated(adapter, folder, "ja-zh_Hant")


def test_madlads_tag_is_set_from_the_pair_or_the_model_is_refused(convert, marian, tmp_path):
    """The toy OPUS-MT, with its tags spelt as MADLAD's are."""
    converted = convert(marian, "source.spm", "target.spm")
    model = shutil.copytree(marian, tmp_path / "model")
    for path in (converted / "shared_vocabulary.json", model / "vocab.json"):
        path.write_text(path.read_text().replace(">>en<<", "<2en>").replace(">>de<<", "<2de>"))
    settings = json.loads((model / "tokenizer_config.json").read_text())
    settings["added_tokens_decoder"] |= {"2": {"content": "<2en>"}, "3": {"content": "<2de>"}}
    (model / "tokenizer_config.json").write_text(json.dumps(settings))

    for adapter, folder in (("transformers", model), ("ctranslate2", converted)):
        assert {pair: translated(adapter, folder, pair) for pair in TRANSLATIONS} == TRANSLATIONS
        with pytest.raises(InputError, match="target language"):
            translated(adapter, folder, "ja-fr")

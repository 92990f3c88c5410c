import json
import re
import shutil

import pytest

from mteval.adapters.base import Failure
from mteval.engines.models import TransformerModel
from mteval.errors import InputError, RunError
from tests.adapters.contract import AdapterContract, make_adapter, make_job, outputs_of
from tests.models.conftest import CHAT, SENTENCES, T5, TO_GERMAN

pytestmark = pytest.mark.usefixtures("transformers")

NUMERALS = ["三 一 五", "二", "四 二"]


@pytest.fixture
def translate(tmp_path):
    def run(sources, model, pair="en-de", **settings):
        adapter = make_adapter("transformers", model=str(model), **settings)
        return outputs_of(adapter, make_job(sources, tmp_path, pair=pair))

    return run


@pytest.fixture
def copy(marian, tmp_path):
    return shutil.copytree(marian, tmp_path / "models" / "mine")


class TestContract(AdapterContract):
    pair = "en-de"
    sources = ("Good morning.", "Yes.", "The old house is very small.", "Yes.")

    def build(self, job):
        return make_adapter("transformers", model=T5, prefix=TO_GERMAN, batch_size=2)


@pytest.mark.parametrize("beam_size", [1, 3])
def test_t5_agrees_with_the_library_called_on_each_sentence(transformers, translate, beam_size):
    tokenizer = transformers.AutoTokenizer.from_pretrained(T5)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(T5)
    inputs = [tokenizer(TO_GERMAN + sentence, return_tensors="pt") for sentence in SENTENCES]
    direct = [network.generate(**each, num_beams=beam_size, max_new_tokens=99)[0] for each in inputs]

    outputs = translate(SENTENCES, T5, prefix=TO_GERMAN, beam_size=beam_size, batch_size=3)

    assert outputs == [tokenizer.decode(tokens, skip_special_tokens=True) for tokens in direct]
    assert "Bahnhof" in outputs[0]


def test_a_padded_batch_of_chats_agrees_with_the_librarys_pipeline(transformers, translate):
    sources, prompt = ["France", "the United Kingdom"], "What is the capital of {source}? Answer in one word."
    chat = transformers.pipeline("text-generation", CHAT, dtype="float32", do_sample=False, max_new_tokens=60)
    direct = [chat([{"role": "user", "content": prompt.format(source=source)}]) for source in sources]

    outputs = translate(sources, CHAT, prompt=prompt, dtype="float32", max_output_tokens=60)

    assert outputs == [reply[0]["generated_text"][-1]["content"].strip() for reply in direct]
    assert "Paris" in outputs[0]


def test_a_chat_models_reasoning_is_dropped_and_must_end(transformers, translate, monkeypatch):
    encode = transformers.AutoTokenizer.from_pretrained(CHAT).encode
    replies = [encode("<think>A greeting.</think>\nHallo"), encode("<think>Let me"), None]
    monkeypatch.setattr("mteval.adapters.transformers.generate", lambda *arguments: replies)

    finished, thinking, cut = translate(["Hello", "Hello", "Hello"], CHAT)

    assert finished == "Hallo"
    assert "reasoning" in thinking.reason
    assert "cut off" in cut.reason


def test_opus_mt_takes_its_target_tag_as_a_prefix(translate, marian):
    assert translate(NUMERALS, marian, prefix=">>en<< ") == ["three one five", "two", "four two"]
    assert translate(NUMERALS, marian, prefix=">>de<< ") == ["drei eins fünf", "zwei", "vier zwei"]


@pytest.mark.parametrize(
    ("code", "expected"), [("eng_Latn", "three one five"), ("deu_Latn", "drei eins fünf")]
)
def test_nllb_translates_into_the_language_that_is_named(translate, nllb, code, expected):
    assert translate(NUMERALS, nllb, source_language="jpn_Jpan", target_language=code)[0] == expected


@pytest.mark.parametrize(
    ("languages", "message"),
    [
        ({"pair": "tlh-en"}, "needs `source_language`"),
        ({"source_language": "jpn_Jpan", "target_language": "eng_latn"}, "Did you mean `eng_Latn`"),
    ],
)
def test_nllb_never_guesses_a_language(translate, nllb, languages, message):
    with pytest.raises(InputError, match=message):
        translate(NUMERALS, nllb, **languages)


def test_m2m100s_codes_name_the_tokens_that_start_its_targets(transformers, marian, nllb):
    tokenizer = transformers.M2M100Tokenizer(
        str(marian / "vocab.json"), str(marian / "source.spm"), tgt_lang="ja"
    )
    model = TransformerModel("m2m100", tokenizer, transformers.AutoModelForSeq2SeqLM.from_pretrained(nllb))

    assert model.is_multilingual
    assert model.language_tokens()["ja"] == tokenizer(text_target="一").input_ids[0]


@pytest.mark.parametrize("tag", ["", ">>eng<< "])
def test_a_multilingual_opus_mt_needs_one_of_its_own_tags(translate, marian, tag):
    with pytest.raises(InputError, match=">>en<<"):
        translate(NUMERALS, marian, "ja-fr", prefix=tag)


@pytest.mark.parametrize("beam_size", [1, 4])
def test_a_cut_output_fails_though_marian_would_force_an_end_token(translate, marian, beam_size):
    assert json.loads((marian / "generation_config.json").read_text())["forced_eos_token_id"] == 0

    cut, short, just = translate(NUMERALS, marian, prefix=">>en<< ", max_output_tokens=3, beam_size=beam_size)

    assert "cut off at 3 tokens" in cut.reason
    assert (short, just) == ("two", "four two")


def test_an_input_too_long_for_the_network_fails_alone_whatever_the_setting(translate, marian):
    long, short = translate(["一 " * 70, "二"], marian, prefix=">>en<< ", max_input_tokens=999)

    assert re.findall(r"\d+", long.reason) == ["72", "64"]
    assert short == "two"


def test_t5_is_not_given_more_than_its_tokenizer_allows(translate):
    assert isinstance(translate(["word " * 600], T5)[0], Failure)


def test_a_model_that_would_sample_gives_the_same_output_every_night(translate, copy):
    path = copy / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"do_sample": True, "temperature": 50.0}))

    assert translate(NUMERALS, "models/mine", prefix=">>en<< ") == ["three one five", "two", "four two"]


@pytest.mark.parametrize("settings", [{"prompt": "Say {source}"}, {"target_language": "German"}])
def test_a_key_that_the_model_would_ignore_is_refused(translate, marian, settings):
    with pytest.raises(InputError, match="would have no effect"):
        translate(NUMERALS, marian, **settings)


def test_identity_follows_the_weights_and_settings_but_not_the_place_or_time(copy, tmp_path):
    def identity(root=tmp_path, **settings):
        return make_adapter("transformers", model="models/mine", **settings).identity(root)

    before = identity()
    shutil.copytree(copy, tmp_path / "runner" / "models" / "mine", copy_function=shutil.copy)
    assert before.pins_model
    assert identity(tmp_path / "runner") == before
    assert identity(beam_size=2) != before

    weights = copy / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    assert identity() != before


def test_a_hub_models_identity_is_its_commit(tmp_path):
    facts = make_adapter("transformers", model=T5).identity(tmp_path).facts

    assert len(bytes.fromhex(facts["files"])) == 20


def test_damaged_weights_are_reported(translate, copy):
    (copy / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")

    with pytest.raises(RunError, match="models/mine could not be loaded"):
        translate(NUMERALS, "models/mine")


def test_missing_weights_are_not_left_random(translate, copy):
    path = copy / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"encoder_layers": 2}))

    with pytest.raises(InputError, match="lacks 16 of its weights"):
        translate(NUMERALS, "models/mine")


def test_a_model_saved_without_its_tokenizer_is_refused(transformers, translate, tmp_path):
    config = transformers.T5Config(d_model=8, d_ff=8, d_kv=4, num_layers=1, num_heads=2, vocab_size=200)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path / "bare")

    with pytest.raises(InputError, match="has no tokenizer files"):
        translate(NUMERALS, "bare")

import random

import pytest

from mteval.errors import InputError, RunError
from mteval.toefl.model_reading import Item, answer_questions, difference
from mteval.toefl.reader import build_reader
from mteval.toefl.reader_settings import ReaderSettings
from scripts.benchmarks.reader import belebele, versions
from tests.models.conftest import CHAT

pytestmark = pytest.mark.usefixtures("transformers")

FLAN = "google/flan-t5-base"
COLOURS = ("black", "white", "brown", "grey")


@pytest.fixture(scope="module")
def flan(transformers, tmp_path_factory):
    return build_reader(ReaderSettings(model=FLAN), tmp_path_factory.mktemp("project"))


def choices(reader, items):
    chosen = {position: choice for batch in reader.choose(items) for position, choice in batch.items()}
    return [chosen[position] for position in range(len(items))]


def test_the_answer_follows_the_passage(flan):
    items = [
        Item("it", f"Mia has a {colour} cat.", "What colour is Mia's cat?", COLOURS) for colour in COLOURS
    ]

    assert choices(flan, items) == [0, 1, 2, 3]


def test_flan_t5_does_better_on_belebele_with_the_passage_than_with_half_of_it_or_none(flan, data):
    study, rng = belebele(data, count=5, seed=0), random.Random(0)

    whole, half, blind = (answer_questions(flan, study.passages, each, {}) for each in versions(study, rng))

    assert difference(whole, blind).delta > 20
    assert difference(whole, half).delta > 0


def test_a_chat_model_chooses_in_a_padded_batch_as_the_bare_network_does_alone(transformers, tmp_path):
    reader = build_reader(ReaderSettings(model=CHAT, dtype="float32"), tmp_path)
    items = [Item("it", "The cat is grey. " * n, "What colour is the cat?", COLOURS[n:]) for n in range(3)]
    tokenizer = transformers.AutoTokenizer.from_pretrained(CHAT)
    network = transformers.AutoModelForCausalLM.from_pretrained(CHAT, dtype="float32")
    direct = []
    for item in items:
        chat = [{"role": "user", "content": item.prompt(reader.instruction)}]
        tokens = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        odds = network(**tokens).logits[0, -1].softmax(-1)
        letters = [odds[tokenizer.convert_tokens_to_ids([c, f"Ġ{c}"])].sum().item() for c in "ABCD"]
        direct.append(letters.index(max(letters[: len(item.options)])))

    assert choices(reader, items) == direct


def test_an_english_model_is_refused_as_a_reader_of_japanese(flan):
    item = Item("it", "猫は黒い。", "猫は何色ですか。", ("黒", "白"))

    with pytest.raises(InputError, match="cannot read this study: its vocabulary lacks 100%"):
        choices(flan, [item])


def test_a_long_passage_is_never_truncated(flan):
    item = Item("question 1 of cats", "The cat is black. " * 120, "What colour is the cat?", COLOURS)

    with pytest.raises(RunError, match=r"question 1 of cats takes \d+ tokens.*at most 512"):
        choices(flan, [item])

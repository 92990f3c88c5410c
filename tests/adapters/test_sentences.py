"""How local models are given paragraphs, with a stand-in whose tokens are characters."""

import pytest

from mteval.adapters.base import Failure
from mteval.adapters.local import translate_by_length
from tests.adapters.contract import make_job


def batches(sources, pair="en-de", split=True, limit=99):
    def translate(batch, texts):
        return [(Failure("cut") if "!" in tokens else f"[{''.join(tokens)}]", 3) for tokens in batch]

    job, options = make_job(sources, None, pair=pair), {"split": split, "limit": limit, "batch_size": 2}
    return list(translate_by_length(job, lambda texts, _: list(map(list, texts)), translate, **options))


def outputs(sources, **options):
    found = sorted(pair for batch in batches(sources, **options) for pair in batch.outputs.items())
    assert [position for position, _ in found] == list(range(len(sources)))
    return [output for _, output in found]


@pytest.mark.parametrize(
    ("pair", "source", "output"),
    [
        ("en-de", "Dr. Sato left.  Why? Ask.", "[Dr. Sato left.] [Why?] [Ask.]"),
        ("en-ja", "Go. Now.", "[Go.][Now.]"),
        ("ja-en", "行く。来る。", "[行く。] [来る。]"),
        ("en-de", "Title\r\n\r\nText. More.", "[Title]\n\n[Text.] [More.]"),
        ("ja-en", "<b>行く。</b>", "[<b>行く。</b>]"),
        ("en-de", "... Go. ***", "[... Go. ***]"),
        ("en-de", " \n", ""),
    ],
)
def test_sentences_are_translated_apart_and_joined_as_the_target_writes_them(pair, source, output):
    assert outputs([source], pair=pair) == [output]


def test_splitting_can_be_turned_off():
    assert outputs(["Go. Now."], split=False) == ["[Go. Now.]"]


def test_the_limit_is_on_each_sentence_and_one_that_fails_fails_its_segment():
    fits, long, cut = outputs(["One. Two. Six.", "One. Three.", "One. No!"], limit=4)

    assert fits == "[One.] [Two.] [Six.]"
    assert "6 tokens" in long.reason
    assert cut == Failure("cut")


def test_each_batch_has_its_latency_and_tokens():
    done = batches(["One. Two.", "Three."])

    assert [len(batch.latencies) for batch in done] == [1, 1]
    assert [sum(batch.usage[unit] for batch in done) for unit in ("input_tokens", "output_tokens")] == [14, 9]


def test_paragraphs_finish_as_the_run_goes_so_that_resume_has_some():
    done = batches(["A long first sentence. End."] * 64)

    assert sum(len(batch.outputs) for batch in done[: len(done) // 2]) == 32

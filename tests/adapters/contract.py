"""What every adapter promises the pipeline. Subclass `AdapterContract` as `TestSomething`."""

import json
from contextlib import closing

import msgspec
import pytest

from mteval.adapters.base import Failure, Job
from mteval.adapters.registry import adapter_class
from mteval.corpus.corpus import Corpus, CorpusSettings, Segment
from mteval.corpus.languages import parse_pair
from mteval.errors import InputError
from mteval.io.settings import convert_settings


def make_adapter(name, **settings):
    return convert_settings(settings, adapter_class(name), "system.toml")


def make_job(sources, root, wanted=None, pair="ja-en"):
    segments = tuple(Segment(str(n), source, ("reference",)) for n, source in enumerate(sources, 1))
    corpus = Corpus("sample", parse_pair(pair), segments, root, CorpusSettings(pair=pair))
    return Job(corpus, range(len(sources)) if wanted is None else wanted, root)


def outputs_of(adapter, job):
    """The outputs in the order of `job.wanted`, after checking that each came exactly once."""
    pairs = [pair for batch in adapter.translate(job) for pair in batch.outputs.items()]
    assert sorted(position for position, _ in pairs) == list(job.wanted)
    return [output for _, output in sorted(pairs, key=lambda pair: pair[0])]


class AdapterContract:
    """A subclass defines `build`. It defines `expected` too, if it knows what its system will say."""

    pair = "ja-en"
    sources = (
        "駅はどこですか。",
        "short",
        'a "quote", {source} and \\n',
        "short",
        "𠮷野家 <b>&amp;</b> 😀",
        "last",
    )

    def build(self, job):
        """An adapter that can do `job`, with any files that it needs written under `job.root`."""
        raise NotImplementedError

    def expected(self, source):
        return None

    @pytest.fixture
    def job(self, tmp_path):
        return make_job(self.sources, tmp_path, pair=self.pair)

    def test_each_segment_gets_its_own_translation(self, job):
        outputs = outputs_of(self.build(job), job)

        for source, output in zip(self.sources, outputs, strict=True):
            assert isinstance(output, str)
            assert self.expected(source) in (None, output)

    def test_part_of_a_corpus_is_translated_as_in_the_whole(self, job):
        adapter, wanted = self.build(job), [1, len(self.sources) - 1]
        whole = outputs_of(adapter, job)

        assert outputs_of(adapter, Job(job.corpus, wanted, job.root)) == [whole[n] for n in wanted]

    def test_wanting_nothing_yields_nothing(self, job):
        assert outputs_of(self.build(job), Job(job.corpus, [], job.root)) == []

    @pytest.mark.parametrize("odd", ["", "one\ntwo\r\nthree\rfour\u2028five\x85six"], ids=["blank", "breaks"])
    def test_an_odd_source_does_not_shift_its_neighbours(self, job, odd):
        plain = outputs_of(self.build(job), job)
        job = make_job([self.sources[0], odd, self.sources[-1]], job.root, pair=self.pair)

        first, middle, last = outputs_of(self.build(job), job)

        assert (first, last) == (plain[0], plain[-1])
        assert isinstance(middle, str | Failure)

    def test_the_caller_may_stop_early_and_start_again(self, job):
        adapter = self.build(job)
        with closing(adapter.translate(job)) as batches:
            begun = next(batches).outputs

        whole = outputs_of(adapter, job)

        assert begun == {position: whole[position] for position in begun}

    def test_usage_is_counted_in_whole_numbers(self, job):
        for batch in self.build(job).translate(job):
            assert all(type(count) is int and count >= 0 for count in batch.usage.values())

    def test_nothing_reaches_stdout(self, job, capfd):
        outputs_of(self.build(job), job)

        assert capfd.readouterr().out == ""

    def test_identity_is_json_and_survives_translating(self, job):
        adapter = self.build(job)
        before = adapter.identity(job.root)
        outputs_of(adapter, job)

        assert json.loads(json.dumps(dict(before.facts), allow_nan=False))
        assert adapter.identity(job.root) == before

    def test_plan_is_one_line_with_the_number_of_segments(self, job):
        plan = self.build(job).plan(job)

        assert len(plan.splitlines()) == 1
        assert str(len(self.sources)) in plan

    def test_an_unknown_key_is_refused(self, job):
        adapter = self.build(job)

        with pytest.raises(InputError, match="unknown key `colour`"):
            convert_settings(msgspec.to_builtins(adapter) | {"colour": 1}, type(adapter), "system.toml")

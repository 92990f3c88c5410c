"""Our counts and scores are sacrebleu's."""

import numpy as np
import pytest
import sacrebleu
from hypothesis import example, given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import lib_ter

from mteval.corpus.corpus import Segment
from mteval.corpus.languages import Pair
from mteval.errors import InputError
from mteval.metrics import bleu, blocks, chrf, ngrams
from mteval.metrics.settings import MetricSettings
from mteval.metrics.ter import count_edits
from tests.metrics.building import measured, metrics_on

PIECES = [*"aab  .,-1'(!", "the ", "cat ", "猫", "です", "😀", "\u3000", "\xa0", "\u200b", "\n", "&amp;", "A"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
references = st.lists(texts.filter(str.strip), min_size=1, max_size=4)
corpora = st.lists(st.tuples(texts, references), min_size=1, max_size=6)

ORACLES = {
    ("bleu", "en"): sacrebleu.BLEU(),
    ("bleu", "ja"): sacrebleu.BLEU(trg_lang="ja"),
    ("bleu", "zh"): sacrebleu.BLEU(trg_lang="zh"),
    ("bleu", "th"): sacrebleu.BLEU(tokenize="char"),
    ("chrf", "en"): sacrebleu.CHRF(),
    ("chrf++", "en"): sacrebleu.CHRF(word_order=2),
    ("ter", "en"): sacrebleu.TER(),
}


def build(name, language, rows):
    segments = [Segment(str(n), "", tuple(row)) for n, row in enumerate(rows)]
    chosen = MetricSettings(chosen=(name,), tokenizer="13a" if language == "en" else None)
    return metrics_on(segments, Pair("de", language), chosen)[0]


def assert_as_in_sacrebleu(name, language, hypotheses, rows):
    metric, oracle = build(name, language, rows), ORACLES[name, language]
    streams = [[row[n] if n < len(row) else None for row in rows] for n in range(max(map(len, rows)))]

    measurement = measured(metric, hypotheses)

    assert measurement.statistics.tolist() == oracle._extract_corpus_statistics(hypotheses, streams)
    expected = oracle.corpus_score(hypotheses, streams).score
    assert metric.score(measurement).score == pytest.approx(expected, abs=1e-9)
    assert measured(metric, hypotheses).statistics.tolist() == measurement.statistics.tolist()


@pytest.mark.parametrize(("name", "language"), ORACLES)
@given(corpus=corpora)
@example(corpus=[("a b c", ["a b c d", "a b"])])  # Equally near references: the shorter counts.
@example(corpus=[("xyz", ["a", "abcdefg"]), ("xyz", ["abcdefg", "a"])])  # Equal scores: the first counts.
@example(corpus=[("a b", ["a b"])])  # No 4-gram at all.
@example(corpus=[("a b c d e", ["a x c y e"])])  # Three smoothed orders.
@example(corpus=[("a a a a", ["a a b", "b a a a"]), ("", ["a"])])  # Clipping by the best reference.
@example(corpus=[("a b", ["a b"]), ("c d", ["c d"]), ("a b c d", ["b c"])])  # No n-gram joins two segments.
def test_counts_and_scores_equal_sacrebleus(name, language, corpus):
    assert_as_in_sacrebleu(name, language, [text for text, _ in corpus], [row for _, row in corpus])


@pytest.mark.parametrize("name", ["bleu", "chrf++"])
@given(corpus=st.lists(st.tuples(st.text(), st.text().filter(str.strip)), min_size=1, max_size=3))
def test_any_unicode_counts_as_in_sacrebleu(name, corpus):
    hypotheses = [text + reference for text, reference in corpus]
    assert_as_in_sacrebleu(name, "en", hypotheses, [[reference] for _, reference in corpus])


def test_chrf_ignores_every_kind_of_whitespace_and_nothing_else():
    spaces = [chr(code) for code in range(0x3100) if chr(code).isspace()] + ["\u200b", "\0", "\ufeff"]
    assert_as_in_sacrebleu("chrf", "en", [f"ab{space}cd" for space in spaces], [["abcd"]] * len(spaces))


@pytest.mark.parametrize("name", ["bleu", "chrf++"])
@settings(max_examples=20)
@given(corpus=corpora)
def test_counts_do_not_depend_on_blocks_or_on_keeping_them(name, corpus):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bleu, "_BLOCK_CHARACTERS", 30)
        patch.setattr(chrf, "_BLOCK_CHARACTERS", 30)
        patch.setattr(blocks, "KEPT_BYTES", 3000)
        assert_as_in_sacrebleu(name, "en", [text for text, _ in corpus], [row for _, row in corpus])


@pytest.mark.parametrize("name", ["bleu", "chrf"])
def test_long_segments_overflow_nothing(name):
    letters = np.random.default_rng(0).integers(0x4E00, 0x9FFF, 70_000)
    varied = " ".join(map(chr, letters))
    assert_as_in_sacrebleu(name, "en", [varied[:9000], "a " * 70_000], [[varied], ["a " * 66_000]])


@pytest.mark.parametrize("name", ["bleu", "chrf++"])
@settings(max_examples=40)
@given(corpus=corpora, key_bits=st.integers(18, 40))
def test_counts_do_not_depend_on_how_many_symbols_fit_in_a_key(name, corpus, key_bits):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ngrams, "_KEY_BITS", key_bits)
        assert_as_in_sacrebleu(name, "en", [text for text, _ in corpus], [row for _, row in corpus])


def test_many_answers_to_one_segment_are_each_clipped_alone():
    answers = ["ab" * n for n in range(300)]

    scores = chrf.sentence_chrf(answers, [1] * 300, [["c"], ["ab" * 7, "ba" * 40]])

    oracle = ORACLES["chrf++", "en"]
    assert scores.tolist() == [oracle.sentence_score(text, ["ab" * 7, "ba" * 40]).score for text in answers]


def test_a_segment_with_many_answers_does_not_meet_the_references_of_those_with_few(monkeypatch):
    indexed = []

    def index(rows, *others):
        indexed.append([text for [text] in rows])
        return ngrams.NgramIndex(rows, *others)

    monkeypatch.setattr(chrf, "NgramIndex", index)
    answers, segment_of = ["a", "x", *["b", "x"] * 50], [0, 2, *[1] * 100]

    scores = chrf.sentence_chrf(answers, segment_of, [["a"], ["b"], ["c"], ["d"]], word_order=0)

    assert scores.tolist() == [100, 0] * 51
    assert sorted(indexed) == [["a", "c"], ["b"]]


@given(
    rows=st.lists(references, min_size=3, max_size=3), answers=st.lists(st.tuples(texts, st.integers(0, 2)))
)
def test_sentence_scores_equal_sacrebleus_in_any_order(rows, answers):
    expected = [ORACLES["chrf++", "en"].sentence_score(text, rows[n]).score for text, n in answers]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chrf, "_BLOCK_CHARACTERS", 50)
        scores = chrf.sentence_chrf([text for text, _ in answers], [n for _, n in answers], rows)

    assert scores.tolist() == expected


@pytest.mark.parametrize("segment_of", [[1], [-1], [0, 0]])
def test_sentence_scores_refuse_a_segment_that_is_not_there(segment_of):
    with pytest.raises(ValueError, match="one index into `references`"):
        chrf.sentence_chrf(["a"], segment_of, [["a"]])


@pytest.mark.parametrize("name", ["bleu", "chrf", "ter"])
def test_many_resamples_are_scored_at_once(name):
    metric = build(name, "en", [["a b c d e"], ["the cat sat on a mat"]])
    statistics = measured(metric, ["a b c d", "the cat sat on the mat"]).statistics
    totals = np.array([[[0, 0], [0, 2]], [[1, 1], [2, 0]]], float) @ statistics

    scores = metric.measure.score(totals)

    oracle = ORACLES[name, "en"]._compute_score_from_stats
    assert scores == pytest.approx(np.array([[oracle(list(row)).score for row in part] for part in totals]))


@pytest.mark.parametrize("seed", range(30))
def test_ter_shifts_as_sacrebleu_does_even_where_its_beam_misses_the_shortest_path(seed, monkeypatch):
    monkeypatch.setattr(lib_ter, "_BEAM_WIDTH", 3)
    monkeypatch.setattr(lib_ter, "_MAX_SHIFT_CANDIDATES", 150)
    monkeypatch.setattr("mteval.metrics.ter.BAND", 3)
    monkeypatch.setattr("mteval.metrics.ter.MAX_CANDIDATES", 150)
    rng = np.random.default_rng(seed)
    reference = [str(word) for word in rng.integers(20, size=14)]
    pieces = np.split(np.array(reference), np.sort(rng.integers(14, size=3)))
    words = [str(word) for n in rng.permutation(4) for word in pieces[n]]
    # Padding at opposite ends takes the true alignment out of the beam.
    words, reference = ["x"] * (seed % 6) + words, reference + ["y"] * (seed % 6)

    assert count_edits(words, reference) == lib_ter.translation_edit_rate(words, reference)[0]


@pytest.mark.parametrize("vocabulary", [3, 40])
@pytest.mark.parametrize(
    "lengths", [(0, 4), (4, 0), (1, 130), (2, 90), (3, 170), (130, 2), (20, 70), (60, 60)]
)
def test_ter_equals_sacrebleu_at_the_limits_of_its_search(lengths, vocabulary):
    rng = np.random.default_rng(lengths)
    words, reference = ([str(word) for word in rng.integers(vocabulary, size=n)] for n in lengths)

    assert count_edits(words, reference) == lib_ter.translation_edit_rate(words, reference)[0]


@pytest.mark.parametrize(("length", "distance"), [(10, 12), (11, 12), (1, 50), (1, 51)])
def test_ter_moves_a_phrase_as_long_and_as_far_as_sacrebleu_does(length, distance):
    reference = [str(n) for n in range(length + distance)]
    words = reference[length:] + reference[:length]

    assert count_edits(words, reference) == lib_ter.translation_edit_rate(words, reference)[0]
    assert count_edits(words, reference) == (1 if length <= 10 and distance <= 50 else 2)


def test_ter_refuses_a_segment_that_would_exhaust_the_memory():
    with pytest.raises(InputError, match="number 2 is too long for TER: 40,000 words times 50,000"):
        measured(build("ter", "en", [["a"], ["a " * 50_000]]), ["a", "b " * 40_000])

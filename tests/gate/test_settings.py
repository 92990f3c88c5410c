import pytest

from mteval.corpus.corpus import plain_corpus
from mteval.corpus.languages import Pair
from mteval.errors import InputError
from mteval.gate.evaluator import Evaluator
from mteval.gate.settings import EvaluationSettings
from mteval.io.settings import convert_settings
from tests.gate.planted import segments


def gated(table):
    settings = convert_settings({"gate": table}, EvaluationSettings, "mteval.toml")
    return Evaluator(plain_corpus("c", Pair("ja", "en"), segments(3)), settings).gated(settings.gate)


def test_every_scored_metric_is_gated_by_default():
    assert gated({}) == ["bleu", "chrf"]


def test_toeic_may_be_listed_for_a_corpus_without_a_scale():
    assert gated({"metrics": ["chrf", "toeic"], "margin": {"toeic": 0.01}}) == ["chrf"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"metrics": ["chfr", "bleu"]}, "Did you mean `chrf`"),
        ({"margin": {"blue": 1}}, "Did you mean `bleu`"),
        ({"max_new": {"emtpy": 0}}, "`max_new`.*Did you mean `empty`"),
        ({"aplha": 0.1}, "Did you mean `alpha`"),
        ({"metrics": []}, "nothing would be gated"),
        ({"metrics": ["toeic"]}, "No metric would be gated"),
        ({"alpha": 5}, "from 0.0001 to 0.5"),
        ({"alpha": float("nan")}, "from 0.0001 to 0.5"),
        ({"margin": {"bleu": float("inf")}}, "margin of `bleu`"),
        ({"margin": {"bleu": -1}}, "margin of `bleu`"),
        ({"max_new": {"empty": -1}}, "0 or more"),
        ({"min_toeic": 6000}, "10 to 990"),
        ({"seed": -1}, "0 or more"),
    ],
)
def test_a_setting_that_would_weaken_the_gate_unseen_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        gated(table)

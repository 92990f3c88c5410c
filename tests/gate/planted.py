"""Gating planted scores from 0 to 100, through the real evaluator and gate."""

from dataclasses import dataclass, field

import numpy as np

from mteval.corpus.corpus import Segment, plain_corpus
from mteval.corpus.languages import Pair
from mteval.corpus.output import Output
from mteval.gate.evaluator import Evaluator
from mteval.gate.gating import gate_each
from mteval.gate.policy import Policy
from mteval.gate.settings import EvaluationSettings, GateSettings
from mteval.metrics.base import Measurement, Metric
from mteval.stats.measure import Measure, mean_score, mean_statistics

LINE = "The train to Kyoto leaves from the third platform at noon."
FLAT = np.full(200, 50.0)


@dataclass(frozen=True)
class PlantedOutput(Output):
    values: dict = field(default_factory=dict)
    weights: object = 1.0


class Planted(Metric):
    def __init__(self, name="a", **options):
        self.measure = Measure(name, "test", mean_score, **{"span": 100} | options)

    def evaluate(self, output):
        statistics = mean_statistics(output.values[self.measure.name], output.weights * output.translated)
        return Measurement(statistics, statistics[:, 1] > 0)


def side(values=FLAT, lines=(), weights=1.0, b=None, absent=()):
    """A line of `None` has failed, unless its row is `absent` from the output."""
    lines = [*lines, *[LINE] * (len(values) - len(lines))]
    failures = {row: "down" for row, line in enumerate(lines) if line is None and row not in absent}
    return PlantedOutput(
        "new", lines, failures, values={"a": values, "b": values if b is None else b}, weights=weights
    )


def segments(count=200, **labels):
    return [
        Segment(str(n + 1), "京都" * (1 + n % 3), (LINE,), **{key: label(n) for key, label in labels.items()})
        for n in range(count)
    ]


def evaluations(*outputs, planted=None, test_set=None):
    corpus = plain_corpus("c", Pair("ja", "en"), test_set or segments(len(outputs[0].hypotheses)))
    evaluator = Evaluator(corpus, EvaluationSettings())
    evaluator.metrics = planted or [Planted(), Planted("b")]
    return [evaluator.evaluate(output) for output in outputs]


def gate(old, new, planted=None, test_set=None, family=1, enforced=True, **settings):
    baseline, candidate = evaluations(old, new, planted=planted, test_set=test_set)
    return gate_each(baseline, [candidate], Policy(GateSettings(**settings), family, enforced))[0]


def noisy(shift, count=200, seed=0):
    return 50 + shift + np.random.default_rng(seed).normal(0, 5, count)

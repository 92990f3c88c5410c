"""What the gate relies on in every metric: built in, from outside, or brought by a corpus."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest

from mteval.corpus.output import Output
from mteval.engines.workspace import Workspace
from mteval.gate.gating import gate
from mteval.gate.policy import Policy
from mteval.metrics.registry import METRICS
from mteval.metrics.settings import CORPUS_METRICS
from mteval.project.project import find_project
from tests.adapters.servers import Server
from tests.files import toml, write
from tests.metrics.building import train_pieces
from tests.metrics.test_judge import stand_in
from tests.project.scorers import PROGRAM, SETTINGS, reply, write_panel, write_study
from tests.projects import ProjectFolder, sentences

# `meaning` needs a model, and `toefl` is a summary of people's answers, with no statistics of its own.
NAMES = [name for name in (*METRICS, "zebras", "exact", *CORPUS_METRICS) if name not in ("meaning", "toefl")]
REFERENCES = sentences(24)
pytestmark = pytest.mark.parametrize("name", NAMES)


@dataclass
class Subject:
    name: str
    new_evaluator: Callable

    def __post_init__(self):
        self.evaluator = self.new_evaluator()
        [self.metric] = [metric for metric in self.evaluator.metrics if metric.measure.name == self.name]
        self.good = [segment.references[0] for segment in self.evaluator.corpus.segments]
        self.bad = [f"zebra {text[6:]}" for text in self.good]

    def measure(self, hypotheses):
        failures = {row: "refused" for row, text in enumerate(hypotheses) if text is None}
        return self.metric.evaluate(Output("system", hypotheses, failures))


@pytest.fixture
def subject(name, tmp_path, plugin):
    """The metric on 24 segments. In the study, each two of them are one passage."""
    folder = ProjectFolder(tmp_path / "project", None)
    corpus = toml(pair="ja-en", source="s", references=["r"])
    folder.write("corpora/c/s", [f"これは第{n}番の文です。" for n in range(24)])
    folder.write("corpora/c/r", REFERENCES)
    with Server(stand_in if name == "judge" else reply) as server:
        settings = f"[metrics]\n{toml(names=[name])}"
        if name == "spbleu":
            train_pieces(folder.root / "pieces.model", 40, REFERENCES)
            settings += toml(sentencepiece="pieces.model")
        elif name == "judge":
            settings += f"[metrics.judge]\n{toml(model='m', base_url=f'{server.url}/v1')}"
        elif name == "zebras":
            settings = SETTINGS
            folder.write("zebras.py", PROGRAM)
        elif name == "toeic":
            settings = ""
            corpus += write_panel(folder, REFERENCES, ["no idea"] * 24, range(4, 23, 2), points=40)
        elif name == "reading":
            settings = f"[reader]\n{toml(model='m', base_url=f'{server.url}/v1', gate=True)}"
            write_study(folder)
        folder.write("corpora/c/corpus.toml", corpus)
        project = find_project(write(folder.root / "mteval.toml", settings).parent)
        # Without a cache, so that a second evaluator works everything out again.
        yield Subject(
            name, lambda: project.evaluator("r" if name == "reading" else "c", Workspace(project.root))
        )


def test_a_segments_statistics_depend_on_no_other_document_so_they_add_up(subject):
    good, bad = subject.measure(subject.good), subject.measure(subject.bad)

    mixed = subject.measure(subject.good[:10] + subject.bad[10:])
    first, rest = (
        subject.measure(subject.good[:10] + [None] * 14),
        subject.measure([None] * 10 + subject.bad[10:]),
    )

    assert (mixed.statistics.shape[0], mixed.counted.shape) == (24, (24,))
    np.testing.assert_allclose(mixed.statistics, np.vstack([good.statistics[:10], bad.statistics[10:]]))
    np.testing.assert_allclose(mixed.statistics.sum(0), first.statistics.sum(0) + rest.statistics.sum(0))


def test_a_failed_segment_is_zero_and_uncounted_but_an_empty_one_counts(subject):
    whole = subject.measure(subject.good)

    failed, empty = (subject.measure([text, text, *subject.good[2:]]) for text in (None, ""))

    assert whole.counted[:2].any()
    assert failed.counted.tolist() == [False, False, *whole.counted[2:]]
    assert not failed.statistics[~failed.counted].any()
    assert empty.counted.tolist() == whole.counted.tolist()
    assert np.isfinite(empty.statistics).all()


def test_equal_outputs_give_equal_results_whatever_was_scored_before(subject):
    first = subject.measure(subject.bad)
    subject.measure(subject.good)
    fresh = Subject(subject.name, subject.new_evaluator)

    for other in (subject, fresh):
        again = other.measure(list(subject.bad))
        assert (again.statistics.tolist(), again.summary) == (first.statistics.tolist(), first.summary)
        assert other.metric.score(again) == subject.metric.score(first)


def test_many_totals_are_scored_at_once_as_each_is_alone(subject):
    totals = np.stack([subject.measure(texts).statistics.sum(0) for texts in (subject.good, subject.bad)])
    score = subject.metric.measure.score

    assert score(totals).tolist() == pytest.approx([float(score(total)) for total in totals])


def test_a_worse_output_regresses_and_an_equal_or_better_one_does_not(subject):
    good, same, bad = (
        subject.evaluator.evaluate(Output("system", texts))
        for texts in (subject.good, list(subject.good), subject.bad)
    )

    fell, stayed, rose = (
        gate(old, new, Policy()).comparison.metrics[subject.name]
        for old, new in ((good, bad), (good, same), (bad, good))
    )

    assert (fell.regressed, stayed.regressed, rose.regressed, rose.improved) == (True, False, False, True)
    assert (stayed.delta, stayed.p_value, rose.delta) == (0, 1, pytest.approx(-fell.delta))

"""Simulated learners with a planted truth, for the TOEIC benchmarks and tests. Not a benchmark itself."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtri

from mteval.toeic.panel import Panel


@dataclass(frozen=True)
class World:
    """Segments that are answered rightly with probability logistic(a * ability + c * second skill - b)."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray
    rng: np.random.Generator

    def chances(self, true_scores, second_skill):
        return expit(np.outer((true_scores - 500) / 140, self.a) + np.outer(second_skill, self.c) - self.b)

    def answer(self, true_scores, second_skill):
        chances = self.chances(np.asarray(true_scores), np.asarray(second_skill))
        return (self.rng.random(chances.shape) < chances).astype(float)

    def systems(self, true_scores):
        """The marks of systems that are right as often as learners with these true scores are on average."""
        skills = ndtri((np.arange(40) + 0.5) / 40)
        chances = np.array([self.chances(np.full(40, score), skills).mean(axis=0) for score in true_scores])
        return (self.rng.random(chances.shape) < chances).astype(float)

    def panel(self, learners, asked=1.0, recruited=(255, 745)):
        """True scores are uniform on the range that is `recruited`, and certificates add noise of SD 35."""
        true_scores = self.rng.uniform(*recruited, learners)
        marks = self.answer(true_scores, self.rng.normal(size=learners))
        marks[self.rng.random(marks.shape) >= asked] = np.nan
        return as_panel(marks, true_scores + self.rng.normal(0, 35, learners))


def world(seed, segments=330, second_skill=0.5, difficulty=2.0):
    rng = np.random.default_rng(seed)
    loaded = rng.random(segments) >= 0.4
    return World(
        a=rng.lognormal(-0.2, 0.5, segments),
        b=rng.normal(difficulty, 1.6, segments),
        c=loaded * second_skill * rng.lognormal(0, 0.7, segments),
        rng=rng,
    )


def as_panel(marks, scores):
    learners = tuple(f"simulated-{number}" for number in range(1, len(marks) + 1))
    segments = tuple(str(number) for number in range(1, marks.shape[1] + 1))
    nobody = np.zeros(len(marks), bool)
    return Panel(learners, np.asarray(scores, float), segments, marks, nobody, nobody * 0, simulated=True)


def by_segment(row):
    """One learner's marks as `place` takes them."""
    return {str(number): mark for number, mark in enumerate(row.tolist(), 1) if not np.isnan(mark)}

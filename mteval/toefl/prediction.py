"""What people would score on a text that only a model has read (prediction-powered inference).

A line converts a change in the model's accuracy to one in people's. It is fitted within passages, on the
texts that both have read. Accuracies are shares from 0 to 1, in arrays with one entry per text.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr

from mteval.stats.clustered import centred
from mteval.stats.fitting import TINY, t_quantile

FEWEST_PASSAGES = 5
# A study has few systems, too few to show by themselves how a model may misjudge the next one. So two
# assumptions count beside them: that it misjudges a whole system by about 4 points, with the weight of two
# systems, and that the slope between whole systems is within about 0.5 of that between single texts.
_ASSUMED_BIAS, _ASSUMED_SYSTEMS = 0.04, 2
_ASSUMED_STEEPENING = 0.5


class Prediction(NamedTuple):
    """People's change on each changed passage, and two margins of the whole study's change."""

    shifts: np.ndarray
    text_margin: float
    """The margin from errors that differ by passage, and so average out."""
    shared_margin: float
    """The margin from errors that all passages share."""
    beyond: int
    """-1 or 1 if the model puts the text clearly below or above every system that it was fitted on; or 0."""


@dataclass(frozen=True)
class ReaderLine:
    """A line that predicts the change in people's accuracy on a passage from the change in a model's."""

    slope: float
    slope_margin: float
    text_margin: float
    """The margin (half of a 95% interval) of what the line misses on one text."""
    steepening: float
    """Added to the slope for a whole system. The model's luck on single texts flattens `slope`."""
    steepening_margin: float
    system_margin: float
    """The margin of what the line misses on every text of one system alike."""
    system_gain: float
    """On systems left out, how much less its squared error is than that of guessing people's mean."""
    text_gain: float
    """The same for single texts, about their system's error."""
    span: tuple[float, float]
    """The model's lowest and highest accuracy on a system, from the mean of the same passages."""
    model_spread: float
    """The standard deviation of its accuracy on one text, about its system's."""
    proven: bool
    """Whether it agrees with people more than a model's chance likes and dislikes of a few systems would."""

    def is_useful(self, changed: int, passages: int) -> bool:
        """Whether it beats people's mean at what is asked: the mean of `changed` of a system's passages."""
        gain = self.system_gain + self.text_gain * max(0.0, 1 / changed - 1 / passages)
        return self.slope > self.slope_margin and gain > 0

    def predict(
        self, change: np.ndarray, lead: np.ndarray, mass: np.ndarray, anchors: np.ndarray
    ) -> Prediction:
        """Predict people's change from the model's `change`. Each array has one entry per changed passage.

        `mass` is the passage's share of the study. `anchors` counts the texts from whose mean the change is
        taken; the line misses on those too. `lead` is the model's accuracy less its mean on all the
        passage's texts.
        """
        share, total, misses = float(mass.sum()), float(mass @ change), 1 + 1 / anchors
        shared_margin = math.hypot(
            self.system_margin * math.sqrt(share * (mass @ misses)),
            self.slope_margin * total,
            self.steepening_margin * total,
            # On a few passages, it is unknown how much of the model's change is luck.
            self.steepening * (1 - share) * total,
        )
        shifts = (self.slope + self.steepening * share) * change
        position, luck = float(mass @ lead) / share, self.model_spread * math.sqrt(mass @ mass) / share
        beyond = (position - luck > self.span[1]) - (position + luck < self.span[0])
        return Prediction(shifts, self.text_margin * math.sqrt(mass**2 @ misses), shared_margin, beyond)


def fit_reader(
    model: np.ndarray, people: np.ndarray, passage: np.ndarray, system: np.ndarray
) -> ReaderLine | None:
    """Fit the line; None if too few passages were read in two systems. `passage` and `system` are codes."""
    shared = np.array([len(set(system[passage == each])) > 1 for each in passage], bool)
    model, people = model[shared], people[shared]
    passage, system = (np.unique(codes[shared], return_inverse=True)[1] for codes in (passage, system))
    if (passages := len(set(passage))) < FEWEST_PASSAGES:
        return None
    x, y = centred(model, passage), centred(people, passage)
    slope = _slope(x, y)
    residual, sizes = y - slope * x, np.bincount(system)
    # Clustered by passage, with each one's residuals scaled up by its leverage.
    leverage = np.bincount(passage, x**2) / max(x @ x, TINY)
    pulls = np.bincount(passage, x * residual) / np.maximum(1 - leverage, TINY) / max(x @ x, TINY)

    x_means, biases = np.bincount(system, x) / sizes, np.bincount(system, residual) / sizes
    within = residual - biases[system]
    text_variance = within @ within / max(len(x) - passages - len(sizes), 1)
    steepening, steepening_margin, system_margin = _between_systems(
        x_means, biases, text_variance / sizes.max()
    )
    # With two systems there is no line without one of them, so the passages alone must vouch for it.
    missed, plain = _held_out(model, people, passage, system) if len(sizes) > 2 else (residual, y)
    system_gain, text_gain = _squared_errors(plain, system) - _squared_errors(missed, system)
    return ReaderLine(
        slope=slope,
        slope_margin=t_quantile(passages - 1) * math.sqrt(pulls @ pulls),
        text_margin=t_quantile(passages - 1) * math.sqrt(text_variance),
        steepening=max(steepening, -slope),
        steepening_margin=steepening_margin,
        system_margin=system_margin,
        model_spread=float(np.std(x - x_means[system])),
        span=(float(x_means.min()), float(x_means.max())),
        system_gain=float(system_gain),
        text_gain=float(text_gain),
        proven=_agreement(x, y, system, passages) > 1.96,
    )


def _agreement(x: np.ndarray, y: np.ndarray, system: np.ndarray, passages: int) -> float:
    """How well the model follows people, as a z-score that is standard normal if it does not at all.

    The slope's own interval counts every passage as fresh evidence, though a liking for a system is the same
    on all of them. Here each system's mean counts once, and each text only by how it differs from that mean.
    The two correlations are independent, so their z-scores are combined as in Stouffer's method.
    """
    sizes = np.bincount(system)
    x_means, y_means = (np.bincount(system, values) / sizes for values in (x, y))
    levels = [
        (x_means - x_means.mean(), y_means - y_means.mean(), len(sizes) - 2),
        (x - x_means[system], y - y_means[system], len(x) - passages - len(sizes)),
    ]
    scores = []
    for model, people, freedom in levels:
        if freedom > 0 and min(model @ model, people @ people) > TINY:
            r = model @ people / math.sqrt((model @ model) * (people @ people))
            p_value = stdtr(freedom, -r * math.sqrt(freedom / max(1 - r**2, TINY)))
            scores.append(-ndtri(np.clip(p_value, TINY, 1 - TINY)))
    return float(sum(scores)) / math.sqrt(max(len(scores), 1))


def _between_systems(x: np.ndarray, biases: np.ndarray, luck: float) -> tuple[float, float, float]:
    """A ridge regression of the systems' mean residuals on the model's means: its slope, and two margins.

    `luck` is the variance that a system's mean residual has from its single texts.
    """
    assumed = _ASSUMED_SYSTEMS * _ASSUMED_BIAS**2
    freedom = len(x) - 1 + _ASSUMED_SYSTEMS
    precision = x @ x + (biases @ biases + assumed) / freedom / _ASSUMED_STEEPENING**2
    slope = float(x @ biases / precision)
    left, freedom = biases - slope * x, freedom - x @ x / precision
    squares, t = left @ left, t_quantile(freedom)
    own = max(0.0, squares - (freedom - _ASSUMED_SYSTEMS) * luck)
    return (
        slope,
        t * math.sqrt((squares + assumed) / freedom / precision),
        t * math.sqrt((own + assumed) / freedom),
    )


def _held_out(
    model: np.ndarray, people: np.ndarray, passage: np.ndarray, system: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each text's error without its own system: of the line, and of people's mean on the passage."""
    missed, plain = np.zeros(len(model)), np.zeros(len(model))
    for each in set(system):
        own, others = system == each, system != each
        x, y = (centred(values, passage, others.astype(float)) for values in (model, people))
        missed[own], plain[own] = y[own] - _slope(x[others], y[others]) * x[own], y[own]
    return missed, plain


def _squared_errors(errors: np.ndarray, system: np.ndarray) -> np.ndarray:
    """The mean square of the systems' mean errors, and of the texts' about those: (2,)."""
    within = centred(errors, system)
    return np.array([np.mean((errors - within) ** 2), np.mean(within**2)])


def _slope(x: np.ndarray, y: np.ndarray) -> float:
    return float(x @ y / (x @ x)) if x @ x > TINY else 0.0

import numpy as np
import pytest
from scipy import stats

from mteval.stats.fitting import correlations, fit_line, ridge_around_mean, t_quantile


def test_line_correlation_and_quantile_are_scipys():
    x, y = np.random.default_rng(0).normal(size=(2, 30))
    line, oracle = fit_line(x, y), stats.linregress(x, y)

    assert (line.slope, line.intercept) == pytest.approx((oracle.slope, oracle.intercept))
    assert correlations(np.stack([x, np.ones(30)], axis=1), y) == pytest.approx([oracle.rvalue, 0])
    assert t_quantile(20) == pytest.approx(2.086, abs=0.001)


def test_line_through_one_x_is_the_mean():
    assert fit_line([0.1 + 0.2, 0.3, 0.3], [1, 2, 6]).at(5) == 3


@pytest.mark.parametrize("shape", [(12, 30), (30, 6)])
def test_ridge_is_the_textbook_mixed_model_averaged_by_restricted_likelihood(shape):
    rng = np.random.default_rng(1)
    n, k = shape
    columns = rng.random(shape)
    y = columns @ rng.normal(1, 1, k) + rng.normal(0, 0.5, n)
    free = np.stack([np.ones(n), columns.mean(axis=1)], axis=1)
    unit = (n - 2) / ((columns - free @ np.linalg.lstsq(free, columns)[0]) ** 2).sum()
    fits, beliefs = [], []
    for ratio, prior in [(0, 17), *((ratio, 1) for ratio in np.logspace(-2, 2, 17))]:
        precision = np.linalg.inv(np.eye(n) + ratio * unit * columns @ columns.T)
        information = free.T @ precision @ free
        fixed = np.linalg.solve(information, free.T @ precision @ y)
        rest = y - free @ fixed
        fits.append(fixed[1] / k + ratio * unit * columns.T @ precision @ rest)
        volume = np.linalg.det(precision) / np.linalg.det(information)
        beliefs.append(prior * np.sqrt(volume) * (rest @ precision @ rest) ** (1 - n / 2))

    assert ridge_around_mean(columns, y) == pytest.approx(np.average(fits, axis=0, weights=beliefs))


@pytest.mark.parametrize("alpha", [0.5, 0.05, 1e-4])
@pytest.mark.parametrize("freedom", [1, 2, 3, 4, 7.5, 29, 300, 2000, 2001])
def test_t_quantile_is_scipys(freedom, alpha):
    assert t_quantile(freedom, alpha) == pytest.approx(stats.t.ppf(1 - alpha / 2, freedom), rel=1e-9)

import math

import numpy as np
import pytest

from formula_repl.numerics.optimisation.newton import Surface, maximise, repeats_earlier


def logistic(x, y):
    def likelihood(at):
        eta = x @ at
        p = 1 / (1 + np.exp(-eta))
        value = float(y @ eta - np.logaddexp(0, eta).sum())
        return Surface(value, x.T @ (y - p), x.T * (p * (1 - p)) @ x)

    return likelihood


GROUPS = np.column_stack([np.ones(8), np.repeat([0.0, 1.0], 4)])


@pytest.mark.parametrize("start", [(0, 0), (6, -3)])
def test_a_two_by_two_table_gives_its_log_odds_ratio(start):
    y = np.array([1, 0, 0, 0, 1, 1, 1, 0.0])
    found = maximise(logistic(GROUPS, y), np.array(start, dtype=float))
    assert found.at == pytest.approx([-math.log(3), math.log(9)], rel=1e-10)
    assert found.covariance[1, 1] == pytest.approx(1 + 1 / 3 + 1 / 3 + 1, rel=1e-5)
    assert found.converged and not found.runaway.any()


def test_a_held_parameter_stays():
    y = np.array([1, 0, 0, 0, 1, 1, 1, 1.0])
    found = maximise(logistic(GROUPS, y), np.zeros(2), held=np.array([False, True]))
    assert found.at == pytest.approx([math.log(5 / 3), 0])


@pytest.mark.parametrize(
    ("y", "runaway"), [([1, 0, 0, 0, 1, 1, 1, 1], [0, 1]), ([0, 0, 0, 0, 1, 1, 0, 1], [-1, 1])]
)
def test_coefficients_that_run_to_infinity_are_named(y, runaway):
    found = maximise(logistic(GROUPS, np.array(y, dtype=float)), np.zeros(2))
    assert found.converged and found.runaway.tolist() == runaway


def test_a_repeated_column_is_found():
    x = np.column_stack([GROUPS, 1 - GROUPS[:, 1], np.arange(8.0), np.zeros(8)])
    assert repeats_earlier(x.T @ x).tolist() == [False, False, True, False, True]

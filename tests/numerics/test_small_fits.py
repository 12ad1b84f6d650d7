"""Each cheaper route for a small fit gives what the general one does."""

import numpy as np
import pytest

from formula_repl.numerics import lapack
from formula_repl.numerics.additive.bases import distance_sums
from formula_repl.numerics.solver.blocks import CompactRows
from formula_repl.numerics.solver.families import FAMILIES, Observed
from formula_repl.numerics.solver.householder import CompactQR
from formula_repl.numerics.solver.irls import Control, Problem, irls

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


class Columns:
    has_intercept = True

    def __init__(self, x):
        self.x, self.shape = x, x.shape

    def block(self, rows):
        return self.x[rows]


THIRD_COLUMNS = {
    "plain": lambda x, noise: noise,
    "tiny": lambda x, noise: 1e-12 * noise,
    "far from zero": lambda x, noise: 1e5 + noise,
    "timestamp": lambda x, noise: 1.7e9 + 1000 * noise,
    "nearly aliased": lambda x, noise: x + 1e-2 * noise,
    "aliased": lambda x, noise: 3 * x,
    "constant but for rounding": lambda x, noise: 0.3 + 1e-16 * noise,
}


@pytest.mark.parametrize("third", THIRD_COLUMNS)
@pytest.mark.parametrize("family", ["binomial", "poisson", "gaussian"])
def test_small_steps_agree_with_the_solver(family, third, monkeypatch):
    x, noise, other = np.random.default_rng(1).normal(size=(3, 80))
    design = Columns(np.column_stack([np.ones(80), x, THIRD_COLUMNS[third](x, noise)]))
    observed = Observed(1.0 * (x + other > 0), np.arange(80.0) % 3)
    problem = Problem(FAMILIES[family], observed, other / 10, Control())

    quick = irls(design, problem)
    monkeypatch.setattr(CompactRows, "is_small", False)
    general = irls(design, problem)

    np.testing.assert_allclose(quick.deviances, general.deviances, rtol=1e-9)
    np.testing.assert_allclose(quick.point.means, general.point.means, atol=1e-9)
    np.testing.assert_allclose(
        quick.solution.coefficients, general.solution.coefficients, rtol=1e-8
    )


@pytest.mark.parametrize("shape", [(9, 1), (9, 4), (4, 4), (3, 5)])
@pytest.mark.parametrize("last", ["plain", "aliased", "zero", "triangular"])
def test_lapack_gives_the_compact_qr(shape, last):
    x = np.random.default_rng(2).normal(size=shape)
    x[:, -1] = {"aliased": 2 * x[:, 0], "zero": 0}.get(last, x[:, -1])
    x = np.triu(x) if last == "triangular" else x
    for quick, general in zip(CompactQR.of(x, 1e-7), CompactQR.by_columns(x, 1e-7), strict=True):
        np.testing.assert_allclose(quick, general, atol=1e-13)


def test_the_public_functions_can_stand_in(monkeypatch):
    x = np.random.default_rng(3).normal(size=(6, 3))

    def results():
        singular = lapack.inverse_or_nan(np.ones((2, 2)))
        return *lapack.packed_qr(x.copy()), lapack.inverse_or_nan(x[:3]), singular

    direct = results()
    monkeypatch.setattr(lapack, "_invert", None)
    monkeypatch.setattr(lapack, "_factorise", None)
    for public, own in zip(results(), direct, strict=True):
        np.testing.assert_array_equal(public, own)


@pytest.mark.parametrize("power", [1, 3])
@pytest.mark.parametrize("last", [4, 1e5])
def test_running_totals_give_the_sums_over_distances(power, last):
    x, *weights = np.random.default_rng(4).normal(size=(3, 300))
    x, weights = np.sort(np.append(x[1:], last)), np.array(weights)
    distances = np.abs(x[:, None] - x) ** power
    error = distance_sums(x, weights, power) - weights @ distances
    assert (np.abs(error) < 1e-14 * (np.abs(weights) @ distances)).all()

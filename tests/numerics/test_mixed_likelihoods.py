"""The mixed models' numerics, against their definitions worked out with dense matrices."""

import numpy as np
import pytest
from scipy import integrate, linalg, optimize, stats

from formula_repl.numerics.mixed import blocked, dense
from formula_repl.numerics.mixed.blocked import BlockedPlan
from formula_repl.numerics.mixed.covariance import RandomTerm, Structure, standardised
from formula_repl.numerics.mixed.effects import sandwiched
from formula_repl.numerics.mixed.laplace import Laplace
from formula_repl.numerics.mixed.optimiser import differences
from formula_repl.numerics.mixed.profile import Profile, Quantity
from formula_repl.numerics.mixed.quadrature import Quadrature
from formula_repl.numerics.mixed.residuals import LinearModel, Residuals
from formula_repl.numerics.mixed.response import Response
from formula_repl.numerics.mixed.staged import StagedPlan
from formula_repl.numerics.solver.families import Binomial, Gamma, Observed, Poisson
from formula_repl.numerics.solver.links import LINKS

ROWS = 400
RANDOM = np.random.default_rng(1)
X = np.array([np.ones(ROWS), RANDOM.normal(size=ROWS)])
PUPILS = RANDOM.integers(120, size=ROWS)


def term(name, keys, width, shape="unstructured"):
    levels, codes = np.unique(keys, return_inverse=True)
    return RandomTerm(name, codes, len(levels), X[:width], shape)


TERMS = [
    term("pupil", PUPILS, 2),
    term("class", PUPILS // 3, 2, "exchangeable"),
    term("year", RANDOM.integers(5, size=ROWS), 1),
]


@pytest.mark.parametrize("method", ["dense", "sparse", "staged"])
def test_each_factorisation_agrees_with_the_dense_one(method, monkeypatch):
    if method == "sparse":
        monkeypatch.setattr(blocked, "_FEW_CELLS", 0)
        monkeypatch.setattr(blocked, "_DENSE_SHARE", 2)
        monkeypatch.setattr(dense, "_WIDEST_FOR_NUMPY", 0)
    structure = Structure(TERMS)
    effects = structure.effects
    blocks = sandwiched(structure.factors(structure.start + 0.3), effects.cross_products())
    plan = StagedPlan(effects) if method == "staged" else BlockedPlan(effects)
    assert plan.stages if method == "staged" else plan.is_dense == (method == "dense")
    whole = effects.times(blocks, np.eye(effects.size)) + np.eye(effects.size)
    inverse, found = np.linalg.inv(whole), plan.factorise(blocks)
    assert found.log_determinant == pytest.approx(np.linalg.slogdet(whole)[1])
    np.testing.assert_allclose(found.solve(np.eye(effects.size)), inverse, atol=1e-12)
    for pair, block in found.inverse.items():
        np.testing.assert_allclose(block, inverse[effects.places(pair)], atol=1e-12)


@pytest.mark.parametrize("is_reml", [True, False])
def test_the_linear_deviance_is_the_normal_one(is_reml):
    random, structure = np.random.default_rng(2), Structure(TERMS)
    y, weights, theta = (
        50 + 9 * random.normal(size=ROWS),
        random.uniform(1, 3, ROWS),
        structure.start - 0.4,
    )
    model = LinearModel(structure, X, y, Residuals(weights), is_reml)
    v = np.diag(np.exp(np.log(weights).mean()) / weights)
    for own, covariance in zip(TERMS, structure.term_covariances(theta), strict=True):
        v += own.columns.T @ covariance @ own.columns * np.equal.outer(own.codes, own.codes)
    information = X @ linalg.solve(v, X.T)
    residuals = y - linalg.solve(information, X @ linalg.solve(v, y)) @ X
    df = ROWS - 2 * is_reml
    expected = np.linalg.slogdet(v)[1] + is_reml * np.linalg.slogdet(information)[1]
    expected += df * (1 + np.log(2 * np.pi * residuals @ linalg.solve(v, residuals) / df))
    point = model.objective(theta)
    assert point.value + model.at(theta).problem.constant == pytest.approx(expected, 1e-11)
    slopes = differences(lambda near: np.array(model.objective(near).value), theta)
    np.testing.assert_allclose(point.gradient, slopes, 1e-5)


@pytest.mark.parametrize("nodes", [1, 5])
@pytest.mark.parametrize(
    "family",
    [
        Binomial(LINKS["logit"]),
        Binomial(LINKS["cloglog"]),
        Poisson(LINKS["log"]),
        Gamma(LINKS["log"]),
    ],
)
def test_the_generalised_gradient_is_exact(family, nodes):
    y = np.random.default_rng(3).integers(2, size=ROWS) + (family.name == "Gamma") * 0.5
    given = standardised(X)[0], np.zeros(ROWS), Response(family, Observed(y, np.ones(ROWS)))
    model = (
        Laplace(Structure(TERMS), *given)
        if nodes == 1
        else Quadrature(Structure(TERMS[2:]), *given, nodes)
    )
    at = np.append(model.structure.start * 0.6 + 0.1, [0.2, -0.3])
    slopes = differences(lambda near: np.array(model.objective(near).value), at)
    np.testing.assert_allclose(model.objective(at).gradient, slopes, 1e-4, 1e-4)


def test_quadrature_reaches_the_integral():
    y, groups = np.array([0.0, 3, 1, 7, 4, 0]), np.repeat([0, 1], 3)
    structure = Structure([RandomTerm("g", groups, 2, np.ones((1, 6)))])
    response = Response(Poisson(LINKS["log"]), Observed(y, np.ones(6)))
    model = Quadrature(structure, np.ones((1, 6)), np.zeros(6), response, 30)

    def integrand(u, own):
        return stats.poisson.pmf(own, np.exp(0.5 + 1.2 * u)).prod() * stats.norm.pdf(u)

    logs = [np.log(integrate.quad(integrand, -8, 8, (own,), epsabs=0)[0]) for own in (y[:3], y[3:])]
    saturated = stats.poisson.logpmf(y, y).sum()
    assert model.objective(np.array([1.2, 0.5])).value == pytest.approx(2 * (saturated - sum(logs)))


def test_a_profile_limit_has_the_deviance_of_the_cutoff():
    """For a normal sample's deviation, whose profile is known. Its parameters are mean and log."""
    n = 8

    def deviance(at):
        squares = n * (1 + at[0] ** 2) * np.exp(-2 * at[1])
        in_mean = 2 * n * at[0] * np.exp(-2 * at[1])
        return 2 * n * at[1] + squares, np.array([in_mean, 2 * n - 2 * squares])

    def past_cutoff(deviation):
        return n * (2 * np.log(deviation) + deviation**-2 - 1) - 1.96**2

    quantity = Quantity(lambda at: (np.exp(at[1]), np.array([0, np.exp(at[1])])), lowest=0)
    found = Profile(deviance, np.zeros(2), np.zeros(2)).interval(quantity, 1.96)
    expected = [optimize.brentq(past_cutoff, *ends) for ends in ((0.1, 1), (1, 9))]
    np.testing.assert_allclose(found, expected, 1e-6)

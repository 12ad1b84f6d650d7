"""Absorbed effects against the same effects spelt out as dummy columns."""

import numpy as np
import pytest

from formula_repl.errors import RxError
from formula_repl.numerics.absorption import complement
from formula_repl.numerics.absorption.absorber import Absorber
from formula_repl.numerics.absorption.clusters import bias_reduced
from formula_repl.numerics.absorption.effects import Effect, components, perfect_fits
from formula_repl.numerics.absorption.regression import Reduced, triangle_of


def effect(labels, *slopes, has_intercept=True):
    levels, codes = np.unique(labels, return_inverse=True)
    return Effect(codes, len(levels), slopes, has_intercept)


def dummies(effects):
    return np.hstack(
        [
            np.eye(each.size)[each.codes] * values[:, None]
            for each in effects
            for values in [np.ones(len(each.codes))] * each.has_intercept + list(each.slopes)
        ]
    )


def panels():
    random, n = np.random.default_rng(1), 1500
    a, b, c = (random.integers(size, size=n) for size in (60, 25, 6))
    x = random.normal(size=n)
    worker = np.arange(n) // 3
    return {
        "one": [effect(a)],
        "three": [effect(c), effect(a), effect(b)],
        "nested": [effect(a), effect(a // 4), effect(c)],
        "disconnected": [effect(a), effect(b + 25 * (a % 3))],
        "slopes": [effect(a, x, x**2), effect(b, c * 1.0, has_intercept=False), effect(c)],
        "constant slope": [effect(a, a * 0.1 + 2), effect(b)],
        "slopes alone": [effect(b, x, has_intercept=False)],
        "chain": [effect(worker), effect((np.arange(n) + 1) // 3), effect(c)],
    }


@pytest.mark.parametrize("name", panels())
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("directly", [400, 0])
def test_columns_keep_what_dummies_leave(name, is_weighted, directly, monkeypatch):
    monkeypatch.setattr(complement, "_MOST_SOLVED_DIRECTLY", directly)
    effects, random = panels()[name], np.random.default_rng(2)
    effects = [each.at(np.arange(450)) for each in effects]
    spelt = dummies(effects)
    weights = random.exponential(size=450) if is_weighted else None
    root = np.sqrt(weights)[:, None] if is_weighted else np.ones((450, 1))
    given = np.array([random.normal(size=450) + 50, spelt @ random.normal(size=spelt.shape[1])])
    basis, sizes, _ = np.linalg.svd(spelt * root, full_matrices=False)
    basis = basis[:, sizes > 1e-9]
    expected = given.T - basis @ (basis.T @ (given.T * root)) / root
    absorber = Absorber(effects, weights)
    within = absorber.within(list(given))
    assert within.columns == pytest.approx(expected.T, abs=1e-6)
    assert np.abs(within.columns[1]).max() < 1e-8
    found = np.concatenate([c.ravel() for c in absorber.coefficients(within, np.array([1.0, 0]))])
    assert spelt @ found == pytest.approx(given[0] - expected[:, 0], abs=1e-6)
    assert absorber.rank == basis.shape[1]
    assert absorber.leverages() == pytest.approx(np.sum(basis**2, axis=1), abs=1e-7)


def test_a_long_chain_of_levels_is_solved():
    rows = np.arange(60_000)
    effects = [effect(rows // 4), effect((rows + 1) // 4)]
    absorbed = np.sin(effects[0].codes) + np.sqrt(effects[1].codes)
    assert np.abs(Absorber(effects).within([absorbed]).columns).max() < 1e-7


def test_an_unfinished_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(complement, "_MOST_STEPS", 1)
    rows = np.arange(4000)
    with pytest.raises(RxError, match="could not be absorbed"):
        Absorber([effect(rows // 4), effect((rows + 1) // 4)]).within([np.sqrt(rows)])


def test_singletons_and_zeros_are_removed_in_turn():
    worker, firm = effect([1, 1, 2, 2, 3, 3, 4]), effect([1, 2, 1, 2, 1, 3, 3])
    found = perfect_fits([worker, firm], 7, singletons=True)
    assert (np.flatnonzero(found.rows).tolist(), found.singletons) == ([4, 5, 6], 3)
    is_zero = np.array([0, 1, 0, 0, 0, 1, 1], dtype=bool)
    found = perfect_fits([worker, firm], 7, singletons=False, limits=[is_zero])
    assert (np.flatnonzero(found.rows).tolist(), found.at_limit) == ([5, 6], 2)


def test_connected_groups():
    first, second = components(effect([1, 1, 2, 3]), effect([1, 2, 2, 3]))
    assert (first.tolist(), second.tolist()) == ([0, 0, 1], [0, 0, 1])


@pytest.mark.parametrize("nrow", [50, 100_000])
def test_two_stages_agree_with_their_definition(nrow):
    w, z1, z2, u, v = np.random.default_rng(3).normal(size=(5, nrow))
    x = z1 + z2 + u
    columns = np.array([x, w, 2 * w, z1, z2, x + w + u + v])
    reduced = Reduced(triangle_of(columns, None), np.linalg.norm(columns, axis=1), 1e-7)
    fit = reduced.regress(5, [0, 1, 2], instruments=[1, 2, 3, 4])
    instruments = columns[[1, 3, 4]].T
    predicted = instruments @ np.linalg.lstsq(instruments, columns[:2].T)[0]
    assert fit.kept == [0, 1]
    assert fit.coefficients == pytest.approx(np.linalg.lstsq(predicted, columns[5])[0])
    assert fit.unscaled_covariance == pytest.approx(np.linalg.inv(predicted.T @ predicted))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_cr2_agrees_with_its_definition(is_weighted):
    random, n = np.random.default_rng(4), 60
    clusters, x = effect(random.integers(8, size=n)), random.normal(size=(n, 3))
    weights = random.uniform(1, 3, n) if is_weighted else np.ones(n)
    loadings = x * weights[:, None] @ np.linalg.inv(x.T @ (x * weights[:, None]))
    maker = np.eye(n) - x @ loadings.T
    residuals, totals, paths = maker @ random.normal(size=n), [], []
    for rows in np.eye(8, dtype=bool)[clusters.codes].T:
        values, axes = np.linalg.eigh(maker[rows] @ maker[rows].T)
        stretched = axes / np.sqrt(values) @ axes.T @ loadings[rows]
        totals.append(residuals[rows] @ stretched)
        paths.append(maker[rows].T @ stretched)
    products = np.einsum("sik,tik->kst", paths, paths)
    basis = x @ np.linalg.inv(np.linalg.qr(x * np.sqrt(weights)[:, None]).R)
    found = bias_reduced(basis, weights if is_weighted else None, loadings, residuals, clusters)
    assert found.covariance == pytest.approx(np.transpose(totals) @ totals)
    assert found.df == pytest.approx([np.trace(p) ** 2 / np.sum(p**2) for p in products])

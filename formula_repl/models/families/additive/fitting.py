"""Fit an additive model: build its columns, turn them to make each penalty diagonal, and solve."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.formula.checks import check_frame
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import ContrastChoice, build_recipe
from formula_repl.models.families.additive.fit import AdditiveFit
from formula_repl.models.families.additive.model import AdditiveSolution
from formula_repl.models.families.additive.smooths import Smooth, SmoothTerm, build_smooths
from formula_repl.models.families.additive.uncertainty import Search
from formula_repl.models.families.glm.response import observed_response
from formula_repl.numerics.additive.penalised import PenalisedProblem, inverse_and_log_volume
from formula_repl.numerics.additive.smoothness import (
    Criterion,
    Smoothness,
    choose_smoothness,
    choose_with_theta,
)
from formula_repl.numerics.arrays import Floats, Ints, Mask
from formula_repl.numerics.solver.families import Family
from formula_repl.syntax.nodes import Call
from formula_repl.values.limits import require_memory

# A column that keeps less than this share of its length, given the earlier ones, repeats them.
_ALIASED = 1e-7
# A fitted probability or rate this close to its limit means that a coefficient is running away.
_AT_THE_LIMIT = 1e-10


class Options(NamedTuple):
    criterion: Criterion
    # One for each penalty. A negative one is estimated.
    smoothing: Floats | None
    knots: dict[str, Floats]
    can_select: bool
    estimates_theta: bool


def fit_additive(
    call: Call,
    frame: ModelFrame,
    contrasts: ContrastChoice,
    terms: list[SmoothTerm],
    family: Family,
    options: Options,
) -> AdditiveFit:
    # Each variable of a smooth is checked as if it were a term.
    used = tuple(
        (place,)
        for place, name in enumerate(frame.columns)
        if any(name in (*t.variables, t.by) and t.kind != "re" for t in terms)
    )
    check_frame(frame.with_terms(replace(frame.terms, terms=used + frame.terms.terms)))
    observed, recipe = observed_response(frame, family), build_recipe(frame, contrasts)
    smooths, x = _columns(frame, Design.of(frame, recipe), terms, options)
    axes, penalties = _axes_and_penalties(smooths, x.shape[1])
    given = _given_smoothing(smooths, options.smoothing)
    active = penalties[given != 0]
    kept, axes, log_volume = _well_conditioned(x, axes, active.any(axis=0), observed.weights)
    if not len(kept):
        raise RxError("the model has no coefficients")
    problem = PenalisedProblem(x @ axes, family, observed, frame.offset)
    if len(active) and (free := int((~active[:, kept].any(axis=0)).sum())) >= problem.count:
        raise RxError(
            f"{free} coefficients have no penalty, and there are only {problem.count} rows"
        )
    arguments = active[:, kept], given[given != 0], options.criterion
    try:
        if options.estimates_theta:
            problem, found = choose_with_theta(problem, *arguments)
        else:
            found = choose_smoothness(problem, *arguments)
    except np.linalg.LinAlgError:
        hint = "Do the predictors separate the outcomes? Try fewer terms, or a smaller k."
        raise RxError("the fit broke down: its weights have vanished", hint=hint) from None
    given[given != 0] = found.parameters
    is_estimated = np.isnan(_given_smoothing(smooths, options.smoothing))
    solution = _solution(problem, found, axes, given @ penalties[:, kept])
    lost = np.setdiff1d(np.arange(len(recipe.names)), kept)
    solution.coefficients[lost] = np.nan
    score = found.score
    search = Search(
        given,
        is_estimated,
        score.shown + (log_volume if options.criterion.method == "REML" else 0),
        score.scale,
        score.gradient[is_estimated[given != 0]],
        score.hessian[np.ix_(*[is_estimated[given != 0]] * 2)],
        axes @ score.drift[:, is_estimated[given != 0]],
        found.steps,
        found.converged and score.fit.converged,
        options.estimates_theta,
    )
    fit = AdditiveFit(
        call, frame, recipe, smooths, problem.family, observed, options.criterion, solution, search
    )
    _warn_of_trouble(fit, lost)
    return fit


def _columns(
    frame: ModelFrame, design: Design, terms: list[SmoothTerm], options: Options
) -> tuple[list[Smooth], Floats]:
    built = [build_smooths(term, frame, options.knots, options.can_select) for term in terms]
    width = design.shape[1] + sum(len(own) * curve.shape[1] for own, curve in built)
    require_memory(2 * frame.nrow * width, "a design matrix")
    x, first = np.empty((frame.nrow, width)), design.shape[1]
    x[:, :first] = design.block(slice(None))
    smooths: list[Smooth] = []
    for own, curve in built:
        for smooth in own:
            smooths.append(replace(smooth, first=first))
            multipliers = smooth.multipliers(lambda names: [frame.coded[name] for name in names])
            x[:, smooths[-1].places] = (
                curve if multipliers is None else curve * multipliers[:, None]
            )
            first += curve.shape[1]
    return smooths, x


def _axes_and_penalties(smooths: list[Smooth], width: int) -> tuple[Floats, Floats]:
    axes, penalties = np.eye(width), [np.zeros((0, width))]
    for smooth in smooths:
        places = smooth.places
        axes[places, places] = smooth.axes
        penalties.append(np.pad(smooth.penalties, ((0, 0), (places.start, width - places.stop))))
    return axes, np.vstack(penalties)


def _given_smoothing(smooths: list[Smooth], stated: Floats | None) -> Floats:
    """NaN for each that is to be estimated. One inside `s()` wins."""
    own = np.array([smooth.term.smoothing for smooth in smooths for _ in smooth.penalties], float)
    if stated is not None and len(stated) != len(own):
        raise RxError(f"'sp' needs {len(own)} values, one for each penalty")
    given = own if stated is None else np.where(np.isnan(own), stated, own)
    if np.isinf(given).any():
        raise RxError("'sp' must be finite")
    return np.where(given < 0, np.nan, given)


def _well_conditioned(
    x: Floats, axes: Floats, is_penalised: Mask, weights: Floats
) -> tuple[Ints, Floats, float]:
    """Make the unpenalised columns orthonormal, and leave out those that repeat earlier ones.

    Gives the axes that are kept, their new directions, and the log of the volume taken out.
    """
    free = np.flatnonzero(~is_penalised)
    columns = x @ axes[:, free] * np.sqrt(weights)[:, None]
    triangle, lengths = np.asarray(np.linalg.qr(columns, "r")), np.linalg.norm(columns, axis=0)
    while True:
        own = np.append(np.abs(triangle.diagonal()), np.zeros(len(free)))[: len(free)]
        if not (repeats := np.flatnonzero(own <= _ALIASED * lengths)).size:
            break
        free, lengths = np.delete(free, repeats[0]), np.delete(lengths, repeats[0])
        triangle = np.asarray(np.linalg.qr(np.delete(triangle, repeats[0], axis=1), "r"))
    axes, kept = axes.copy(), np.union1d(free, np.flatnonzero(is_penalised))
    axes[:, free] = axes[:, free] @ np.linalg.inv(triangle)
    return kept, axes[:, kept], float(np.log(own).sum())


def _solution(
    problem: PenalisedProblem, found: Smoothness, axes: Floats, ridge: Floats
) -> AdditiveSolution:
    fit = found.score.fit
    gram = fit.rows.expected.gram
    inverse = inverse_and_log_volume(gram + np.diag(ridge))[0]
    eta = problem.x @ fit.coefficients + problem.offset
    return AdditiveSolution(axes @ fit.coefficients, eta, axes, gram, ridge, inverse)


def _warn_of_trouble(fit: AdditiveFit, lost: Ints) -> None:
    if len(lost):
        names = listing(fit.recipe.names[place] for place in lost)
        advise(f"{names} cannot be estimated: the other columns determine it")
    if fit.search.has_theta and fit.theta == math.inf:
        warn("theta is infinite: the counts vary no more than Poisson ones, so this is that fit")
    (low, high), means = fit.family.mean_range, fit.fitted[fit.counted_rows]
    if fit.family.dispersion and min(means.min() - low, high - means.max()) < _AT_THE_LIMIT:
        warn(
            f"fitted {'probabilities numerically 0 or 1' if high == 1 else 'rates numerically 0'}"
            " occurred: the predictors may separate the outcomes, so that some coefficients are"
            " infinite and their tests mean nothing"
        )
    elif not fit.search.converged:
        warn("the search for the smoothing parameters did not converge")

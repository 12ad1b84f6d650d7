"""What the fits to a response of several categories share: its levels, the columns and guards."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, advise, listing, warn
from formula_repl.formula.design import Design
from formula_repl.formula.frame import ModelFrame
from formula_repl.numerics.optimisation.newton import Maximum
from formula_repl.numerics.solver.least_squares import Solution, least_squares
from formula_repl.numerics.solver.q_basis import covariance_root
from formula_repl.values.core import Floats, Ints, Mask
from formula_repl.values.factor import Factor

_TOL = 1e-7
# A term that moves the linear predictor by less than this share of the most is at rest.
_NEGLIGIBLE = 0.01


def response_name(frame: ModelFrame) -> str:
    if not frame.terms.has_response:
        raise RxError("the formula has no response", hint="Put it left of the ~, as in y ~ x.")
    return next(iter(frame.columns))


def observed_categories(frame: ModelFrame) -> Factor:
    """The response without its empty levels, about which the data can say nothing.

    A row of weight zero in such a level has the code -1.
    """
    name = response_name(frame)
    factor, whole = Factor.from_value(frame.coded[name]), frame.source.columns[name]
    totals = np.bincount(factor.codes, frame.weights, len(factor.levels))
    seen = [level for level, total in zip(factor.levels, totals, strict=True) if total]
    stated = Factor.from_value(whole).levels if whole.inherits("factor") else factor.levels
    warn_of_empty(name, [level for level in stated if level not in seen])
    return factor.with_levels(seen)


def warn_of_empty(name: str, empty: list[str]) -> None:
    if empty:
        which = "that category is" if len(empty) == 1 else "those categories are"
        warn(f"'{name}' is never {listing(f'‘{level}’' for level in empty)}, so {which} left out")


class Columns(NamedTuple):
    """The independent columns of a design, turned so that they are orthonormal.

    A likelihood is maximised over these, since its information then loses no digits to predictors
    that are nearly collinear or far from zero. `x @ root` gives them.
    """

    solution: Solution
    turned: Floats

    @classmethod
    def of(cls, design: Design, weights: Floats | None) -> "Columns":
        # Only the factorisation is wanted, so any response that the columns do not fit will do.
        noise = np.resize(np.sin(np.arange(1.0, 98) ** 2), design.shape[0])
        solution = replace(least_squares(design, noise, weights, _TOL), residuals=np.zeros(0))
        turned = np.hstack([solution.orthonormal(x).T for _, x in design.blocks()])
        return cls(solution, turned)

    @property
    def root(self) -> Floats:
        return covariance_root(self.solution)

    def moving(self, steps: Floats) -> Ints:
        """The design's columns that take part in any of the steps, which are columns too."""
        sizes = np.linalg.norm(self.solution.triangle, axis=0)
        moves = np.abs(self.root @ steps).max(axis=1) * sizes
        return self.solution.kept[np.flatnonzero(moves > _NEGLIGIBLE * moves[1:].max(initial=0))]


def estimable_rows(solution: Solution, x: Floats) -> Mask | None:
    return solution.estimable(x, _TOL) if len(solution.kept) < x.shape[1] else None


def warn_if_inestimable(estimable: Mask | None) -> None:
    if estimable is not None and not estimable.all():
        warn("prediction from a rank-deficient fit: some of these rows cannot be estimated by it")


def aliased_names(solution: Solution, names: list[str]) -> str:
    return listing(names[place] for place in np.flatnonzero(np.isnan(solution.coefficients)))


def advise_on_maximum(found: Maximum, design: Design, moving: Iterable[int]) -> None:
    """`moving` are the columns that the last step changed."""
    if not found.converged:
        warn("the fit did not converge")
    if not found.runaway.any():
        return
    recipe = design.recipe
    terms = dict.fromkeys(term for column in moving if (term := recipe.column_terms[column]) >= 0)
    advise(
        f"separation by {listing(repr(recipe.terms.labels[term]) for term in terms)}: some rows"
        " rule out a category for certain, so some estimates are really infinite, and their"
        ' standard errors mean nothing. drop1(fit, test = "Chisq") still tests a term.'
    )

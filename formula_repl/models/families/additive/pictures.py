"""Each term of an additive fit over a grid, ready to be drawn."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from formula_repl.models.families.additive.fit import AdditiveFit
from formula_repl.models.families.additive.smooths import RandomEffects, Smooth
from formula_repl.numerics.additive.penalised import row_forms
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.record import Wrappable

_NONE = np.zeros(0)
# Half the width of the step that stands for a level.
_HALF_STEP = 0.4


class Estimated(NamedTuple):
    """`raw` holds the term's variables on the fitted rows, where it has `partial_residuals`."""

    shape: Literal["curve", "parametric", "surface", "effects"]
    xlab: str
    ylab: str
    x: Floats
    fit: Floats
    se: Floats
    raw: Floats
    partial_residuals: Floats = _NONE
    main: str = ""
    y: Floats = _NONE
    levels: list[str] | None = None

    def described(self, reach: float) -> dict[str, Wrappable]:
        """As `plot.gam` returns it, with the errors multiplied as they are drawn."""
        grid = {"x": self.x, "y": self.y} if len(self.y) else {"x": self.x}
        raw = self.raw[:, 0] if self.raw.shape[1] == 1 else self.raw
        found = {"se": self.se * reach, "raw": raw, "fit": self.fit[:, None]}
        return {**grid, **found, "se.mult": reach, "xlab": self.xlab, "ylab": self.ylab}


def estimated_smooth(
    fit: AdditiveFit,
    smooth: Smooth,
    covariance: Floats,
    sizes: tuple[int, int],
    too_far: float,
    with_mean: bool,
) -> Estimated:
    """`sizes` are those of the grids for a curve and for each side of a surface."""
    names, places, functions = smooth.term.variables, smooth.places, smooth.functions
    coefficients = fit.solution.coefficients[places]
    edf = f",{round(fit.posterior.edf[places].sum(), 2):g})"
    title = smooth.term.label[:-1] + edf + smooth.label.removeprefix(smooth.term.label)
    if isinstance(functions, RandomEffects):
        axes = "Gaussian quantiles", "effects"
        return Estimated("effects", *axes, _NONE, coefficients, _NONE, _NONE[:, None], main=title)
    raw = np.column_stack([as_floats(fit.frame.coded[name]) for name in names])
    sides = np.linspace(raw.min(axis=0), raw.max(axis=0), sizes[len(names) - 1]).T
    grid = np.column_stack([own.ravel() for own in np.meshgrid(*sides)])
    x = functions.at(grid)
    whole = np.zeros((len(x), len(covariance)))
    if with_mean:
        whole[:, : len(fit.recipe.names)] = fit.design.block(slice(None)).mean(axis=0)
    whole[:, places] = x
    values, errors = x @ coefficients, np.sqrt(row_forms(whole, covariance))
    if len(names) == 2:
        from scipy.spatial import KDTree

        spans = np.ptp(raw, axis=0)
        values[(KDTree(raw / spans).query(grid / spans)[0] > too_far) & (too_far > 0)] = np.nan
        return Estimated(
            "surface", *names[:2], sides[0], values, errors, raw, _NONE, title, sides[1]
        )
    partial = functions.at(raw) @ coefficients + _scaled_residuals(fit)
    multipliers = smooth.multipliers(lambda wanted: [fit.frame.coded[n] for n in wanted])
    if multipliers is not None:
        own = multipliers == 1
        raw, partial = (raw[own], partial[own]) if smooth.level else (raw, _NONE)
    return Estimated("curve", names[0], title, sides[0], values, errors, raw, partial)


def _scaled_residuals(fit: AdditiveFit) -> Floats:
    roots = np.sqrt(fit.working_weights)
    return np.asarray(fit.residuals_of("working") * roots / roots.mean())


def parametric_effects(fit: AdditiveFit, covariance: Floats) -> Iterator[Estimated]:
    """Those of a single variable: a line for a number, and a step for each level of a factor."""
    design, coefficients = fit.design.block(slice(None)), np.nan_to_num(fit.solution.coefficients)
    for place, (term, label) in enumerate(zip(fit.terms.terms, fit.terms.labels, strict=True)):
        column, own = fit.frame.variables[term[0]], np.flatnonzero(fit.recipe.column_terms == place)
        if len(term) > 1 or len(column) > fit.frame.nrow:
            continue
        factor = Factor.from_value(column) if is_categorical(column) else None
        raw = factor.codes + 1.0 if factor else as_floats(column)
        at, rows = np.unique(raw, return_index=True)
        if factor:
            at, rows = (
                np.add.outer(at, [-_HALF_STEP, _HALF_STEP, np.nan]).ravel(),
                np.repeat(rows, 3),
            )
        x = design[np.ix_(rows, own)]
        errors = np.sqrt(row_forms(x, covariance[np.ix_(own, own)]))
        partial = design[:, own] @ coefficients[own] + _scaled_residuals(fit)
        values, raw_column = x @ coefficients[own], np.asarray(raw, np.float64)[:, None]
        found = at.astype(float), values, errors, raw_column, partial
        yield Estimated(
            "parametric", label, f"Partial for {label}", *found, levels=factor and factor.levels
        )

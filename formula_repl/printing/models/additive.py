"""An additive fit, its summary and its checks as lines."""

from collections.abc import Iterator

import numpy as np

from formula_repl.formula.terms import formula_text
from formula_repl.models.families.additive.fit import AdditiveFit
from formula_repl.models.families.additive.summary import AdditiveSummary
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.layout import pad, pad_all
from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.printing.style import Style
from formula_repl.values.core import Floats, Vector

_EDFS_IN_A_LINE = 7


def _heading(fit: AdditiveFit) -> list[str]:
    family = ["", f"Family: {fit.family_name} ", f"Link function: {fit.link.name} ", ""]
    return [*family, "Formula:", formula_text(fit.formula)]


def additive_lines(fit: AdditiveFit, style: Style) -> Iterator[str]:
    yield from _heading(fit)
    edf, rank = fit.posterior.edf, len(fit.solution.ridge)
    if fit.smooths:
        each = round_to(np.array([edf[smooth.places].sum() for smooth in fit.smooths]), 4)
        cells = [f"{cell} " for cell in pad_all(style.with_digits(3).numbers(each.tolist()))]
        starts = range(0, len(cells) + 1, _EDFS_IN_A_LINE)
        *full, last = ("".join(cells[start : start + _EDFS_IN_A_LINE]) for start in starts)
        total = style.number(round(float(edf.sum()), 2))
        yield from ("", "Estimated degrees of freedom:", *full, f"{last} total = {total} ")
    else:
        yield f"Total model degrees of freedom {style.number(float(edf.sum()))} "
    ending = f"rank: {rank}/{len(edf)}" if rank < len(edf) else ""
    yield from ("", f"{fit.criterion.method} score: {style.number(fit.search.score)}     {ending}")


def summary_lines(summary: AdditiveSummary, style: Style) -> Iterator[str]:
    fit = summary.fit
    yield from _heading(fit)
    if fit.recipe.names:
        yield from ("", "Parametric coefficients:")
        yield from coefficient_lines(summary.parametric.to_value(), style)
    yield from ("", *_smooth_lines(summary, style), "")
    if (rank := len(fit.solution.ridge)) < len(fit.posterior.edf):
        yield f"Rank: {rank}/{len(fit.posterior.edf)}"
    explained = f"{100 * summary.deviance_explained:4.3g}%"
    yield f"R-sq.(adj) =  {fit.r_squared:5.3g}   Deviance explained = {explained}"
    score = pad(f"{fit.search.score:.5g}", 6)
    yield f"{summary.method} = {score}  Scale est. = {fit.dispersion:<8.5g}  n = {fit.nobs}"


def anova_lines(summary: AdditiveSummary, style: Style) -> Iterator[str]:
    style = style._replace(signif_stars=False)
    yield from _heading(summary.fit)
    if summary.fit.terms.terms:
        yield from ("", "Parametric Terms:")
        yield from coefficient_lines(summary.term_table(), style, Roles((0,), (1,)))
    yield from ("", *_smooth_lines(summary, style))


def _smooth_lines(summary: AdditiveSummary, style: Style) -> Iterator[str]:
    if summary.fit.smooths:
        yield "Approximate significance of smooth terms:"
        yield from coefficient_lines(summary.smooth_table(), style)


def check_lines(fit: AdditiveFit, table: Vector, style: Style) -> Iterator[str]:
    search = fit.search
    yield from ("", f"Method: {fit.criterion.method}   Optimizer: outer newton")
    if len(search.gradient):
        outcome = "full convergence" if search.converged else "no convergence"
        yield f"{outcome} after {search.steps} iteration{'s' * (search.steps != 1)}."
        yield f"Gradient range {_range_text(search.gradient, style)}"
        yield f"(score {style.number(search.score)} & scale {style.number(fit.dispersion)})."
        bends = np.linalg.eigvalsh(search.hessian).astype(float)
        shape = "Hessian positive definite, " if bends.min() > 0 else ""
        yield f"{shape}eigenvalue range {_range_text(bends, style)}."
    else:
        yield "Model required no smoothing parameter selection"
    yield from (f"Model rank =  {len(fit.solution.ridge)} / {len(fit.posterior.edf)} ", "")
    if fit.smooths:
        yield "Basis dimension (k) checking results. Low p-value (k-index<1) may"
        yield from ("indicate that k is too low, especially if edf is close to k'.", "")
        yield from coefficient_lines(table, style.with_digits(3))


def _range_text(numbers: Floats, style: Style) -> str:
    return f"[{style.number(float(numbers.min()))},{style.number(float(numbers.max()))}]"

"""A fit from `plm`, its summary and its variance components as lines."""

from collections.abc import Iterator

import numpy as np

from formula_repl.models.families.panel.error_components import Components
from formula_repl.models.families.panel.packages.plm import PlmFit, Shape
from formula_repl.models.statistic import FTest
from formula_repl.numerics.rounding import round_to
from formula_repl.numerics.sums import quantiles
from formula_repl.printing.layout import Column, grid_lines
from formula_repl.printing.models.coefficients import coefficient_lines, p_value_texts
from formula_repl.printing.models.linear import call_lines, rounded_text
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.values.core import Floats, Vector, doubles

_DIRECTIONS = {
    "individual": "Oneway (individual) effect",
    "time": "Oneway (time) effect",
    "twoways": "Twoways effects",
}
_KINDS = {
    "within": "Within",
    "random": "Random Effect",
    "between": "Between",
    "fd": "First-Difference",
}
_AUTHORS = {
    "swar": "Swamy-Arora",
    "walhus": "Wallace-Hussain",
    "amemiya": "Amemiya",
    "nerlove": "Nerlove",
}
_SUMMARY_NAMES = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]


def shape_text(shape: Shape) -> str:
    counts = shape.units.counts
    periods = shape.periods.size if shape.is_balanced else f"{counts.min():.0f}-{counts.max():.0f}"
    kind = "Balanced" if shape.is_balanced else "Unbalanced"
    return f"{kind} Panel: n = {shape.units.size}, T = {periods}, N = {len(shape.units.codes)}"


def fit_lines(fit: PlmFit, style: Style) -> Iterator[str]:
    first, *rest = deparse_lines(fit.formula.node)
    yield from ("", f"Model Formula: {first}", *rest, "", "Coefficients:")
    yield from (*vector_lines(fit.coefficients, style), "")


def summary_lines(
    fit: PlmFit, table: Vector, test: FTest, source: str | None, style: Style
) -> Iterator[str]:
    """`source` is the code that gave another covariance matrix."""
    kind, direction, method, _ = fit.setting
    yield "Pooling Model" if kind == "pooling" else f"{_DIRECTIONS[direction]} {_KINDS[kind]} Model"
    if kind == "random":
        yield f"   ({_AUTHORS[method]}'s transformation)"
    if fit.instruments is not None:
        yield "Instrumental variable estimation"
    if source is not None:
        yield from ("", f"Note: Coefficient variance-covariance matrix supplied: {source}")
    yield from (*call_lines(fit.call), shape_text(fit.shape))
    if kind in ("fd", "between"):
        yield f"Observations used in estimation: {fit.nobs}"
    if fit.components is not None:
        yield from ("", "Effects:", *component_lines(fit, fit.components, style.for_statistics()))
    yield from ("", "Residuals:", *_residual_lines(fit, style), "", "Coefficients:")
    figures = style.with_digits(max(3, style.digits - 2))
    yield from (*coefficient_lines(table, figures), "")
    yield f"Total Sum of Squares:    {rounded_text(fit.transformed_ss, figures)}"
    yield f"Residual Sum of Squares: {rounded_text(fit.stage.residual_ss, figures)}"
    yield f"R-Squared:      {rounded_text(fit.r_squared, figures)}"
    yield f"Adj. R-Squared: {rounded_text(fit.adjusted(fit.r_squared), figures)}"
    p_value, six = p_value_texts([test.p_value], figures)[0], style.with_digits(6)
    if test.df_model and fit.uses_z:
        statistic = rounded_text(test.statistic * test.df_model, six)
        yield f"Chisq: {statistic} on {test.df_model} DF, p-value: {p_value}"
    elif test.df_model:
        freedom = f"on {test.df_model} and {test.df_residual:.0f} DF"
        yield f"F-statistic: {rounded_text(test.statistic, six)} {freedom}, p-value: {p_value}"


def component_lines(fit: PlmFit, components: Components, style: Style) -> Iterator[str]:
    direction = fit.setting.direction
    names = ["idiosyncratic", *(["individual", "time"] if direction == "twoways" else [direction])]
    variances = np.array([components.idiosyncratic, *components.effects])
    sizes = coefficient_sizes(np.concatenate([variances, np.sqrt(variances)]), style)
    shares = style.numbers(round_to(variances / variances.sum(), 3).tolist())
    cells = {"var": sizes[: len(names)], "std.dev": sizes[len(names) :], "share": shares}
    yield from grid_lines(names, [Column(*column) for column in cells.items()], style.width)
    thetas = fit.thetas
    if fit.shape.is_balanced:
        texts = [rounded_text(theta[0], style) for theta in thetas.values()]
        each = (f"{text} ({name})" for name, text in zip(thetas, texts, strict=True))
        yield f"theta: {texts[0] if len(texts) == 1 else ' '.join(each)}"
    elif len(thetas) == 1:
        yield from ("theta:", *_six_number_lines(next(iter(thetas.values())), style))
    else:
        rows = np.array([_six_numbers(theta) for theta in thetas.values()])
        texts_by_column = (Style().numbers(column.tolist()) for column in rows.T)
        columns = [Column(*column) for column in zip(_SUMMARY_NAMES, texts_by_column, strict=True)]
        yield from ("theta:", *grid_lines(list(thetas), columns, style.width))


def coefficient_sizes(numbers: Floats, style: Style) -> list[str]:
    """In one format that gives the smallest its digits, as a table of estimates does."""
    leading = int(np.floor(np.log10(numbers[numbers > 0].min(initial=np.inf).clip(max=1e15)))) + 1
    return style.numbers(round_to(numbers, max(1, style.digits - leading)).tolist())


def _residual_lines(fit: PlmFit, style: Style) -> Iterator[str]:
    """The mean is shown only if it is not zero."""
    residuals = fit.residuals
    if abs(residuals.mean()) > 1.5e-8 * max(1, residuals.std()):
        yield from _six_number_lines(residuals, style.with_digits(max(3, style.digits - 4)))
        return
    names = [name for name in _SUMMARY_NAMES if name != "Mean"]
    five = doubles(quantiles(residuals, np.linspace(0, 1, 5)), names)
    yield from vector_lines(five, style.with_digits(max(3, style.digits - 2)))


def _six_numbers(numbers: Floats) -> Floats:
    return np.insert(quantiles(numbers, np.linspace(0, 1, 5)), 3, numbers.mean())


def _six_number_lines(numbers: Floats, style: Style) -> Iterator[str]:
    yield from vector_lines(doubles(_six_numbers(numbers), _SUMMARY_NAMES), style)

"""The fits of lme and gls, their summaries, and the tables that nlme makes of them."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np

from formula_repl.models.families.mixed.components import correlations
from formula_repl.models.families.mixed.nlme.fit import Estimated, NlmeFit
from formula_repl.models.families.mixed.nlme.residual_terms import CorrelationTerm, VarianceTerm
from formula_repl.numerics.rounding import round_to, zap_small
from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.mixed.shared import Abbreviate, lower_triangle, one_line
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import doubles, integers
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix

_STRUCTURES = {
    "pdLogChol": "General positive-definite, Log-Cholesky parametrization",
    "pdSymm": "General positive-definite",
    "pdNatural": "General positive-definite, Natural parametrization",
    "pdDiag": "Diagonal",
    "pdIdent": "Multiple of an Identity",
    "pdCompSymm": "Compound Symmetry",
    "corAR1": "AR(1)",
    "corCAR1": "Continuous AR(1)",
    "corCompSymm": "Compound symmetry",
    "corSymm": "General",
    "corExp": "Exponential spatial correlation",
    "corGaus": "Gaussian spatial correlation",
    "corLin": "Linear spatial correlation",
    "corRatio": "Rational quadratic spatial correlation",
    "corSpher": "Spherical spatial correlation",
    "varFixed": "fixed weights",
    "varIdent": "Different standard deviations per stratum",
    "varPower": "Power of variance covariate",
    "varExp": "Exponential of variance covariate",
    "varConstPower": "Constant plus power of variance covariate",
}


def fit_lines(fit: NlmeFit, style: Style, abbreviate: Abbreviate) -> Iterator[str]:
    yield from _heading(fit)
    likelihood = "Log-restricted-likelihood" if fit.is_reml else "Log-likelihood"
    yield f"  {likelihood}: {style.number(fit.log_likelihood.value)}"
    if fit.levels:
        yield f"  Fixed: {_fixed_text(fit)} "
    else:
        yield from ("", "Coefficients:")
    yield from (*vector_lines(fit.fixed_effects, style), "")
    yield from _structure_lines(fit, style, abbreviate)
    if fit.levels:
        yield from _size_lines(fit, style)
    else:
        yield from _scale_lines(fit, style)[::-1]


def summary_lines(
    fit: NlmeFit, table: Matrix, style: Style, abbreviate: Abbreviate
) -> Iterator[str]:
    yield from _heading(fit)
    likelihood = fit.log_likelihood
    criteria = {"AIC": likelihood.aic, "BIC": likelihood.bic, "logLik": likelihood.value}
    yield from grid_lines(
        [" "], [Column(n, [style.number(x)]) for n, x in criteria.items()], style.width
    )
    if structures := list(_structure_lines(fit, style, abbreviate)):
        yield from ("", *structures)
    is_lme, names = bool(fit.levels), fit.matrices.names
    yield from [f"Fixed effects:  {_fixed_text(fit)} "] if is_lme else ["", "Coefficients:"]
    numbers = np.column_stack([zap_small(column, style.digits) for column in table.numbers.T])
    numbers[:, -1] = round_to(table.numbers[:, -1], 4)
    headers = text_items(table.columns) if table.columns else []
    columns = [
        Column(h, style.numbers(c.tolist())) for h, c in zip(headers, numbers.T, strict=True)
    ]
    yield from grid_lines(names, columns, style.width)
    if len(names) > 1:
        below = lower_triangle(correlations(fit.optimum.covariance), abbreviate(names, 6), style)
        yield from (
            *[""] * (not is_lme),
            " Correlation: ",
            *grid_lines(names[1:], below, style.width),
        )
    quartiles = np.quantile(fit.residuals / fit.row_deviations, [0, 0.25, 0.5, 0.75, 1])
    yield from ("", "Standardized Within-Group Residuals:" if is_lme else "Standardized residuals:")
    yield from (*vector_lines(doubles(quartiles, ("Min", "Q1", "Med", "Q3", "Max")), style), "")
    yield from _size_lines(fit, style) if fit.levels else _scale_lines(fit, style)


def _fixed_text(fit: NlmeFit) -> str:
    given = dict(fit.call.args)
    return one_line(given.get("fixed") or given.get("model") or fit.formula.node)


def _heading(fit: NlmeFit) -> Iterator[str]:
    method = "REML" if fit.is_reml else "maximum likelihood"
    if fit.levels:
        yield f"Linear mixed-effects model fit by {method}"
    else:
        yield from (f"Generalized least squares fit by {method}", f"  Model: {_fixed_text(fit)} ")
    given = dict(fit.call.args)
    yield f"  Data: {one_line(given['data']) if 'data' in given else 'NULL'} "
    if "subset" in given:
        yield f"  Subset: {one_line(given['subset'])} "


def _scale_lines(fit: NlmeFit, style: Style) -> list[str]:
    return [
        f"Residual standard error: {style.number(fit.sigma)} ",
        f"Degrees of freedom: {fit.nobs} total; {fit.df_residual} residual",
    ]


def _size_lines(fit: NlmeFit, style: Style) -> Iterator[str]:
    counts = list(fit.matrices.level_counts.values())
    yield f"Number of Observations: {fit.nobs}"
    if len(counts) == 1:
        yield f"Number of Groups: {counts[0]} "
    else:
        yield "Number of Groups: "
        yield from vector_lines(
            integers(counts, [level.nested_name for level in fit.levels]), style
        )


def _structure_lines(fit: NlmeFit, style: Style, abbreviate: Abbreviate) -> Iterator[str]:
    if fit.levels:
        yield "Random effects:"
        for place in range(len(fit.levels)):
            yield from (*_level_lines(fit, place, style, abbreviate), "")
    variances = len(fit.residual_terms.variances)
    for count, estimated in enumerate(fit.estimated(fit.phi)):
        term = estimated.term
        if isinstance(term, CorrelationTerm):
            name = (
                "ARMA({},{})".format(*term.orders) if any(term.orders) else _STRUCTURES[term.kind]
            )
            yield from (f"Correlation Structure: {name}", f" Formula: ~{deparse(term.form)} ")
            yield from (" Parameter estimate(s):", *parameter_lines(estimated, style))
            continue
        if count == (fit.residual_terms.correlation is not None):
            yield "Variance function:" if variances == 1 else "Combination of variance functions: "
        yield from _variance_lines(term, estimated, style)


def _variance_lines(term: VarianceTerm, estimated: Estimated, style: Style) -> Iterator[str]:
    strata = ", different strata" if term.strata and term.kind != "varIdent" else ""
    yield from (
        f" Structure: {_STRUCTURES[term.kind]}{strata}",
        f" Formula: ~{deparse(term.form)} ",
    )
    if len(estimated.shown):
        yield from (" Parameter estimates:", *parameter_lines(estimated, style))


def parameter_lines(estimated: Estimated, style: Style) -> Iterator[str]:
    if estimated.term.kind != "corSymm":
        return vector_lines(estimated.shown, style)
    width = round((1 + (1 + 8 * len(estimated.shown)) ** 0.5) / 2)
    correlation, names = np.eye(width), [str(time + 1) for time in range(width)]
    correlation.T[np.triu_indices(width, 1)] = estimated.shown.data
    return iter(
        [
            " Correlation: ",
            *grid_lines(names[1:], lower_triangle(correlation, names, style), style.width),
        ]
    )


def _level_lines(fit: NlmeFit, place: int, style: Style, abbreviate: Abbreviate) -> Iterator[str]:
    level, part, covariance = fit.levels[place], fit.matrices.random[place], fit.covariances[place]
    names, deviations = list(part.names), np.sqrt(covariance.diagonal()).tolist()
    yield f" Formula: ~{deparse(level.effects)} | {level.nested_name}"
    if len(names) > 1:
        yield f" Structure: {_STRUCTURES[level.pd_class]}"
    if place == len(fit.levels) - 1:
        names, deviations = [*names, "Residual"], [*deviations, fit.sigma]
    if len(part.names) == 1 or part.bar.shape in ("diagonal", "identity"):
        columns = [
            Column(name, [style.number(x)]) for name, x in zip(names, deviations, strict=True)
        ]
        yield from grid_lines(["StdDev:"], columns, style.width)
        return
    columns = [Column("StdDev", pad_all(style.numbers(deviations)), "left")]
    for count, cells in enumerate(correlation_cells(fit, place, style, abbreviate)):
        columns.append(Column("" if count else "Corr", [*cells, ""][: len(names)], "left"))
    yield from grid_lines(names, columns, style.width)


def correlation_cells(
    fit: NlmeFit, place: int, style: Style, abbreviate: Abbreviate
) -> list[list[str]]:
    """Columns with a cell for each effect. The first holds the name of the column's own effect."""
    part = fit.matrices.random[place]
    if part.bar.shape in ("diagonal", "identity"):
        return []
    correlation = correlations(fit.covariances[place])
    if part.bar.shape == "exchangeable":
        text = style.number(round(float(correlation[0, -1]), 3))
        return [
            [text if i > j else "" for i in range(len(correlation))]
            for j in range(len(correlation) - 1)
        ]
    columns = lower_triangle(correlation, abbreviate(part.names, 6), style)
    return [[column.header, *column.cells] for column in columns]


def variance_cells(
    fit: NlmeFit, style: Style, abbreviate: Abbreviate
) -> tuple[list[str], list[str], list[list[str]]]:
    """The row labels, headers and rows of text that `VarCorr` holds."""
    variances = np.concatenate([*(own.diagonal() for own in fit.covariances), [fit.sigma**2]])
    numbers = zip(
        *(pad_all(style.numbers(c.tolist())) for c in (variances, np.sqrt(variances))), strict=True
    )
    labels: list[str] = []
    rows: list[list[str]] = []
    for place, (level, part) in enumerate(zip(fit.levels, fit.matrices.random, strict=True)):
        if len(fit.levels) > 1:
            labels.append(f"{level.name} =")
            rows.append([f"{level.pd_class}({deparse(level.effects)})"])
        columns = correlation_cells(fit, place, style, abbreviate)
        labels += part.names
        rows += [
            [*next(numbers), *(cells[row] for cells in columns)] for row in range(len(part.names))
        ]
    rows.append([*next(numbers)])
    width = max(map(len, rows))
    headers = ["Variance", "StdDev", "Corr", *[""] * width][:width]
    return [*labels, "Residual"], headers, [row + [""] * (width - len(row)) for row in rows]


def test_lines(table: Frame, style: Style) -> Iterator[str]:
    """P-values have four decimals, each by itself, and a missing number is blank."""
    columns = []
    for name, column in table.items():
        if name == "call":
            continue
        if not column.is_numeric:
            columns.append(Column(name, text_items(column)))
            continue
        numbers, cells = as_floats(column), np.full(table.nrow, "", dtype=object)
        is_known = ~column.missing() if column.na is not None else np.ones(table.nrow, dtype=bool)
        if name == "p-value":
            rounded = round_to(numbers[is_known], 4).tolist()
            cells[is_known] = [
                style._replace(scipen=0).number(p) if p else "<.0001" for p in rounded
            ]
        else:
            shown = (
                zap_small(numbers[is_known], style.digits)
                if name == "F-value"
                else numbers[is_known]
            )
            cells[is_known] = style.numbers(shown.tolist())
        columns.append(Column(name, cells.tolist()))
    return grid_lines(text_items(table.row_labels), columns, style.width)


def variance_names(estimated: Sequence[list[str]]) -> list[str]:
    """The parameters of several variance functions, each led by a letter."""
    if len(estimated) == 1:
        return estimated[0]
    return [
        f"{letter}.{name}"
        for letter, own in zip(ascii_uppercase, estimated, strict=False)
        for name in own
    ]

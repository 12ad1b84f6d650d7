"""Functions of a fit's coefficients, and the coefficients of several fits side by side."""

import math
from collections.abc import Iterator
from textwrap import wrap

import numpy as np

from formula_repl.errors import RxError, Source
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.estimates import (
    CovarianceSource,
    Estimated,
    estimates_of,
    with_covariance,
)
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.confint import wald_intervals
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.delta_method import errors_from, slopes_of
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.protocol import Model
from formula_repl.printing.layout import Column, grid_lines
from formula_repl.printing.style import Style
from formula_repl.runtime.builtins.converters import Dots, Numbers, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, scalar, strings
from formula_repl.values.environment import Environment
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix, matrix


@builtin("deltaMethod", generic=True)
def delta_method(
    context: Context,
    object: Numbers | Estimated,
    g__: str,
    vcov__: CovarianceSource | None = None,
    *,
    parameterNames: Strings | None = None,
    func: str | None = None,
    constants: Vector | None = None,
    level: Level = 0.95,
    rhs: float | None = None,
) -> Vector:
    """Estimate a function of the coefficients, with a standard error from its slopes.

    `g.` is code, in which the intercept is `Intercept`. With `rhs`, that value is tested.

    > deltaMethod(lm(mpg ~ wt + hp, mtcars), "wt/hp")
          Estimate      SE   2.5 % 97.5 %
    wt/hp  122.048  50.097  23.860 220.24
    """
    estimates = _estimates(context, object, vcov__)
    if parameterNames is not None:
        if len(parameterNames) != len(estimates.names):
            raise RxError("'parameterNames' needs a name for each coefficient")
        estimates = estimates._replace(names=parameterNames)
    scope = data_mask(context.call("as.list", constants) if constants else None, context.env)
    result = _transformed(context, estimates.without_aliased(), g__, Environment(scope))
    limits = Matrix.from_value(wald_intervals(result, None, level, math.inf))
    columns = {"Estimate": result.values, "SE": result.standard_errors}
    columns |= zip(text_items(limits.columns or NULL), limits.numbers.T, strict=True)
    if rhs is not None:
        test = CoefficientTable.of(result._replace(values=result.values - rhs), math.inf)
        columns["Hypothesis"] = np.array([rhs])
        columns |= {"z value": test.statistics, "Pr(>|z|)": test.p_values}
    table = Frame.of({name: doubles(x) for name, x in columns.items()}, strings([func or g__]))
    return table.to_value().with_class("deltaMethod", "data.frame")


def _estimates(context: Context, given: Value, source: CovarianceSource | None) -> Estimates:
    if not (isinstance(given, Vector) and given.is_numeric):
        return estimates_of(context, given, source)
    if not (given.names and isinstance(source, Matrix)):
        raise RxError("plain estimates need names, and their covariance matrix as 'vcov.'")
    unknown = np.full((len(given), len(given)), np.nan)
    return with_covariance(Estimates(given.names, as_floats(given), unknown), source)


def _transformed(
    context: Context, estimates: Estimates, text: str, scope: Environment
) -> Estimates:
    code = parse(Source(text.replace("(Intercept)", "Intercept"), "<g.>"))

    def evaluate(values: Floats) -> float:
        for name, value in zip(estimates.names, values.tolist(), strict=True):
            scope.set("Intercept" if name == "(Intercept)" else name, scalar(value))
        if len(code) != 1 or len(result := context.evaluate(code[0], scope)) != 1:
            raise RxError("'g.' must be one expression that gives one number")
        return float(numeric_sample(result, "the value of 'g.'")[0])

    value = evaluate(estimates.values)
    error = errors_from(slopes_of(lambda at: np.array([evaluate(at)]), estimates), estimates)
    return Estimates([text], np.array([value]), error[None] ** 2)


@builtin("print.deltaMethod")
def print_delta_method(context: Context, x: Value, dots: Dots) -> Invisible:
    """Show the estimate as a table of coefficients."""
    context.call_with("printCoefmat", [(None, x), *dots])
    return Invisible(x)


@builtin("compareCoefs")
def compare_coefs(
    context: Context, dots: Dots, *, se: bool = True, print: bool = True, digits: int = 3
) -> Invisible:
    """Show the coefficients of several fits side by side, with their standard errors.

    > compareCoefs(lm(mpg ~ wt, mtcars), lm(mpg ~ wt + hp, mtcars), print = FALSE)["wt", ]
       Model 1       SE 1    Model 2       SE 2
    -5.3444716  0.5591010 -3.8778307  0.6327335
    """
    if not (fits := [fit_from(context, value, Model, name) for name, value in dots]):
        raise RxError("compareCoefs() needs fitted models")
    each = [estimates_of(context, value) for value in dots.values]
    names = list(dict.fromkeys(name for estimates in each for name in estimates.names))
    # For each coefficient: a row of estimates, a row of their errors, and a gap.
    blocks = np.full((len(names), 3, len(fits)), np.nan)
    for column, estimates in enumerate(each):
        rows = [names.index(name) for name in estimates.names]
        blocks[rows, 0, column] = estimates.values
        blocks[rows, 1, column] = estimates.standard_errors
    blocks = blocks if se else blocks[:, :1]
    labels = [text for name in names for text in ([name, "SE", ""] if se else [name])]
    headers = [f"Model {place + 1}" for place in range(len(fits))]
    if not print:
        kinds = ["Model", "SE"] if se else ["Model"]
        headers = [f"{kind} {place + 1}" for place in range(len(fits)) for kind in kinds]
        wide = blocks[:, :2].transpose(0, 2, 1).reshape(len(names), len(headers))
        return Invisible(matrix(wide, names, headers))
    style = style_with(context, digits)
    cells = [_block_texts(block, style) for block in blocks]
    by_model = np.reshape(cells, (-1, len(fits))).T.tolist()
    columns = [Column(*column) for column in zip(headers, by_model, strict=True)]
    context.write_lines(
        [*_call_lines(fits, style.width), *grid_lines(labels, columns, style.width)]
    )
    return Invisible(matrix(blocks.reshape(-1, len(fits)), labels, headers))


def _call_lines(fits: list[Model], width: int) -> Iterator[str]:
    yield "Calls:"
    for number, fit in enumerate(fits, 1):
        text = " ".join(line.strip() for line in deparse_lines(fit.call))
        yield from wrap(f"{number}: {text}", width, subsequent_indent="   ", break_on_hyphens=False)
    yield ""


def _block_texts(block: Floats, style: Style) -> list[str]:
    """One format serves a coefficient's estimates and errors. What is absent is blank."""
    texts = iter(style.numbers(block[~np.isnan(block)].tolist()))
    return ["" if math.isnan(number) else next(texts) for number in block.ravel()]

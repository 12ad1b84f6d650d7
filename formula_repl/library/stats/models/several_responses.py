"""Methods for a linear fit with several responses."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.confint import Level, wald_intervals
from formula_repl.library.stats.models.update import with_arguments
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.families.linear.summary import summarise
from formula_repl.models.inference.wald import Estimates
from formula_repl.models.parts import linear_record, summary_record
from formula_repl.printing.models.linear import call_lines
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Value, Vector, doubles, list_of
from formula_repl.values.extract import member
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix


@builtin("print.mlm")
def print_mlm(context: Context, x: SeveralFits, digits: int | None = None) -> Invisible:
    """Show the call, and a column of coefficients for each response."""
    record, style = context.value_of("x"), style_with(context, digits, for_statistics=True)
    call = member(record, "call").to_syntax()
    context.write_lines([*call_lines(call), "Coefficients:"])
    cells = context.call("format", x.coefficients, digits=style.digits)
    context.call_with("print", [(None, cells), ("print.gap", 2), ("quote", False)])
    context.write("\n")
    return Invisible(record)


@builtin("summary.mlm")
def summary_mlm(object: SeveralFits) -> Vector:
    """The summary of the fit to each response."""
    summaries, names = [], []
    for fit in object.fits:
        formula = fit.terms.formula.node
        call = with_arguments(fit.call, {"formula": formula})
        summaries.append(summary_record(summarise(fit), Language(call)))
        names.append(f"Response {deparse(formula.operands[0])}")
    return list_of(summaries, names).with_class("listof")


@builtin("residuals.mlm", "fitted.mlm")
def by_row_mlm(context: Context, object: SeveralFits) -> Vector:
    """A column of residuals, or of fitted values, for each response."""
    part = "fitted.values" if context.name == "fitted.mlm" else "residuals"
    return object.frame.pad(as_vector(member(context.value_of("object"), part)))


@builtin("predict.mlm")
def predict_mlm(context: Context, object: SeveralFits, newdata: Value | None = None) -> Vector:
    """A column of predictions for each response."""
    found = [as_vector(context.call("predict", linear_record(f), newdata)) for f in object.fits]
    return matrix(np.column_stack([*map(as_floats, found)]), found[0].name_vector, object.headers)


@builtin("vcov.mlm")
def vcov_mlm(object: SeveralFits) -> Vector:
    """The covariances of all the coefficients, within and between the responses."""
    return matrix(object.covariance, object.names, object.names)


@builtin("confint.mlm")
def confint_mlm(object: SeveralFits, parm: Vector | None = None, level: Level = 0.95) -> Vector:
    """An interval for each coefficient of each response."""
    estimates = Estimates(object.names, as_floats(object.coefficients), object.covariance)
    return wald_intervals(estimates, parm, level, object.fits[0].df_residual)


@builtin("sigma.mlm", "deviance.mlm")
def spread_mlm(context: Context, object: SeveralFits) -> Vector:
    """Each response's residual standard error, or its residual sum of squares."""
    is_sigma = context.name == "sigma.mlm"
    return doubles([f.sigma if is_sigma else f.residual_ss for f in object.fits], object.headers)


@builtin("nobs.mlm")
def nobs_mlm(object: SeveralFits) -> int:
    """The number of rows that the fit used."""
    return object.fits[0].nobs


@builtin("anova.mlm", "Anova.mlm")
def anova_mlm(object: SeveralFits) -> Value:
    """Multivariate tests are refused."""
    raise RxError("multivariate tests are not provided", hint="Fit and test each response in turn.")

"""Methods for a linear fit with several responses."""

from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.extractors import padded_part
from formula_repl.library.stats.models.update import with_arguments
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.families.linear.summary import summarise
from formula_repl.printing.models.linear import call_lines
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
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
        summaries.append(summarise(fit).to_value().with_part("call", Language(call)))
        names.append(f"Response {deparse(formula.operands[0])}")
    return list_of(summaries, names).with_class("listof")


@builtin("residuals.mlm")
def residuals_mlm(context: Context, object: SeveralFits) -> Value:
    """A column of residuals for each response."""
    return padded_part(context.value_of("object"), "residuals")


@builtin("predict.mlm", prepare=predictors_as_newdata)
def predict_mlm(context: Context, object: SeveralFits, newdata: NewData | None = None) -> Vector:
    """A column of predictions for each response."""
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    return rows.pad(matrix(object.predict(rows, "response"), rows.labels, object.headers))


@builtin("sigma.mlm", "deviance.mlm")
def spread_mlm(context: Context, object: SeveralFits) -> Vector:
    """Each response's residual standard error, or its residual sum of squares."""
    is_sigma = context.name == "sigma.mlm"
    return doubles([f.sigma if is_sigma else f.residual_ss for f in object.fits], object.headers)

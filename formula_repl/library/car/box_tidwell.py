"""car's `boxTidwell`."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.models.diagnostics.box_tidwell import BoxTidwell
from formula_repl.numerics.distributions.tails import t_two_sided
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name, call
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable, wrap


@builtin("boxTidwell")
def box_tidwell(
    context: Context,
    formula: Formula,
    other_x: Formula | None = None,
    data: Value | None = None,
    subset: Promise | None = None,
    *,
    tol: float = 0.001,
    max_iter: int = 25,
) -> Value:
    """Find the power of each predictor that fits best, and test whether it is 1.

    `other.x` is a one-sided formula of the predictors to leave as they are.

    > round(boxTidwell(dist ~ speed, data = cars)$result[1], 2)
    [1] 1.79
    """
    given = context.value_of("formula")
    whole = (
        given
        if other_x is None
        else context.call(
            "update", given, context.evaluate(call("~", call("+", Name("."), other_x.right)))
        )
    )
    rows = {} if subset is None else {"subset": subset}
    fit = context.call("lm", whole, data=data, **rows)
    design = Matrix.from_value(context.call("model.matrix", fit))
    terms = context.call("terms", given, data=data)
    names, columns = text_items(terms.attrs["term.labels"]), text_items(design.columns or NULL)
    if not names or not set(names) <= set(columns):
        raise RxError("the predictors to transform must be numbers", hint="Put others in other.x.")
    chosen = [columns.index(name) for name in names]
    y = as_floats(as_vector(context.call("model.response", context.call("model.frame", fit))))
    others = np.delete(design.numbers, chosen, axis=1)
    found = BoxTidwell.of(y, design.numbers[:, chosen], others, max_iter, tol)
    p_values = np.array([t_two_sided(t, found.df_residual) for t in found.t_values])
    table = np.column_stack([found.powers, found.t_values, p_values])
    headers = ["MLE of lambda", "Score Statistic (t)", "Pr(>|t|)"]
    parts: dict[str, Wrappable] = {
        "result": matrix(table, names if len(names) > 1 else [""], headers),
        "iterations": found.steps,
        "score.test": doubles([found.f_value, len(names), found.df_residual]),
    }
    return wrap(parts).with_class("boxTidwell")


@builtin("print.boxTidwell")
def print_box_tidwell(context: Context, x: Vector) -> Invisible:
    """Show the powers with their tests."""
    digits = max(context.style.digits - 2, 3)
    context.call("printCoefmat", member(x, "result"), digits=digits, **{"has.Pvalue": True})
    context.write(f"\niterations =  {text_items(member(x, 'iterations'))[0]} \n")
    f_value, count, df = as_floats(as_vector(member(x, "score.test"))).tolist()
    if count > 1:
        p_value = context.call("pf", f_value, count, df, **{"lower.tail": False})
        shown = text_items(context.call("format.pval", p_value, digits=4))[0]
        statistic = context.style.with_digits(5).number(f_value)
        context.write("\nScore test for null hypothesis that all lambdas = 1:\n")
        context.write(f"F = {statistic}, df = {count:.0f} and {df:.0f}, Pr(>F) = {shown}\n\n")
    return Invisible(x)

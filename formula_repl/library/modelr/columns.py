"""A fit's predictions and residuals beside the data, and grids of its predictors."""

from formula_repl.errors import RxError
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.nodes import Name
from formula_repl.values.core import Value
from formula_repl.values.environment import Argument, LazyDots, Promise


@builtin("add_predictions", snake_case=True)
def add_predictions(
    context: Context, data: Value, model: Value, var: str = "pred", type: str | None = None
) -> Value:
    """Add a column with a fit's prediction for each row.

    > add_predictions(data.frame(speed = 10), lm(dist ~ speed, cars))
      speed     pred
    1    10 21.74499
    """
    scale = {"type": type} if type else {}
    return context.call("[[<-", data, var, value=context.call("predict", model, data, **scale))


@builtin("add_residuals", snake_case=True)
def add_residuals(context: Context, data: Value, model: Value, var: str = "resid") -> Value:
    """Add a column with each row's response less its prediction, on the response's scale.

    > add_residuals(cars[1, ], lm(dist ~ speed, cars))
      speed dist   resid
    1     4    2 3.84946
    """
    formula = context.call("formula", model)
    code = context.call("[[", formula, 2).to_syntax()
    observed = context.evaluate(code, data_mask(data, context.env))
    scale = {"type": "response"} if model.inherits("glm") else {}
    residuals = context.call("-", observed, context.call("predict", model, data, **scale))
    return context.call("[[<-", data, var, value=residuals)


@builtin("data_grid", snake_case=True)
def data_grid(context: Context, data: Value, dots: LazyDots) -> Value:
    """Every combination of the values of some columns, to predict on.

    > nrow(data_grid(mtcars, cyl, wt = seq_range(wt, 5)))
    [1] 15
    """
    if any(name == ".model" for name, _ in dots):
        raise RxError("'.model' is not provided", hint="Name each predictor, or use datagrid().")
    arguments = [Argument(None, Promise.of(data, context.env, Name("data"))), *dots]
    return context.call_with("expand", arguments)


@builtin("seq_range", snake_case=True)
def seq_range(context: Context, x: Value, n: int | None = None, by: float | None = None) -> Value:
    """Evenly spaced values from the least of x to the greatest: n of them, or `by` apart.

    > seq_range(1:10, 3)
    [1]  1.0  5.5 10.0
    """
    if (n is None) == (by is None):
        raise RxError("seq_range() needs one of 'n' and 'by'")
    ends = (context.call(end, x, **{"na.rm": True}) for end in ("min", "max"))
    return context.call("seq", *ends, **({"length.out": n} if by is None else {"by": by}))

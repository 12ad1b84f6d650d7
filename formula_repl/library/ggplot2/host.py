"""What drawing a ggplot needs from the session."""

from formula_repl.errors import RxError
from formula_repl.plotting.ggplot.spec import Component, Expression, Plot
from formula_repl.runtime.builtins.converters import converter_for
from formula_repl.runtime.context import Context
from formula_repl.runtime.evaluator import SessionState
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import EMPTY, Arg, Lambda, Name, Node
from formula_repl.values.core import NULL, Value
from formula_repl.values.environment import Closure, Environment, Function
from formula_repl.values.language import Formula, is_formula


class Plots(SessionState):
    def __init__(self) -> None:
        self.latest: Plot | None = None
        self.theme: tuple[Component, ...] = (Component("theme_gray", {}),)


class PlotHost(Context):
    """Runs a plot's R code. Functions that we call by name are the library's, not the user's."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.evaluator, context.evaluator.library, context.node, context.name)
        self.caller = context.env

    def evaluate_among(self, expression: Expression, columns: Value | None) -> Value:
        pronouns = Environment(expression.env, {".data": columns or NULL})
        return self.evaluate(expression.node, data_mask(columns, pronouns))

    def function_from(self, value: Value) -> Function:
        if is_formula(value):
            formula = Formula.from_value(value)
            parameters = Arg(".x", EMPTY), Arg(".", Name(".x"))
            return Closure(Lambda(parameters, formula.right), formula.env)
        try:
            function: Function = converter_for(Function)(value, self.caller)
        except RxError:
            shown = deparse(value.to_syntax())[:40]
            raise RxError(f"the plot needs a function, and {shown} is not one") from None
        return function

    def expression(self, node: Node) -> Expression:
        return Expression(node, self.env)


def finished(context: Context, plot: Plot) -> Plot:
    """A plot that is about to be drawn, with the session's theme beneath its own."""
    plots = context.state(Plots)
    plots.latest = plot
    return Plot(plot.data, plot.mapping, (*plots.theme, *plot.components))

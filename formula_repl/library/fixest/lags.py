"""fixest's panels, in whose formulas `l`, `f` and `d` are a lag, a lead and a difference."""

from collections.abc import Callable

from formula_repl.library.arguments.panels import PanelWord, lag_arguments
from formula_repl.library.fixest.vcov_requests import (
    named_variables,
)
from formula_repl.models.families.panel.absorbed import Absorbed
from formula_repl.models.families.panel.lags import Timeline
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, Node
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, strings
from formula_repl.values.environment import Environment
from formula_repl.values.frame import Frame


@builtin("panel")
def panel(context: Context, data: Frame, panel_id: Value) -> Value:
    """Mark a data frame's unit and time, so that formulas can use the lags `l`, `f` and `d`.

    > nobs(feols(y ~ l(y), panel(data.frame(g = 1, t = 1:9, y = sqrt(1:9)), ~ g + t)))
    [1] 8
    """
    names = [each.name for each in named_variables(context, panel_id)]
    return data.to_value().with_attr("panel.id", strings(names))


def lag_words(
    context: Context, index: tuple[Absorbed, ...], scope: Environment
) -> dict[str, PanelWord]:
    def word(sign: int, is_change: bool) -> PanelWord:
        def apply(node: Call, evaluate: Callable[[Node], Value]) -> Vector:
            units, times = (as_vector(context.evaluate(each.factors[0], scope)) for each in index)
            timeline = Timeline.of(units, times, in_common_steps=True)
            x, steps = lag_arguments(node, evaluate)
            return timeline.shifted(x, sign * steps, is_change)

        return apply

    return {"l": word(1, False), "f": word(-1, False), "d": word(1, True)} if index else {}

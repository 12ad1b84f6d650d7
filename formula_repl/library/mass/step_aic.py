"""MASS's stepwise selection, which differs from `step` in its table of the path."""

from formula_repl.formula.terms import Terms, formula_text
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.mass.single_terms import fresh_additions, fresh_deletions
from formula_repl.library.stats.models.step import Direction, Search
from formula_repl.models.inference.single_terms import Changes
from formula_repl.models.likelihood import Criterion
from formula_repl.models.protocol import Refits
from formula_repl.printing.layout import Column, grid_lines
from formula_repl.printing.values.frames import column_texts
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Value, strings
from formula_repl.values.frame import Frame
from formula_repl.values.record import Record


class _Search(Search):
    def deletions(self, places: list[int]) -> Changes:
        return fresh_deletions(self._context, self.fit, places)

    def additions(self, upper: Terms, places: list[int]) -> Changes:
        return fresh_additions(self._context, self.fit, upper, places)


@builtin("stepAIC")
def step_aic(
    context: Context,
    object: Refits,
    scope: Value | None = None,
    scale: float = 0,
    direction: Direction | None = None,
    trace: float = 1,
    *,
    steps: int = 1000,
    k: float = 2,
) -> Record:
    """Drop or add one term at a time for as long as AIC falls, as `step` does.

    > formula(MASS::stepAIC(lm(mpg ~ wt + drat + hp, mtcars), trace = FALSE))
    mpg ~ wt + hp
    """
    search = _Search(context, context.value_of("object"), scope, direction, Criterion(k, scale))
    search.run(steps, is_traced=trace > 0)
    heading = [
        "Stepwise Model Path \nAnalysis of Deviance Table",
        *("\nInitial Model:", *formula_text(object.formula).split("\n")),
        *("\nFinal Model:", *formula_text(search.fit.formula).split("\n")),
        "\n",
    ]
    path = search.path_table(signed_df=False).to_value().with_class("Anova", "data.frame")
    return search.model.with_part("anova", path.with_attr("heading", strings(heading)))


@builtin("print.Anova")
def print_path(context: Context, x: Frame, digits: int | None = None) -> Invisible:
    """Show the path of a stepwise selection, or a comparison of fits, with blanks for NA."""
    columns = [
        Column(name, ["" if cell.strip() == "NA" else cell for cell in cells])
        for name, cells in column_texts(x, style_with(context, digits))
    ]
    context.write_lines(text_items(x.attrs.get("heading", NULL)))
    context.write_lines(grid_lines(text_items(x.row_names), columns, context.style.width))
    return Invisible(context.value_of("x"))

"""lmerTest's backward elimination, and its least-squares means."""

from dataclasses import replace
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.stats.models.model_setup import contrast_choice
from formula_repl.library.stats.models.update import refitted, with_arguments
from formula_repl.models.families.mixed.lme4.hypotheses import level_means
from formula_repl.models.families.mixed.lme4.lmer import LmerFit
from formula_repl.models.families.mixed.lme4.selection import Elimination
from formula_repl.models.families.mixed.lme4.tables import contrast_columns
from formula_repl.printing.models.anova import numeric_table
from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, Constant, Name, Special
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import Value, Vector, doubles_or_na, is_list, list_of, strings
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula

Ddf = Literal["Satterthwaite", "Kenward-Roger"]


@builtin("step.lmerModLmerTest")
def step(
    context: Context,
    object: LmerFit,
    ddf: Ddf = "Satterthwaite",
    alpha_random: float = 0.1,
    alpha_fixed: float = 0.05,
    reduce_fixed: bool = True,
    reduce_random: bool = True,
    keep: Strings | None = None,
) -> Vector:
    """Take away the least significant random effect while one is above `alpha.random`, and then
    the fixed terms in the same way. `get_model` gives the result."""
    if unknown := set(keep or ()) - set(object.terms.labels):
        raise RxError(f"'keep' names terms that the model lacks: {listing(unknown)}")
    search = Elimination(object.tested_by(ddf), contrast_choice(context, object.frame, None))
    random = search.random_table(alpha_random if reduce_random else 1)
    fixed = search.fixed_table(alpha_fixed if reduce_fixed else 1, keep or ())
    if not search.has_random_terms:
        dropped = dict.fromkeys(("REML", "control", "start", "verbose"), Constant(Special.NULL))
        object = replace(
            object, call=with_arguments(Call(Name("lm"), object.call.args), {**dropped})
        )
    tables = list_of([random.to_value(), fixed.to_value()], ["random", "fixed"])
    return tables.with_class("step_list").with_attr(
        "model", refitted(context, object, search.formula)
    )


@builtin("get_model")
def found_model(x: Value) -> Value:
    """The model that lmerTest's `step` ended with.

    > m <- lmerTest::lmer(uptake ~ log(conc) + sin(conc) + (1 | Plant), CO2)
    > formula(get_model(step(m, alpha.fixed = 1e-10)))
    uptake ~ log(conc) + (1 | Plant)
    """
    if not x.inherits("step_list") or not is_list(x) or "model" not in x.attrs:
        raise RxError("'x' must be the result of step() on a fit from lmerTest")
    return x.attrs["model"]


@builtin("print.step_list")
def print_steps(context: Context, x: Vector) -> Invisible:
    """Show what was eliminated, and the model that is left."""
    formula = Formula.from_value(context.call("formula", found_model(x)))
    for table in x.data:
        context.call("print", table)
        context.write_lines([""])
    context.write_lines(["Model found:", deparse(formula.node)])
    return Invisible(x)


@builtin("ls_means", "lsmeansLT")
def least_squares_means(
    model: LmerFit,
    which: Strings | None = None,
    level: Level = 0.95,
    ddf: Ddf = "Satterthwaite",
    pairwise: bool = False,
) -> Vector:
    """The mean at each level of each term of factors, averaged equally over the other factors.

    > round(ls_means(lmer(uptake ~ Type + conc + (1 | Plant), CO2))$Estimate, 2)
    [1] 33.54 20.88
    """
    means = level_means(model.matrices, pairwise=pairwise)
    if unknown := set(which or ()) - means.keys():
        raise RxError(f"the model has no term of factors called {listing(unknown)}")
    terms = [term for term in which or means for _ in means[term]]
    rows = [row for term in which or means for row in means[term]]
    weights = np.reshape([row.weights for row in rows], (-1, len(model.optimum.beta)))
    numbers = contrast_columns(model.tested_by(ddf), weights, np.zeros(1), level)
    columns = {"term": strings(terms), "levels": strings(row.levels for row in rows)}
    frame = Frame.of(
        columns | {n: doubles_or_na(c) for n, c in numbers.items()},
        strings(row.name for row in rows),
    )
    notes = f"  Confidence level: {100 * level:g}%", f"  Degrees of freedom method: {ddf} "
    return frame.to_value().with_class("ls_means", "data.frame").with_attr("notes", strings(notes))


@builtin("difflsmeans")
def differences(
    model: LmerFit, which: Strings | None = None, level: Level = 0.95, ddf: Ddf = "Satterthwaite"
) -> Vector:
    """The differences between those means, with no adjustment for their number.

    > round(difflsmeans(lmer(uptake ~ Type + conc + (1 | Plant), CO2))$Estimate, 2)
    [1] 12.66
    """
    return least_squares_means(model, which, level, ddf, pairwise=True)


@builtin("print.ls_means")
def print_means(context: Context, x: Frame, digits: int | None = None) -> Invisible:
    """Show least-squares means, or their differences."""
    if "notes" not in x.attrs or len(x.names) != 9:
        context.call("print", x.to_value().with_class("data.frame"), digits=digits)
        return Invisible(context.value_of("x"))
    x = x.with_column("df", doubles_or_na(as_floats(x.column("df")).round(1)))
    table = numeric_table(x.with_columns(x.names[2:], x.columns[2:]))
    style = context.style.with_digits(
        max(3, context.style.digits - 2) if digits is None else digits
    )
    lines = coefficient_lines(table, style, Roles((0, 1, 4, 5), (3,), (2,)))
    context.write_lines(
        ["Least Squares Means table:", "", *lines, "", *text_items(x.attrs["notes"])]
    )
    return Invisible(context.value_of("x"))

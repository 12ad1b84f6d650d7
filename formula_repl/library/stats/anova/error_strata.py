"""`aov` with `Error()`: fitting, printing and summarising."""

from typing import Literal

from formula_repl.errors import RxError
from formula_repl.formula.checks import check_frame, refuse_random_effects
from formula_repl.formula.frame import RowOptions
from formula_repl.formula.parts import shared_terms, split_specials
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.anova.level_tables import model_tables
from formula_repl.library.stats.models.model_setup import columns_of, contrast_choice, frame_of
from formula_repl.models.families.linear.anova import SumsOfSquares
from formula_repl.models.families.linear.fit import fit_linear, numeric_response
from formula_repl.models.families.mixed.strata import GRAND_MEAN, StrataFit, StratumView, fit_strata
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.printing.layout import pad_all
from formula_repl.printing.models.mixed.strata import strata_lines, stratum_lines
from formula_repl.runtime.builtins.converters import Dots, Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector, is_list, list_of
from formula_repl.values.language import Formula


def stratified(
    context: Context,
    formula: Formula,
    data: Value | None,
    options: RowOptions,
    contrasts: Vector | None,
) -> StrataFit:
    fixed, errors = split_specials(formula.right, ["Error"])
    if len(errors) > 1:
        raise RxError(f"there are {len(errors)} Error terms: only 1 is allowed", errors[1].span)
    if len(errors[0].args) != 1:
        raise RxError(
            "Error() takes one formula of terms, as in Error(subject/time)", errors[0].span
        )
    terms = shared_terms(formula, fixed, errors[0].operands, columns_of(data))
    refuse_random_effects(terms)
    frame = frame_of(context, terms, data, options)
    if frame.weights is not None:
        raise RxError("weights are not supported in a multistratum aov() fit")
    check_frame(frame)
    return fit_strata(
        context.matched_call(),
        frame,
        errors[0].operands[0],
        contrast_choice(context, frame, contrasts),
    )


def summary_table(sums: SumsOfSquares, label_width: int) -> Vector:
    """A list of one table, which has no tests if there is no residual."""
    columns = sums.tests()
    if not sums.df[-1]:
        sums = sums.without_empty_residuals()
        columns = {"Df": sums.df, "Sum Sq": sums.sums, "Mean Sq": sums.sums / sums.df}
    table = AnovaTable((), pad_all(sums.labels, "left", label_width), columns)
    return list_of([table.to_value()]).with_class("summary.aov", "listof")


@builtin("print.aovlist")
def print_strata(context: Context, x: StrataFit, digits: int | None = None) -> Invisible:
    """Show the sums of squares in each stratum."""
    context.write_lines(strata_lines(x, style_with(context, digits)))
    return Invisible(context.value_of("x"))


@builtin("print.aov_stratum")
def print_stratum(context: Context, x: StratumView, digits: int | None = None) -> Invisible:
    """Show the sums of squares in one stratum."""
    context.write_lines(stratum_lines(x, style_with(context, digits)))
    return Invisible(context.value_of("x"))


@builtin("summary.aov_stratum")
def summarise_stratum(object: StratumView) -> Vector:
    """The F tests of one stratum."""
    return summary_table(object.stratum.sums(object.recipe), 0)


@builtin("summary.aovlist")
def summarise_strata(object: StrataFit) -> Vector:
    """For each stratum, the F tests of its terms against its own residual."""
    strata = [stratum for stratum in object.strata if stratum.name != GRAND_MEAN]
    tables = (summary_table(stratum.sums(object.recipe), 0) for stratum in strata)
    return list_of(tables, [f"Error: {stratum.name}" for stratum in strata]).with_class(
        "summary.aovlist"
    )


@builtin("print.summary.aovlist")
def print_summary(context: Context, x: Vector, dots: Dots) -> Invisible:
    """Show each stratum's table under its name."""
    for name, table in zip(x.names or (), x.data if is_list(x) else (), strict=False):
        context.write_lines(["", name])
        context.call_with("print", [(None, table), *dots])
    return Invisible(x)


@builtin("coef.aovlist")
def coefficients(object: StrataFit) -> Vector:
    """The coefficients that each stratum can estimate."""
    found = {
        s.name: StratumView(s, object.recipe).coefficients for s in object.strata if len(s.present)
    }
    return list_of(found.values(), found).with_class("listof")


@builtin("residuals.aovlist")
def residuals(object: StrataFit) -> Vector:
    """What neither the terms nor any error term but the last explains. R gives NULL."""
    return object.frame.pad(object.by_row(object.residuals))


@builtin("fitted.aovlist")
def fitted(object: StrataFit) -> Vector:
    """The response less those residuals. R gives NULL."""
    return object.frame.pad(object.by_row(numeric_response(object.frame) - object.residuals))


@builtin("model.tables.aovlist")
def tables(
    context: Context,
    x: StrataFit,
    type: Literal["effects", "means"] = "effects",
    *,
    cterms: Strings | None = None,
) -> Value:
    """The tables of effects or means, if each term lies in one stratum."""
    places = [
        place for stratum in x.strata if stratum.name != GRAND_MEAN for place in stratum.estimated
    ]
    if len(set(places)) < len(places):
        hint = "Use emmeans(), which weighs the strata."
        raise RxError(
            "some terms are estimated in several strata, so they have no one table", hint=hint
        )
    return model_tables(
        fit_linear(x.call, x.frame, contrast_choice(context, x.frame, None)), type, False, cterms
    )

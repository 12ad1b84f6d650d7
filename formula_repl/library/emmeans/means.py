"""`emmeans`, `emtrends` and `joint_tests`."""

from dataclasses import replace
from typing import NamedTuple, cast, get_args

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.named_options import NamedOptions
from formula_repl.library.emmeans.contrasts import OF_CONTRASTS, TITLES, contrasts_of
from formula_repl.library.emmeans.grids import OF_GRIDS, GridRequest, grid_means
from formula_repl.library.emmeans.settings import (
    OF_SUMMARIES,
    listed,
    means_behind,
    means_value,
    with_settings,
)
from formula_repl.library.emmeans.summaries import summary_frame
from formula_repl.models.inference.effects.grid import Variable
from formula_repl.models.inference.effects.marginal import slopes_at
from formula_repl.models.inference.effects.means import Inference, Means, Weighting
from formula_repl.models.inference.effects.means_summary import term_tests
from formula_repl.models.inference.effects.named_columns import names_by_term
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.protocol import Predicts
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Call, variable_names
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import Floats, Value, Vector, is_list, list_of, strings
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula

OF_MEANS = (*OF_GRIDS, *OF_SUMMARIES, *OF_CONTRASTS, "weights", "contr")


class Specification(NamedTuple):
    """As in `pairwise ~ supp | dose`."""

    primary: list[str]
    by: list[str]
    contrasts: Value | None = None

    @classmethod
    def of(cls, specs: Value) -> "Specification":
        if is_formula(specs):
            left, right, _ = Formula.from_value(specs)
            is_split = isinstance(right, Call) and right.head == "|"
            parts = right.operands if isinstance(right, Call) and is_split else [right]
            by = variable_names(parts[1]) if is_split else []
            return cls(variable_names(parts[0]), by, strings([deparse(left)]) if left else None)
        if not (isinstance(specs, Vector) and specs.kind == "character"):
            raise RxError(
                f"'specs' must be a formula or the names of factors, not {describe(specs)}"
            )
        return cls([name for name in text_items(specs) if name != "1"], [])


def grid_behind(options: NamedOptions, model: Value) -> Means:
    """A fit's reference grid, or means that were found before."""
    means = means_behind(as_vector(model).element(0) if model.inherits("emm_list") else model)
    if means is None:
        return grid_means(options, model)
    if late := [name for name in OF_GRIDS if name in options.given]:
        raise RxError(f"'{late[0]}' must be given with the fit, when the grid is made")
    return means


def marginal_means(options: NamedOptions, grid: Means, own: Specification, name: str) -> Means:
    weights: Weighting | Floats = "equal"
    if word := options.word("weights"):
        weights = cast(Weighting, choose(word, get_args(Weighting)))
    elif "weights" in options.given:
        weights = options.converted("weights", options.given["weights"], Doubles)
    by: list[str] = options.get("by", Strings) or own.by
    primary = [n for n in grid.labels.names if n not in by] if own.primary == ["."] else own.primary
    means = grid.averaged(primary, by, weights)
    old = grid.inference
    inference = Inference(has_limits=True, level=old.level, as_response=old.as_response, df=old.df)
    return replace(
        means, name=name if grid.name == "prediction" else grid.name, inference=inference
    )


def _results(options: NamedOptions, grid: Means, specs: Value, name: str, title: str) -> Value:
    if specs.type_name == "character" and text_items(specs) == ["."]:
        specs = _every_set_of_factors(grid)
    several = is_list(specs)
    results: dict[str, Means] = {}
    for each in as_vector(specs).data if several else [specs]:
        own = Specification.of(each)
        means = marginal_means(options, grid, own, name)
        _note_interactions(options, means)
        method = own.contrasts or options.given.get("contr")
        what = " | ".join(filter(None, [", ".join(means.primary), ", ".join(means.by)]))
        # With contrasts, the arguments of tests are meant for those.
        for_tests = ("adjust", "null", "side", "delta") if method else ()
        means = with_settings(means, options, "by", *for_tests)
        results[f"{title} of {what}" if several else title] = means
        if method is not None:
            kind = (
                TITLES.get(text_items(method)[0], "contrasts")
                if not is_list(method)
                else "contrasts"
            )
            found = contrasts_of(options, means, method, "1" if several else "contrast")
            results[f"{kind} of {what}" if several else "contrasts"] = with_settings(
                found, options, "by"
            )
    return listed(results) if several or len(results) > 1 else means_value(results[title])


def _every_set_of_factors(grid: Means) -> Vector:
    """Those of each of the fit's terms."""
    varied = [name for name, column in grid.labels.items() if len(set(column.items())) > 1]
    sets = (
        tuple(name for name in varied if name in names) for names in names_by_term(grid.fit.terms)
    )
    return list_of(strings(own) for own in dict.fromkeys(sets) if own)


def _note_interactions(options: NamedOptions, means: Means) -> None:
    shown = {*means.labels.names}
    for names in (
        names_by_term(means.fit.terms) if options.word("msg.interaction") != "false" else ()
    ):
        if names & shown and names & {*means.averaged_over}:
            text = "NOTE: Results may be misleading due to involvement in interactions"
            options.context.call("message", text)
            return


@builtin("emmeans")
def emmeans(context: Context, object: Value, specs: Value, *, dots: Dots) -> Value:
    """Estimate the mean at each level of some factors, averaging equally over the others.

    specs is like ~ tension | wool, and pairwise ~ tension adds contrasts. It takes weights, and
    the arguments of ref_grid and of summary, such as at, vcov. and type = "response".

    > predict(emmeans(lm(breaks ~ wool + tension, warpbreaks), ~ tension))
    [1] 36.38889 26.38889 21.66667
    """
    options = NamedOptions(context, dots, OF_MEANS)
    return _results(options, grid_behind(options, object), specs, "emmean", "emmeans")


@builtin("lsmeans")
def lsmeans(context: Context, object: Value, specs: Value, *, dots: Dots) -> Value:
    """The older name of emmeans.

    > summary(lsmeans(lm(breaks ~ wool + tension, warpbreaks), "wool"))$lsmean
    [1] 31.03704 25.25926
    """
    options = NamedOptions(context, dots, OF_MEANS)
    return _results(options, grid_behind(options, object), specs, "lsmean", "lsmeans")


@builtin("emtrends", "lstrends")
def emtrends(
    context: Context, object: Predicts, specs: Value | None = None, var: str = "", *, dots: Dots
) -> Value:
    """Estimate the slope in one covariate, or in a term such as "log(x)", at each level.

    > predict(emtrends(lm(mpg ~ wt * am, mtcars), ~ am, var = "wt"))
    [1] -3.785908 -9.084268
    """
    options = NamedOptions(context, dots, OF_MEANS)
    if options.get("max.degree", int) not in (None, 1):
        raise RxError("emtrends() gives only first derivatives, so 'max.degree' must be 1")
    request = GridRequest(options, context.value_of("object"))
    grid, term = request.grid, object.frame.source.code.get(var)
    names = [var] if term is None or var in grid.values else variable_names(term)
    if (
        len(focal := [grid.inputs[n] for n in names if n in grid.values]) != 1
        or focal[0].is_categorical
    ):
        given = f'not "{var}"' if var else 'as in var = "x"'
        raise RxError(f"'var' must name a numeric predictor of the fit, {given}")
    usual = request.means()
    is_undone = choose(options.word("regrid") or "none", ("response", "none")) == "response"

    def predict(data: Frame) -> Quantities:
        found = grid.predict(data)
        return usual.scale.undone(found) if usual.scale and is_undone else found

    def term_values(data: Frame) -> Quantities:
        values = as_floats(grid.predictor.rows(data).columns([var])[0])
        return replace(usual.quantities, values=np.resize(values, len(usual.quantities)))

    found = slopes_at(predict, grid.data, focal[0])
    if var != focal[0].name:
        found = found.times(1 / slopes_at(term_values, grid.data, focal[0]).values)
    trends = replace(usual, quantities=found, scale=None, name=f"{var}.trend")
    if specs is None:
        return means_value(with_settings(trends, options))
    return _results(options, trends, specs, trends.name, "emtrends")


@builtin("joint_tests")
def joint_tests(context: Context, object: Value, by: Strings | None = None, *, dots: Dots) -> Frame:
    """Test each term through its contrasts of marginal means, whatever the factors' coding.

    > joint_tests(lm(breaks ~ wool * tension, warpbreaks))$F.ratio
    [1] 3.765 8.498 4.189
    """

    def about_the_mean(variable: Variable) -> Vector:
        return variable.holding(variable.numbers.mean() + np.array([-1.0, 1.0]))

    options = NamedOptions(context, dots, (*OF_GRIDS, "df"))
    is_fit = means_behind(object) is None
    grid = (
        GridRequest(options, object, about_the_mean).means()
        if is_fit
        else grid_behind(options, object)
    )
    table, notes = term_tests(with_settings(grid, options), by or ())
    return summary_frame(table, "F.ratio", by or (), notes)

"""What is done with means: their summaries, prints, subsets and tidy frames."""

from collections.abc import Sequence
from dataclasses import replace

from formula_repl.errors import RxError, warn
from formula_repl.library.arguments.named_options import NamedOptions
from formula_repl.library.emmeans.settings import (
    OF_SUMMARIES,
    SomeMeans,
    means_value,
    method_named,
    with_settings,
)
from formula_repl.models.inference.effects.means import Means, stacked
from formula_repl.models.inference.effects.means_summary import (
    MeansSummary,
    joint_table,
    joint_tests_by_group,
)
from formula_repl.printing.models.means import grid_outline, means_lines
from formula_repl.runtime.builtins.converters import Dot, Dots, NoEffect, converter_for
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import (
    NULL,
    Value,
    Vector,
    doubles_or_na,
    integers,
    list_of,
    strings,
)
from formula_repl.values.environment import LazyDots
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Record
from formula_repl.values.subscripts import select_within


def summary_frame(table: Frame, estimate: str, by: Sequence[str], notes: Sequence[str]) -> Frame:
    attrs = {"class": strings(["summary_emm", "data.frame"]), "estName": strings([estimate])}
    stated = {"columns": table.names, "by.vars": by, "mesg": notes}
    attrs |= {name: strings(own) for name, own in stated.items() if own}
    return Frame(table.names, table.columns, None, attrs)


def summarised(context: Context, means: Means) -> Frame:
    own, asked = MeansSummary(means), means.inference
    if own.unsuitable and (asked.has_limits or asked.has_tests):
        change = f'Note: adjust = "{asked.method}" was changed to "sidak"'
        context.call("message", f"{change}\nbecause {own.unsuitable}")
    return summary_frame(own.table(), own.estimate_name, means.by, own.notes())


def as_asked(context: Context, means: Means, dots: Dots) -> Means:
    return with_settings(means, NamedOptions(context, dots, OF_SUMMARIES))


def _for_each(context: Context, generic: str, results: Vector, dots: Dots) -> Vector:
    each = (context.call_with(generic, [(None, result), *dots]) for result in results.data)
    return list_of(each, results.names).with_class("summary_eml", "list")


@builtin("summary.emmGrid")
def summary_of_means(context: Context, object: SomeMeans, *, dots: Dots) -> Frame:
    """Tabulate means. It takes infer, level, adjust, by, type, df, null, delta and side.

    > e <- emmeans(glm(am ~ vs, binomial, mtcars), "vs")
    > summary(e, type = "response")$prob
    [1] 0.3333333 0.5000000
    """
    return summarised(context, as_asked(context, object, dots))


@builtin("summary.emm_list", "confint.emm_list", "test.emm_list")
def for_each_result(context: Context, object: Vector, *, dots: Dots) -> Vector:
    """Do the same to each of several sets of means.

    > names(confint(emmeans(lm(breaks ~ wool, warpbreaks), pairwise ~ wool)))
    [1] "emmeans"   "contrasts"
    """
    return _for_each(context, context.generic.partition(".")[0], object, dots)


@builtin("confint.emmGrid")
def confint_of_means(context: Context, object: SomeMeans, *, dots: Dots) -> Frame:
    """Give the intervals of means or contrasts, with no tests.

    > confint(pairs(emmeans(lm(breaks ~ wool, warpbreaks), "wool")))$lower.CL
    [1] -1.319679
    """
    means = as_asked(context, object, dots)
    return summarised(context, means.with_inference(has_limits=True, has_tests=False))


@builtin("test", "test.emmGrid", generic=True)
def test(
    context: Context, object: SomeMeans, null: Value = NULL, joint: bool = False, *, dots: Dots
) -> Frame:
    """Test means or contrasts: each against null, or jointly.

    > test(pairs(emmeans(lm(breaks ~ tension, warpbreaks), "tension")), joint = TRUE)$F.ratio
    [1] 7.206
    """
    means = as_asked(context, object, Dots([*dots, Dot("null", null)]))
    if not joint:
        return summarised(context, means.with_inference(has_limits=False, has_tests=True))
    table, notes = joint_table(*joint_tests_by_group(means))
    return summary_frame(table, "F.ratio", (), notes)


@builtin("print.emmGrid")
def print_means(
    context: Context, x: SomeMeans, *, digits: int | None = None, dots: Dots
) -> Invisible:
    """Print the summary of means, or the values that a reference grid crosses.

    > print(emmeans(lm(breaks ~ wool, warpbreaks), "wool"), infer = FALSE)
     wool emmean  SE df
     A      31.0 2.5 52
     B      25.3 2.5 52
    """
    if len(dots) or x.inference.has_limits or x.inference.has_tests:
        print_summary(context, summarised(context, as_asked(context, x, dots)), digits)
    else:
        context.write_lines(grid_outline(x, context.style))
    return Invisible(context.value_of("x"))


@builtin("print.summary_emm")
def print_summary(context: Context, x: Frame, digits: int | None = None) -> Invisible:
    """Print a table of means, with as many digits as their errors warrant.

    > print(summary(emmeans(lm(breaks ~ wool, warpbreaks), "wool"), infer = FALSE), digits = 5)
     wool emmean    SE df
     A    31.037 2.501 52
     B    25.259 2.501 52
    """
    estimate, by, notes = (text_items(x.attrs.get(n, NULL)) for n in ("estName", "by.vars", "mesg"))
    if x.names != text_items(x.attrs.get("columns", NULL)) or not (estimate and x.nrow):
        context.call("print", Frame(x.names, x.columns, x.row_names), digits=digits)
        return Invisible(x)
    digits = digits or (context.style.digits if "digits" in x.attrs else None)
    context.write_lines(means_lines(x, context.style, estimate[0], by, notes, digits))
    return Invisible(x)


@builtin("print.emm_list", "print.summary_eml")
def print_results(context: Context, x: Vector) -> Invisible:
    """Print several sets of means, each under its name.

    > e <- emmeans(lm(breaks ~ wool, warpbreaks), pairwise ~ wool)
    > capture.output(print(e))[1]
    [1] "$emmeans"
    """
    context.call("print", x.without("class"))
    return Invisible(x)


@builtin("[.summary_emm")
def part_of_summary(context: Context, x: Frame, dots: LazyDots) -> Value:
    """Some rows of a table of means, no longer in blocks, or some columns as a plain data frame.

    > summary(emmeans(lm(breaks ~ wool, warpbreaks), "wool"))[c("wool", "df")]
      wool df
    1    A 52
    2    B 52
    """
    part = context.call_with("[", [(None, Frame(x.names, x.columns, x.row_names)), *dots])
    if not isinstance(part, Vector) or part.names != x.names or not part.inherits("data.frame"):
        return part
    return part.with_attrs({**part.attrs, **x.attrs}).without("by.vars")


@builtin("subset.summary_emm")
def subset_of_summary(context: Context, x: Frame, dots: LazyDots) -> Value:
    """Some rows or columns of a table of means, as a plain data frame."""
    return context.call_with("subset", [(None, Frame(x.names, x.columns, x.row_names)), *dots])


@builtin("as.data.frame.emmGrid")
def frame_of_means(
    context: Context,
    x: SomeMeans,
    *,
    optional: NoEffect[bool] = False,
    stringsAsFactors: NoEffect[bool] = False,
    dots: Dots,
) -> Value:
    """The summary, which then prints with all its digits.

    > as.data.frame(emmeans(lm(breaks ~ wool, warpbreaks), "wool"))$SE
    [1] 2.501018 2.501018
    """
    table = summarised(context, as_asked(context, x, dots))
    return table.to_value().with_attr("digits", integers([context.style.digits]))


@builtin("as.data.frame.emm_list")
def frame_of_results(
    context: Context,
    x: Vector,
    *,
    optional: NoEffect[bool] = False,
    stringsAsFactors: NoEffect[bool] = False,
    dots: Dots,
) -> Value:
    """Several sets of means as one table, and so as one family of tests.

    > e <- emmeans(lm(breaks ~ wool, warpbreaks), pairwise ~ wool)
    > nrow(suppressWarnings(as.data.frame(e)))
    [1] 3
    """
    if len(x) > 1:
        warn(f"{len(x)} sets of results have been combined, which changes their adjusted p-values")
    return frame_of_means(context, _stacked(context, [x]), dots=dots)


def _stacked(context: Context, results: Sequence[Value]) -> Means:
    parts = [own for r in results for own in (as_vector(r).data if r.inherits("emm_list") else [r])]
    if not parts:
        raise RxError("there are no results to combine")
    return stacked([converter_for(SomeMeans)(part, context.env) for part in parts])


@builtin("rbind.emmGrid", "rbind.emm_list")
def rbind_means(context: Context, dots: Dots, adjust: str = "bonferroni") -> Record:
    """Make one family of tests from several sets of means or contrasts.

    > m <- lm(breaks ~ wool + tension, warpbreaks)
    > length(predict(rbind(pairs(emmeans(m, "wool")), pairs(emmeans(m, "tension")))))
    [1] 4
    """
    return update_means(
        context, _stacked(context, dots.values), dots=Dots([Dot("adjust", strings([adjust]))])
    )


@builtin("update.emmGrid")
def update_means(context: Context, object: SomeMeans, *, dots: Dots) -> Record:
    """Change the defaults of a summary, such as by or adjust.

    > e <- emmeans(lm(breaks ~ wool, warpbreaks), "wool")
    > summary(update(e, level = 0.9))$lower.CL
    [1] 26.84861 21.07083
    """
    return means_value(as_asked(context, object, dots))


@builtin("[.emmGrid")
def some_means(x: SomeMeans, i: Vector, adjust: str = "none") -> Record:
    """Some of the means or contrasts, as one group.

    > predict(emmeans(lm(breaks ~ tension, warpbreaks), "tension")[2:3])
    [1] 26.38889 21.66667
    """
    if not len(places := select_within(i, x.labels.nrow, None)):
        raise RxError("the subscript picks none of the estimates")
    return means_value(replace(x.at(places), by=()).with_inference(method=method_named(adjust)))


@builtin("predict.emmGrid")
def predict_means(context: Context, object: SomeMeans, *, dots: Dots) -> Vector:
    """The estimates alone.

    > predict(emmeans(glm(am ~ vs, binomial, mtcars), "vs"), type = "response")
    [1] 0.3333333 0.5000000
    """
    own = MeansSummary(as_asked(context, object, dots))
    return doubles_or_na(own.columns[own.estimate_name]())


@builtin("vcov.emmGrid")
def vcov_means(object: SomeMeans) -> Vector:
    """The covariances of the estimates, on the scale that they were made on.

    > diag(vcov(emmeans(lm(breaks ~ wool, warpbreaks), "wool")))
           A        B
    6.255091 6.255091
    """
    names = [" ".join(parts) for parts in zip(*map(text_items, object.labels.columns), strict=True)]
    return matrix(object.quantities.covariance, names, names)

"""Multivariate analysis of variance."""

from dataclasses import replace

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.terms import formula_text
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.families.linear import multivariate
from formula_repl.models.families.linear.multivariate import Criterion, Products
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.inference.anova_table import AnovaTable, numbered_models
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.printing.models.anova import anova_lines
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable, wrap


@builtin("manova")
def manova(context: Context, dots: LazyDots) -> Value:
    """Fit several responses, as in cbind(y1, y2) ~ group, to test them together.

    It takes the arguments of `aov`.

    > summary(manova(cbind(mpg, hp) ~ wt, mtcars))$stats[1, "Pillai"]
    [1] 0.7533765
    """
    value = context.call_with("aov", dots)
    if (fit := SeveralFits.behind(value)) is None:
        raise RxError("need multiple responses", hint="Write cbind(y1, y2) ~ x, with no Error().")
    renamed = replace(fit, call=context.matched_call())
    return renamed.to_value().with_class("manova", *value.classes)


@builtin("summary.manova")
def summary_manova(
    object: SeveralFits, test: Criterion = "Pillai", intercept: bool = False
) -> Value:
    """Test each term after those before it: by "Pillai", "Wilks", "Hotelling-Lawley" or "Roy"."""
    terms = multivariate.sequential_products(object, intercept=intercept)
    error = multivariate.error_products(object)
    columns = multivariate.variance_columns(terms.values(), error, test)
    roots = [multivariate.relative_eigenvalues(term, error) for term in terms.values()]
    sources = terms | {"Residuals": error}
    parts: dict[str, Wrappable] = {
        "row.names": [*sources],
        "SS": {name: labelled_sums(object, own) for name, own in sources.items()},
        "Eigenvalues": matrix(np.reshape(roots, (-1, len(object.fits))), terms),
        "stats": matrix(np.column_stack([*columns.values()]), sources, columns),
    }
    return wrap(parts).with_class("summary.manova")


@builtin("print.summary.manova")
def print_summary_manova(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show the multivariate test of each term."""
    table = Frame.from_value(context.call("as.data.frame", member(x, "stats")))
    context.write_lines(anova_lines(table, style_with(context, digits or context.style.digits - 2)))
    return Invisible(x)


@builtin("anova.mlm")
def anova_mlm(
    context: Context, object: SeveralFits, dots: Dots, *, test: Criterion = "Pillai"
) -> AnovaTable:
    """Multivariate tests of each term in turn, or of each fit against the one before it."""
    title = "Analysis of Variance Table\n"
    if not dots:
        terms = multivariate.sequential_products(object, intercept=True)
        error = multivariate.error_products(object)
        columns = multivariate.variance_columns(terms.values(), error, test)
        return AnovaTable([title], [*terms, "Residuals"], columns)
    fits = [object, *(fit_from(context, value, SeveralFits, name) for name, value in dots)]
    if any(len(fit.fits) != len(object.fits) for fit in fits):
        raise RxError("the fits must have the same responses")
    for same_response in zip(*(fit.fits for fit in fits), strict=True):
        require_same_response(same_response)
    columns = multivariate.nested_columns([*map(multivariate.error_products, fits)], test)
    models = numbered_models([formula_text(fit.formula) for fit in fits])
    return AnovaTable([title, models], None, columns)


@builtin("SSD")
def residual_products(object: SeveralFits) -> Value:
    """The residuals' sums of squares and products.

    > SSD(lm(cbind(mpg, hp) ~ wt, mtcars))$df
    [1] 30
    """
    sums = labelled_sums(object, multivariate.error_products(object))
    parts: dict[str, Wrappable] = {
        "SSD": sums,
        "call": Language(object.call),
        "df": object.df_residual,
    }
    return wrap(parts).with_class("SSD")


@builtin("estVar")
def residual_covariance(context: Context, object: Value) -> Value:
    """The covariance of the residuals of several responses, from the fit or its SSD.

    > estVar(lm(cbind(mpg, hp) ~ wt, mtcars))[1, 2]
    [1] -87.36382
    """
    products = object if object.inherits("SSD") else context.call("SSD", object)
    return context.call("/", member(products, "SSD"), member(products, "df"))


def labelled_sums(fit: SeveralFits, products: Products) -> Vector:
    return matrix(products.sums, fit.headers, fit.headers)

"""Analysis-of-variance tables, and the printing of any table of tests."""

from typing import Literal

from formula_repl.errors import RxError, warn
from formula_repl.formula.terms import formula_text
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.stats.models.lm import statistics_style
from formula_repl.models.families.glm.anova import scores_between, sequential_deviance
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.linear.anova import sequential_anova
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.inference.anova import DEVIANCE, VARIANCE, comparison
from formula_repl.models.inference.anova_table import AnovaTable, Test, numbered_models
from formula_repl.models.inference.comparable import require_same_response
from formula_repl.models.inference.likelihood_ratio import LikelihoodRatios
from formula_repl.models.protocol import HasLikelihood
from formula_repl.models.regression import Regression
from formula_repl.numerics.arrays import EPSILON
from formula_repl.printing.models.anova import anova_lines, numeric_table
from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.runtime.builtins.converters import Dots, Integers, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import NULL, Ints, Vector, integers
from formula_repl.values.extract import extract
from formula_repl.values.frame import Frame, is_frame


@builtin("anova", generic=True)
def anova(
    context: Context,
    object: HasLikelihood,
    dots: Dots,
    *,
    test: NoEffect[Literal["Chisq", "LRT"]] = "Chisq",
) -> AnovaTable:
    """Test the terms of one fit in their order, or test each of several fits against the last.

    > anova(lm(dist ~ speed, cars))$`F value`
    [1] 89.56711       NA
    """
    if not dots:
        raise RxError(f"anova() of {object.description} needs a second fit", hint="Try Anova().")
    fits = [object, *(fit_from(context, value, HasLikelihood, name) for name, value in dots)]
    require_same_response(fits)
    heading = ["Likelihood ratio test\n", numbered_models([formula_text(f.formula) for f in fits])]
    return AnovaTable(
        heading, None, LikelihoodRatios.of([f.log_likelihood for f in fits]).columns()
    )


@builtin("anova.lm")
def anova_lm(
    context: Context,
    object: LinearFit,
    dots: Dots,
    *,
    scale: float = 0,
    test: Literal["F", "Chisq", "LRT", "Cp"] | None = "F",
) -> AnovaTable:
    """The sequential sums of squares of a linear fit, or the comparison of several."""
    if len(fits := _comparable(context, object, dots)) > 1:
        return comparison(fits, VARIANCE, test, scale)
    if scale:
        raise RxError("'scale' applies only when several fits are compared")
    return sequential_anova(object)


@builtin("anova.glm")
def anova_glm(
    context: Context,
    object: GlmFit,
    dots: Dots,
    *,
    dispersion: float | None = None,
    test: Test | bool | None = None,
) -> AnovaTable:
    """The analysis of deviance: by chi-squared if the dispersion is known, and otherwise by F."""
    if test is None or test is True:
        test = "Chisq" if dispersion or object.family.dispersion else "F"
    if len(fits := _comparable(context, object, dots)) > 1:
        scores = None
        if test == "Rao":
            scores = scores_between([fit_from(context, fit.to_value(), GlmFit) for fit in fits])
        return comparison(fits, DEVIANCE, test or None, dispersion, scores)
    return sequential_deviance(object, test or None, dispersion)


def _comparable(context: Context, first: Regression, others: Dots) -> list[Regression]:
    fits, response = [first], first.terms.variable_labels[0]
    for name, value in others:
        fit = fit_from(context, value, Regression, name)
        if _likelihood_name(fit) != _likelihood_name(first):
            families = f"{_likelihood_name(first)} and {_likelihood_name(fit)}"
            raise RxError(f"the deviances of {families} fits cannot be compared", hint="Try AIC().")
        if (own := fit.terms.variable_labels[0]) == response:
            fits.append(fit)
        else:
            warn(f"models with response '{own}' removed because response differs from model 1")
    return fits


def _likelihood_name(fit: Regression) -> str:
    return fit.family.plain.name


@builtin("print.anova")
def print_anova(
    context: Context,
    x: Frame,
    digits: int | None = None,
    signif_stars: bool | None = None,
    *,
    signif_legend: bool = True,
) -> Invisible:
    """Show a table of tests under its heading."""
    digits = max(3, context.style.digits - 2) if digits is None else digits
    style = statistics_style(context, digits, signif_stars)
    context.write_lines(text_items(x.attrs.get("heading", NULL)))
    context.write_lines(anova_lines(x, style, legend=signif_legend))
    return Invisible(context.value_of("x"))


@builtin("printCoefmat")
def print_coefmat(
    context: Context,
    x: Vector,
    digits: int | None = None,
    signif_stars: bool | None = None,
    signif_legend: bool = True,
    dig_tst: int | None = None,
    cs_ind: Integers | None = None,
    tst_ind: Integers | None = None,
    zap_ind: Integers | None = None,
    P_values: bool | None = None,
    has_Pvalue: bool | None = None,
    eps_Pvalue: float = EPSILON,
    na_print: str = "NA",
) -> Invisible:
    """Show a table of estimates, standard errors, statistics and p-values as a summary does.

    > printCoefmat(coef(summary(lm(dist ~ speed, cars))), signif.stars = FALSE)
                 Estimate Std. Error t value Pr(>|t|)
    (Intercept) -17.57909    6.75844 -2.6011  0.01232
    speed         3.93241    0.41551  9.4640 1.49e-12
    """
    table = numeric_table(Frame.from_value(x)) if is_frame(x) else x
    if len(dim := table.dim or ()) != 2 or not table.is_numeric:
        raise RxError("'x' must be coefficient matrix/data frame")
    last_header = text_items(table.dimnames[1] or NULL)[-1:]
    if has_Pvalue is None:
        has_Pvalue = dim[1] >= 4 and "".join(last_header).startswith(("Pr(", "p-v"))
    if P_values and not has_Pvalue:
        raise RxError("'P.values' is TRUE, but 'has.Pvalue' is not")

    def columns(parameter: str, given: Ints | None, default: range) -> list[int]:
        if context.code_of(parameter) is None:
            return list(default)
        if given is not None and len(given) and not 1 <= given.min() <= given.max() <= dim[1]:
            raise RxError(f"'{parameter}' must be numbers of columns")
        return [] if given is None else [place - 1 for place in given.tolist()]

    count = dim[1] - has_Pvalue
    statistics = columns("tst.ind", tst_ind, range(max(count - 1, 0), count))
    estimates = columns("cs.ind", cs_ind, range(count - len(statistics)))
    zapped = columns("zap.ind", zap_ind, range(0))
    roles = Roles(estimates, statistics, zapped, has_Pvalue and P_values is not False)
    if has_Pvalue and not roles.last_is_p_value:
        table = extract(table, [None, integers(range(1, dim[1]))], drop=False)
    digits = max(3, context.style.digits - 2) if digits is None else digits
    style = statistics_style(context, digits, signif_stars)
    context.write_lines(
        coefficient_lines(
            table,
            style,
            roles,
            na=na_print,
            legend=signif_legend,
            statistic_digits=dig_tst,
            eps=eps_Pvalue,
        )
    )
    return Invisible(x)

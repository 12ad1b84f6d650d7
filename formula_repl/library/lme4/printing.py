"""The summaries and prints of lme4's fits."""

from collections.abc import Sequence
from typing import Literal

from formula_repl.library.base.text.abbreviate import abbreviate
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.lm import statistics_style, summary_parts
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.lme4.lmer import DfMethod, LmerFit
from formula_repl.models.families.mixed.summaries import Lme4Summary
from formula_repl.printing.models.mixed.lme4 import fit_lines, summary_lines
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.core import strings
from formula_repl.values.record import Record

Ddf = Literal["Satterthwaite", "Kenward-Roger", "lme4"]

_MOST_CORRELATED = 12


def shortened(names: Sequence[str], length: int) -> list[str]:
    return text_items(abbreviate(strings(names), length))


def df_method(ddf: Ddf) -> DfMethod:
    return "asymptotic" if ddf == "lme4" else ddf


@builtin("print.merMod")
def print_fit(
    context: Context, x: Lme4Fit, digits: int | None = None, *, correlation: NoEffect[bool] = False
) -> Invisible:
    """Show a mixed model's criterion, standard deviations and coefficients."""
    style = style_with(context, digits, for_statistics=True)
    context.write_lines(fit_lines(x, style, context.style.digits))
    return Invisible(context.value_of("x"))


@builtin("summary.merMod")
def summarise(object: Lme4Fit, correlation: bool | None = None) -> Lme4Summary:
    """A mixed model's variances, and each coefficient with its standard error."""
    return Lme4Summary(object, correlation)


@builtin("summary.lmerModLmerTest")
def summarise_with_tests(
    object: LmerFit, *, ddf: Ddf = "Satterthwaite", correlation: bool | None = None
) -> Lme4Summary:
    """The same, with degrees of freedom and a p-value for each coefficient."""
    return Lme4Summary(object.tested_by(df_method(ddf)), correlation)


@builtin("print.summary.merMod")
def print_summary(
    context: Context,
    x: Record,
    digits: int | None = None,
    correlation: bool | None = None,
    *,
    signif_stars: bool | None = None,
    show_resids: bool = True,
) -> Invisible:
    """Show the summary of a mixed model."""
    summary, _, table = summary_parts(x, Lme4Summary)
    style, count = statistics_style(context, digits, signif_stars), len(summary.fit.optimum.beta)
    wanted = summary.shows_correlation if correlation is None else correlation
    shown = shortened if wanted or (wanted is None and count <= _MOST_CORRELATED) else None
    digits = context.style.digits
    context.write_lines(
        summary_lines(summary.fit, table, style, digits, shown, with_residuals=show_resids)
    )
    if wanted is None and shown is None:
        context.call(
            "message",
            f"\nCorrelation matrix not shown by default, as p = {count} > {_MOST_CORRELATED}.\n"
            "Use print(x, correlation=TRUE)  or\n    vcov(x)        if you need it\n",
        )
    return Invisible(x)

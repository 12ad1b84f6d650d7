"""An analysis of variance with error strata, as lines."""

import math
from collections.abc import Iterator

from formula_repl.models.families.mixed.strata import GRAND_MEAN, StrataFit, StratumView
from formula_repl.printing.models.aov import estimability_lines, term_lines
from formula_repl.printing.models.linear import call_lines
from formula_repl.printing.style import Style


def strata_lines(fit: StrataFit, style: Style) -> Iterator[str]:
    yield from call_lines(fit.call)[:-1]
    views = [StratumView(stratum, fit.recipe) for stratum in fit.strata]
    if views[0].stratum.name == GRAND_MEAN:
        grand = views.pop(0).stratum
        yield from ("", f"Grand Mean: {style.number(float(grand.y[0] / grand.x[0, 0]))}")
    for count, view in enumerate(views, 1):
        yield from ("", f"Stratum {count}: {view.stratum.name}", *stratum_lines(view, style))


def stratum_lines(view: StratumView, style: Style) -> Iterator[str]:
    stratum = view.stratum
    sigma = math.sqrt(stratum.residual_ss / stratum.df_residual) if stratum.df_residual else None
    yield from ("", *term_lines(stratum.sums(view.recipe), sigma, style))
    if len(stratum.present):
        yield from estimability_lines(
            len(stratum.present), len(stratum.estimated), stratum.is_balanced
        )

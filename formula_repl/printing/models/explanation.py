"""`explain`: a fit's measures worked out with its own numbers, each with its meaning."""

import math
from collections.abc import Iterator
from textwrap import wrap

import numpy as np

from formula_repl.models.diagnostics.residual_checks import Check, curvature, uneven_spread
from formula_repl.models.families.linear.measures import ErrorMeasures
from formula_repl.models.families.linear.summary import LinearSummary
from formula_repl.printing.models.coefficients import p_value_texts
from formula_repl.printing.style import Style
from formula_repl.syntax.nodes import Name

_MOST_TERMS_SHOWN = 8


def explanation_lines(summary: LinearSummary, style: Style) -> Iterator[str]:
    explanation = _Explanation(summary, style)
    for section in (
        explanation.equation(),
        explanation.sums_of_squares(),
        explanation.shares(),
        explanation.typical_errors(),
    ):
        for working, meaning in section:
            yield from wrap(working, style.width, subsequent_indent="        ")
            yield from wrap(meaning, style.width, initial_indent="    ", subsequent_indent="    ")
        yield ""
    for finding, next_step in explanation.checks():
        yield finding
        yield from wrap(next_step, style.width, initial_indent="    ", subsequent_indent="    ")


class _Explanation:
    """Each section gives pairs of a line of working and a sentence on what it means."""

    def __init__(self, summary: LinearSummary, style: Style) -> None:
        self.summary, self.fit = summary, summary.fit
        self.measures = ErrorMeasures.of(self.fit)
        # A reader checking by hand wants 120000, not 1.2e+05.
        self.style = style._replace(scipen=max(style.scipen, 4))
        self.number = self.style.number
        self.y = self.fit.terms.variable_labels[0]
        self.is_weighted = self.fit.prior_weights is not None

    def equation(self) -> Iterator[tuple[str, str]]:
        table, n = self.summary.table, self.measures.n
        terms = [
            f"{'-' if estimate < 0 else '+'} {self.number(abs(estimate))}"
            + ("" if name == "(Intercept)" else f" × {name}")
            for name, estimate in zip(table.names, table.estimates.tolist(), strict=True)
        ]
        if len(terms) > _MOST_TERMS_SHOWN:
            terms[_MOST_TERMS_SHOWN - 1 :] = [f"+ {len(terms) - _MOST_TERMS_SHOWN + 1} more terms"]
        terms += ["+ offset"] * (self.fit.frame.offset is not None)
        right = " ".join(terms).removeprefix("+ ") or "0"
        right = "-" + right[2:] if right.startswith("- ") else right
        weighting = " Each square below is multiplied by its row's weight." * self.is_weighted
        yield (
            f"Fitted {self.y} = {right}",
            f"From n = {n:,} rows and p = {self.fit.rank} coefficients."
            f" A residual is observed − fitted.{weighting}",
        )

    def sums_of_squares(self) -> Iterator[tuple[str, str]]:
        sse, ssr, ssto = map(
            self.number, (self.measures.sse, self.measures.ssr, self.measures.ssto)
        )
        offset = " − offset" * (self.fit.frame.offset is not None)
        mean, about = " − mean", "about its mean"
        if not self.fit.terms.has_intercept:
            mean, about = "", "about zero, as there is no intercept"
        total = "Σw" if self.is_weighted else "Σ"
        yield (
            f"SSE  = {total}(observed − fitted)² = {sse}",
            f"What the fit leaves unexplained, in squared units of {self.y}.",
        )
        yield f"SSR  = {total}(fitted{offset}{mean})² = {ssr}", "What the fit explains."
        yield (
            f"SSTO = {total}(observed{offset}{mean})² = {ssr} + {sse} = {ssto}",
            f"All the variation of {self.y} {about}.",
        )

    def shares(self) -> Iterator[tuple[str, str]]:
        summary, measures, number = self.summary, self.measures, self.number
        r_squared = number(summary.r_squared)
        if math.isnan(summary.r_squared) or not measures.ssto:
            yield "R² is undefined", f"{self.y} does not vary."
            return
        yield (
            f"R² = SSR / SSTO = {number(measures.ssr)} / {number(measures.ssto)} = {r_squared}",
            f"The fit explains {summary.r_squared:.1%} of the variation in {self.y}.",
        )
        if measures.df_residual and summary.f_test:
            df_total = measures.df_residual + summary.f_test.df_model
            yield (
                f"Adjusted R² = 1 − (1 − {r_squared}) × {df_total} / {measures.df_residual}"
                f" = {number(summary.adjusted_r_squared)}",
                "R² with a charge for each predictor, so a useless one tends to lower it.",
            )
        if (predictor := self._single_predictor()) is not None:
            slope = summary.table.estimates[1]
            r = math.copysign(math.sqrt(summary.r_squared), slope)
            yield (
                f"r = {'−' if slope < 0 else '+'}√R² = {number(r)}",
                f"The correlation. {self.y} {'falls' if slope < 0 else 'rises'} by"
                f" {number(abs(slope))} for each unit of {predictor}.",
            )

    def typical_errors(self) -> Iterator[tuple[str, str]]:
        measures, number, sigma = self.measures, self.number, self.summary.sigma
        sse, mse, rmse = map(number, (measures.sse, measures.mse, measures.rmse))
        at_unit_weight = " for a row of weight 1" * self.is_weighted
        yield (
            f"MSE (divisor n) = {sse} / {measures.n} = {mse}, so RMSE = √{mse} = {rmse}",
            f"The average squared residual, and its root: the fit typically misses {self.y}"
            f" by {rmse}{at_unit_weight}.",
        )
        if measures.df_residual:
            variance = number(sigma**2)
            yield f"MSE (divisor n − p) = {sse} / {measures.df_residual} = {variance}", ""
            yield (
                f"Residual standard error = √{variance} = {number(sigma)}",
                f"The estimated scatter of {self.y} about the true relation{at_unit_weight}."
                " It is larger because a fit flatters its own rows.",
            )
        # A share of the mean says nothing for a response that can be negative, such as a change.
        response = self.fit.response
        if response.min() >= 0 < (mean := float(np.mean(response))) and not self.is_weighted:
            yield (
                f"RMSE / mean = {rmse} / {number(mean)} = {measures.rmse / mean:.1%}",
                f"The typical miss as a share of the average {self.y}, if its zero means none.",
            )

    def checks(self) -> Iterator[tuple[str, str]]:
        predictor = self._single_predictor() or "x"
        look = 'See plot(m, "residuals"), then try'
        yield self._finding(
            "Curvature",
            curvature(self.fit),
            f"The residuals bend. {look} poly({predictor}, 2) or a logarithm.",
        )
        remedy = "weights"
        if self.fit.response.min() > 0 and isinstance(self.fit.terms.variables[0], Name):
            remedy = f"log({self.y}), or weights"
        yield self._finding(
            "Uneven spread",
            uneven_spread(self.fit),
            f"Errors change in size with the fitted value. {look} {remedy}.",
        )

    def _finding(self, title: str, check: Check, next_step: str) -> tuple[str, str]:
        if check.p_value is None:
            return f"{title}: none to test for, since {check.test}", ""
        p_value = p_value_texts([check.p_value], self.style._replace(digits=3, scipen=0))[0]
        relation = "<" if p_value.startswith("<") else "="
        evidence = f"({check.test}, p {relation} {p_value.lstrip('< ')})"
        if check.found:
            return f"{title}: found {evidence}", next_step
        return f"{title}: none detected {evidence}", ""

    def _single_predictor(self) -> str | None:
        fit = self.fit
        is_line = fit.terms.has_intercept and fit.rank == len(fit.names) == 2
        is_plain = not fit.recipe.categoricals and fit.frame.offset is None
        return fit.names[1] if is_line and is_plain else None

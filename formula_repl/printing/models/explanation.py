"""`explain` for a linear fit: each measure worked out with its own numbers."""

import math
from collections.abc import Iterator

import numpy as np

from formula_repl.models.families.linear.measures import ErrorMeasures, faithful_digits
from formula_repl.models.families.linear.summary import LinearSummary
from formula_repl.printing.models.readings import finding_lines, paired_lines, reading_lines
from formula_repl.printing.style import Style

_MOST_TERMS_SHOWN = 8


def explanation_lines(summary: LinearSummary, style: Style) -> Iterator[str]:
    explanation = _Explanation(summary, style)
    yield from (*paired_lines(explanation.equation(), style), "")
    yield from (*reading_lines(summary.fit, style), "")
    for section in (
        explanation.sums_of_squares(),
        explanation.shares(),
        explanation.typical_errors(),
    ):
        yield from (*paired_lines(section, style), "")
    yield from finding_lines(summary.fit, style)


class _Explanation:
    """Each section gives pairs of a line of working and a sentence on what it means."""

    def __init__(self, summary: LinearSummary, style: Style) -> None:
        self.summary, self.fit = summary, summary.fit
        self.measures = ErrorMeasures.of(self.fit)
        # A reader checking by hand wants 120000, not 1.2e+05.
        self.style = style._replace(scipen=max(style.scipen, 4))
        self.number = self.style.number
        self.y = self.fit.terms.variable_labels[0]
        self.varying = self.y if self.fit.frame.offset is None else f"{self.y} − offset"
        self.is_weighted = self.fit.prior_weights is not None

    def equation(self) -> Iterator[tuple[str, str]]:
        table, n = self.summary.table, self.measures.n
        number = self.style.with_digits(faithful_digits(self.fit, self.style.digits)).number
        terms = [
            f"{'-' if estimate < 0 else '+'} {number(abs(estimate))}"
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
            f"All the variation of {self.varying} {about}.",
        )

    def shares(self) -> Iterator[tuple[str, str]]:
        summary, measures, number = self.summary, self.measures, self.number
        r_squared = number(summary.r_squared)
        if math.isnan(summary.r_squared) or not measures.ssto:
            yield "R² is undefined", f"{self.varying} does not vary."
            return
        yield (
            f"R² = SSR / SSTO = {number(measures.ssr)} / {number(measures.ssto)} = {r_squared}",
            f"The fit explains {summary.r_squared:.1%} of the variation in {self.varying}"
            + ("." if self.fit.terms.has_intercept else " about zero, not about its mean."),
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
                f"The correlation of {self.y} with {predictor}.",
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

    def _single_predictor(self) -> str | None:
        fit = self.fit
        is_line = fit.terms.has_intercept and fit.rank == len(fit.names) == 2
        is_plain = not fit.recipe.categoricals and fit.frame.offset is None
        return fit.names[1] if is_line and is_plain else None

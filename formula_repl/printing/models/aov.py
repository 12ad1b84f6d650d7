"""A fit from `aov` as lines."""

from collections.abc import Iterator, Sequence

import numpy as np

from formula_repl.models.families.linear.anova import SumsOfSquares, has_orthogonal_columns
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.numerics.rounding import zap_small
from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.linear import missingness_text
from formula_repl.printing.style import Style
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node


def aov_lines(
    model: LinearFit | SeveralFits, call: Node, style: Style, *, intercept: bool
) -> Iterator[str]:
    first, *rest = deparse_lines(call, 70)
    yield from ("Call:", f"   {first}", *rest, "")
    headers, fits = zip(*model.by_response, strict=True)
    fit = fits[0]
    sums = SumsOfSquares.of(fit, intercept=intercept)
    if len(fits) > 1:
        yield from _response_lines(headers, fits, style, intercept=intercept)
    else:
        yield from term_lines(sums, fit.sigma if fit.df_residual else None, style)
    if sums.without_empty_residuals().labels != ["Residuals"]:
        yield from estimability_lines(len(fit.names), fit.rank, has_orthogonal_columns(fit))
    if fit.omitted_count:
        yield missingness_text(fit.omitted_count)


def term_lines(table: SumsOfSquares, sigma: float | None, style: Style) -> Iterator[str]:
    labels, df, sums = table.without_empty_residuals()
    texts = pad_all(style.numbers(zap_small(sums, style.digits).tolist()))
    cells = zip(labels, texts, df.tolist(), strict=True)
    columns = [Column(label, [text, f"{count:.0f}"]) for label, text, count in cells]
    yield "Terms:"
    yield from grid_lines(["Sum of Squares", "Deg. of Freedom"], columns, style.width)
    yield ""
    if sigma is not None:
        yield f"Residual standard error: {style.number(sigma)}"


def estimability_lines(count: int, rank: int, is_balanced: bool) -> Iterator[str]:
    if count > rank:
        yield f"{count - rank} out of {count} effects not estimable"
    yield f"Estimated effects {'are balanced' if is_balanced else 'may be unbalanced'}"


def _response_lines(
    headers: Sequence[str], fits: Sequence[LinearFit], style: Style, *, intercept: bool
) -> Iterator[str]:
    tables = [SumsOfSquares.of(fit, intercept=intercept).without_empty_residuals() for fit in fits]
    sums = np.array([table.sums for table in tables]).T
    texts = np.reshape(
        pad_all(style.numbers(zap_small(sums.ravel(), style.digits).tolist())), sums.shape
    )
    cells = zip(tables[0].labels, texts.tolist(), tables[0].df.tolist(), strict=True)
    columns = [Column(label, [*own, f"{count:.0f}"]) for label, own, count in cells]
    names = headers if any(headers) else [f"resp {place + 1}" for place in range(len(tables))]
    yield from ("Terms:", *grid_lines([*names, "Deg. of Freedom"], columns, style.width), "")
    if fits[0].df_residual:
        yield "Residual standard errors: " + " ".join(style.number(fit.sigma) for fit in fits)

"""A fit from `aov` as lines."""

from collections.abc import Iterator

from formula_repl.models.families.linear.anova import SumsOfSquares, has_orthogonal_columns
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.numerics.rounding import zap_small
from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.linear import missingness_text
from formula_repl.printing.style import Style
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.syntax.nodes import Node


def aov_lines(fit: LinearFit, call: Node, style: Style, *, intercept: bool) -> Iterator[str]:
    first, *rest = deparse_lines(call, 70)
    yield from ("Call:", f"   {first}", *rest, "", "Terms:")
    labels, df, sums = SumsOfSquares.of(fit, intercept=intercept).without_empty_residuals()
    texts = pad_all(style.numbers(zap_small(sums, style.digits).tolist()))
    cells = zip(labels, texts, df.tolist(), strict=True)
    columns = [Column(label, [text, f"{count:.0f}"]) for label, text, count in cells]
    yield from grid_lines(["Sum of Squares", "Deg. of Freedom"], columns, style.width)
    yield ""
    if fit.df_residual:
        yield f"Residual standard error: {style.number(fit.sigma)}"
    if labels != ["Residuals"]:
        if lost := len(fit.names) - fit.rank:
            yield f"{lost} out of {len(fit.names)} effects not estimable"
        balance = "are balanced" if has_orthogonal_columns(fit) else "may be unbalanced"
        yield f"Estimated effects {balance}"
    if fit.omitted_count:
        yield missingness_text(fit.omitted_count)

"""The fits of lmer and glmer, their summaries and their variance components."""

from collections.abc import Iterator, Sequence

import numpy as np

from formula_repl.models.families.mixed.components import Block, correlations
from formula_repl.models.families.mixed.diagnosis import SINGULAR_MESSAGE, dropped_message
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.numerics.rounding import round_to, zap_small
from formula_repl.printing.layout import Column, grid_lines, named_lines, pad_all
from formula_repl.printing.models.coefficients import Roles, coefficient_lines
from formula_repl.printing.models.linear import QUARTILE_NAMES, estimate_lines
from formula_repl.printing.models.mixed.shared import Abbreviate, lower_triangle
from formula_repl.printing.paragraphs import wrap_paragraphs
from formula_repl.printing.style import Style
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.values.core import Vector, doubles

_TITLES = {
    "formula": "Formula:",
    "data": "   Data:",
    "weights": "Weights:",
    "offset": " Offset:",
    "control": "Control:",
    "subset": " Subset:",
}


def component_lines(
    blocks: Sequence[Block], sigma: float | None, shown: Sequence[str], style: Style
) -> Iterator[str]:
    """`shown` has "Variance", "Std.Dev." or both."""
    if sigma is not None:
        blocks = [*blocks, Block("Residual", [""], np.array([[sigma**2]]), False)]
    variances = np.concatenate([block.covariance.diagonal() for block in blocks])
    numbers = {"Variance": variances, "Std.Dev.": np.sqrt(variances)}
    columns = {
        "Groups": [text for b in blocks for text in [b.group] + [""] * (len(b.names) - 1)],
        "Name": [name for block in blocks for name in block.names],
        **{title: pad_all(style.numbers(numbers[title].tolist())) for title in shown},
    }
    table = [Column(title, cells, "left") for title, cells in columns.items()]
    widest = max((len(block.names) for block in blocks if block.is_correlated), default=1)
    cells: list[list[str]] = []
    for block in blocks:
        own = np.full((len(block.names), widest), "", dtype=object)
        if block.is_correlated:
            decimals = max(2, style.digits - 2)
            below = lower_triangle(correlations(block.covariance), block.names, style, decimals)
            for place, column in enumerate(below):
                own[1:, place] = column.cells
        cells += own.tolist()
    if widest > 1:
        table += [
            Column("" if j else "Corr", [row[j] for row in cells], "left") for j in range(widest)
        ]
    return grid_lines([""] * len(variances), table, style.width)


def fit_lines(fit: Lme4Fit, style: Style, full_digits: int) -> Iterator[str]:
    yield from _heading(fit, fit.title, style, with_control=False)
    if fit.is_restricted:
        yield _criterion_line(fit, 4, full_digits)
    else:
        yield from _likelihood_lines(fit, 4, style.with_digits(full_digits))
    yield from _random_lines(fit, ["Std.Dev."], style)
    if fit.matrices.names:
        yield from ("Fixed Effects:", *estimate_lines(fit.fixed_effects, style))
    else:
        yield "No fixed effect coefficients"
    yield from _warning_lines(fit)
    if fit.is_singular():
        yield f"{_optimizer_line(fit)} ; 0 optimizer warnings; 1 lme4 warnings "


def summary_lines(
    fit: Lme4Fit,
    table: Vector,
    style: Style,
    full_digits: int,
    abbreviate: Abbreviate | None,
    *,
    with_residuals: bool = True,
) -> Iterator[str]:
    """With `abbreviate`, the coefficients' correlations are shown."""
    yield from _heading(fit, fit.summary_title, style, with_control=True)
    yield ""
    if fit.is_restricted:
        yield _criterion_line(fit, 1, full_digits)
    else:
        yield from _likelihood_lines(fit, 1, style.with_digits(full_digits))
    yield ""
    if with_residuals:
        quartiles = np.quantile(fit.scaled_residuals, [0, 0.25, 0.5, 0.75, 1])
        yield "Scaled residuals: "
        yield from vector_lines(
            doubles(zap_small(quartiles, style.digits + 1), QUARTILE_NAMES), style
        )
        yield ""
    yield from _random_lines(fit, ["Variance", "Std.Dev."], style)
    if names := fit.matrices.names:
        yield from ("", "Fixed effects:", *coefficient_lines(table, style, _roles(table)))
    else:
        yield from ("", "No fixed effect coefficients")
    if abbreviate is not None and len(names) > 1:
        columns = lower_triangle(
            correlations(fit.estimates.covariance), abbreviate(names, 6), style
        )
        yield from ("", "Correlation of Fixed Effects:")
        yield from grid_lines(abbreviate(names, 11)[1:], columns, style.width)
    yield from _warning_lines(fit)
    if fit.is_singular():
        yield from (_optimizer_line(fit), SINGULAR_MESSAGE, "")


def _roles(table: Vector) -> Roles:
    count = (table.dim or (0, 0))[1]
    return Roles((0, 1, 2), (3,)) if count == 5 else Roles(last_is_p_value=count == 4)


def _heading(fit: Lme4Fit, method: str, style: Style, *, with_control: bool) -> Iterator[str]:
    name = fit.classes[0]
    if len(line := f"{method} ['{name}']") <= style.width:
        yield line
    else:
        *first, last = wrap_paragraphs(method, style.width, exdent=2)
        yield from (*first, *_filled([last, " [", name, "]"], style.width, ""))
    if not fit.has_residual_variance:
        yield f" Family: {fit.family.name}  ( {fit.link.name} )"
    given = dict(fit.call.args) | {"formula": fit.formula.node}
    for argument, title in _TITLES.items():
        if argument in given and (with_control or argument != "control"):
            yield from _filled([title, *deparse_lines(given[argument])], style.width, " ")


def _filled(items: Sequence[str], width: int, separator: str) -> Iterator[str]:
    """As `cat(fill = TRUE)` breaks lines."""
    line = items[0]
    for item in items[1:]:
        line += separator
        if len(line) + len(item) + len(separator) > width:
            yield line
            line = ""
        line += item
    yield line


def _criterion_line(fit: Lme4Fit, decimals: int, digits: int) -> str:
    criterion = Style(digits).number(round(fit.optimum.deviance, decimals))
    return f"REML criterion at convergence: {criterion}"


def _likelihood_lines(fit: Lme4Fit, decimals: int, style: Style) -> Iterator[str]:
    criteria = fit.criteria
    cells = [*style.numbers(round_to(criteria.data[:-1], decimals).tolist()), str(fit.df_residual)]
    return named_lines(criteria.names or [], cells, style.width)


def _random_lines(fit: Lme4Fit, shown: Sequence[str], style: Style) -> Iterator[str]:
    yield "Random effects:"
    yield from component_lines(fit.blocks, fit.residual_deviation, shown, style)
    groups = "; ".join(f"{name}, {count}" for name, count in fit.matrices.level_counts.items())
    yield f"Number of obs: {fit.nobs}, groups:  {groups}"


def _warning_lines(fit: Lme4Fit) -> list[str]:
    return ["fit warnings:", dropped_message(fit.matrices)] if len(fit.matrices.dropped) else []


def _optimizer_line(fit: Lme4Fit) -> str:
    return f"optimizer ({fit.optimizer}) convergence code: 0 (OK)"

"""Simultaneous tests and intervals, as multcomp prints them."""

from collections.abc import Iterator, Mapping

import numpy as np

from formula_repl.models.inference.effects.linear_hypotheses import LinearHypotheses
from formula_repl.numerics.arrays import EPSILON
from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.coefficients import coefficient_lines
from formula_repl.printing.style import Style
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.values.core import Floats
from formula_repl.values.matrix import matrix


def estimate_lines(own: LinearHypotheses, style: Style) -> Iterator[str]:
    yield from _heading(own, "General Linear Hypotheses")
    yield "Linear Hypotheses:"
    cells = style.numbers(own.quantities.values.tolist())
    yield from grid_lines(_labels(own, style), [Column("Estimate", cells)], style.width)
    yield ""


def tested_lines(own: LinearHypotheses, p_values: Floats, kind: str, style: Style) -> Iterator[str]:
    yield from _heading(own, "Simultaneous Tests for General Linear Hypotheses")
    yield from [*_call_lines(own), "Linear Hypotheses:"]
    letter = "z" if np.isinf(own.df) else "t"
    tail = {-1: f"<{letter}", 0: f">|{letter}|", 1: f">{letter}"}[own.side]
    headers = ["Estimate", "Std. Error", f"{letter} value", f"Pr({tail})"]
    numbers = np.column_stack([own.quantities.values, own.quantities.errors, own.ratios, p_values])
    # A p-value from an integral in several dimensions is not shown below that one's error.
    count = len(own.names) if kind == "single-step" else 1
    least = EPSILON if count == 1 else 1e-10 if count == 2 else 1e-4 if count == 3 else 1e-3
    yield from coefficient_lines(matrix(numbers, _labels(own, style), headers), style, eps=least)
    is_plain = kind == "univariate"
    yield (
        "(Univariate p values reported)"
        if is_plain
        else f"(Adjusted p values reported -- {kind} method)"
    )
    yield ""


def interval_lines(
    own: LinearHypotheses,
    columns: Mapping[str, Floats],
    multiplier: float,
    level: str,
    style: Style,
) -> Iterator[str]:
    yield from _heading(own, "Simultaneous Confidence Intervals")
    yield from [*_call_lines(own), f"Quantile = {round(multiplier, style.digits):g}"]
    yield from [f"{level} confidence level", " ", "", "Linear Hypotheses:"]
    cells = pad_all(style.numbers(np.concatenate([*columns.values()]).tolist(), style.digits))
    count = len(own.names)
    shown = [Column(name, cells[p * count :][:count], "left") for p, name in enumerate(columns)]
    yield from grid_lines(_labels(own, style), shown, style.width)
    yield ""


def _heading(own: LinearHypotheses, title: str) -> Iterator[str]:
    yield from ["", f"\t {title}", ""]
    if own.kinds:
        kinds = ", ".join(sorted({*own.kinds}))
        yield from [f"Multiple Comparisons of Means: {kinds} Contrasts", "", ""]


def _call_lines(own: LinearHypotheses) -> list[str]:
    first, *others = deparse_lines(own.call)
    return [f"Fit: {first}", *others, ""]


def _labels(own: LinearHypotheses, style: Style) -> list[str]:
    sign = {-1: ">=", 0: "==", 1: "<="}[own.side]
    targets = map(style.with_digits(15).number, own.targets.tolist())
    return [f"{name} {sign} {target}" for name, target in zip(own.names, targets, strict=True)]

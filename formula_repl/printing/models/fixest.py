"""fixest's fits and statistics as lines, with its own ways of rounding."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from formula_repl.formula.terms import expand_formula
from formula_repl.models.families.panel.packages.fixest import FixestFit, split_instruments
from formula_repl.models.families.panel.packages.fixest_statistics import (
    Statistic,
    Tested,
    statistics,
)
from formula_repl.models.statistic import FTest
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.layout import Column, grid_lines, pad, pad_all, widest
from formula_repl.printing.models.coefficients import stars
from formula_repl.printing.models.linear import rounded_text
from formula_repl.printing.paragraphs import wrap_paragraphs
from formula_repl.printing.style import Style
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats, Vector
from formula_repl.values.language import Formula

_LEGEND = "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_SMALLEST_P = 2.2e-16
# Paragraphs fill this share of the line width.
_FILL = 0.9
# A fit with more coefficients than the first of these shows only the second, unless summarised.
_MOST_LISTED, _FEW_LISTED = 15, 8


def number_text(number: float) -> str:
    """One decimal from 10 up, six figures or decimals below that, and a short exponent if tiny."""
    size = abs(number)
    if isinstance(number, int):
        return f"{number:,}"
    if not math.isfinite(number):
        return "NA" if math.isnan(number) else Style().number(number)
    if size >= 1e9 or 0 < size < 1e-3:
        digits, exponent = f"{number:.3e}".split("e")
        return f"{float(digits):g}e{int(exponent):+d}"
    return f"{number:,.1f}" if size >= 10 else f"{round(number, 6):.6g}"


def fit_lines(fit: FixestFit, style: Style, shown: int | None = None) -> Iterator[str]:
    yield from _heading_lines(fit)
    if names := fit.table.names:
        yield f"Standard-errors: {fit.errors.label} "
        is_cut = shown is None and not fit.is_summary and len(names) > _MOST_LISTED
        count = _FEW_LISTED if is_cut else min(shown or len(names), len(names))
        yield from _table_lines(fit, count, style)
        if count < len(names):
            cure = " (display them with summary() or use argument n)" * is_cut
            text = f"... {len(names) - count} coefficients remaining{cure}"
            yield from wrap_paragraphs(text, _FILL * style.width)
        yield from _collinear_lines(fit.collinear, style)
        yield from ("---", _LEGEND)
    yield from _measure_lines(fit)
    codes = ["ivf1", "wh", "sargan"] if fit.stage.endogenous else ["ivf1"] * bool(fit.predicts)
    tests = [found for code in codes for found in statistics(fit, code).values()]
    yield from statistic_lines([test for test in tests if isinstance(test.value, Tested)])


def statistic_lines(found: Sequence[Statistic]) -> Iterator[str]:
    tests = [each.value for each in found if isinstance(each.value, Tested)]
    sizes = [abs(t.test.statistic) for t in tests if 0 < abs(t.test.statistic) < math.inf]
    decimals = min(max(_decimals(min(sizes, default=1), 5), 1), 5)
    texts = (f"{t.test.statistic:,.{decimals}f}".replace("nan", "NA") for t in tests)
    values = iter(pad_all(list(texts)))
    p_values = iter(pad_all([_p_text(tested.test.p_value) for tested in tests], "left"))
    # The titles of the first stages are set to one width, so that they start together.
    stage_width = widest([title for title, _ in found if "(1st stage), " in title])
    titles = [pad(t, stage_width, "left") if "(1st stage), " in t else t for t, _ in found]
    for title, (_, value) in zip(pad_all(titles), found, strict=True):
        if isinstance(value, Tested):
            yield f"{title}: stat = {next(values)}, p {next(p_values)}, {_freedom_text(value)}"
        else:
            yield f"{title}: {value if isinstance(value, str) else number_text(value)}"


def wald_text(names: list[str], tested: Tested) -> str:
    hypothesis = f"{'joint ' * (len(names) > 1)}nullity of {_enumerated(names, 7)}"
    statistic, p_value = number_text(tested.test.statistic), _p_text(tested.test.p_value)
    finding = f"stat = {statistic}, p-value {p_value}, {_freedom_text(tested)}"
    return f"Wald test, H0: {hypothesis}\n {finding}"


def _heading_lines(fit: FixestFit) -> Iterator[str]:
    iv = split_instruments(fit.formula)[1]
    if iv is None or iv.response is None:
        yield f"{fit.heading}, Dep. Var.: {fit.response_label}"
    else:
        yield f"TSLS estimation: {'First' if fit.predicts else 'Second'} stage"
        yield f"|- D.V.   : {label(fit.terms.variables[0])}"
        yield f"|- Endo.  : {_term_list(iv.response, iv)}"
        yield f"|- Instr. : {_term_list(iv.right, iv)}"
        yield f"Dep. Var.: {fit.response_label}"
    yield f"Observations: {fit.nobs:,}"
    yield from (f"{title}: {text}" for title, text in fit.captions.items())
    pairs = list(zip(fit.absorbed, (effect.size for effect in fit.stage.effects), strict=True))
    if effects := [f"{each.name}: {size:,}" for each, size in pairs if each.has_intercept]:
        yield f"Fixed-effects: {',  '.join(effects)}"
    if slopes := [
        f"{deparse(x)} ({each.name}): {size:,}" for each, size in pairs for x in each.slopes
    ]:
        yield f"Varying slopes: {',  '.join(slopes)}"


def _term_list(right: Node, formula: Formula) -> str:
    return ", ".join(expand_formula(Formula(None, right, formula.env)).labels)


def _table_lines(fit: FixestFit, count: int, style: Style) -> Iterator[str]:
    table, letter = fit.table, fit.table.statistic_name
    numbers = table.estimates, table.standard_errors, table.statistics
    headers = "Estimate", "Std. Error", f"{letter} value"
    columns = [
        Column(h, _column_texts(x[:count], style)) for h, x in zip(headers, numbers, strict=True)
    ]
    p_values = table.p_values[:count].tolist()
    texts = iter(style.with_digits(5).numbers([p for p in p_values if not p < _SMALLEST_P]))
    cells = [f"< {_SMALLEST_P}" if p < _SMALLEST_P else next(texts) for p in p_values]
    marks = [stars(p).strip() for p in p_values]
    columns.append(Column(f"Pr(>|{letter}|)", cells))
    columns.append(Column("", pad_all(marks, "left", 3 if any(marks) else 0), "left"))
    return grid_lines(table.names[:count], columns, style.width)


def _column_texts(numbers: Floats, style: Style) -> list[str]:
    """Six figures of the smallest, but no more than six decimals unless it would vanish."""
    sizes = np.abs(numbers[np.isfinite(numbers) & (numbers != 0)])
    smallest = float(sizes.min()) if len(sizes) else 1.0
    decimals = _decimals(smallest, 3) if smallest < 1e-5 else min(max(_decimals(smallest, 6), 0), 6)
    return style.numbers(round_to(numbers, decimals).tolist())


def _decimals(size: float, figures: int) -> int:
    return figures - 1 - math.floor(math.log10(size))


def _collinear_lines(names: list[str], style: Style) -> Iterator[str]:
    if names:
        subject = "1 variable was" if len(names) == 1 else f"{len(names)} variables were"
        listed = _enumerated(names, 3) + " [full set in $collin.var]" * (len(names) > 3)
        text = f"... {subject} removed because of collinearity ({listed})"
        yield from wrap_paragraphs(text, _FILL * style.width)


def _enumerated(names: list[str], most: int) -> str:
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _measure_lines(fit: FixestFit) -> Iterator[str]:
    def column(*codes: str) -> list[str]:
        found = [statistics(fit, code)[code] for code in codes]
        known = [(t, v) for t, v in found if isinstance(v, float) and not math.isnan(v)]
        values = _on_points([number_text(value) for _, value in known])
        titles = pad_all([title for title, _ in known])
        return [f"{title}: {value}" for title, value in zip(titles, values, strict=True)]

    if not math.isnan(fit.r_squared) or fit.heading == "OLS estimation":
        left, right = column("rmse"), column("ar2", "wr2") if fit.parameter_count > 1 else []
    else:
        left, right = column("ll", "bic"), column("apr2", "cor2")
    if not left:
        yield from ("", f"  {''.join(right)}")
        return
    for place, text in enumerate(right or [""]):
        yield f"{pad(''.join(left[place : place + 1]), widest(left))}   {text}"


def _on_points(texts: list[str]) -> list[str]:
    """Numbers padded so that their decimal points are in line."""
    wholes = pad_all([text.partition(".")[0] for text in texts])
    rests = pad_all(["".join(text.partition(".")[1:]) for text in texts], "left")
    return [whole + rest for whole, rest in zip(wholes, rests, strict=True)]


def _p_text(p_value: float) -> str:
    return f"< {_SMALLEST_P}" if p_value < _SMALLEST_P else f"= {number_text(p_value)}"


def _freedom_text(tested: Tested) -> str:
    test = tested.test
    df = (
        f"{test.df_model:,} and {test.df_residual:,}" if isinstance(test, FTest) else f"{test.df:,}"
    )
    return f"on {df} DoF{'' if tested.vcov is None else f', VCOV: {tested.vcov}'}."


def effects_lines(
    effects: dict[str, Vector], references: Floats, shown: int, style: Style
) -> Iterator[str]:
    def rounded(number: float, digits: int = 3) -> str:
        return rounded_text(number, style.with_digits(digits))

    yield "Fixed_effects coefficients"
    values = {name: as_floats(effect) for name, effect in effects.items()}
    if len(values) == 1:
        [(name, x)] = values.items()
        yield f"Number of fixed-effects for variable {name} is {len(x)}."
        yield f"\tMean = {rounded(x.mean())}\tVariance = {rounded(x.var(ddof=1))}"
    else:
        titles = ["Number of fixed-effects", "Number of references", "Mean", "Standard-deviation"]
        columns = [
            Column(name, [str(len(x)), f"{count:.0f}", rounded(x.mean()), rounded(x.std(ddof=1))])
            for (name, x), count in zip(values.items(), references, strict=True)
        ]
        yield from grid_lines(titles, columns, style.width)
    yield from ("", "COEFFICIENTS:")
    for place, (name, x) in enumerate(values.items()):
        levels = (effects[name].names or [""] * len(x))[:shown]
        columns = [
            Column(level, [rounded(value, 4)]) for level, value in zip(levels, x, strict=False)
        ]
        columns += [Column("", [f"... {len(x) - shown:,} remaining"])] * (len(x) > shown)
        yield from ["-----"] * bool(place)
        yield from grid_lines([""], columns, style.width, corner=f"  {name}:")

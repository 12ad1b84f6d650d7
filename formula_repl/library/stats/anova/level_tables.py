"""A fit's effects laid out by the levels of its factors."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, note
from formula_repl.formula.full_coding import full_coding
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.families.linear.tukey import cell_effects, cell_means, factor_terms
from formula_repl.models.regression import Regression
from formula_repl.numerics.rounding import zap_small
from formula_repl.numerics.sums import mean
from formula_repl.printing.layout import Column, grid_lines, pad_all
from formula_repl.printing.models.level_tables import dummy_coefficient_lines
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import (
    NULL,
    Value,
    Vector,
    doubles,
    doubles_or_na,
    integers,
    list_of,
    scalar,
    strings,
)
from formula_repl.values.extract import member
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable, wrap


@builtin("dummy.coef", generic=True)
def dummy_coef(object: Regression, use_na: bool = False) -> Vector:
    """The coefficients with one for every level of each factor, whatever the coding.

    > dummy.coef(lm(weight ~ group, PlantGrowth))$group
      ctrl   trt1   trt2
     0.000 -0.371  0.494
    """
    coefficients = object.solution.coefficients
    coefficients = coefficients if use_na else np.nan_to_num(coefficients)
    if not object.recipe.levels:
        return list_of(map(scalar, object.coefficients.items()), object.coefficients.names)
    owners, parts = np.array(object.recipe.assign), {}
    if object.terms.has_intercept:
        parts["(Intercept)"] = doubles(coefficients[:1], ["(Intercept)"])
    for place, label in enumerate(object.terms.labels):
        names, coding = full_coding(object.recipe, place)
        own = coefficients[owners == place + 1]
        values = np.where(coding != 0, coding * own, 0).sum(axis=1)
        parts[label] = doubles_or_na(values, names if len(names) > 1 else [label])
    result = list_of(parts.values(), parts).with_class("dummy_coef")
    return result.with_attr("matrix", scalar(False))


@builtin("print.dummy_coef")
def print_dummy_coef(context: Context, x: Vector) -> Invisible:
    """Show each term's coefficients under their levels."""
    context.write_lines(dummy_coefficient_lines(x, context.style))
    return Invisible(x)


@builtin("model.tables", generic=True)
def model_tables(
    x: LinearFit,
    type: Literal["effects", "means"] = "effects",
    se: bool = False,
    cterms: Strings | None = None,
) -> Value:
    """A table of effects or means for each term of factors, each after the terms before it.

    > model.tables(aov(weight ~ group, PlantGrowth), "means")$tables$`Grand mean`
    [1] 5.073
    """
    if x.prior_weights is not None or x.frame.offset is not None or not x.terms.has_intercept:
        raise RxError("model.tables() needs a fit with an intercept, and no weights or offset")
    labels, places = x.terms.labels, factor_terms(x)
    if cterms is not None and not set(cterms) <= {labels[place] for place in places}:
        raise RxError("'cterms' argument must match terms in model object")
    if not (places := [place for place in places if cterms is None or labels[place] in cterms]):
        raise RxError("no factors in the fitted model")
    cells = {p: (cell_means if type == "means" else cell_effects)(x, p) for p in places}
    tables: dict[str, Wrappable] = {"Grand mean": mean(x.response)} if type == "means" else {}
    tables |= {labels[p]: _by_levels(x, p, doubles_or_na(c.means)) for p, c in cells.items()}
    parts: dict[str, Wrappable] = {"tables": tables}
    if all(np.ptp(cell.counts) == 0 for cell in cells.values()):
        counts = {labels[place]: int(cell.counts[0]) for place, cell in cells.items()}
        parts["n"] = integers(counts.values(), counts)
        if se:
            variance = x.sigma**2 * (2 if type == "means" else 1)
            parts["se"] = {label: (variance / count) ** 0.5 for label, count in counts.items()}
    else:
        parts["n"] = {labels[p]: _by_levels(x, p, doubles(c.counts)) for p, c in cells.items()}
        if se:
            note("The design is unbalanced, so no one standard error serves a whole table.")
    return wrap(parts).with_attr("type", scalar(type)).with_class("tables_aov", "list.of")


def _by_levels(fit: LinearFit, place: int, cells: Vector) -> Vector:
    factors = [fit.recipe.categoricals[variable] for variable in fit.terms.terms[place]]
    return _array(cells, {factor.name: factor.levels for factor in factors})


def _array(cells: Vector, levels: dict[str, list[str]]) -> Vector:
    return cells.with_attrs({"dim": integers(map(len, levels.values())), "dimnames": wrap(levels)})


@builtin("print.tables_aov")
def print_tables_aov(context: Context, x: Vector, digits: int = 4) -> Invisible:
    """Show each table, with the count in each cell if the design is unbalanced."""
    kind = "".join(text_items(x.attrs.get("type", NULL)))
    tables, counts = as_vector(member(x, "tables")), as_vector(member(x, "n"))
    context.write(f"Tables of {kind}\n")
    for label in tables.names or ():
        table = as_vector(member(tables, label))
        if table.dim is None:
            context.write(f"{label}\n")
            context.call("print", table.with_names([""]))
        else:
            context.write(f"\n {label} \n")
            own_counts = as_vector(member(counts, label)) if counts.kind == "list" else None
            _print_table(context, table, own_counts, digits)
    if len(errors := as_vector(member(x, "se"))):
        subject = "of effects" if kind == "effects" else "for differences of means"
        context.write(f"\nStandard errors {subject}\n")
        style = context.style.with_digits(digits)
        texts = style.numbers(as_vector(context.call("unlist", errors)).items())
        rows = zip(errors.names or (), texts, text_items(counts), strict=False)
        columns = [Column(label, cells) for label, *cells in rows]
        context.write_lines(grid_lines(["", "replic."], columns, style.width))
    return Invisible(x)


def _print_table(context: Context, table: Vector, counts: Vector | None, digits: int) -> None:
    names = as_vector(table.attrs.get("dimnames", NULL))
    levels = {name: text_items(member(names, name)) for name in names.names or ()}
    cells = zap_small(as_floats(table), digits)
    if counts is not None and len(levels) == 1:
        rows = matrix(
            np.array([as_floats(table), as_floats(counts)]), ["", "rep"], *levels.values()
        )
        context.call("print", rows, digits=digits)
        return
    if counts is not None:
        first = next(iter(levels))
        levels[first] = [text for level in levels[first] for text in (level, "rep")]
        cells = zap_small(np.column_stack([as_floats(table), as_floats(counts)]).ravel(), digits)
    texts = strings(pad_all(context.style.numbers(doubles_or_na(cells).items())))
    context.call("print", _array(texts, levels), quote=False)

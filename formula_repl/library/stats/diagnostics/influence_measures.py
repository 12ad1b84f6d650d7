"""The table of all the deletion diagnostics, and its flagged rows."""

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.diagnostics.influence import layout_of
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.regression import Regression
from formula_repl.numerics.rounding import round_to
from formula_repl.printing.layout import pad_all
from formula_repl.printing.values.frames import frame_lines
from formula_repl.printing.values.vectors import matrix_lines
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse_lines
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Mask, Value, Vector, doubles, masked, strings
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, rows_at
from formula_repl.values.matrix import Matrix, shaped
from formula_repl.values.record import wrap

# What a row that `na.exclude` omitted has for each of the last four columns.
_OMITTED = {"dffit": np.nan, "cov.r": 1.0, "cook.d": np.nan, "hat": 0.0}


@builtin("influence.measures")
def influence_measures(context: Context, model: Regression) -> Value:
    """DFBETAS, DFFITS, covariance ratios, Cook's distances and leverages, with the large marked.

    > which(influence.measures(lm(dist ~ speed, cars))$is.inf[, "dffit"])
    49
    49
    """
    influence = Influence(model)
    places, rows = layout_of(influence)
    values, is_large = influence.measures()
    values = np.vstack([values, [*np.zeros(model.rank), *_OMITTED.values()]])[places]
    is_large = np.vstack([is_large, np.zeros_like(is_large[0])])[places]
    names = ["1_" if name == "(Intercept)" else name for name in model.estimated_names]
    short_names = text_items(context.call("abbreviate", strings(names)))
    columns = [*(f"dfb.{name}" for name in short_names), *_OMITTED]
    is_unknown = np.isnan(values)
    is_na = (is_unknown & (places < 0)[:, None]).ravel("F")
    flags = masked("logical", is_large.ravel("F"), is_unknown.ravel("F"))
    parts = {
        "infmat": shaped(Vector("double", values.ravel("F"), is_na), values.shape, rows, columns),
        "is.inf": shaped(flags, values.shape, rows, columns),
        "call": member(context.value_of("model"), "call"),
    }
    return wrap(parts).with_class("infl")


@builtin("print.infl")
def print_infl(context: Context, x: Vector, digits: int | None = None) -> Invisible:
    """Show every row's influence measures, with a star where any is large."""
    table, is_large = _table_of(x)
    style = style_with(context, max(3, context.style.digits - 4) if digits is None else digits)
    rows, headers = table.dimnames
    columns = [table.take(places) for places in np.split(np.arange(len(table)), len(is_large.T))]
    stars = strings(np.where(is_large.any(axis=1), "*", " ").tolist())
    frame = Frame([*text_items(headers or strings(())), "inf"], [*columns, stars], rows)
    context.write_lines(["Influence measures of", _call_line(x), ""])
    context.write_lines(frame_lines(frame, style._replace(quote=False, right=True)))
    return Invisible(x)


@builtin("summary.infl")
def summary_infl(context: Context, object: Vector, digits: int | None = None) -> Vector | Invisible:
    """Show only the rows with a large influence measure, and mark each such measure."""
    table, is_large = _table_of(object)
    flagged = np.flatnonzero(is_large.any(axis=1))
    context.write_lines(["Potentially influential observations of", _call_line(object)])
    if not len(flagged):
        context.write_lines(["NONE"])
        return doubles(())
    shown, style = rows_at(table, flagged), context.style._replace(quote=False)
    rounded = round_to(shown.data, max(2, style.digits - 5) if digits is None else digits)
    marks = ["_*" if large else "" for large in is_large[flagged].ravel("F")]
    cells = strings(map(str.__add__, pad_all(style.numbers(rounded.tolist())), marks))
    context.write_lines(["", *matrix_lines(cells.with_attrs(shown.attrs), style)])
    return Invisible(shown)


def _table_of(measures: Vector) -> tuple[Vector, Mask]:
    table, flags = member(measures, "infmat"), member(measures, "is.inf")
    if not (isinstance(table, Vector) and table.dim and table.dim == flags.dim):
        raise RxError("expected the result of influence.measures()")
    return table, Matrix.from_value(flags).numbers == 1


def _call_line(measures: Vector) -> str:
    return f"\t {' '.join(deparse_lines(member(measures, 'call').to_syntax()))} :"

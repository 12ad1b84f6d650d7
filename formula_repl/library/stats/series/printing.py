"""A time series in print: as a calendar if monthly or quarterly, or else under its time base."""

from formula_repl.printing.values.calendar import MONTHS
from formula_repl.runtime.builtins.converters import Dots, NoEffect
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Ints, Vector, doubles, strings
from formula_repl.values.matrix import shaped
from formula_repl.values.series import Series

_MONTHS = [month[:3] for month in MONTHS]


@builtin("print.ts")
def print_series(
    context: Context,
    x: Vector,
    digits: int | None = None,
    *,
    calendar: bool | None = None,
    dots: NoEffect[Dots],
) -> Invisible:
    """Show a series with its times."""
    series, digits = Series.from_value(x), digits or context.style.digits
    periods = (
        series.calendar if (series.frequency in (4, 12) if calendar is None else calendar) else None
    )
    if periods is None:
        context.write_lines(_heading(context, series))
    shown = series.values
    if len(shown) > series.nrow or (shown.dim and periods is None):
        titles = text_items(context.call("colnames", shown)) or None
        shown = shaped(shown, shown.dim or (), _row_labels(context, series, periods), titles)
    elif periods is not None:
        texts = text_items(context.call("format", shown.bare(), digits=digits))
        shown = _as_calendar(texts, *periods, round(series.frequency))
    context.call("print", shown, digits=digits, quote=False, right=periods is not None)
    return Invisible(x)


def _heading(context: Context, series: Series) -> list[str]:
    def formatted(number: float) -> str:
        return text_items(context.call("format", number))[0]

    ends = [formatted(series.start), formatted(series.end)]
    if series.frequency > 1 and (calendar := series.calendar):
        ends = [f"c({calendar[0][row]}, {calendar[1][row]})" for row in (0, -1)]
    frequency = formatted(series.frequency)
    return ["Time Series:", f"Start = {ends[0]} ", f"End = {ends[1]} ", f"Frequency = {frequency} "]


def _row_labels(context: Context, series: Series, calendar: tuple[Ints, Ints] | None) -> Vector:
    if calendar is None or series.frequency not in (4, 12):
        return as_vector(context.call("format", doubles(series.times)))
    if series.frequency == 4:
        return strings(f"{year} Q{quarter}" for year, quarter in zip(*calendar, strict=True))
    return strings(f"{_MONTHS[month - 1]} {year}" for year, month in zip(*calendar, strict=True))


def _as_calendar(texts: list[str], years: Ints, periods: Ints, frequency: int) -> Vector:
    """A row for each year. A series within one year shows only its own periods."""
    prefix = "Qtr" if frequency == 4 else "p"
    names = _MONTHS if frequency == 12 else [f"{prefix}{n + 1}" for n in range(frequency)]
    cells = dict(zip(zip(years.tolist(), periods.tolist(), strict=True), texts, strict=True))
    rows = sorted(set(years.tolist()))
    columns = periods.tolist() if len(rows) == 1 else range(1, frequency + 1)
    grid = strings(cells.get((year, period), "") for period in columns for year in rows)
    titles = [names[period - 1] for period in columns]
    return shaped(grid, (len(rows), len(columns)), map(str, rows), titles)

"""Scales of dates and times. As in R, a place on one counts days, or seconds, since 1970."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from mizani.transforms import datetime_trans
from plotnine.mapping.aes import aes_to_scale

from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments, Options, Setting
from formula_repl.plotting.ggplot.columns import to_column
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, Vector, strings

_UNITS_PER_DAY = {"date": 1, "datetime": 86_400}


@dataclass
class _SinceEpoch(datetime_trans):  # type: ignore[no-untyped-call]
    units_per_day: int = 1

    def transform(self, x: Any) -> Any:
        """A plain number is a place already."""
        if (kind := pd.api.types.infer_dtype(x)) == "string":
            return x  # plotnine also passes colours that are mapped already.
        if kind in ("floating", "integer", "mixed-integer-float"):
            return np.asarray(x, float)
        known = np.asarray(pd.notna(pd.Series(x)))
        places = np.full(len(known), np.nan)
        places[known] = super().transform(pd.Series(x)[known]) * self.units_per_day
        return places

    def inverse(self, x: Any) -> Any:
        return super().inverse(np.asarray(x, float) / self.units_per_day)


def dated_scales(layers: Iterable[Mapping[str, Vector]]) -> dict[str, str]:
    """The kind of each scale that some layer gives dates or times, whatever the others give."""
    kinds: dict[str, str] = {}
    for values in layers:
        for name, vector in values.items():
            if vector.inherits("Date") or vector.inherits("POSIXct"):
                kind = "date" if vector.inherits("Date") else "datetime"
                kinds.setdefault(aes_to_scale(name), kind)
    return kinds


def date_options(given: Arguments, setting: Setting, variant: str) -> Options:
    def own_labels(breaks: Sequence[datetime]) -> list[str]:
        times = as_vector(
            setting.host.call("as.POSIXct", strings(f"{b:%Y-%m-%d %H:%M:%S}" for b in breaks))
        )
        moments = setting.host.call("as.Date", times) if variant == "date" else times
        return setting.letter(setting.host.call(setting.host.function_from(labels), moments))

    labels = given.value("labels") or NULL
    options: Options = {"trans": _SinceEpoch(units_per_day=_UNITS_PER_DAY[variant])}
    options |= given.options({"limits": _moments})
    options |= given.looks({"date_breaks": read.text, "date_labels": read.text, "breaks": _moments})
    if labels is not NULL:
        is_text = labels.type_name == "character"
        return options | {"labels": setting.letter(labels) if is_text else own_labels}
    return options if "date_labels" in options else options | {"labels": _usual_labels}


def _usual_labels(breaks: Sequence[datetime]) -> list[str]:
    """As short as the distance between the breaks allows."""
    times = pd.DatetimeIndex(list(breaks)).tz_localize(None)
    step = (times[1] - times[0]) / pd.Timedelta(days=1) if len(times) > 1 else np.inf
    if not times.is_normalized:
        pattern = "%b %d %H:%M" if step > 1 / 24 else "%H:%M"
        pattern += ":%S" if times.second.any() else ""
    elif not times.is_month_start.all():
        pattern = "%b %d" if step < 28 else "%Y-%m-%d"
    elif not times.is_year_start.all():
        pattern = "%b" if step < 32 else "%b %Y"
    else:
        pattern = "%Y"
    return list(times.strftime(pattern))


def _moments(value: Value) -> list[object]:
    return [None if pd.isna(moment) else moment for moment in to_column(as_vector(value))]

"""The classes that R lays out differently from us, converted as they come in and go out."""

import numpy as np

from formula_repl.errors import advise
from formula_repl.io.rds.host import Unusable
from formula_repl.syntax.deparse import deparse
from formula_repl.values.clock import DAY, clock_at, find_zone, from_clock, moment_at
from formula_repl.values.coerce import as_floats, text_items
from formula_repl.values.core import (
    NULL,
    Floats,
    Value,
    Vector,
    doubles_or_na,
    integers,
    list_of,
    masked,
    scalar,
    strings,
)
from formula_repl.values.frame import Frame, RowNumbers, is_frame
from formula_repl.values.language import Language
from formula_repl.values.tibble import Grouping, as_tibble, drops_empty_groups, group_names
from formula_repl.values.times import zone_name

# R's fits are lists that look like ours, but lack what our functions compute from.
_FITS_OF_R = frozenset(
    "lm nls loess lme gls coxph survreg survfit polr multinom fixest felm plm ivreg rq gam"
    " lm_robust iv_robust zeroinfl hurdle betareg regsubsets".split()
)
_EXACT_IN_A_DOUBLE = 2**53
_CLOCK_PARTS = ("sec", "min", "hour", "mday", "mon", "year")


def from_r(vector: Vector) -> Value:
    """A classed vector from a file, as we hold it."""
    classes = vector.classes
    if vector.kind == "double" and "integer64" in classes:
        return _from_integer64(vector)
    if vector.kind != "list":
        return vector
    if "data.frame" in classes:
        return _frame_from_r(vector)
    if "POSIXlt" in classes:
        return _time_from_parts(vector)
    if _FITS_OF_R.intersection(classes) and isinstance(call := vector.get("call"), Language):
        return Unusable("a fit made by R", f"Fit it again: {deparse(call.node)[:200]}", vector)
    if "ggplot" in classes and vector.get("plot_env"):
        return Unusable("a plot made by R", stored=vector)
    return vector


def for_r(vector: Vector) -> Vector:
    """A classed vector as R expects it."""
    classes = vector.classes
    if ("grouped_df" in classes or "rowwise_df" in classes) and is_frame(vector):
        return vector.with_attr("groups", _groups_table(Frame.from_value(vector)))
    if "POSIXlt" in classes and vector.kind == "double":
        return _time_in_parts(vector)
    return vector


def _frame_from_r(frame: Vector) -> Vector:
    if frame.inherits("spec_tbl_df"):
        # How readr parsed the file.
        classes = [name for name in frame.classes if name != "spec_tbl_df"]
        frame = frame.without("spec", "problems").with_class(*classes)
    groups = frame.attr("groups")
    if groups is not None and is_frame(groups) and frame.inherits("tbl_df"):
        names = strings(name for name in groups.names or () if name != ".rows")
        keeps_empty = text_items(groups.attrs.get(".drop", NULL)) == ["FALSE"]
        stored = names.with_attr(".drop", scalar(False) if keeps_empty else None)
        frame = frame.with_attr("groups", stored)
    is_usable = np.array([not isinstance(column, Unusable) for column in frame.data], dtype=bool)
    if is_usable.all() or (labels := frame.attr("names")) is None:
        return frame
    for name, column in zip(text_items(labels), frame.data, strict=True):
        if isinstance(column, Unusable):
            advise(f"the column '{name}' is left out: it is {column.what}")
    return frame.take(is_usable).with_attrs(frame.attrs).with_names(labels.take(is_usable))


def _groups_table(frame: Frame) -> Vector:
    """dplyr's record of groups: a row for each, with its keys and its rows' numbers."""
    groups, keys = Grouping.of(frame)
    rows = list_of([integers(positions + 1) for positions in groups.rows()])
    rows = rows.with_attr("ptype", integers(())).with_class("vctrs_list_of", "vctrs_vctr", "list")
    table = Frame([*group_names(frame), ".rows"], [*keys.columns, rows], RowNumbers(groups.size))
    value = as_tibble(table).to_value()
    if "rowwise_df" in text_items(frame.attrs["class"]):
        return value
    return value.with_attr(".drop", scalar(drops_empty_groups(frame)))


def _from_integer64(vector: Vector) -> Vector:
    """bit64 keeps each integer in the bits of a double."""
    numbers = vector.data.view(np.int64)
    is_na = numbers == np.iinfo(np.int64).min
    attrs = vector.without("class").attrs
    if (np.abs(numbers[~is_na]) <= _EXACT_IN_A_DOUBLE).all():
        return masked("double", numbers.astype(np.float64), is_na, attrs)
    advise("64-bit integers too long to be exact as numbers are read as text")
    return masked("character", numbers.astype(str).astype(object), is_na, attrs)


def _time_from_parts(parts: Vector) -> Vector:
    def numbers(name: str) -> Floats:
        part = parts.get(name)
        return as_floats(part) if isinstance(part, Vector) else np.array([np.nan])

    second, minute, hour, day, month, year, summer, offset = np.broadcast_arrays(
        *map(numbers, (*_CLOCK_PARTS, "isdst", "gmtoff"))
    )
    months = (year - 70) * 12 + month
    first_days = np.nan_to_num(months).astype(np.int64).astype("M8[M]").astype("M8[D]")
    days = np.where(np.isnan(months), np.nan, first_days.astype(np.int64)) + day - 1
    clock = days * DAY + hour * 3600 + minute * 60 + second
    zone = zone_name(parts)
    seconds = from_clock(clock, zone)
    # When the clocks go back an hour comes twice, and only these parts tell which is meant.
    is_repeated = clock_at(seconds + 3600, find_zone(zone)) == clock
    seconds = np.where(is_repeated & (summer == 0), seconds + 3600, seconds)
    is_stated = clock_at(clock - offset, find_zone(zone)) == clock
    seconds = np.where(is_stated, clock - offset, seconds)
    years = parts.get("year")
    moments = doubles_or_na(np.where(np.isinf(second), second, seconds))
    attrs = {**parts.without("names", "balanced").attrs, "tzone": scalar(zone)}
    return moments.with_attrs(attrs).with_names(years.attr("names") if years else None)


def _time_in_parts(moments: Vector) -> Vector:
    zone = find_zone(zone_name(moments))
    is_na = ~np.isfinite(moments.data)
    seconds = np.where(is_na, 0, moments.data)
    clock = clock_at(seconds, zone)
    days = (clock // DAY).astype(np.int64).astype("M8[D]")
    months, years = days.astype("M8[M]"), days.astype("M8[Y]")
    quarters, places = np.unique(seconds // 900 * 900, return_inverse=True)
    starts = [moment_at(start, zone) for start in quarters.tolist()]

    def whole(numbers: np.ndarray) -> Vector:
        return masked("integer", numbers.astype(np.int64), is_na)

    parts = {
        "sec": doubles_or_na(np.where(is_na, moments.data, clock % 60)),
        "min": whole(clock // 60 % 60),
        "hour": whole(clock // 3600 % 24),
        "mday": whole((days - months).astype(np.int64) + 1),
        "mon": whole(months - years),
        "year": whole(years.astype(np.int64) + 70).with_names(moments.attr("names")),
        "wday": whole((days.astype(np.int64) + 4) % 7),
        "yday": whole(days - years),
        "isdst": integers(start.timetuple().tm_isdst for start in starts).take(places),
        "zone": strings(start.tzname() or "" for start in starts).take(places),
        "gmtoff": whole(np.round(clock - seconds)),
    }
    return list_of(parts.values()).with_attrs(moments.attrs).with_names(parts)

"""Smooths and their bands, fitted by the same lm, glm, gam and loess that R code calls."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from plotnine.iapi import pos_scales
from plotnine.scales.scale_discrete import scale_discrete

from formula_repl.errors import RxError, warn
from formula_repl.numerics import special
from formula_repl.numerics.arrays import Floats
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import Arguments
from formula_repl.plotting.ggplot.spec import Host
from formula_repl.plotting.ggplot.statistics import floats_in, listed, range_of, weights_of
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Arg, Call, Constant, Name, call
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, doubles, scalar
from formula_repl.values.environment import Promise
from formula_repl.values.frame import Frame
from formula_repl.values.record import Wrappable

# From this many rows in a group, the usual smooth is a spline and no longer loess.
_LARGE_GROUP = 1000
_USUAL_SPLINE = Call(Name("s"), (Arg(None, Name("x")), Arg("bs", Constant("cs"))))


class Smooth:
    def __init__(self, given: Arguments, host: Host) -> None:
        self.host = host
        self.method = given.value("method") or scalar("auto")
        self.formula = given.value("formula")
        self.more = listed(given.value("method_args"))
        self.span = given.take("span", read.positive, 0.75)
        self.banded = given.take("se", read.flag, True)
        self.upper_tail = 0.5 + given.take("level", read.positive, 0.95) / 2
        self.n = given.take("n", read.count, 80)
        self.full_range = given.take("fullrange", read.flag, False)
        self.places = given.take("xseq", read.numbers)

    @property
    def method_name(self) -> str:
        return deparse(self.method.to_syntax()).strip('"')

    def prepare(self, rows: pd.DataFrame) -> None:
        """One method serves every group of a layer."""
        if self.method_name == "auto":
            is_large = rows.groupby(["PANEL", "group"]).size().max() >= _LARGE_GROUP
            self.method = scalar("gam" if is_large else "loess")
        self.host.function_from(self.method)

    def __call__(self, rows: pd.DataFrame, scales: pos_scales) -> pd.DataFrame:
        if rows["x"].nunique() < 2:
            return pd.DataFrame()
        low, high = scales.x.dimension() if self.full_range else range_of(rows["x"])
        x = np.linspace(low, high, self.n)
        if self.places is not None:
            x = np.array(self.places)
        elif isinstance(scales.x, scale_discrete):
            x = np.unique(rows["x"].to_numpy(float))
        try:
            return self._model(rows, x)
        except RxError as error:
            warn(f"a group has no smooth, because its fit failed: {error.message}")
            return pd.DataFrame()

    def _model(self, rows: pd.DataFrame, x: Floats) -> pd.DataFrame:
        host, fit, grid = self.host, self._fit(rows), Frame.of({"x": doubles(x)})
        inverse = _inverse_link(host, fit)
        if not self.banded:
            return pd.DataFrame({"x": x, "y": inverse(floats_in(host.call("predict", fit, grid)))})
        found = host.call("predict", fit, grid, se=True)
        if fit.inherits("glm"):
            reach = special.ndtri(self.upper_tail)
        else:
            reach = special.stdtrit(floats_in(found, "df")[0], self.upper_tail)
        curve = self._curve(x, floats_in(found, "fit"), floats_in(found, "se.fit"), reach)
        return curve.assign(**{k: inverse(curve[k].to_numpy()) for k in ("y", "ymin", "ymax")})

    def _fit(self, rows: pd.DataFrame) -> Value:
        host, is_gam = self.host, self.method_name == "gam"
        usual = host.expression(call("~", Name("y"), _USUAL_SPLINE if is_gam else Name("x")))
        data = Frame.of({name: doubles(column) for name, column in _columns(rows).items()})
        weights = Promise(Name("weight"), usual.env, lambda *_: data.column("weight"))
        own: list[tuple[str, Wrappable]] = []
        if self.method_name == "loess":
            own.append(("span", self.span))
        elif is_gam and all(name != "method" for name, _ in self.more):
            own.append(("method", "REML"))
        formula = self.formula or host.evaluate_among(usual, None)
        return host.call_with(
            host.function_from(self.method),
            [(None, formula), ("data", data), ("weights", weights), *own, *self.more],
        )

    def _curve(self, x: Floats, y: Floats, error: Floats, reach: float) -> pd.DataFrame:
        band = {"ymin": y - reach * error, "ymax": y + reach * error, "se": error}
        return pd.DataFrame({"x": x, "y": y, **(band if self.banded else {})})


def _columns(rows: pd.DataFrame) -> dict[str, Floats]:
    return {axis: rows[axis].to_numpy(float) for axis in "xy"} | {"weight": weights_of(rows)}


def _inverse_link(host: Host, fit: Value) -> Callable[[Floats], Floats]:
    if not fit.inherits("glm"):
        return lambda y: y
    inverse = host.function_from(as_vector(host.call("family", fit)).get("linkinv") or NULL)
    return lambda y: floats_in(host.call(inverse, y))

"""Turn a layer as R code gave it into a plotnine layer over ready-made columns."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotnine
from plotnine.geoms.geom import geom
from plotnine.mapping.aes import aes_to_scale
from plotnine.stats.stat import stat

from formula_repl.errors import RxError, advise, listing
from formula_repl.plotting.ggplot import arguments as read
from formula_repl.plotting.ggplot.arguments import LOOKS, Arguments, Options, Setting
from formula_repl.plotting.ggplot.columns import (
    Column,
    checked,
    stretched,
    to_column,
    to_frame,
)
from formula_repl.plotting.ggplot.computed_layers import DRAWN, make_stat
from formula_repl.plotting.ggplot.geoms import BoxedTexts, PointRanges, Points, Texts
from formula_repl.plotting.ggplot.kinds import geom_options, kind_of, make_position
from formula_repl.plotting.ggplot.spec import Component, Expression, Plot
from formula_repl.plotting.ggplot.steps import COMPUTED, FIXED, TURNED, Layer, Source
from formula_repl.syntax.nodes import Constant, Embedded, Name, call
from formula_repl.values.collation import text_key
from formula_repl.values.core import NULL, Value, Vector, list_of, strings
from formula_repl.values.environment import Function
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame, is_frame

_OUR_GEOMS = {"point": Points, "pointrange": PointRanges, "text": Texts, "label": BoxedTexts}
_RANGES = ("ribbon", "errorbar", "linerange", "pointrange", "crossbar")
_PLACES = [*TURNED, "xintercept", "yintercept", "slope", "intercept", "radius", "sample"]
# These have no scale, so it makes no difference whether they are given inside aes().
_AS_THEY_ARE = "label hjust vjust angle fontface family lineheight".split()
_PASSED_ON = {*_PLACES, *LOOKS, *_AS_THEY_ARE, "group", "weight", "width", "height"}


def rows_of(component: Component, plot: Plot, setting: Setting) -> Frame:
    if not isinstance(component.data, Function):
        return component.data or plot.data or Frame([], [])
    rows = setting.host.call(component.data, plot.data)
    if not is_frame(rows):
        raise RxError(f"the function that makes {component.name}()'s data must give a data frame")
    return Frame.from_value(rows)


class LayerMaker:
    def __init__(self, component: Component, plot: Plot, setting: Setting) -> None:
        self.setting, self.given = setting, Arguments(component)
        self.kind = kind_of(component, self.given)
        self.geom_class: Any = _OUR_GEOMS.get(self.kind.geom) or getattr(
            plotnine, f"geom_{self.kind.geom}"
        )
        self.rows = rows_of(component, plot, setting)
        self.inherits = self.given.take("inherit_aes", read.flag, True)
        self.code = {**(plot.mapping.code if self.inherits else {}), **component.mapping.code}
        if "linewidth" in self.code and "linetype" in self.geom_class.DEFAULT_AES:
            self.code["size"] = self.code["linewidth"]
        self.code.pop("linewidth", None)
        self.looks = self._fixed_looks()
        self.values = self._evaluate()

    def make(self, facet_columns: Mapping[str, Column]) -> Layer:
        """plotnine is handed only names of our own, each of which is a column of `data`."""
        given, host, looks, values = self.given, self.setting.host, self.looks, self.values
        sideways = self._lies_sideways(values)
        computed = self._computed_code(sideways)
        data = self._table(values, looks)
        mapping: Options = {str(name): name for name in data.columns}
        mapping |= {name: plotnine.after_stat(COMPUTED + name) for name in computed}
        made_stat = make_stat(self.kind.stat, given, host)
        self._require(made_stat, {*values, *computed}, sideways)
        position = make_position(self.kind, given, host)
        made = Layer(
            self._geom(looks),
            made_stat,
            mapping=plotnine.aes(**mapping),
            data=data.assign(**facet_columns),
            position=position,
            show_legend=given.looks({"show_legend": _legend_choice}).get("show_legend"),
        )
        made_stat.params["na_rm"] = made.geom.params["na_rm"]
        made.geom.draw_legend = made.draw_key
        made.kind, made.sideways = self.kind.geom, sideways
        made.sources = {
            name: _source(name, code, values.get(name), is_asked=name in self.code)
            for name, code in (self.code | computed).items()
            if not isinstance(code.node, Embedded)
        }
        made.after_stat = self._after_stat(computed) if computed else None
        given.finish()
        return made

    def _fixed_looks(self) -> dict[str, list[Any]]:
        """Aesthetics given outside aes(), which replace any that were given inside."""
        given, known = self.given, self.geom_class.aesthetics()
        if "linewidth" in given and "linewidth" not in known and "linetype" in known:
            given.left["size"] = given.left.pop("linewidth")
        looks = given.looks({name: reader for name, reader in LOOKS.items() if name in known})
        for name in looks:
            self.code.pop(name, None)
        for name in (*_PLACES, *(k for k in _AS_THEY_ARE if k in known), "group", "weight"):
            if (value := given.value(name)) is not None:
                self.code[name] = self.setting.host.expression(Embedded(value))
        return looks

    def _evaluate(self) -> dict[str, Vector]:
        columns, host = self.rows.to_value(), self.setting.host
        found = {
            name: self._lettered(value) if name == "label" else value
            for name, code in self.code.items()
            if not code.is_computed and (value := host.evaluate_among(code, columns)) is not NULL
        }
        self.height = self.rows.nrow if self.rows.columns else max([1, *map(len, found.values())])
        if self.kind.geom == "segment":
            found = {f"{axis}end": found[axis] for axis in "xy" if axis in found} | found
        return {name: checked(name, value, self.height) for name, value in found.items()}

    def _lettered(self, labels: Value) -> Value:
        if not issubclass(self.geom_class, Texts):
            return labels
        if self.given.take("parse", read.flag, False) and labels.type_name == "character":
            labels = self.setting.host.call("parse", text=labels)
        return strings(self.setting.letter(labels))

    def _lies_sideways(self, values: Mapping[str, Vector]) -> bool:
        chosen = self.given.value("orientation")
        if chosen is not None and chosen.type_name == "character":
            return bool(read.one_of("x y")(chosen) == "y")
        discrete = {axis for axis in "xy" if axis in values and is_categorical(values[axis])}
        if self.kind.stat in ("bin", "count", "density", "ecdf"):
            if self.kind.stat in ("bin", "count") and {"x", "y"} <= values.keys():
                hint = "For bars whose heights are in the data, use geom_col()."
                raise RxError(f"{self.given.owner}() takes x or y, but not both", hint=hint)
            return "x" not in values and "y" in values
        if self.kind.stat in ("boxplot", "ydensity"):
            return ("x" in values and "y" not in values) or discrete == {"y"}
        if self.kind.stat == "identity" and self.kind.geom in _RANGES:
            return "xmin" in values and ("ymin" not in values or self.kind.is_horizontal)
        return (
            self.kind.stat in ("summary", "summary_bin") or self.kind.geom == "bar"
        ) and discrete == {"y"}

    def _require(self, made: stat, present: set[str], sideways: bool) -> None:
        needed = (self.geom_class if self.kind.stat == "identity" else made).REQUIRED_AES
        if self.kind.stat in ("boxplot", "ydensity"):
            needed = {"y"}
        if lacking := {TURNED.get(name, name) if sideways else name for name in needed} - present:
            raise RxError(f"{self.given.owner}() needs the aesthetic {listing(sorted(lacking))}")

    def _computed_code(self, sideways: bool) -> dict[str, Expression]:
        usual = {
            TURNED.get(name, name) if sideways else name: call("after_stat", Name(column))
            for name, column in DRAWN.get(self.kind.stat, {}).items()
        }
        own = {name: code for name, code in self.code.items() if code.is_computed}
        wanted = usual.keys() - (self.code.keys() - set("xy"))
        return {name: self.setting.host.expression(usual[name]) for name in sorted(wanted)} | own

    def _table(self, values: Mapping[str, Vector], looks: Mapping[str, list[Any]]) -> pd.DataFrame:
        columns = {k: self._column(k, vector) for k, vector in values.items() if k in _PASSED_ON}
        columns |= self._groups_with_missing_last(columns)
        for name, items in looks.items():
            if len(items) == self.height > 1:
                columns[FIXED + name] = pd.Series(items)
            elif len(items) != 1:
                advise(f"'{name}' has {len(items)} values for {self.height} rows")
        if self.setting.numbers_rows and self.kind.stat == "identity":
            columns["row"] = pd.Series(np.arange(self.height))
        if not columns:
            columns["group"] = pd.Series([1])
        return pd.DataFrame({name: stretched(c, self.height) for name, c in columns.items()})

    def _groups_with_missing_last(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        """plotnine would number the groups of missing categories first."""
        keys = [c for k, c in columns.items() if k not in _AS_THEY_ARE and c.dtype == "category"]
        keys = [columns["group"]] if "group" in columns else keys
        if not any(key.hasnans for key in keys):
            return {}
        table = pd.DataFrame(dict(enumerate(stretched(key, self.height) for key in keys)))
        return {"group": table.groupby(list(table), dropna=False, observed=True).ngroup()}

    @staticmethod
    def _column(name: str, vector: Vector) -> Column:
        if name in _AS_THEY_ARE and not vector.inherits("factor"):
            return pd.Series(vector.items())
        return to_column(vector)

    def _geom(self, looks: Mapping[str, list[Any]]) -> geom:
        fixed = {name: items[0] for name, items in looks.items() if items}
        made: geom = self.geom_class(**fixed)
        made.DEFAULT_AES = {**made.DEFAULT_AES, **self.kind.looks}
        made.params |= geom_options(self.kind, self.given)
        return made

    def _after_stat(
        self, computed: Mapping[str, Expression]
    ) -> Callable[[pd.DataFrame], dict[str, Column]]:
        def evaluate(table: pd.DataFrame) -> dict[str, Column]:
            frame = to_frame(table)
            dotted = [f"..{name}.." for name in frame.names]
            columns = list_of(frame.columns * 2, [*frame.names, *dotted])
            found = {}
            for name, code in computed.items():
                value = self.setting.host.evaluate_among(code, columns)
                vector = checked(
                    name, self._lettered(value) if name == "label" else value, len(table)
                )
                found[name] = stretched(self._column(name, vector), len(table))
            return found

        return evaluate


def share_levels(layers: Sequence[dict[str, Vector]]) -> None:
    """Give each discrete scale one order in all layers: sorted, unless a factor has its own."""
    for family in ("x", "y", *LOOKS):
        users = [
            (values, name)
            for values in layers
            for name in values
            if aes_to_scale(name) == family and is_categorical(values[name])
        ]
        factors = [Factor.from_value(values[name]) for values, name in users]
        levels = list(dict.fromkeys(level for factor in factors for level in factor.levels))
        if not any(values[name].inherits("factor") for values, name in users):
            levels.sort(key=text_key)
        for (values, name), factor in zip(users, factors, strict=True):
            values[name] = factor.with_levels(levels).to_value()


def _source(name: str, code: Expression, values: Vector | None, *, is_asked: bool) -> Source:
    if isinstance(code.node, Constant):
        return Source(name.replace("color", "colour"), values, is_default=True)
    return Source(code.title, values, is_default=not is_asked)


def _legend_choice(value: Value) -> bool | None:
    return None if isinstance(value, Vector) and value.na is not None else read.flag(value)

"""A ggplot of estimates with their limits, for the packages whose pictures are ggplots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce

from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Constant, Embedded, Name, Node, Special, call
from formula_repl.values.core import Value
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame


@dataclass(frozen=True)
class EstimatePlot:
    """The strings name columns of `data`. A number along x gives a curve, and a factor points."""

    data: Frame
    x: str
    y: str
    limits: tuple[str, str] | None = None
    colour: str | None = None
    facets: Sequence[str] = ()
    titles: Mapping[str, str] = field(default_factory=dict)
    joins_points: bool = False
    is_flipped: bool = False
    # The place of a dashed line across the estimates' axis.
    reference: float | None = None
    further: Sequence[Node] = ()

    def to_ggplot(self, context: Context) -> Value:
        data, mapping = self.data, {"x": Name(self.x), "y": Name(self.y)}
        if self.colour:
            data = data.with_column(
                self.colour, Factor.from_value(data.column(self.colour)).to_value()
            )
            mapping |= {"colour": Name(self.colour), "group": Name(self.colour)}
        layers: list[Node] = [call("ggplot", Embedded(data.to_value()), call("aes", **mapping))]
        if self.reference is not None:
            look = {"linetype": Constant("dashed"), "colour": Constant("grey50")}
            layers.append(call("geom_hline", yintercept=Constant(self.reference), **look))
        layers += self._points() if is_categorical(data.column(self.x)) else self._curves()
        if self.facets:
            panels = reduce(lambda a, b: call("+", a, b), list[Node](map(Name, self.facets)))
            layers.append(call("facet_wrap", call("~", panels), labeller=Name("label_both")))
        layers += [call("coord_flip")] if self.is_flipped else []
        layers.append(call("labs", **{key: Constant(text) for key, text in self.titles.items()}))
        code = reduce(lambda a, b: call("+", a, b), [*layers, *self.further])
        return context.evaluate(code, context.evaluator.library)

    @property
    def _ends(self) -> dict[str, Node]:
        return dict(zip(("ymin", "ymax"), map(Name, self.limits or ()), strict=False))

    def _points(self) -> list[Node]:
        width = Constant(0.3 if self.colour and self.limits else 0.0)
        beside = call("position_dodge", width=width)
        layers: list[Node] = []
        if self.limits:
            layers.append(call("geom_linerange", call("aes", **self._ends), position=beside))
        if self.joins_points:
            group = Name(self.colour) if self.colour else Constant(1.0)
            layers.append(call("geom_line", call("aes", group=group), position=beside))
        return [*layers, call("geom_point", position=beside, size=Constant(2.0))]

    def _curves(self) -> list[Node]:
        fill = {"fill": Name(self.colour)} if self.colour else {}
        mapping = call("aes", **self._ends, **fill)
        band = call("geom_ribbon", mapping, alpha=Constant(0.15), colour=Constant(Special.NA))
        return [band, call("geom_line")] if self.limits else [call("geom_line")]

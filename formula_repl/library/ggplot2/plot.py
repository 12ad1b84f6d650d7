"""Start a ggplot, say what its aesthetics are, and add to it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

from formula_repl.errors import RxError
from formula_repl.library.ggplot2.composition import Arrangement, Composition
from formula_repl.library.ggplot2.host import Plots
from formula_repl.plotting.ggplot.spec import (
    Aesthetics,
    Component,
    Expression,
    Plot,
    component_in,
    standard_name,
)
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, Name, Node, head_of
from formula_repl.syntax.parser import parse
from formula_repl.values.coerce import as_vector, describe, text_items
from formula_repl.values.core import NULL, Value, Vector, is_list, list_of, scalar
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import as_node
from formula_repl.values.record import Record

_FIT_COLUMNS = {
    ".hat": "hatvalues",
    ".cooksd": "cooks.distance",
    ".fitted": "predict",
    ".resid": "resid",
    ".stdresid": "rstandard",
}
_NOT_ADDABLE = ("element", "position", "guide", "arrow", "margin", "labeller", "sec", "dup")


@builtin("ggplot")
def ggplot(context: Context, data: Value | None = None, mapping: Aesthetics | None = None) -> Plot:
    """Start a plot of a data frame or a fit. Add layers with +; printing it draws it.

    > p <- ggplot(cars, aes(speed, dist)) + geom_point()
    > inherits(p, "ggplot")
    [1] TRUE
    """
    rows = None if data is None else fortify(context, data)
    plot = context.state(Plots).latest = Plot(rows, mapping or Aesthetics())
    return plot


@builtin("fortify")
def fortify(context: Context, model: Value) -> Frame:
    """The data frame that ggplot uses for a fit: its variables, fitted values and residuals.

    > fortify(lm(dist ~ speed, cars))$.resid[1]
    [1] 3.84946
    """
    if is_frame(model):
        return Frame.from_value(model)
    if not model.inherits("lm"):
        hint = "Name it, as in ggplot(mapping = aes(x, y))." if model.inherits("uneval") else ""
        raise RxError(f"a plot's data must be a data frame, not {describe(model)}", hint=hint)
    rows = Frame.from_value(context.call("model.frame", model))
    for name, function in _FIT_COLUMNS.items():
        rows = rows.with_column(name, as_vector(context.call(function, model)).bare())
    return rows


@builtin("aes")
def aes(context: Context, dots: LazyDots) -> Aesthetics:
    """Say how columns become x, y, colour and so on. The code is run when the plot is drawn.

    > names(aes(speed, log(dist), size = 2))
    [1] "x"    "y"    "size"
    """
    return aesthetics_of((name, _captured(context, p)) for name, p in dots if not p.is_empty)


@builtin("aes_string")
def aes_string(context: Context, dots: Dots) -> Aesthetics:
    """Like aes, with each piece of code given as a string.

    > names(aes_string("speed", "log(dist)"))
    [1] "x" "y"
    """
    return aesthetics_of((name, Expression(_parsed(value), context.env)) for name, value in dots)


@builtin("vars")
def vars_(context: Context, dots: LazyDots) -> Aesthetics:
    """Name the variables that split a plot into facets.

    > p <- ggplot(mtcars, aes(wt, mpg)) + facet_wrap(vars(cyl))
    """
    given = [(name, _captured(context, promise)) for name, promise in dots if not promise.is_empty]
    return Aesthetics({name or expression.title: expression for name, expression in given})


@builtin("after_stat", "stat")
def after_stat(x: Value) -> Value:
    """Inside aes, use a column that the layer computes, such as count or density.

    > p <- ggplot(cars, aes(dist, after_stat(density))) + geom_histogram()
    """
    return x


@builtin("+.gg", "%+%")
def add(context: Context, e1: Value, e2: Value | None = None) -> Plot | Composition | Vector:
    """Add a layer, a scale, a theme or a list of them to a plot. A data frame replaces its data.

    > p <- ggplot(cars, aes(speed, dist)) %+% geom_point()
    """
    if context.code_of("e2") is None:
        raise RxError(
            "'+' has nothing on its left to add to",
            hint="Put the + at the end of the line before, not at the start of a new one.",
        )
    plot, other = (e.payload if isinstance(e, Record) else None for e in (e1, e2))
    if isinstance(plot, Plot | Composition):
        whole = Composition.of(plot)
        if isinstance(other, Plot | Composition):
            return replace(whole, parts=(*whole.parts, other))
        if isinstance(other, Arrangement):
            return replace(whole, arrangement=whole.arrangement.updated(other))
        if whole is plot:
            return whole.changing(lambda last: with_additions(last, e2 or NULL), every=False)
    if not isinstance(plot, Plot):
        themes = [*additions_in(e1), *additions_in(e2 or NULL)]
        if all(isinstance(part, Component) and part.family == "theme" for part in themes):
            return list_of(part.to_value() for part in themes).with_class("theme", "gg")
        raise RxError("these can only be added to a plot", hint="Start with ggplot().")
    plot = context.state(Plots).latest = with_additions(plot, e2 or NULL)
    return plot


def with_additions(plot: Plot, additions: Value) -> Plot:
    if is_frame(additions):
        return replace(plot, data=Frame.from_value(additions))
    return reduce(Plot.plus, additions_in(additions), plot)


@builtin("last_plot", "get_last_plot")
def last_plot(context: Context) -> Plot | Value:
    """The ggplot most recently made, added to or drawn.

    > p <- ggplot(women)
    > dim(last_plot()$data)
    [1] 15  2
    """
    return context.state(Plots).latest or NULL


@builtin("qplot", "quickplot")
def qplot(context: Context, dots: LazyDots, data: Frame | None = None) -> Plot:
    """A scatter plot of x and y, or a histogram of x alone. geom names other layers.

    > p <- qplot(speed, dist, data = cars, geom = c("point", "smooth"))
    """
    mapped, fixed = list[tuple[str | None, Expression]](), dict[str, Value]()
    for name, promise in dots:
        if name and (head_of(promise.node) == "I" or standard_name(name) not in _QUICK_AESTHETICS):
            fixed[standard_name(name)] = promise.force()
        elif not promise.is_empty:
            mapped.append((name, _captured(context, promise)))
    plot = Plot(data, aesthetics_of(mapped))
    for component in _quick_components(plot.mapping, fixed):
        plot = plot.plus(component)
    context.state(Plots).latest = plot
    return plot


_QUICK_AESTHETICS = "x y sample color fill size shape alpha linetype group label weight".split()
_QUICK_TITLES = {"main": "title", "xlab": "x", "ylab": "y"}


def _quick_components(mapping: Aesthetics, fixed: dict[str, Value]) -> Iterator[Component]:
    yield Component("labs", {new: fixed.pop(k) for k, new in _QUICK_TITLES.items() if k in fixed})
    logged = "".join(text_items(fixed.pop("log", NULL)))
    for axis in "xy":
        scale = {"transform": scalar("log10")} if axis in logged else {}
        if limits := fixed.pop(f"{axis}lim", None):
            scale["limits"] = as_vector(limits)
        if scale:
            yield Component(f"scale_{axis}_continuous", scale)
    if facets := fixed.pop("facets", None):
        yield Component("facet_grid", {"rows": facets})
    usual = "qq" if "sample" in mapping.code else "point" if "y" in mapping.code else "histogram"
    for geom in text_items(fixed.pop("geom", scalar(usual))):
        yield Component(f"geom_{geom}", fixed)


def aesthetics_of(given: Iterable[tuple[str | None, Expression]]) -> Aesthetics:
    """Those without a name are x and then y."""
    pairs = list(given)
    free = [axis for axis in "xy" if axis not in dict(pairs)]
    if sum(not name for name, _ in pairs) > len(free):
        raise RxError("each aesthetic after x and y needs a name, such as colour =")
    return Aesthetics({standard_name(name or free.pop(0)): code for name, code in pairs})


def additions_in(value: Value) -> Iterator[Component | Aesthetics]:
    component = component_in(value)
    if component is not None and component.family not in _NOT_ADDABLE:
        yield component
    elif isinstance(value, Record) and isinstance(value.payload, Aesthetics):
        yield value.payload
    elif is_list(value) and not isinstance(value, Record):
        for item in as_vector(value).data:
            yield from additions_in(item)
    elif value is not NULL:
        what = f"{component.name}()" if component else describe(value)
        hint = "Did you leave out its brackets?" if value.type_name == "closure" else ""
        raise RxError(f"{what} cannot be added to a plot", hint=hint)


def _captured(context: Context, promise: Promise) -> Expression:
    """The code of an argument. `{{ x }}` is the code passed as x, and `.data[[x]]` a column."""
    node, env = promise.node, promise.env
    match node:
        case Call(head="[[", operands=[Name(name=".data"), column]):
            name = text_items(context.evaluate(column, env))
            return Expression(Name(name[0]) if len(name) == 1 else node, env)
        case Call(head="{", operands=[Call(head="{", operands=[Name(name=parameter)])]):
            if isinstance(passed := env.peek(parameter), Promise):
                return _captured(context, passed)
    return Expression(node, env)


def _parsed(value: Value) -> Node:
    if value.type_name != "character":
        return as_node(value)
    statements = parse("\n".join(text_items(value)))
    if len(statements) != 1:
        raise RxError("each string must hold one piece of code")
    return statements[0]

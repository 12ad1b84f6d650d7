"""`contrast`, `pairs` and `eff_size`."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from formula_repl.digits import format_number
from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.named_options import NamedOptions
from formula_repl.library.emmeans.settings import (
    OF_SUMMARIES,
    SomeMeans,
    listed,
    means_value,
    regrouped,
    with_settings,
)
from formula_repl.models.inference.effects import contrasts
from formula_repl.models.inference.effects.contrasts import ContrastSet, Family
from formula_repl.models.inference.effects.grid import beside
from formula_repl.models.inference.effects.means import Means, stacked
from formula_repl.runtime.builtins.converters import Dots, Doubles, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles, is_list, list_of, strings
from formula_repl.values.environment import Function, LazyDots
from formula_repl.values.frame import Frame
from formula_repl.values.record import Record
from formula_repl.values.subscripts import select_within

OF_CONTRASTS = ("ref", "reverse", "exclude", "include", "max.degree", "ratios")
_OF_CALLS = (
    *OF_CONTRASTS,
    *OF_SUMMARIES,
    "interaction",
    "simple",
    "combine",
    "name",
    "scale",
    "offset",
)
TITLES = {
    **dict.fromkeys(("pairwise", "revpairwise", "tukey"), "pairwise differences"),
    **dict.fromkeys(("trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk"), "differences from control"),
    "consec": "changes between consecutive levels",
    "poly": "polynomial contrasts",
    "eff": "differences from grand mean",
}
_PAIRWISE = strings(["pairwise"])


def _places(options: NamedOptions, name: str, levels: list[str]) -> list[int] | None:
    """Levels chosen by number or by label."""
    if name not in options.given:
        return None
    given, bare = (
        as_vector(options.given[name]),
        [level.removeprefix("(").removesuffix(")") for level in levels],
    )
    if given.kind == "character" and (unknown := {*text_items(given)} - {*bare}):
        raise RxError(
            f"'{name}' names no level: {listing(unknown)}", hint=f"They are {listing(bare)}."
        )
    places: list[int] = select_within(given, len(levels), strings(bare)).tolist()
    return places


def _family(options: NamedOptions, method: Value) -> Family:
    if isinstance(method, Function):
        return lambda levels: _given(options.context.call(method, levels))
    if is_list(method):
        return lambda _: _given(method)
    name: str = options.converted("method", method, str)
    reverse = bool(options.get("reverse", bool))

    def of_kept(levels: list[str], kept: list[int]) -> ContrastSet:
        controls = _places(options, "ref", levels) or [kept[-1 if name == "trt.vs.ctrlk" else 0]]
        if not {*controls} <= {*kept}:
            raise RxError("the level that 'ref' names has been excluded")
        control = partial(contrasts.against, controls=[*map(kept.index, controls)], reverse=reverse)
        families: dict[str, Family] = {
            **dict.fromkeys(("pairwise", "tukey"), partial(contrasts.pairwise, reverse=reverse)),
            **dict.fromkeys(("trt.vs.ctrl", "trt.vs.ctrl1", "trt.vs.ctrlk", "dunnett"), control),
            "revpairwise": partial(contrasts.pairwise, reverse=True),
            "consec": partial(contrasts.consecutive, reverse=reverse),
            "mean_chg": partial(contrasts.mean_changes, reverse=reverse),
            "poly": partial(contrasts.polynomials, most=options.get("max.degree", int) or 6),
            "eff": contrasts.from_mean,
            "del.eff": contrasts.from_others,
            "identity": contrasts.each_alone,
        }
        if name in families:
            return families[name]([levels[place] for place in kept])
        if (own := options.context.env.find_function(f"{name}.emmc")) is None:
            raise RxError(
                f'there are no contrasts called "{name}"', hint=f"They are {listing(families, 20)}."
            )
        return _given(options.context.call(own, [levels[place] for place in kept]))

    def family(levels: list[str]) -> ContrastSet:
        left_out = _places(options, "exclude", levels) or ()
        chosen = _places(options, "include", levels) or range(len(levels))
        if not (kept := [place for place in sorted(chosen) if place not in left_out]):
            raise RxError("every level has been excluded")
        found = of_kept(levels, kept)
        return found._replace(multipliers=found.multipliers @ np.eye(len(levels))[kept])

    return family


def _given(value: Value) -> ContrastSet:
    """From a list or data frame with the multipliers of each contrast."""
    columns = as_vector(value)
    if not (is_list(value) and len(columns)) or not all(
        isinstance(c, Vector)
        and c.is_numeric
        and len(c) == len(columns.data[0])
        and not c.missing().any()
        for c in columns.data
    ):
        raise RxError(
            f"contrasts must be a list of numeric vectors of one length, not {describe(value)}"
        )
    rows = np.array([as_floats(column) for column in columns.data])
    spelt = [f"c({', '.join(format_number(m, 15) for m in row)})" for row in rows.tolist()]
    return ContrastSet(
        [n or text for n, text in zip(columns.names or spelt, spelt, strict=True)], rows
    )


def contrasts_of(
    options: NamedOptions, means: Means, method: Value, name: str = "contrast"
) -> Means:
    kinds = as_vector(options.given.get("interaction", NULL))
    if kinds.items() in ([], [False]):
        name = options.get("name", str) or name
        found = contrasts.contrasted(
            means, _family(options, method), name + "1" * (name in means.by)
        )
    else:
        each = (
            [method] if kinds.kind == "logical" else [kinds.element(p) for p in range(len(kinds))]
        )
        if kinds.names and {*kinds.names} == {*means.primary}:
            each = [each[kinds.names.index(factor)] for factor in means.primary]
        labels = [text_items(k)[0] if as_vector(k).kind == "character" else "custom" for k in each]
        found = contrasts.interactions(
            means, [(n, _family(options, k)) for n, k in zip(labels, each, strict=True)]
        )
    if options.get("ratios", bool) is False and found.scale:
        found = contrasts.without_ratios(replace(found, scale=means.scale))
    return found


def _contrast(context: Context, means: Means, method: Value, dots: Dots) -> Value:
    options = NamedOptions(context, dots, _OF_CALLS)

    def within(grouped: Means) -> Means:
        found = contrasts_of(options, grouped, method)
        factors: Floats | None = options.get("scale", Doubles)
        offsets: Floats | None = options.get("offset", Doubles)
        own = found.quantities
        own = own if factors is None else own.times(np.resize(factors, len(own)))
        own = own if offsets is None else own.shifted(np.resize(offsets, len(own)))
        found = replace(found, quantities=own)
        return with_settings(found, options, "by")

    def simple(names: list[str]) -> Means:
        means.require(names)
        return within(replace(means, by=tuple(n for n in means.labels.names if n not in names)))

    if (asked := options.given.get("simple")) is None:
        return means_value(within(regrouped(means, options)))
    if not is_list(asked) and options.word("simple") != "each":
        return means_value(simple(options.converted("simple", asked, Strings)))
    sets = (
        [*map(text_items, as_vector(asked).data)]
        if is_list(asked)
        else [[n] for n in means.labels.names]
    )
    results = {f"simple contrasts for {'*'.join(names)}": simple(names) for names in sets}
    if options.get("combine", bool):
        both = stacked([*results.values()])
        order = [n for n in both.labels.names if n != "contrast"] + ["contrast"]
        labels = Frame(order, map(both.labels.column, order))
        return means_value(with_settings(replace(both, labels=labels), options, "by"))
    return listed(results)


@builtin("contrast", "contrast.emmGrid", generic=True)
def contrast(
    context: Context, object: SomeMeans, method: Value | None = None, *, dots: Dots
) -> Value:
    """Compare means: "pairwise", "trt.vs.ctrl", "consec", "poly", "eff", or a list of multipliers.

    It also takes by, simple, interaction, ref, reverse, exclude, and the arguments of summary.

    > e <- emmeans(lm(breaks ~ tension, warpbreaks), "tension")
    > predict(contrast(e, list(low = c(1, -0.5, -0.5))))
    [1] 12.36111
    """
    return _contrast(context, object, strings(["eff"]) if method is None else method, dots)


@builtin("contrast.emm_list")
def contrasts_of_each(context: Context, object: Vector, dots: LazyDots) -> Value:
    """The contrasts of each set of means in a list."""
    names = object.names or []
    places = [
        place for place, name in enumerate(names) if re.match(r"\w*(means|trends) of ", name)
    ] or [0]
    if not len(object):
        raise RxError("the list holds no means")
    found = [context.call_with("contrast", [(None, object.element(p)), *dots]) for p in places]
    if len(found) == 1:
        return found[0]
    return list_of(found, (f"contrasts of {names[p]}" for p in places)).with_class(
        "emm_list", "list"
    )


@builtin("pairs.emmGrid", "pairs.emm_list")
def pairs_of_means(context: Context, x: SomeMeans, *, dots: Dots) -> Value:
    """Compare every pair of means, with Tukey's adjustment.

    > round(test(pairs(emmeans(lm(breaks ~ tension, warpbreaks), "tension")))$p.value, 4)
    [1] 0.0385 0.0014 0.4631
    """
    return _contrast(context, x, _PAIRWISE, dots)


@builtin("eff_size")
def eff_size(
    context: Context,
    object: SomeMeans,
    sigma: float,
    edf: float,
    method: Value = _PAIRWISE,
    *,
    dots: Dots,
) -> Record:
    """Give Cohen's d: contrasts over sigma, which is itself known to edf degrees of freedom.

    > m <- lm(breaks ~ wool, warpbreaks)
    > predict(eff_size(emmeans(m, "wool"), sigma(m), df.residual(m)))
    [1] 0.4445925
    """
    if not (sigma > 0 and edf > 0):
        raise RxError("'sigma' and 'edf' must be positive")
    options = NamedOptions(context, dots, (*OF_CONTRASTS, *OF_SUMMARIES))
    found = contrasts_of(options, replace(regrouped(object, options), scale=None), method)
    note = f"sigma used for effect sizes: {format_number(sigma, 4)}"
    sizes = replace(contrasts.effect_sizes(found, sigma, edf), notes=(*found.notes, note))
    sizes = sizes.with_inference(has_limits=True, has_tests=False, method="none")
    return means_value(with_settings(sizes, options, "by"))


@builtin("coef.emmGrid")
def coef_of_contrasts(object: SomeMeans) -> Value:
    """The multipliers of each contrast, beside the means that they multiply.

    > coef(pairs(emmeans(lm(breaks ~ wool, warpbreaks), "wool")))$c.1
    [1]  1 -1
    """
    if object.compared is None or object.multipliers is None:
        return NULL
    columns = {f"c.{place}": doubles(row) for place, row in enumerate(object.multipliers, 1)}
    return beside(object.compared, Frame.of(columns)).to_value()

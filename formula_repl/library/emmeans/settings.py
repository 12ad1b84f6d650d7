"""Means as R values, and the arguments that say how they are summarised."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any, cast

from formula_repl.errors import MustBeError, RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.named_options import NamedOptions
from formula_repl.models.inference.effects.means import Means
from formula_repl.models.inference.effects.means_summary import MeansSummary
from formula_repl.models.inference.effects.simultaneous import METHODS, Method
from formula_repl.runtime.builtins.converters import Doubles, Strings, choose
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Value, Vector, doubles_or_na, list_of
from formula_repl.values.environment import Environment
from formula_repl.values.record import Part, Record

OF_SUMMARIES = ("infer", "level", "adjust", "by", "type", "df", "null", "delta", "side")
_SIDES = {
    **dict.fromkeys(("-1", "<", "-", "left", "less", "nonsuperiority"), -1),
    **dict.fromkeys(("0", "2", "=", "!=", "two-sided", "both", "equivalence"), 0),
    **dict.fromkeys(("1", ">", "+", "right", "greater", "noninferiority"), 1),
}
_LINEAR_TYPES = ("link", "lp", "linear.predictor")


def means_behind(value: Value) -> Means | None:
    payload = value.payload if isinstance(value, Record) else None
    return payload if isinstance(payload, Means) else None


def _means(value: Value, _env: Environment) -> Means:
    if value.inherits("emm_list") and len(as_vector(value)):
        value = as_vector(value).element(0)
    if (means := means_behind(value)) is None:
        raise MustBeError("a result of emmeans(), ref_grid() or contrast()")
    return means


# Of a list of results, this is the first.
SomeMeans = Annotated[Means, _means]


def means_value(means: Means) -> Record:
    """Its parts are its summary's columns, so whatever takes a list takes it as that table."""
    summary = MeansSummary(means)
    parts: dict[str, Part] = dict(summary.labels.items())
    for name, read in summary.columns.items():
        parts[name] = partial(lambda own: doubles_or_na(own()), read)
    return Record(means, parts, ("emmGrid",))


def listed(results: dict[str, Means]) -> Vector:
    return list_of(map(means_value, results.values()), results).with_class("emm_list", "list")


def method_named(name: str) -> Method:
    spellings = {method.lower(): method for method in METHODS} | {"dunnett": "dunnettx"}
    return cast(Method, spellings[choose(name.lower(), tuple(spellings))])


def regrouped(means: Means, options: NamedOptions) -> Means:
    if "by" not in options.given and "by" not in options.nulls:
        return means
    by: list[str] = options.get("by", Strings) or []
    means.require(by)
    return replace(means, by=tuple(by))


def with_settings(means: Means, options: NamedOptions, *skipped: str) -> Means:
    """With the defaults of its summary changed as the options say."""
    given = options.given.keys() - set(skipped)
    changes: dict[str, Any] = {}
    if "infer" in given:
        flags = as_floats(as_vector(options.given["infer"]))
        if len(flags) not in (1, 2):
            raise RxError("'infer' must be one or two of TRUE and FALSE")
        changes |= {"has_limits": bool(flags[0]), "has_tests": bool(flags[-1])}
    if "level" in given:
        changes["level"] = options.get("level", Level)
    if "adjust" in given:
        changes["method"] = method_named(options.get("adjust", str) or "")
    if "type" in given:
        kind = choose(options.get("type", str) or "", ("response", "unlink", "mu", *_LINEAR_TYPES))
        changes["as_response"] = kind not in _LINEAR_TYPES
    if "side" in given:
        word = "".join(text_items(options.given["side"]))
        changes["side"] = _SIDES[choose(word, tuple(_SIDES))]
    if "null" in given:
        nulls: Any = options.get("null", Doubles)
        changes["null"] = tuple(nulls.tolist()) or (0.0,)
    if "delta" in given:
        changes["margin"] = abs(options.get("delta", float) or 0)
    if "df" in given:
        changes["df"] = options.get("df", float)
        if not changes["df"] > 0:
            raise RxError("'df' must be positive")
        means = replace(means, df_method="user-specified")
    return (means if "by" in skipped else regrouped(means, options)).with_inference(**changes)

"""Choosing, ordering and labelling stargazer's rows."""

from formula_repl.errors import advise
from formula_repl.library.arguments.tables import (
    at_places,
    matcher,
)
from formula_repl.library.stargazer.options import Shared
from formula_repl.models.tables.column import INTERCEPT
from formula_repl.values.coerce import text_items
from formula_repl.values.core import Vector

_SHOWN = {INTERCEPT: "Constant"}


def _chosen(names: list[str], choice: Vector, argument: str, perl: bool) -> list[str]:
    """By number, or pattern by pattern."""
    if choice.is_numeric:
        return at_places(names, choice, argument)
    tests = (matcher([pattern], perl=perl) for pattern in text_items(choice))
    return [
        *dict.fromkeys(name for fits in tests for name in names if fits(_SHOWN.get(name, name)))
    ]


def arranged(names: list[str], options: Shared) -> list[str]:
    if options.order is not None:
        names = [*dict.fromkeys([*_chosen(names, options.order, "order", options.perl), *names])]
    kept = set(
        names if options.keep is None else _chosen(names, options.keep, "keep", options.perl)
    )
    if options.omit is not None:
        kept -= set(_chosen(names, options.omit, "omit", options.perl))
    return [name for name in names if name in kept]


def given_labels(options: Shared, count: int) -> dict[int, str]:
    """By place. NA leaves a name as it is."""
    if (given := options.covariate_labels) is None:
        return {}
    if len(given) > count:
        advise(f"'covariate.labels' has {len(given)} labels for {count} rows")
    return {
        at: text for at, text in enumerate(text_items(given)[:count]) if not given.missing()[at]
    }

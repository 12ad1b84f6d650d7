"""What the classical tests share: reading their samples, their formula forms, and printing."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import cast

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.terms import expand_formula
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.base.text.printing import style_with
from formula_repl.library.stats.models.model_setup import columns_of, frame_of, row_options
from formula_repl.numerics.arrays import least
from formula_repl.printing.models.htest import htest_lines
from formula_repl.runtime.builtins.converters import Dots, Doubles
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import label
from formula_repl.syntax.nodes import Name, head_of
from formula_repl.values.coerce import as_floats, as_vector, describe, text_items
from formula_repl.values.core import Floats, Value, Vector, doubles, doubles_or_na
from formula_repl.values.environment import Promise
from formula_repl.values.extract import member
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import LazyList, Part, Wrappable, wrap


def data_name(context: Context, *parameters: str, joint: str = " and ") -> str:
    """The code written for those of the parameters that were given."""
    nodes = (context.code_of(name) for name in parameters if len(context.value_of(name)))
    return joint.join(label(node) for node in nodes if node is not None)


def without_missing(x: Floats) -> Floats:
    return x[~np.isnan(x)] if _has_missing(x) else x


def _has_missing(x: Floats) -> bool:
    return len(x) > 0 and math.isnan(least(x))


def complete_pairs(x: Floats, y: Floats | None) -> tuple[Floats, Floats]:
    if y is None:
        raise RxError("'y' is missing for paired test")
    if len(x) != len(y):
        raise RxError("'x' and 'y' must have the same length")
    if not (_has_missing(x) or _has_missing(y)):
        return x, y
    both = ~(np.isnan(x) | np.isnan(y))
    return x[both], y[both]


def split_by(x: Floats, by: Factor) -> dict[str, Floats]:
    """The numbers at each level, NaN included."""
    if len(x) != len(by.codes):
        raise RxError("'x' and 'g' must have the same length")
    ordered = x[by.codes.argsort(kind="stable")]
    # Those at no level come first.
    ends = np.bincount(by.codes + 1, minlength=len(by.levels) + 1).cumsum().tolist()
    return {
        level: ordered[start:end]
        for level, (start, end) in zip(by.levels, pairwise(ends), strict=True)
    }


def numeric_sample(value: Value, name: str) -> Floats:
    if not (isinstance(value, Vector) and value.is_numeric):
        raise RxError(f"{name} must be numeric, not {describe(value)}")
    return as_floats(value)


def several_groups(x: Vector, g: Factor | None) -> list[Floats]:
    """Two or more samples without NA, from a list of them or from numbers and their groups."""
    if x.kind == "list":
        if g is not None:
            raise RxError("'x' is a list of samples, so 'g' cannot be given too")
        samples = [numeric_sample(sample, "each sample") for sample in x.data]
    elif g is None:
        raise RxError('argument "g" is missing, with no default')
    else:
        samples = list(split_by(numeric_sample(x, "'x'"), g).values())
    groups = [known for known in map(without_missing, samples) if len(known)]
    if x.kind == "list" and len(groups) < len(samples):
        raise RxError("all groups must contain data")
    if len(groups) < 2:
        raise RxError("all observations are in the same group")
    return groups


def formula_columns(
    context: Context,
    formula: Formula,
    data: Value | None,
    subset: Promise | None = None,
    na_action: Value | None = None,
) -> dict[str, Vector]:
    """The variables of a formula by name, on the rows that are to be used."""
    terms = expand_formula(formula, columns_of(data))
    return frame_of(context, terms, data, row_options(context, subset, na_action=na_action)).columns


def run_test(
    context: Context,
    test: str,
    samples: Iterable[Wrappable],
    options: Iterable[tuple[str | None, Wrappable]],
) -> Value:
    """Call a test on one or two samples. They go by name, or its label would spell them out."""
    named = zip("xy", map(wrap, samples), strict=False)
    arguments = [(None, Promise.of(sample, context.env, Name(name))) for name, sample in named]
    return context.call_with(f"{test}.default", [*arguments, *options])


@builtin(
    "t.test.formula", "wilcox.test.formula", "var.test.formula", "ks.test.formula",
    "kruskal.test.formula", "bartlett.test.formula", "fligner.test.formula", "cor.test.formula",
)  # fmt: skip
@draws_data(times=2, uses=2)
def by_formula(
    context: Context,
    formula: Formula,
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
    *,
    dots: Dots,
) -> Value:
    """Run a test on `response ~ group`, or for a correlation on `~ x + y`."""
    test = context.name.removesuffix(".formula")
    if any("paired".startswith(name) for name in dots.named):
        raise RxError("cannot use 'paired' in formula method", hint="Give the two vectors instead.")
    columns = formula_columns(context, formula, data, subset, na_action)
    samples, levels = _samples_for(test, list(columns.values()), formula.response is not None)
    options: list[tuple[str | None, Wrappable]] = [*dots]
    if head_of(formula.response or Name("")) == "Pair" and len(samples) == 1:
        samples = [*map(doubles_or_na, Matrix.from_value(samples[0]).numbers.T)]
        options.append(("paired", True))
    result = run_test(context, test, samples, options)
    joint = " and " if test == "cor.test" else " by "
    changes: dict[str, Part] = {"data.name": joint.join(columns)}
    if test == "ks.test":
        names = dict(zip("xy", levels, strict=True))
        words = "".join(text_items(member(result, "alternative"))).split()
        changes["alternative"] = " ".join(names.get(word, word) for word in words)
    if test == "t.test" and levels:
        changes |= _named_after_groups(result, levels)
    return cast(LazyList, result).with_parts(changes)


@builtin("Pair")
def pair(x: Doubles, y: Doubles) -> Vector:
    """Paired samples, for the left side of a test's formula.

    > t.test(Pair(speed, dist) ~ 1, cars)$method
    [1] "Paired t-test"
    """
    if len(x) != len(y):
        raise RxError("'x' and 'y' must have the same length")
    return matrix(np.column_stack([x, y]), None, ["x", "y"])


def _samples_for(
    test: str, variables: list[Vector], has_response: bool
) -> tuple[list[Vector], list[str]]:
    """The default method's first arguments, and the two levels if they are two groups."""
    if test == "cor.test":
        if has_response or len(variables) != 2:
            raise RxError("'formula' missing or invalid", hint="Write it as ~ x + y.")
        return variables, []
    if has_response and len(variables) == 1 and test in ("t.test", "wilcox.test"):
        return variables, []
    if not has_response or len(variables) != 2:
        raise RxError("'formula' missing or incorrect", hint="Write it as response ~ group.")
    if test in ("kruskal.test", "bartlett.test", "fligner.test"):
        return variables, []
    by = Factor.from_value(variables[1]).drop_unused()
    if len(by.levels) != 2:
        hint = f"It has {len(by.levels)}."
        raise RxError("grouping factor must have exactly 2 levels", hint=hint)
    groups = split_by(numeric_sample(variables[0], "the response"), by)
    return [doubles(group) for group in groups.values()], by.levels


def _named_after_groups(test: Value, levels: list[str]) -> dict[str, Part]:
    first, second = (f"group {level}" for level in levels)

    def renamed(part: str, *names: str) -> Part:
        return lambda: as_vector(member(test, part)).with_names(names)

    return {
        "estimate": renamed("estimate", f"mean in {first}", f"mean in {second}"),
        "null.value": renamed("null.value", f"difference in means between {first} and {second}"),
    }


@builtin("print.htest")
def print_htest(
    context: Context, x: Vector, digits: int | None = None, prefix: str = "\t"
) -> Invisible:
    """Show a test's statistic, p-value, confidence interval and estimates."""
    context.write_lines(htest_lines(x, style_with(context, digits), prefix))
    return Invisible(x)

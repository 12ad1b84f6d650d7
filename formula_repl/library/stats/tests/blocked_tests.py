"""Tests within blocks or strata."""

import math

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.stats.tests.htest import data_name, formula_columns, numeric_sample
from formula_repl.models.classical import blocked_tests
from formula_repl.models.classical.htest import Alternative, Question
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call, call
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import Floats, Value, Vector, scalar
from formula_repl.values.environment import Promise
from formula_repl.values.factor import Factor
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix

_RANK_TESTS = {"friedman.test": blocked_tests.friedman_test, "quade.test": blocked_tests.quade_test}


@builtin("friedman.test", "quade.test", generic=True)
def blocked_rank_test(
    context: Context, y: Numbers, groups: Factor | None = None, blocks: Factor | None = None
) -> Vector:
    """Do treatments differ, judged by their ranks within each block?

    Give y ~ treatment | block, those three vectors, or a matrix with a row for each block.

    > friedman.test(rbind(c(1, 2, 3), c(2, 3, 4), c(1, 5, 6)))$statistic
    Friedman chi-squared
                       6
    """
    if len(y.dim or ()) == 2:
        return _ranked(context.name, Matrix.from_value(y).numbers, data_name(context, "y"))
    if groups is None or blocks is None:
        raise RxError("give 'groups' and 'blocks', or a matrix with a row for each block")
    name = f"{data_name(context, 'y', 'groups', joint=', ')} and {data_name(context, 'blocks')}"
    return _ranked(context.name, _by_block(as_floats(y), groups, blocks), name)


@builtin("friedman.test.formula", "quade.test.formula")
def blocked_by_formula(
    context: Context,
    formula: Formula,
    data: Value | None = None,
    subset: Promise | None = None,
    na_action: Value | None = None,
) -> Vector:
    """Run a test on `response ~ treatment | block`."""
    right, columns = formula.right, {}
    if isinstance(right, Call) and right.head == "|" and formula.response is not None:
        joined = formula._replace(right=call("+", *right.operands))
        columns = formula_columns(context, joined, data, subset, na_action or scalar("na.pass"))
    if len(columns) != 3:
        raise RxError("incorrect specification for 'formula'", hint="Write y ~ treatment | block.")
    y, groups, blocks = columns.values()
    table = _by_block(numeric_sample(y, "the response"), *map(Factor.from_value, (groups, blocks)))
    return _ranked(context.name.removesuffix(".formula"), table, " and ".join(columns))


def _ranked(test: str, table: Floats, name: str) -> Vector:
    complete = table[~np.isnan(table).any(axis=1)]
    if not len(complete) or complete.shape[1] < 2:
        raise RxError("there must be a complete block, of at least two treatments")
    return _RANK_TESTS[test](complete, name)


def _by_block(y: Floats, groups: Factor, blocks: Factor) -> Floats:
    if not len(y) == len(groups.codes) == len(blocks.codes):
        raise RxError("'y', 'groups' and 'blocks' must have the same length")
    if (groups.codes < 0).any() or (blocks.codes < 0).any():
        raise RxError("NA's are not allowed in 'groups' or 'blocks'")
    groups, blocks = groups.drop_unused(), blocks.drop_unused()
    shape = len(blocks.levels), len(groups.levels)
    cells = blocks.codes * shape[1] + groups.codes
    if not len(np.unique(cells)) == len(y) == math.prod(shape):
        hint = "Each block needs one row for each treatment."
        raise RxError("not an unreplicated complete block design", hint=hint)
    return y[np.argsort(cells)].reshape(shape)


@builtin("mantelhaen.test")
def mantelhaen_test(
    context: Context,
    x: Vector,
    y: Vector | None = None,
    z: Vector | None = None,
    alternative: Alternative = "two.sided",
    correct: bool = True,
    exact: bool = False,
    conf_level: float = 0.95,
) -> Vector:
    """Are two factors independent within each level of a third? Give them, or their table.

    > mantelhaen.test(UCBAdmissions)$estimate
    common odds ratio
            0.9046968
    """
    question = Question(data_name(context, "x", "y", "z"), alternative, conf_level)
    if y is not None and z is not None:
        x = as_vector(
            context.call("table", *(Factor.from_value(v).drop_unused() for v in (x, y, z)))
        )
    if len(dim := x.dim or ()) != 3 or min(dim) < 2:
        raise RxError(
            "give a table of three dimensions, or three factors, each with 2 levels or more"
        )
    tables = np.moveaxis(numeric_sample(x, "'x'").reshape(dim, order="F"), 2, 0)
    if not (np.isfinite(tables) & (tables >= 0)).all():
        raise RxError("all entries of 'x' must be nonnegative and finite")
    if (tables.sum(axis=(1, 2)) < 2).any():
        raise RxError("sample size in each stratum must be > 1")
    if dim[:2] != (2, 2):
        if exact or alternative != "two.sided":
            raise RxError("an exact or a one-sided test needs 2 by 2 tables")
        return blocked_tests.general_association(tables, question.data_name)
    if exact:
        return blocked_tests.exact_common_odds_ratio(np.round(tables), question)
    return blocked_tests.common_odds_ratio(tables, question, correct=correct)

"""Type II and III tests, and tests of linear hypotheses, on several responses at once."""

from collections.abc import Mapping
from typing import Literal, cast, get_args

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.car.term_tests import AnovaType, stated_hypothesis
from formula_repl.library.stats.anova.manova import labelled_sums
from formula_repl.models.families.linear import multivariate
from formula_repl.models.families.linear.multivariate import Criterion, MultivariateTest, Products
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.marginal_tests import Kind, MarginalTests
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Value, Vector, doubles, scalar
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import member
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable, wrap
from formula_repl.values.replace import replace_member


@builtin("Anova.mlm", "Manova")
def anova_mlm(
    mod: SeveralFits, type: AnovaType = "II", test_statistic: Criterion = "Pillai"
) -> Value:
    """Multivariate tests of each term after the others. The summary gives all four statistics.

    > Manova(lm(cbind(mpg, hp) ~ wt + qsec, mtcars))$error.df
    [1] 29
    """
    kind: Kind = "II" if type in ("II", "2") and mod.terms.terms else "III"
    MarginalTests(mod, kind).advise_on_coding(mod.fixed_recipe)
    terms = multivariate.marginal_products(mod, kind)
    parts: dict[str, Wrappable] = {
        "SSP": {name: labelled_sums(mod, term) for name, term in terms.items()},
        "SSPE": labelled_sums(mod, multivariate.error_products(mod)),
        "df": doubles([term.df for term in terms.values()], terms),
        "error.df": mod.df_residual,
        "terms": [*terms],
        "repeated": False,
        "type": kind,
        "test": test_statistic,
    }
    return wrap(parts).with_class("Anova.mlm")


@builtin("print.Anova.mlm")
def print_anova_mlm(context: Context, x: Vector) -> Invisible:
    """Show one multivariate test of each term."""
    by, error = cast(Criterion, _text(x, "test")), _products(x, "SSPE", "error.df")
    tests = {
        name: multivariate.multivariate_test(_products(term, "SSPH", "df"), error, by)
        for name, term in _terms(x).items()
    }
    _print_tests(context, f"\nType {_text(x, 'type')} MANOVA Tests: {by} test statistic", tests)
    return Invisible(x)


@builtin("summary.Anova.mlm")
def summary_anova_mlm(object: Vector) -> Value:
    """Each term's sums of squares and products, and its four tests."""
    parts: dict[str, Wrappable] = {
        "type": member(object, "type"),
        "multivariate.tests": _terms(object),
        "SSPE": member(object, "SSPE"),
    }
    return wrap(parts).with_class("summary.Anova.mlm")


@builtin("print.summary.Anova.mlm")
def print_summary_anova_mlm(context: Context, x: Vector, SSP: bool = True) -> Invisible:
    """Show the four tests of each term."""
    context.write(f"\nType {_text(x, 'type')} MANOVA Tests:\n")
    if SSP:
        context.write("\nSum of squares and products for error:\n")
        context.call("print", member(x, "SSPE"))
    for term in as_vector(member(x, "multivariate.tests")).data:
        context.write(f"\n{'-' * 42}\n \nTerm: {_text(term, 'title')} \n")
        print_hypothesis(context, term, SSP, SSPE=False)
    return Invisible(x)


@builtin("linearHypothesis.mlm", "lht.mlm")
def linear_hypothesis_mlm(
    context: Context,
    model: SeveralFits,
    hypothesis_matrix: Vector,
    rhs: Matrix | None = None,
    *,
    dots: LazyDots,
    test: Criterion | Literal["F", "Chisq"] | None = None,
    P: Matrix | None = None,
    title: str = "",
) -> Value:
    """Test that equations hold for every response, or for the mixtures in the columns of `P`.

    Equations in coefficients such as "mpg:wt", each of one response, get a Wald test.
    """
    if _names_a_response(model, hypothesis_matrix):
        given = {
            name: context.value_of(name) for name in ("model", "hypothesis.matrix", "rhs", "test")
        }
        return context.call_with("linearHypothesis.default", [*given.items(), *dots])
    if len(dots) or test in ("F", "Chisq"):
        raise RxError(
            "a test of every response takes only 'rhs', 'P', 'title' and a multivariate 'test'"
        )
    model.estimates.require_full_rank()
    equations, _ = stated_hypothesis(hypothesis_matrix, None, model.fits[0].names)
    mixing, headers = (
        (np.eye(len(model.fits)), model.headers) if P is None else (P.numbers, P.columns)
    )
    rows, targets = equations
    if len(mixing) != len(model.fits):
        raise RxError("'P' needs a row for each response")
    sides = np.outer(targets, np.ones(mixing.shape[1]))
    if rhs is not None:
        if rhs.numbers.shape != sides.shape:
            raise RxError("'rhs' needs a row for each equation and a column for each response")
        sides += rhs.numbers
    effects = multivariate.hypothesis_effects(model, rows, sides @ np.linalg.pinv(mixing)) @ mixing
    error = mixing.T @ multivariate.error_products(model).sums @ mixing
    sums, errors = (matrix(own, headers, headers) for own in (effects.T @ effects, error))
    result = _hypothesis(sums, errors, scalar(len(rows)), scalar(model.df_residual), title, test)
    return result if P is None else replace_member(result, "P", P.to_value())


@builtin("print.linearHypothesis.mlm")
def print_hypothesis(context: Context, x: Vector, SSP: bool = True, SSPE: bool = True) -> Invisible:
    """Show the sums of squares and products, and the multivariate tests."""
    for is_wanted, part, heading in (
        (SSP, "P", " Response transformation matrix"),
        (SSP, "SSPH", "Sum of squares and products for the hypothesis"),
        (SSP and SSPE, "SSPE", "Sum of squares and products for error"),
    ):
        if is_wanted and (sums := x.get(part)):
            context.write(f"\n{heading}:\n")
            context.call("print", sums)
    pair = _products(x, "SSPH", "df"), _products(x, "SSPE", "df.residual")
    criteria = cast(list[Criterion], text_items(member(x, "test")))
    tests = {str(by): multivariate.multivariate_test(*pair, by) for by in criteria}
    heading = f"\nMultivariate Test{'s' if len(tests) > 1 else ''}: {_text(x, 'title')}"
    _print_tests(context, heading, tests, context.style.digits)
    return Invisible(x)


def _names_a_response(model: SeveralFits, equations: Vector) -> bool:
    names = model.estimates.names
    if equations.kind == "character":
        own = set(names) - set(model.fits[0].names)
        return any(name in text for text in text_items(equations) for name in own)
    return (equations.dim or (len(equations),))[-1] == len(names)


def _hypothesis(
    sums: Value, error: Value, df: Value, df_error: Value, title: str, test: str | None = None
) -> Value:
    parts: dict[str, Wrappable] = {
        "SSPH": sums,
        "SSPE": error,
        "df": df,
        "df.residual": df_error,
        "title": title,
        "test": test or get_args(Criterion),
    }
    return wrap(parts).with_class("linearHypothesis.mlm")


def _terms(table: Vector) -> dict[str, Value]:
    sums, df = as_vector(member(table, "SSP")), as_vector(member(table, "df"))
    error, df_error = member(table, "SSPE"), member(table, "error.df")
    return {
        name: _hypothesis(sums.element(place), error, df.element(place), df_error, name)
        for place, name in enumerate(sums.names or ())
    }


def _products(holder: Value, sums: str, df: str) -> Products:
    numbers = Matrix.from_value(member(holder, sums)).numbers
    return Products(numbers, float(as_floats(as_vector(member(holder, df))).sum()))


def _text(holder: Value, name: str) -> str:
    return "".join(text_items(member(holder, name)))


def _print_tests(
    context: Context, heading: str, tests: Mapping[str, MultivariateTest], digits: int | None = None
) -> None:
    numbers = np.array([*tests.values()], float).T
    columns = dict(zip(multivariate.headers_for("test stat"), numbers, strict=True))
    table = AnovaTable([heading], [*tests], columns)
    context.call("print", table, digits=digits)

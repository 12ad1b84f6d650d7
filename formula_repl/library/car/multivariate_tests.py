"""Type II and III tests, and tests of linear hypotheses, on several responses at once."""

from collections.abc import Mapping
from typing import Literal, cast, get_args

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.car.repeated_measures import (
    print_univariate,
    univariate_parts,
    within_contrasts,
)
from formula_repl.library.car.term_tests import AnovaType, stated_hypothesis
from formula_repl.library.stats.anova.manova import labelled_sums
from formula_repl.models.families.linear import multivariate
from formula_repl.models.families.linear.multivariate import Criterion, MultivariateTest, Products
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.families.linear.sphericity import WithinTest
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.marginal_tests import Kind, MarginalTests
from formula_repl.runtime.builtins.declaration import Invisible, builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Value, Vector, doubles, scalar
from formula_repl.values.environment import LazyDots
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable, wrap
from formula_repl.values.replace import replace_member


@builtin("Anova.mlm", "Manova")
def anova_mlm(
    context: Context,
    mod: SeveralFits,
    type: AnovaType = "II",
    test_statistic: Criterion = "Pillai",
    *,
    idata: Frame | None = None,
    idesign: Formula | None = None,
) -> Value:
    """Multivariate tests of each term after the others. The summary gives all four statistics.

    For repeated measures, `idata` has each response's conditions, and `idesign` their terms.

    > Manova(lm(cbind(mpg, hp) ~ wt + qsec, mtcars))$error.df
    [1] 29
    """
    kind: Kind = "II" if type in ("II", "2") and mod.terms.terms else "III"
    MarginalTests(mod, kind).advise_on_coding(mod.fixed_recipe)
    if (idata is None) != (idesign is None):
        raise RxError("repeated measures need both 'idata' and 'idesign'")
    terms = multivariate.marginal_products(mod, kind, intercept=kind == "III" or idata is not None)
    error = multivariate.error_products(mod)
    parts: dict[str, Wrappable]
    if idata is None or idesign is None:
        parts = {
            "SSP": {name: labelled_sums(mod, term) for name, term in terms.items()},
            "SSPE": labelled_sums(mod, error),
        }
    else:
        pairs = {
            ":".join(n for n in (between, within) if n != "(Intercept)") or "(Intercept)": (
                term,
                mixing,
            )
            for within, mixing in within_contrasts(context, mod, idata, idesign).items()
            for between, term in terms.items()
        }
        terms = {name: term for name, (term, _) in pairs.items()}
        parts = {
            "SSP": {name: _mixed_sums(term, mixing) for name, (term, mixing) in pairs.items()},
            "SSPE": {name: _mixed_sums(error, mixing) for name, (_, mixing) in pairs.items()},
            "P": {name: mixing for name, (_, mixing) in pairs.items()},
        }
    parts |= {
        "df": doubles([term.df for term in terms.values()], terms),
        "error.df": mod.df_residual,
        "terms": [*terms],
        "repeated": idata is not None,
        "type": kind,
        "test": test_statistic,
    }
    return wrap(parts).with_class("Anova.mlm")


def _mixed_sums(products: Products, mixing: Matrix) -> Vector:
    return matrix(products.mixed(mixing.numbers).sums, mixing.columns, mixing.columns)


@builtin("print.Anova.mlm")
def print_anova_mlm(context: Context, x: Vector) -> Invisible:
    """Show one multivariate test of each term."""
    by = cast(Criterion, _text(x, "test"))
    tests = {
        name: multivariate.multivariate_test(*_pair(term), by) for name, term in _terms(x).items()
    }
    _print_tests(context, f"{_title(x)} {by} test statistic", tests)
    return Invisible(x)


@builtin("summary.Anova.mlm")
def summary_anova_mlm(
    object: Vector, *, univariate: bool | None = None, multivariate: bool = True
) -> Value:
    """Each term's four tests. Repeated measures also get F tests, corrected for non-sphericity."""
    terms = _terms(object)
    parts: dict[str, Wrappable] = {name: member(object, name) for name in ("type", "repeated")}
    if multivariate:
        parts["multivariate.tests"] = terms
    if univariate and not _is_repeated(object):
        raise RxError("'univariate' needs repeated measures", hint="Try summary.aov() of the fit.")
    if univariate is not False and _is_repeated(object):
        parts |= univariate_parts(
            {
                name: WithinTest.of(*_pair(term), Matrix.from_value(member(term, "P")).numbers)
                for name, term in terms.items()
            }
        )
    return wrap(parts | {"SSPE": member(object, "SSPE")}).with_class("summary.Anova.mlm")


@builtin("print.summary.Anova.mlm")
def print_summary_anova_mlm(context: Context, x: Vector, SSP: bool = True) -> Invisible:
    """Show the tests of each term."""
    if (terms := x.get("multivariate.tests")) is not None:
        context.write(f"{_title(x)}\n")
        if SSP and not _is_repeated(x):
            context.write("\nSum of squares and products for error:\n")
            context.call("print", member(x, "SSPE"))
        for term in as_vector(terms).data:
            context.write(f"\n{'-' * 42}\n \nTerm: {_text(term, 'title')} \n")
            print_hypothesis(context, term, SSP, SSPE=False)
    if x.get("univariate.tests") is not None:
        print_univariate(context, x, _text(x, "type"))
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
    error = multivariate.error_products(model).mixed(mixing).sums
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
    criteria = cast(list[Criterion], text_items(member(x, "test")))
    tests = {str(by): multivariate.multivariate_test(*_pair(x), by) for by in criteria}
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
    terms = {}
    for place, name in enumerate(sums.names or ()):
        own_error = member(error, name) if _is_repeated(table) else error
        term = _hypothesis(sums.element(place), own_error, df.element(place), df_error, name)
        terms[name] = replace_member(term, "P", member(table.get("P") or NULL, name))
    return terms


def _is_repeated(table: Vector) -> bool:
    return _text(table, "repeated") == "TRUE"


def _title(table: Vector) -> str:
    design = " Repeated Measures" if _is_repeated(table) else ""
    return f"\nType {_text(table, 'type')}{design} MANOVA Tests:"


def _pair(hypothesis: Value) -> tuple[Products, Products]:
    return _products(hypothesis, "SSPH", "df"), _products(hypothesis, "SSPE", "df.residual")


def _products(holder: Value, sums: str, df: str) -> Products:
    numbers = Matrix.from_value(member(holder, sums)).numbers
    return Products(numbers, float(as_floats(as_vector(member(holder, df))).sum()))


def _text(holder: Value, name: str) -> str:
    return "".join(text_items(member(holder, name)))


def _print_tests(
    context: Context, heading: str, tests: Mapping[str, MultivariateTest], digits: int | None = None
) -> None:
    if not tests:
        raise RxError("'x' holds no multivariate tests")
    numbers = np.array([*tests.values()], float).T
    columns = dict(zip(multivariate.headers_for("test stat"), numbers, strict=True))
    table = AnovaTable([heading], [*tests], columns)
    context.call("print", table, digits=digits)

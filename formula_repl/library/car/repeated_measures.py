"""Responses that are one measure under several conditions."""

from collections.abc import Mapping

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.formula.terms import expand_formula
from formula_repl.library.base.text.printing import style_with
from formula_repl.models.families.linear.several_responses import SeveralFits
from formula_repl.models.families.linear.sphericity import WithinTest
from formula_repl.numerics.descriptive.association import as_correlation
from formula_repl.printing.models.anova import anova_lines
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import variable_names
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, Vector, integers, strings
from formula_repl.values.extract import extract, member
from formula_repl.values.factor import is_categorical
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula
from formula_repl.values.matrix import Matrix, matrix
from formula_repl.values.record import Wrappable

_ORTHOGONAL = 1e-8


def within_contrasts(
    context: Context, fit: SeveralFits, conditions: Frame, design: Formula
) -> dict[str, Matrix]:
    """For the mean of the responses and each term of `design`, the mixtures that it tests."""
    if conditions.nrow != len(fit.fits):
        raise RxError("'idata' needs a row for each response")
    codings = {
        name: "contr.poly" if column.inherits("ordered") else "contr.sum"
        for name, column in conditions.items()
        if is_categorical(column) and name in variable_names(design.right)
    }
    whole = context.call("model.matrix", design, conditions, codings or None)
    numbers, _, headers = Matrix.from_value(whole)
    owners = as_vector(whole.attrs["assign"]).data
    overlap = np.abs(as_correlation(numbers.T @ numbers))[owners[:, None] != owners]
    if len(numbers) != conditions.nrow or not (overlap < _ORTHOGONAL).all():
        hint = "Cross the conditions fully, and make each a factor."
        raise RxError("the terms of 'idesign' are not orthogonal", hint=hint)
    labels = ["(Intercept)", *expand_formula(design).labels]
    rows = strings(fit.headers) if fit.headers else None
    return {
        labels[term]: Matrix(
            numbers[:, owners == term], rows, headers and headers.take(owners == term)
        )
        for term in np.unique(owners).tolist()
    }


def univariate_parts(tests: Mapping[str, WithinTest]) -> dict[str, Wrappable]:
    """The F tests, and where a term has several contrasts, the tests and cures of sphericity."""
    rows = [[*test.sums_and_df, test.ratio, test.p_value()] for test in tests.values()]
    headers = "Sum Sq", "num Df", "Error SS", "den Df", "F value", "Pr(>F)"
    parts: dict[str, Wrappable] = {"univariate.tests": matrix(np.array(rows), tests, headers)}
    if several := {name: test for name, test in tests.items() if test.size > 1}:
        if any(test.huynh_feldt > 1 for test in several.values()):
            warn("HF eps > 1 treated as 1")
        cures = [
            [
                n
                for epsilon in (test.greenhouse_geisser, test.huynh_feldt)
                for n in (epsilon, test.p_value(epsilon))
            ]
            for test in several.values()
        ]
        checks = np.array([test.mauchly for test in several.values()])
        titles = "GG eps", "Pr(>F[GG])", "HF eps", "Pr(>F[HF])"
        parts["pval.adjustments"] = matrix(np.array(cures), several, titles)
        parts["sphericity.tests"] = matrix(checks, several, ["Test statistic", "p-value"])
    return parts


def print_univariate(context: Context, summary: Vector, kind: str) -> None:
    def show_tests(table: Value) -> None:
        frame = Frame.from_value(context.call("as.data.frame", table))
        context.write_lines(
            anova_lines(frame, style_with(context, max(context.style.digits - 2, 3)))
        )

    context.write(f"\nUnivariate Type {kind} Repeated-Measures ANOVA Assuming Sphericity\n\n")
    show_tests(member(summary, "univariate.tests"))
    if (cures := summary.get("pval.adjustments")) is None:
        return
    context.write("\n\nMauchly Tests for Sphericity\n\n")
    show_tests(member(summary, "sphericity.tests"))
    context.write(
        "\n\nGreenhouse-Geisser and Huynh-Feldt Corrections\n for Departure from Sphericity\n\n"
    )
    first, second = (
        extract(as_vector(cures), [None, integers(own)], drop=False) for own in ([1, 2], [3, 4])
    )
    show_tests(first)
    context.write("\n")
    context.call("print", second)

"""car's tests for mixed models: by chi-squared, or by Kenward and Roger's F."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.estimates import CovarianceSource, estimates_of
from formula_repl.library.car.term_tests import (
    AnovaType,
    linear_hypothesis,
    marginal_tests,
    stated_hypothesis,
)
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.lme4.lmer import LmerFit
from formula_repl.models.families.mixed.lme4.tables import f_columns, marginal_f_table
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.models.inference.marginal_tests import MarginalTests
from formula_repl.runtime.builtins.converters import Doubles
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Vector, doubles_or_na
from formula_repl.values.frame import Frame


def _by_kenward_roger(context: Context, parameter: str, source: CovarianceSource | None) -> LmerFit:
    fit = LmerFit.behind(context.value_of(parameter))
    if fit is None or not fit.is_reml or source is not None:
        raise RxError("the F test is only for a fit from lmer() by REML, with its own covariances")
    return fit.tested_by("Kenward-Roger")


@builtin("Anova.merMod")
def anova(
    context: Context,
    mod: Lme4Fit,
    type: AnovaType = "II",
    test_statistic: Literal["Chisq", "F"] = "Chisq",
    vcov__: CovarianceSource | None = None,
    singular_ok: bool | None = None,
) -> AnovaTable:
    """Type II or III Wald tests of a mixed model's fixed terms."""
    tests = marginal_tests(mod, type, singular_ok)
    if test_statistic == "F":
        table = marginal_f_table(_by_kenward_roger(context, "mod", vcov__), tests.kind)
    else:
        table = _chi_square_table(context, tests, vcov__)
    kind = "F tests with Kenward-Roger df" if test_statistic == "F" else "chisquare tests"
    title = f"Analysis of Deviance Table (Type {tests.kind} Wald {kind})\n"
    return table._replace(heading=[title, f"Response: {mod.response_label}"])


@builtin("Anova.lme")
def anova_lme(
    context: Context,
    mod: MixedFit,
    type: AnovaType = "II",
    vcov__: CovarianceSource | None = None,
    singular_ok: bool | None = None,
) -> AnovaTable:
    """Type II or III Wald tests of the fixed terms of a fit from `lme`."""
    return _chi_square_table(context, marginal_tests(mod, type, singular_ok), vcov__)


def _chi_square_table(
    context: Context, tests: MarginalTests, source: CovarianceSource | None
) -> AnovaTable:
    table = tests.chi_square_table(
        tests.by_wald(estimates_of(context, context.value_of("mod"), source)), "Wald"
    )
    return table._replace(
        columns={name: table.columns[name] for name in ("Chisq", "Df", "Pr(>Chisq)")}
    )


@builtin("linearHypothesis.merMod", "linearHypothesis.lme", "linearHypothesis.gls")
def hypothesis(
    context: Context,
    model: MixedFit,
    hypothesis_matrix: Vector,
    rhs: Doubles | None = None,
    vcov__: CovarianceSource | None = None,
    test: Literal["Chisq", "F"] = "Chisq",
) -> Vector:
    """Test linear equations in a mixed model's fixed effects."""
    value = linear_hypothesis(
        context, context.value_of("model"), hypothesis_matrix, rhs, "Chisq", vcov__
    )
    columns = dict(Frame.from_value(value).items())
    del columns["Res.Df"]
    if test == "F":
        weights, targets = stated_hypothesis(hypothesis_matrix, rhs, model.estimates.names)[0]
        found = f_columns(_by_kenward_roger(context, "model", vcov__), [weights], targets)
        columns = {"Res.Df": doubles_or_na(found["DenDF"] + [len(weights), 0]), "Df": columns["Df"]}
        columns |= {
            new: doubles_or_na(np.append(np.nan, found[old]))
            for new, old in (("F", "F value"), ("Pr(>F)",) * 2)
        }
    table = AnovaTable((), ["1", "2"], columns).to_value()
    return table.with_attrs({**table.attrs, **value.only("heading", "value", "vcov")})

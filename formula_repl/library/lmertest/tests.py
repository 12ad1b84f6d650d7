"""lmerTest's `lmer`, and its tests of fixed and random terms."""

from typing import Literal

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.drawn_data import draws_data
from formula_repl.library.lme4 import fitting, inference
from formula_repl.library.lme4.printing import Ddf, df_method
from formula_repl.library.stats.models import single_terms
from formula_repl.library.stats.models.model_setup import contrast_choice
from formula_repl.models.families.mixed.lme4.hypotheses import TestType
from formula_repl.models.families.mixed.lme4.lmer import LmerFit
from formula_repl.models.families.mixed.lme4.selection import random_terms_table
from formula_repl.models.families.mixed.lme4.tables import (
    contrast_columns,
    deletion_table,
    f_columns,
    f_table,
)
from formula_repl.models.inference.anova_table import AnovaTable
from formula_repl.runtime.builtins.converters import Doubles, NoEffect, Strings
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.core import Value, Vector, doubles_or_na
from formula_repl.values.environment import LazyDots, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import Matrix

_TYPES: dict[str, TestType] = {"1": "I", "2": "II", "3": "III", "I": "I", "II": "II", "III": "III"}


@builtin("lmer")
@draws_data(times=8, uses=2)
def lmer(
    context: Context,
    formula: Value,
    data: Value | None = None,
    REML: bool = True,
    control: Vector | None = None,
    start: NoEffect[Value | None] = None,
    verbose: NoEffect[float] = 0,
    subset: Promise | None = None,
    weights: Promise | None = None,
    na_action: Value | None = None,
    offset: Promise | None = None,
    contrasts: Vector | None = None,
) -> LmerFit:
    """Fit a linear mixed model whose `summary` and `anova` have Satterthwaite's p-values.

    > m <- lmerTest::lmer(uptake ~ Type + (1 | Plant), CO2)
    > round(coef(summary(m))[, "df"])
        (Intercept) TypeMississippi
                 10              10
    """
    rows = subset, weights, na_action, offset
    return with_tests(
        fitting.lmer(context, formula, data, REML, control, None, 0, *rows, contrasts)
    )


@builtin("as_lmerModLmerTest")
def with_tests(model: LmerFit) -> LmerFit:
    """Give a fit from lme4's `lmer` the tests of lmerTest.

    > class(as_lmerModLmerTest(lme4::lmer(uptake ~ Type + (1 | Plant), CO2)))[1]
    [1] "lmerModLmerTest"
    """
    return model.tested_by("Satterthwaite")


@builtin("anova.lmerModLmerTest")
def anova(
    context: Context,
    object: LmerFit,
    dots: LazyDots,
    *,
    type: Literal["III", "II", "I", "3", "2", "1"] = "III",
    ddf: Ddf = "Satterthwaite",
    refit: bool = True,
    model_names: Strings | None = None,
    test: NoEffect[Literal["Chisq", "LRT"]] = "Chisq",
) -> AnovaTable:
    """F tests of the fixed terms, of type III whatever the contrasts; or a comparison of fits."""
    if list(dots) or ddf == "lme4":
        return inference.anova(context, object, dots, refit=refit, model_names=model_names)
    return f_table(object.tested_by(df_method(ddf)), _TYPES[type])


@builtin("drop1.lmerModLmerTest")
def drop1(
    context: Context,
    object: LmerFit,
    scope: Value | None = None,
    ddf: Ddf = "Satterthwaite",
    *,
    test: single_terms.TestName = "none",
) -> AnovaTable:
    """The F test of each term that no interaction contains. `ddf = "lme4"` compares likelihoods."""
    if ddf == "lme4":
        return single_terms.drop1(context, object, scope, test=test)
    places = single_terms.places_to_drop(context, object.terms, scope)
    return deletion_table(object.tested_by(df_method(ddf)), places)


@builtin("ranova", "rand")
def ranova(context: Context, model: LmerFit, reduce_terms: bool = True) -> AnovaTable:
    """Likelihood-ratio tests of each random slope, and of each random term that has none.

    > ranova(lmer(uptake ~ Type + conc + (1 | Plant), CO2))$Df
    [1] NA  1
    """
    return random_terms_table(
        model, contrast_choice(context, model.frame, None), by_effect=reduce_terms
    )


@builtin("contest")
def contest(
    model: LmerFit,
    L: Matrix,
    rhs: Doubles | None = None,
    joint: bool = True,
    *,
    confint: bool = True,
    level: Level = 0.95,
    ddf: Literal["Satterthwaite", "Kenward-Roger"] = "Satterthwaite",
) -> Frame:
    """Test combinations of the coefficients, the rows of `L`: together by F, or each by t.

    > round(contest(lmer(uptake ~ Type + (1 | Plant), CO2), c(0, 1))$DenDF)
    [1] 10
    """
    fit, count = model.tested_by(ddf), len(model.optimum.beta)
    rows = L.numbers.T if L.numbers.shape == (count, 1) else L.numbers
    null = np.zeros(1) if rhs is None else rhs
    if rows.shape[1] != count or not len(rows) or not np.isfinite(rows).all():
        raise RxError(f"each row of 'L' needs a number for each of {listing(model.matrices.names)}")
    if len(null) not in (1, len(rows)):
        raise RxError("'rhs' needs a number for each row of 'L'")
    columns = (
        f_columns(fit, [rows], null)
        if joint
        else contrast_columns(fit, rows, null, level if confint else None)
    )
    return Frame(
        columns,
        map(doubles_or_na, columns.values()),
        None if joint or rows is not L.numbers else L.rows,
    )

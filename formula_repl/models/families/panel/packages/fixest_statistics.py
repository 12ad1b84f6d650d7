"""The statistics that fixest knows by short codes, in `r2` and `fitstat`."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.models.families.panel import instruments
from formula_repl.models.families.panel.fit import INTERCEPT, ratio
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.stage import Stage
from formula_repl.models.families.panel.standard_errors import Errors
from formula_repl.models.statistic import ChiSquareTest, FTest


class Tested(NamedTuple):
    test: FTest | ChiSquareTest
    # The kind of standard error, if the test depends on it.
    vcov: str | None = None

    def fields(self) -> dict[str, float | str]:
        found: dict[str, float | str] = {"stat": self.test.statistic, "p": self.test.p_value}
        names = ("df1", "df2") if isinstance(self.test, FTest) else ("df",)
        found |= dict(zip(names, self.test[1:], strict=True))
        return found if self.vcov is None else found | {"vcov": self.vcov}


class Statistic(NamedTuple):
    title: str
    value: float | str | Tested


def _within_likelihood(fit: FixestFit) -> float:
    return fit.effects_likelihood if fit.absorbed else math.nan


def _adjusted_within(fit: FixestFit) -> float:
    return 1 - (1 - fit.within_r_squared) * ratio(fit.df_residual + fit.stage.rank, fit.df_residual)


def _rmse(fit: FixestFit) -> float:
    return math.sqrt(np.average((fit.response - fit.fitted) ** 2, weights=fit.prior_weights))


def _explained(r_squared: float, count: int, df: float) -> Tested | float:
    statistic = ratio(r_squared * df, (1 - r_squared) * count)
    return math.nan if math.isnan(statistic) else Tested(FTest(statistic, count, int(df)))


def _within_f(fit: FixestFit) -> Tested | float:
    if math.isnan(fit.within_r_squared):
        return math.nan
    share = 1 - ratio(fit.stage.residual_ss, fit.stage.within_ss)
    return _explained(share, fit.stage.rank, fit.df_residual)


def wald(fit: FixestFit, names: list[str], df: float | None = None) -> Tested | float:
    estimates = fit.estimates.at([at for at, n in enumerate(fit.estimates.names) if n in names])
    if not estimates.names:
        return math.nan
    statistic = instruments.wald_statistic(estimates.values, estimates.covariance)
    df = fit.df_under_errors if df is None else df
    return Tested(FTest(statistic, len(estimates.names), df), fit.errors.label)


def _first_stage_test(fit: FixestFit, errors: Errors) -> FTest:
    tested = [place for place in fit.excluded if place in fit.stage.regression.kept]
    return instruments.joint_test(fit.stage, tested, errors.matrix_of)._replace(
        df_residual=fit.df_under_errors
    )


def _first_stage_f(fit: FixestFit) -> Tested:
    test = _first_stage_test(fit, instruments.CLASSICAL)
    return Tested(
        test._replace(statistic=test.statistic * ratio(fit.df_under_errors, fit.df_residual))
    )


def _first_stage_wald(fit: FixestFit) -> Tested:
    return Tested(_first_stage_test(fit, fit.errors), fit.errors.label)


def _second_stage_f(fit: FixestFit) -> Tested | float:
    stage = fit.stage
    without = stage.reduced.regress(stage.response, stage.exogenous).residual_ss
    share = 1 - ratio(stage.second_stage_ss, without)
    return _explained(share, len(stage.endogenous), fit.df_under_errors)


def _sargan(stage: Stage) -> Tested | float:
    return Tested(test) if (test := instruments.sargan(stage)).df else math.nan


def _likelihood_ratio(fit: FixestFit, baseline: float, df: int) -> Tested | float:
    statistic = 2 * (fit.log_likelihood.value - baseline)
    return math.nan if math.isnan(statistic) else Tested(ChiSquareTest(max(statistic, 0), df))


_Compute = Callable[[FixestFit], float | Tested]

R_SQUARED: dict[str, tuple[str, _Compute]] = {
    "cor2": ("Squared Cor.", lambda fit: fit.squared_correlation),
    "r2": ("R2", lambda fit: fit.r_squared),
    "ar2": ("Adj. R2", lambda fit: fit.adjusted(fit.r_squared)),
    "pr2": ("Pseudo R2", lambda fit: fit.pseudo_r_squared),
    "apr2": ("Adj. Pseudo R2", lambda fit: fit.pseudo(is_adjusted=True)),
    "wr2": ("Within R2", lambda fit: fit.within_r_squared),
    "war2": ("Within Adj. R2", _adjusted_within),
    "wpr2": ("Within Pseudo R2", lambda fit: fit.pseudo(is_within=True)),
    "wapr2": ("Within Adj. Pseudo R2", lambda fit: fit.pseudo(is_within=True, is_adjusted=True)),
}
_OF_ANY_FIT: dict[str, tuple[str, _Compute]] = {
    **R_SQUARED,
    "n": ("Observations", lambda fit: fit.nobs),
    "ll": ("Log-Likelihood", lambda fit: fit.log_likelihood.value),
    "aic": ("AIC", lambda fit: fit.criteria.aic),
    "bic": ("BIC", lambda fit: fit.criteria.bic),
    "rmse": ("RMSE", _rmse),
    "my": ("Dep. Var. mean", lambda fit: float(fit.response.mean())),
    "g": ("G", lambda fit: int(fit.covariance.df)),
    "f": (
        "F-test",
        lambda fit: _explained(fit.r_squared, fit.covariance.parameters - 1, fit.covariance.df),
    ),
    "wf": (
        "F-test (projected)",
        lambda fit: _within_f(fit),
    ),
    "wald": (
        "Wald (joint nullity)",
        lambda fit: wald(fit, [n for n in fit.estimates.names if n != INTERCEPT]),
    ),
    "lr": ("LR", lambda fit: _likelihood_ratio(fit, fit.null_likelihood, fit.parameter_count - 1)),
    "wlr": (
        "LR (within)",
        lambda fit: _likelihood_ratio(fit, _within_likelihood(fit), fit.stage.rank),
    ),
}
_OF_SECOND_STAGE: dict[str, tuple[str, _Compute]] = {
    "ivf2": ("F-test (2nd stage)", _second_stage_f),
    "ivwald2": (
        "Wald (2nd stage)",
        lambda fit: wald(fit, [*map(fit.predicted_name.format, fit.endogenous_names)]),
    ),
    "cd": ("Cragg-Donald", lambda fit: instruments.cragg_donald(fit.stage)),
    "wh": ("Wu-Hausman", lambda fit: Tested(instruments.wu_hausman(fit.stage))),
    "sargan": ("Sargan", lambda fit: _sargan(fit.stage)),
}
_OF_FIRST_STAGE: dict[str, tuple[str, _Compute]] = {
    "ivf1": ("F-test (1st stage)", _first_stage_f),
    "ivwald1": ("Wald (1st stage)", _first_stage_wald),
}
_FIELD_TITLES = {
    "stat": "stat.",
    "p": "p-value",
    "vcov": "VCOV",
    "df": "DoF",
    "df1": "DoF (first)",
    "df2": "DoF (second)",
}


def standard_code(code: str) -> str:
    """The letters before "r2" may come in any order."""
    same = [known for known in R_SQUARED if sorted(known) == sorted(code) and code.endswith("r2")]
    return (
        same[0] if same else {"ivf": "ivf1", "ivwald": "ivwald1", "sq.cor": "cor2"}.get(code, code)
    )


def statistics(fit: FixestFit, code: str) -> dict[str, Statistic]:
    """A code of the first stage gives one for each endogenous regressor. `f.p` is a test's p."""
    whole, _, field = standard_code(code).partition(".")
    found = _whole_statistics(fit, standard_code(whole))
    if not field:
        return found
    if field not in _FIELD_TITLES:
        raise RxError(f"a test has no '{field}'", hint=f"It has {listing(_FIELD_TITLES)}.")
    return {
        f"{name}.{field}": Statistic(
            f"{title}, {_FIELD_TITLES[field]}",
            value.fields().get(field, math.nan) if isinstance(value, Tested) else math.nan,
        )
        for name, (title, value) in found.items()
    }


def _whole_statistics(fit: FixestFit, code: str) -> dict[str, Statistic]:
    if code in ("ivfall", "ivwaldall"):
        code = code.removesuffix("all") + ("1" if fit.predicts else "2")
    known = _OF_ANY_FIT | _OF_SECOND_STAGE | _OF_FIRST_STAGE
    if code not in known:
        hint = suggestion(code, known) or f"Use one of {listing(known, 40)}."
        raise RxError(f"'{code}' is not a statistic that is provided", hint=hint)
    title, compute = known[code]
    if code in _OF_FIRST_STAGE and fit.stage.endogenous:
        stages = fit.first_stages().items()
        return {f"{code}::{n}": Statistic(f"{title}, {n}", compute(first)) for n, first in stages}
    applies = code in _OF_ANY_FIT or (
        fit.predicts if code in _OF_FIRST_STAGE else fit.stage.endogenous
    )
    return {code: Statistic(title, compute(fit) if applies else math.nan)}

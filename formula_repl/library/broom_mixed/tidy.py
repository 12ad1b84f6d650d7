"""`tidy` and `augment` for mixed models."""

from typing import Literal

import numpy as np

from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.fits import fit_from
from formula_repl.library.broom.augment import beside_fitted_rows, extended
from formula_repl.library.broom.tidy import tibble_of
from formula_repl.library.lme4.inference import parameter_limits
from formula_repl.library.lme4.prediction import predict
from formula_repl.library.lme4.printing import Ddf, df_method
from formula_repl.models.families.mixed.as_values import effects_by_group, with_fixed_effects
from formula_repl.models.families.mixed.components import components
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.lme4.lmer import LmerFit
from formula_repl.models.families.mixed.lme4.prediction import cooks_distances, leverages
from formula_repl.models.families.mixed.nlme.gls import GlsFit
from formula_repl.models.families.mixed.nlme.intervals import component_limits, fixed_limits
from formula_repl.models.families.mixed.nlme.lme import LmeFit
from formula_repl.models.families.mixed.nlme.residual_terms import VarianceTerm
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.numerics.distributions.tails import t_multiplier
from formula_repl.runtime.builtins.converters import Strings, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_vector, text_items
from formula_repl.values.core import Floats, Value, doubles, doubles_or_na, strings
from formula_repl.values.frame import Frame
from formula_repl.values.record import wrap
from formula_repl.values.stacking import stack_frames

Method = Literal["Wald", "profile", "boot"]

_EFFECTS = "fixed", "ran_pars", "ran_vals", "ran_coefs"
_FIRST = "effect", "group", "level", "term"


def _rows(effect: str, labels: dict[str, list[str]], numbers: dict[str, Floats]) -> Frame:
    texts = {"effect": [effect] * len(labels["term"])} | labels
    columns = [*map(strings, texts.values()), *map(doubles_or_na, numbers.values())]
    return Frame([*texts, *numbers], columns)


def _stacked(frames: list[Frame]) -> Frame:
    columns = dict(stack_frames(frames).items())
    leading = {name: columns.pop(name) for name in _FIRST if name in columns}
    return tibble_of({**leading, **columns})


def _wanted(effects: list[str] | None, *further: str) -> list[str]:
    offered = (*_EFFECTS, *further)
    chosen = [choose(effect, offered) for effect in effects or (*_EFFECTS[:2], *further)]
    return [effect for effect in offered if effect in chosen]


def _limits(limits: Floats | None) -> dict[str, Floats]:
    return {} if limits is None else {"conf.low": limits[:, 0], "conf.high": limits[:, 1]}


def _by_level(fit: MixedFit, effect: str, level: float | None) -> Frame:
    frames = []
    for group, own in effects_by_group(fit).items():
        own = (
            own
            if effect == "ran_vals"
            else with_fixed_effects(fit, own, own.names, others_first=True)
        )
        estimates = np.concatenate([column.data for column in own.columns])
        numbers = {"estimate": estimates}
        if effect == "ran_vals":
            variances = [
                fit.conditional_covariances[place] for place in fit.matrices.by_group[group]
            ]
            errors = np.sqrt(
                np.concatenate([np.einsum("aal->al", each) for each in variances], axis=None)
            )
            numbers["std.error"] = errors
            if level is not None:
                numbers |= _limits(
                    estimates[:, None] + np.outer(errors, [-1, 1]) * t_multiplier(level, np.inf)
                )
        labels = {
            "group": [group] * len(estimates),
            "level": text_items(own.row_labels) * len(own.names),
            "term": [name for name in own.names for _ in range(own.nrow)],
        }
        frames.append(_rows(effect, labels, numbers))
    return stack_frames(frames)


@builtin("tidy.merMod")
def tidy(
    context: Context,
    x: Lme4Fit,
    effects: Strings | None = None,
    scales: Strings | None = None,
    exponentiate: bool = False,
    *,
    conf_int: bool = False,
    conf_level: Level = 0.95,
    conf_method: Method = "Wald",
    ddf_method: Ddf | None = None,
) -> Frame:
    """A row for each fixed effect and each variance parameter, or what `effects` names: "fixed",
    "ran_pars", "ran_vals" or "ran_coefs"."""
    if ddf_method is not None:
        x = fit_from(context, context.value_of("x"), LmerFit).tested_by(df_method(ddf_method))
    wanted, table = _wanted(effects), x.table
    own = list(components(x.blocks, x.residual_deviation))
    as_variances = "vcov" in (scales or ())
    limits = None
    if conf_int:
        limits = np.vstack(
            [np.full((len(own), 2), np.nan), np.column_stack(table.limits(conf_level))]
        )
    if limits is not None and conf_method != "Wald":
        is_fixed = np.arange(len(limits)) >= len(own)
        places = np.flatnonzero(
            np.where(is_fixed, "fixed" in wanted, "ran_pars" in wanted and not as_variances)
        )
        limits[places] = parameter_limits(context, x, places, conf_level, conf_method)
    frames = []
    if "fixed" in wanted:
        given = x.coefficient_columns
        numbers = {
            "estimate": table.estimates,
            "std.error": table.standard_errors,
            "statistic": table.statistics,
        }
        numbers |= {"df": table.df} if "df" in given else {}
        numbers |= {"p.value": table.p_values} if len(given) > 3 else {}
        numbers |= _limits(None if limits is None else limits[len(own) :])
        if exponentiate:
            numbers |= {
                n: np.exp(numbers[n])
                for n in numbers.keys() & {"estimate", "conf.low", "conf.high"}
            }
            numbers["std.error"] = numbers["std.error"] * numbers["estimate"]
        frames.append(_rows("fixed", {"term": table.names}, numbers))
    if "ran_pars" in wanted:
        single, pair = ("var", "cov") if as_variances else ("sd", "cor")
        terms = [
            f"{pair}__{c.first}.{c.second}" if c.second else f"{single}__{c.first or 'Observation'}"
            for c in own
        ]
        numbers = {"estimate": np.array([c.covariance if as_variances else c.value for c in own])}
        numbers |= _limits(None if limits is None else limits[: len(own)])
        frames.append(_rows("ran_pars", {"group": [c.group for c in own], "term": terms}, numbers))
    level = conf_level if conf_int else None
    return _stacked(
        frames + [_by_level(x, effect, level) for effect in wanted if effect in _EFFECTS[2:]]
    )


def _tests(table: CoefficientTable, limits: Floats | None, *, with_df: bool) -> dict[str, Floats]:
    numbers = {"estimate": table.estimates, "std.error": table.standard_errors}
    numbers |= {"df": table.df} if with_df else {}
    return numbers | {"statistic": table.statistics, "p.value": table.p_values} | _limits(limits)


@builtin("tidy.lme")
def tidy_lme(
    x: LmeFit, effects: Strings | None = None, *, conf_int: bool = False, conf_level: Level = 0.95
) -> Frame:
    """A row for each fixed effect and each variance parameter of a fit from `lme`."""
    wanted, frames = _wanted(effects, "var_model"), []
    if "fixed" in wanted:
        limits = fixed_limits(x, conf_level) if conf_int else None
        frames.append(
            _rows("fixed", {"term": x.table.names}, _tests(x.table, limits, with_df=True))
        )
    if "ran_pars" in wanted:
        own = list(components(x.blocks, x.sigma, variances_first=False))
        terms = [
            f"cor_{c.second}.{c.first}" if c.second else f"sd_{c.first or 'Observation'}"
            for c in own
        ]
        numbers = {"estimate": np.array([c.value for c in own])}
        numbers |= _limits(component_limits(x, own, conf_level) if conf_int else None)
        frames.append(_rows("ran_pars", {"group": [c.group for c in own], "term": terms}, numbers))
    level = conf_level if conf_int else None
    frames += [_by_level(x, effect, level) for effect in wanted if effect in _EFFECTS[2:]]
    for term, shown, *_ in x.estimated(x.phi) if "var_model" in wanted else ():
        if isinstance(term, VarianceTerm) and (names := shown.names):
            labels = {"group": [f"{term.kind}({deparse(term.form)})"] * len(names), "term": names}
            frames.append(_rows("var_model", labels, {"estimate": shown.data}))
    return _stacked(frames or [Frame(["effect"], [strings([])])])


@builtin("tidy.gls")
def tidy_gls(x: GlsFit, conf_int: bool = False, conf_level: Level = 0.95) -> Frame:
    """A row for each coefficient of a fit from `gls`."""
    limits = (
        np.column_stack(CoefficientTable.of(x.estimates, np.inf).limits(conf_level))
        if conf_int
        else None
    )
    return tibble_of({"term": x.table.names, **_tests(x.table, limits, with_df=False)})


@builtin("augment.merMod")
def augment(
    context: Context,
    x: Lme4Fit,
    data: Frame | None = None,
    newdata: Frame | None = None,
    *,
    re_form: Value | None = None,
) -> Frame:
    """The rows of a mixed model, with predictions with and without its groups' effects."""
    fitted = as_vector(wrap(predict(context, x, newdata, re_form=re_form))).bare()
    if newdata is not None:
        return extended(newdata, {".fitted": fitted})
    weights = np.ones(x.frame.nrow) if x.prior_weights is None else x.prior_weights
    roots = np.sqrt(weights / x.family.variance(x.fitted))
    numbers = {
        ".resid": x.residuals_of("response" if x.has_residual_variance else "deviance"),
        ".hat": leverages(x),
        ".cooksd": cooks_distances(x),
        ".fixed": x.fixed_predictor,
        ".mu": x.fitted,
        ".offset": x.matrices.offset,
        ".sqrtXwt": np.sqrt(x.working_weights),
        ".sqrtrwt": roots,
        ".weights": weights,
        ".wtres": x.residuals_of("pearson"),
    }
    if not x.has_residual_variance:
        numbers[".eta"] = x.linear_predictors
    added = {name: x.frame.pad(doubles(column)) for name, column in numbers.items()}
    return beside_fitted_rows(x, data, {".fitted": fitted} | added)

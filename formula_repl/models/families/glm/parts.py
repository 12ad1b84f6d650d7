"""A generalized linear fit and its summary as the lists that R code sees with `$`."""

from collections.abc import Mapping

from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.families.linear.summary import GlmSummary
from formula_repl.models.parts import (
    effects_value,
    frame_value,
    present,
    qr_record,
    terms_value,
    triangle_value,
)
from formula_repl.numerics.solver.irls import working_problem
from formula_repl.values.core import NULL, Value, integers, logicals, na_vector, scalar
from formula_repl.values.language import Language
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Part, Record


def glm_record(fit: GlmFit, given: Mapping[str, Value]) -> Record:
    """`given` has the arguments that a fit keeps as they were: family, formula and data."""
    frame, control = fit.frame, fit.problem.control
    parts: dict[str, Part] = {
        "coefficients": lambda: fit.coefficients,
        "residuals": lambda: fit.by_row(fit.working_residuals),
        "fitted.values": lambda: fit.by_row(fit.fitted),
        "effects": lambda: effects_value(fit, working_problem(fit.problem, fit.iterated.before)[0]),
        "R": lambda: triangle_value(fit),
        "rank": fit.rank,
        "qr": lambda: qr_record(fit),
        "family": given["family"],
        "linear.predictors": lambda: fit.by_row(fit.linear_predictors),
        "deviance": fit.deviance,
        "aic": lambda: _aic(fit),
        "null.deviance": lambda: fit.null_deviance,
        "iter": fit.iterations,
        "weights": lambda: fit.by_row(fit.solver_weights),
        "prior.weights": lambda: fit.by_row(fit.prior_weights),
        "df.residual": fit.df_residual,
        "df.null": fit.df_null,
        "y": lambda: fit.by_row(fit.response),
        "converged": fit.iterated.converged,
        "boundary": fit.iterated.at_boundary,
        "model": lambda: frame_value(frame),
        "na.action": frame.omitted_rows(),
        "call": Language(fit.call),
        "formula": given["formula"],
        "terms": lambda: terms_value(fit.terms, frame),
        "data": given["data"],
        "offset": NULL if frame.offset is None else frame.offset,
        "control": {"epsilon": control.epsilon, "maxit": float(control.maxit), "trace": False},
        "method": "glm.fit",
        "contrasts": fit.recipe.contrasts or NULL,
        "xlevels": fit.recipe.levels,
    }
    return Record(fit, present(parts), ["glm", "lm"])


def glm_summary_record(summary: GlmSummary, call: Value, family: Value) -> Record:
    fit, names = summary.fit, summary.table.names
    unscaled = fit.solution.unscaled_covariance
    parts: dict[str, Part] = {
        "call": call,
        "terms": lambda: terms_value(fit.terms, fit.frame),
        "family": family,
        "deviance": fit.deviance,
        "aic": lambda: _aic(fit),
        "contrasts": fit.recipe.contrasts or NULL,
        "df.residual": fit.df_residual,
        "null.deviance": lambda: fit.null_deviance,
        "df.null": fit.df_null,
        "iter": fit.iterations,
        "na.action": fit.frame.omitted_rows(),
        "deviance.resid": lambda: fit.frame.pad(fit.by_row(fit.deviance_residuals)),
        "coefficients": summary.table,
        "aliased": logicals(fit.aliased, fit.names),
        "dispersion": summary.dispersion,
        "df": integers([fit.rank, fit.df_residual, len(fit.names)]),
        "cov.unscaled": lambda: matrix(unscaled, names, names),
        "cov.scaled": lambda: matrix(summary.covariance, names, names, nan_is_na=False),
    }
    if summary.correlation is not None:
        parts |= {"correlation": matrix(summary.correlation, names, names), "symbolic.cor": False}
    return Record(summary, present(parts), ["summary.glm"])


def _aic(fit: GlmFit) -> Value:
    return na_vector("double") if fit.aic is None else scalar(fit.aic)

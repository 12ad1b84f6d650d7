"""An additive fit as the list that R code reads."""

import math
from typing import TYPE_CHECKING

import numpy as np

from formula_repl.formula.as_values import frame_value, terms_value
from formula_repl.models.families.additive.smooths import Smooth
from formula_repl.models.family_values import family_record
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import Value, doubles, doubles_or_na, scalar
from formula_repl.values.environment import HostFunction
from formula_repl.values.extract import elements_at
from formula_repl.values.language import Language
from formula_repl.values.record import Part, Record, Wrappable

if TYPE_CHECKING:
    from formula_repl.models.families.additive.fit import AdditiveFit


def parts_of(fit: "AdditiveFit") -> dict[str, Part]:
    frame, search, names = fit.frame, fit.search, fit.estimates.names
    labels = [
        smooth.label + (str(number + 1) if len(smooth.penalties) > 1 else "")
        for smooth in fit.smooths
        for number in range(len(smooth.penalties))
    ]
    smoothing = doubles(search.parameters, labels)
    return {
        "coefficients": doubles_or_na(fit.solution.coefficients, names),
        "residuals": lambda: fit.residuals_of("working"),
        "fitted.values": fit.fitted,
        "family": lambda: family_value(fit),
        "linear.predictors": fit.solution.linear_predictors,
        "deviance": fit.deviance,
        "null.deviance": lambda: fit.null_deviance,
        "weights": lambda: fit.working_weights,
        "prior.weights": fit.prior_weights,
        "df.null": fit.nobs - fit.terms.has_intercept,
        "y": fit.observed.y,
        "converged": search.converged,
        "aic": lambda: fit.log_likelihood.aic - 2 * (fit.corrected_df - fit.posterior.edf.sum()),
        "rank": len(fit.solution.ridge),
        "sp": elements_at(smoothing, np.flatnonzero(search.is_estimated)),
        "full.sp": smoothing,
        "gcv.ubre": doubles([search.score], [fit.criterion.method]),
        "scale": fit.dispersion,
        "scale.estimated": fit.criterion.scale is None,
        "method": fit.criterion.method,
        "Vp": fit.covariance,
        "Ve": lambda: fit.posterior.frequentist * fit.dispersion,
        "Vc": (lambda: fit.unconditional_covariance) if fit.has_marginal_likelihood else None,
        "edf": doubles(fit.posterior.edf, names),
        "edf1": lambda: doubles(fit.posterior.reference_df, names),
        "edf2": (lambda: fit.corrected_edf) if fit.has_marginal_likelihood else None,
        "hat": lambda: fit.leverages,
        "nsdf": len(fit.recipe.names),
        "sig2": fit.dispersion,
        "smooth": lambda: [_described(smooth) for smooth in fit.smooths],
        "formula": fit.formula.to_value(),
        "model": lambda: frame_value(frame),
        "na.action": frame.omitted_rows(),
        "terms": lambda: terms_value(fit.terms, frame),
        "xlevels": fit.recipe.levels,
        "offset": frame.offset,
        "df.residual": fit.df_residual,
        "call": Language(fit.call),
    }


def family_value(fit: "AdditiveFit") -> Record:
    record, theta = family_record(fit.family), fit.theta
    if theta is None:
        return record

    def stated(trans: Value) -> Value:
        return scalar(theta if as_vector(trans).items() == [True] else math.log(theta))

    return record.with_part("getTheta", HostFunction(["trans"], stated))


def _described(smooth: Smooth) -> dict[str, Wrappable]:
    term, places = smooth.term, smooth.places
    ends = {"first.para": float(places.start + 1), "last.para": float(places.stop)}
    return {"term": term.variables, "by": term.by or "NA", "label": smooth.label, **ends}

"""Predictions, simulations and the parametric bootstrap of lme4's fits."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.new_rows import NewRows
from formula_repl.library.arguments.new_data import NewData, predictors_as_newdata
from formula_repl.library.base.vectors.random import stream_of
from formula_repl.library.lme4.fitting import refit, showing_progress
from formula_repl.library.stats.models.model_setup import na_action_name
from formula_repl.library.stats.models.simulate import drawn_responses
from formula_repl.library.stats.tests.htest import numeric_sample
from formula_repl.models.families.mixed.bars import MixedFormula
from formula_repl.models.families.mixed.lme4.fit import Lme4Fit
from formula_repl.models.families.mixed.lme4.prediction import drawn_effects, prediction_variances
from formula_repl.numerics.solver.families import (
    Gamma,
    Gaussian,
    NegativeBinomial,
)
from formula_repl.runtime.builtins.converters import NoEffect
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_floats, as_vector
from formula_repl.values.core import NULL, Floats, Value, Vector, doubles_or_na
from formula_repl.values.environment import Function, Promise
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, Language, is_formula
from formula_repl.values.limits import require_memory
from formula_repl.values.matrix import matrix
from formula_repl.values.record import Wrappable, wrap


def chosen_terms(fit: Lme4Fit, re_form: Value | None) -> list[int]:
    """The places of the random terms that `re.form` keeps: all for NULL, and none for NA or ~0."""
    own = [part.bar.text for part in fit.matrices.random]
    if re_form is None:
        return list(range(len(own)))
    if isinstance(re_form, Vector) and len(re_form) == 1 and re_form.missing().all():
        return []
    if not is_formula(re_form):
        raise RxError("'re.form' must be NULL for all random effects, NA for none, or a formula")
    wanted = [bar.text for bar in MixedFormula.of(Formula.from_value(re_form)).bars]
    if unknown := [text for text in wanted if text not in own]:
        message = f"'re.form' has terms that the fit lacks: {listing(unknown)}"
        raise RxError(message, hint=f"Its terms are {listing(own)}.")
    return [place for place, text in enumerate(own) if text in wanted]


@builtin("predict.merMod", prepare=predictors_as_newdata)
def predict(
    context: Context,
    object: Lme4Fit,
    newdata: NewData | None = None,
    *,
    re_form: Value | None = None,
    random_only: bool = False,
    type: Literal["link", "response"] = "link",
    allow_new_levels: bool = False,
    na_action: Value | None = None,
    se_fit: bool = False,
) -> Wrappable:
    """Predict with each row's groups' effects, or with `re.form = NA` for an average group.

    > m <- lmer(weight ~ Time + (1 | Chick), ChickWeight)
    > predict(m, data.frame(Time = 10), re.form = NA)
           1
    115.1057
    """
    rows, places = (
        NewRows(object.frame, newdata, context.evaluator.evaluate),
        chosen_terms(object, re_form),
    )
    eta = object.random_part(rows, places, 0.0 if allow_new_levels else None)
    if not random_only:
        basis = object.basis(rows)
        eta += basis.times(object.optimum.beta)
        if basis.estimable is not None and not basis.estimable[~np.isnan(eta)].all():
            advise(
                "prediction from a rank-deficient fit: some of these rows cannot be estimated by it"
            )
    if np.isnan(eta).any() and na_action is not None and na_action_name(na_action) != "na.pass":
        raise RxError(
            "some rows of 'newdata' have missing values",
            hint="Leave out 'na.action' to get NA for them.",
        )
    values = rows.pad(
        doubles_or_na(object.link.inverse(eta) if type == "response" else eta, rows.labels)
    )
    if not se_fit:
        return values
    if random_only:
        raise RxError("'se.fit' cannot be used with 'random.only'")
    errors = np.sqrt(prediction_variances(object, rows, places))
    if type == "response":
        errors *= np.abs(object.link.slope(eta))
    return {"fit": values, "se.fit": rows.pad(doubles_or_na(errors, rows.labels))}


@builtin("simulate.merMod")
def simulate(
    context: Context,
    object: Lme4Fit,
    nsim: int = 1,
    seed: int | None = None,
    use_u: bool = False,
    re_form: Promise | None = None,
    newdata: NewData | None = None,
    *,
    allow_new_levels: bool = False,
) -> Frame:
    """Columns of new responses, with new group effects unless `use.u` or `re.form` keeps them."""
    given = None if re_form is None else re_form.force()
    kept = (
        []
        if given is None and not use_u
        else chosen_terms(object, None if given is NULL else given)
    )
    rows = NewRows(object.frame, newdata, context.evaluator.evaluate)
    if nsim < 1:
        raise RxError("'nsim' must be at least 1")
    require_memory(nsim * rows.nrow, "a data frame")
    if seed is not None:
        context.call("set.seed", seed)
    drawn = [place for place in range(len(object.matrices.random)) if place not in kept]
    parts = (object.matrices.random[place] for place in drawn)
    count = sum(len(part.groups_in(rows).levels) * len(part.names) for part in parts)
    eta = drawn_effects(
        object, rows, drawn, stream_of(context).normals(nsim * count).reshape(nsim, count)
    )
    eta += object.basis(rows).times(object.optimum.beta)
    eta += object.random_part(rows, kept, 0.0 if allow_new_levels else None)
    columns = map(rows.pad, _responses(context, object, object.link.inverse(eta), rows))
    labels = rows.pad(doubles_or_na(eta[0], rows.labels)).name_vector
    return Frame((f"sim_{turn + 1}" for turn in range(nsim)), columns, labels)


def _responses(context: Context, fit: Lme4Fit, means: Floats, rows: NewRows) -> list[Vector]:
    """A response in the form of the fitted one for each row of means."""
    family, weights = (
        fit.family,
        np.ones(rows.nrow) if fit.prior_weights is None else fit.prior_weights,
    )
    if rows.data is not None:
        if (weights != 1).any():
            raise RxError(
                "'newdata' cannot be simulated for a fit with weights or numbers of trials"
            )
        weights = np.ones(rows.nrow)

    def drawn(function: str, **parameters: Floats | float) -> Floats:
        each = {
            name: np.broadcast_to(value, means.shape).ravel() for name, value in parameters.items()
        }
        return as_floats(as_vector(context.call(function, means.size, **each))).reshape(means.shape)

    if isinstance(family, Gaussian):
        values = drawn("rnorm", mean=means, sd=fit.sigma / np.sqrt(weights))
    elif isinstance(family, NegativeBinomial):
        values = drawn("rnbinom", mu=means, size=family.theta)
    else:
        sizes = weights / fit.sigma**2 if isinstance(family, Gamma) else weights
        columns = drawn_responses(context, family, fit.frame.variables[0], means, sizes)
        # Counts too are doubles here.
        return [doubles_or_na(as_floats(own)) if not own.attrs else own for own in columns]
    return [doubles_or_na(own) for own in values]


def bootstrap_fits(
    context: Context, fit: Lme4Fit, count: int, use_u: bool = False
) -> Iterator[Lme4Fit]:
    with showing_progress("Bootstrapping:"):
        for response in simulate(context, fit, count, use_u=use_u).columns:
            yield refit(fit, response)


@builtin("bootMer")
def bootstrap(
    context: Context,
    x: Lme4Fit,
    FUN: Function,
    nsim: int = 1,
    seed: int | None = None,
    use_u: bool = False,
    *,
    type: Literal["parametric"] = "parametric",
    verbose: NoEffect[bool] = False,
    parallel: NoEffect[str] = "no",
    ncpus: NoEffect[int] = 1,
) -> Value:
    """Simulate from a mixed model, refit it, and apply `FUN` to each new fit.

    > m <- lmer(weight ~ Time + (1 | Chick), ChickWeight)
    > dim(bootMer(m, fixef, nsim = 3, seed = 1)$t)
    [1] 3 2
    """
    if seed is not None:
        context.call("set.seed", seed)
    original = as_vector(context.call(FUN, context.value_of("x")))
    fits = bootstrap_fits(context, x, nsim, use_u)
    replicates = [numeric_sample(context.call(FUN, fit), "the result of FUN") for fit in fits]
    if any(len(replicate) != len(original) for replicate in replicates):
        raise RxError("FUN must give the same length for every fit")
    parts: dict[str, Wrappable] = {
        "t0": original,
        "t": matrix(np.array(replicates), None, original.name_vector),
        "R": nsim,
        "statistic": FUN,
        "sim": type,
        "call": Language(context.matched_call()),
    }
    return wrap(parts).with_class("bootMer", "boot")

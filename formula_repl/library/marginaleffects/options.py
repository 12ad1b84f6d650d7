"""The arguments that predictions, comparisons and slopes share."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from formula_repl.errors import RxError, listing, suggestion
from formula_repl.library.arguments.estimates import CovarianceSource, covariance_of
from formula_repl.library.arguments.fits import on_fitted_rows
from formula_repl.library.stats.models.confint import Level
from formula_repl.models.inference.effects.predictor import Predictor
from formula_repl.models.protocol import Model, Predicts
from formula_repl.runtime.builtins.converters import Dots, Doubles, choose, converter_for
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import NULL, Floats, Value, Vector
from formula_repl.values.environment import Function
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula

Kind = TypeVar("Kind")
OF_TESTS = ("vcov", "conf_level", "df", "hypothesis", "equivalence", "transform")
OF_EFFECTS = (*OF_TESTS, "type", "wts", "re.form", "numderiv")
_SANDWICHES = {"robust": "HC3", "stata": "HC2"} | {
    name.lower(): name for name in "HC HC0 HC1 HC2 HC3 HC4 HC4m HC5".split()
}
_SERIAL = {"hac": "vcovHAC", "neweywest": "NeweyWest", "kernhac": "kernHAC"}
_SMALL_SAMPLE = ("satterthwaite", "kenward-roger")


class Options:
    def __init__(self, context: Context, dots: Dots, known: tuple[str, ...] = OF_EFFECTS) -> None:
        self.context = context
        self.given = {name: value for name, value in dots.named().items() if value is not NULL}
        for name in dots.names or [""] * len(dots):
            if name not in known:
                what = f"argument named '{name}'" if name else "further unnamed arguments"
                hint = suggestion(name, known) or f"It takes {listing(known)}."
                raise RxError(f"{context.generic}() has no {what}", hint=hint)

    def get(self, name: str, kind: Callable[..., Kind] | Any) -> Kind | None:
        if name not in self.given:
            return None
        try:
            found: Kind = converter_for(kind)(self.given[name], self.context.env)
        except RxError as error:
            raise RxError(f"'{name}' {error.message}") from None
        return found

    def word(self, name: str) -> str:
        """The argument in lower case if it is one string or flag, and otherwise nothing."""
        value = self.given.get(name)
        is_word = isinstance(value, Vector) and value.kind in ("character", "logical")
        return (
            text_items(value)[0].lower() if value and is_word and len(as_vector(value)) == 1 else ""
        )

    @cached_property
    def level(self) -> float:
        return self.get("conf_level", Level) or 0.95

    @cached_property
    def transform(self) -> Callable[[Floats], Floats] | None:
        if word := self.word("transform"):
            return np.exp if choose(word, ("exp", "ln")) == "exp" else np.log
        function = self.get("transform", Function)
        return function and (lambda x: as_floats(as_vector(self.context.call(function, x))))

    @property
    def has_errors(self) -> bool:
        return self.word("vcov") != "false"

    def df(self, fit: Model | None, gradients: Floats) -> Floats:
        if fit and self.word("vcov") in _SMALL_SAMPLE:
            return fit.with_df_method(self.word("vcov"))[0].degrees_of_freedom(gradients)
        is_residual = fit is not None and self.word("df") == "residual"
        df = fit.df_residual if fit and is_residual else self.get("df", float)
        if df is not None and not df > 0:
            raise RxError("'df' must be positive")
        return np.full(len(gradients), df or math.inf, dtype=np.float64)

    def covariance(self, model: Value, fit: Model) -> Floats | None:
        context, word, given = self.context, self.word("vcov"), self.given.get("vcov")
        if word in _SMALL_SAMPLE:
            return fit.with_df_method(word)[0].estimates.without_aliased().covariance
        if given is None or word in ("true", "false", "classical", "iid", "constant"):
            return covariance_of(context, model, None)
        if is_formula(given):
            given = context.call("sandwich::vcovCL", model, cluster=given)
        elif word in _SANDWICHES:
            given = context.call("sandwich::vcovHC", model, type=_SANDWICHES[word])
        elif word in _SERIAL:
            given = context.call(f"sandwich::{_SERIAL[word]}", model)
        elif word:
            hint = 'Give "HC0" to "HC5", "HAC", a formula of clusters, a matrix or a function.'
            raise RxError(f'there is no covariance called "{text_items(given)[0]}"', hint=hint)
        self.given["covariance"] = given
        return covariance_of(context, model, self.get("covariance", CovarianceSource))

    def predictor(self, model: Value, fit: Predicts) -> Predictor:
        scale = self.get("type", str)
        if scale is not None and scale != "invlink(link)":
            scale = choose(scale, fit.scales)
        else:
            scale = None
        groups = self.given.get("re.form")
        is_none = groups is not None and (
            deparse(Formula.from_value(groups).right) == "0"
            if is_formula(groups)
            else bool(as_vector(groups).missing().all())
        )
        if groups is not None and not is_none:
            raise RxError("'re.form' must be NULL, for every group's effect, or NA, for none")
        evaluate = self.context.evaluator.evaluate
        return Predictor(fit, evaluate, scale, self.covariance(model, fit), not is_none)

    def weights(self, fit: Model, data: Frame, *, is_own: bool) -> Floats | None:
        """For the rows of `data`, which may be the fit's own."""
        word = self.word("wts")
        if "wts" not in self.given or word == "false":
            return None
        if word == "true":
            if fit.prior_weights is None or not is_own:
                raise RxError("wts = TRUE needs a weighted fit, and its own rows")
            return fit.prior_weights
        column = data.column(text_items(self.given["wts"])[0]) if word else self.given["wts"]
        self.given["weights"] = on_fitted_rows(fit, as_vector(column), "wts") if is_own else column
        weights: Floats | None = self.get("weights", Doubles)
        if weights is None or len(weights) != data.nrow or not (weights >= 0).all():
            raise RxError("'wts' needs a weight for each row, with none negative or missing")
        return weights

"""The arguments that predictions, comparisons and slopes share."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from formula_repl.errors import RxError
from formula_repl.library.arguments.confidence import Level
from formula_repl.library.arguments.estimates import CovarianceSource, covariance_of
from formula_repl.library.arguments.fits import on_fitted_rows
from formula_repl.library.arguments.named_options import NamedOptions
from formula_repl.models.inference.effects.predictor import Predictor, degrees_of_freedom
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.protocol import Model, Predicts
from formula_repl.runtime.builtins.converters import Dots, Doubles, choose
from formula_repl.runtime.context import Context
from formula_repl.syntax.deparse import deparse
from formula_repl.values.coerce import as_floats, as_vector, text_items
from formula_repl.values.core import Floats, Value
from formula_repl.values.environment import Function
from formula_repl.values.frame import Frame
from formula_repl.values.language import Formula, is_formula

OF_TESTS = ("vcov", "conf_level", "df", "hypothesis", "equivalence", "transform")
OF_EFFECTS = (*OF_TESTS, "type", "wts", "re.form", "numderiv")
_SANDWICHES = {"robust": "HC3", "stata": "HC2"} | {
    name.lower(): name for name in "HC HC0 HC1 HC2 HC3 HC4 HC4m HC5".split()
}
_SERIAL = {"hac": "vcovHAC", "neweywest": "NeweyWest", "kernhac": "kernHAC"}
_SMALL_SAMPLE = ("satterthwaite", "kenward-roger")


class Options(NamedOptions):
    def __init__(self, context: Context, dots: Dots, known: tuple[str, ...] = OF_EFFECTS) -> None:
        super().__init__(context, dots, known)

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

    def df(self, fit: Model | None, found: Quantities) -> Floats:
        if fit and self.word("vcov") in _SMALL_SAMPLE:
            return degrees_of_freedom(fit.with_df_method(self.word("vcov"))[0], found)
        is_residual = fit is not None and self.word("df") == "residual"
        df = fit.df_residual if fit and is_residual else self.get("df", float)
        if df is not None and not df > 0:
            raise RxError("'df' must be positive")
        return np.full(len(found), df or math.inf, dtype=np.float64)

    def covariance(self, model: Value, fit: Model) -> Floats | None:
        context, word, given = self.context, self.word("vcov"), self.given.get("vcov")
        if word in _SMALL_SAMPLE:
            return fit.with_df_method(word)[0].estimates.without_aliased().covariance
        if given is None or word in ("true", "false", "classical", "iid", "constant"):
            return covariance_of(context, model, None)
        if is_formula(given) and model.inherits("fixest"):
            given = context.call("vcov", model, cluster=given)
        elif is_formula(given):
            given = context.call("sandwich::vcovCL", model, cluster=given)
        elif word in _SANDWICHES:
            given = context.call("sandwich::vcovHC", model, type=_SANDWICHES[word])
        elif word in _SERIAL:
            given = context.call(f"sandwich::{_SERIAL[word]}", model)
        elif word:
            hint = 'Give "HC0" to "HC5", "HAC", a formula of clusters, a matrix or a function.'
            raise RxError(f'there is no covariance called "{text_items(given)[0]}"', hint=hint)
        return covariance_of(context, model, self.converted("vcov", given, CovarianceSource))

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
        column = on_fitted_rows(fit, as_vector(column), "wts") if is_own else column
        weights: Floats = self.converted("wts", column, Doubles)
        if len(weights) != data.nrow or not (weights >= 0).all():
            raise RxError("'wts' needs a weight for each row, with none negative or missing")
        return weights

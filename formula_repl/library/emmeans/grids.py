"""`ref_grid` and `regrid`: the predictions that marginal means are averages of."""

import math
from collections.abc import Callable
from dataclasses import replace

from formula_repl.errors import RxError, advise, listing, suggestion
from formula_repl.library.arguments.estimates import CovarianceSource, covariance_of
from formula_repl.library.arguments.named_options import NamedOptions
from formula_repl.library.emmeans.settings import (
    OF_SUMMARIES,
    SomeMeans,
    means_value,
    with_settings,
)
from formula_repl.models.inference.effects.grid import Inputs, Variable
from formula_repl.models.inference.effects.means import Means
from formula_repl.models.inference.effects.predictor import Predictor
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.effects.reference_grid import (
    ReferenceGrid,
    mean_class,
    usual_values,
)
from formula_repl.models.inference.effects.scales import SCALES, response_scale
from formula_repl.models.protocol import HasLinearPredictor, Predicts
from formula_repl.runtime.builtins.converters import Dots, Strings, choose
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Call
from formula_repl.values.coerce import as_vector
from formula_repl.values.core import NULL, Value, Vector, is_list
from formula_repl.values.environment import Function
from formula_repl.values.frame import Frame
from formula_repl.values.record import Record

_OF_SESSION = ("lmer.df", "pbkrtest.limit", "lmerTest.limit", "disable.pbkrtest", "rg.limit")
OF_GRIDS = (
    *("at", "cov.reduce", "cov.keep", "data", "offset", "vcov.", "vcov", "mode", "tran", "regrid"),
    *_OF_SESSION,
)
# Past this many rows emmeans gives a mixed model z tests, unless it is told a higher limit.
_SMALL_SAMPLE = 3000
_MEANS = {"binomial": "prob", "quasibinomial": "prob", "poisson": "rate", "quasipoisson": "rate"}
_LIMITS = {"kenward-roger": "pbkrtest.limit", "satterthwaite": "lmerTest.limit"}


class GridRequest:
    """The grid that a fit and some options describe."""

    def __init__(
        self,
        options: NamedOptions,
        model: Value,
        covariate_values: Callable[[Variable], Vector] = usual_values,
    ) -> None:
        context = options.context
        stored = context.option("emmeans")
        for place, name in enumerate(as_vector(stored).names or ()):
            options.given.setdefault(name, as_vector(stored).element(place))
        self.options = options
        fit: Predicts = options.converted("object", model, Predicts)
        self.mode = options.word("mode")
        fit, self.df_method = self._with_df_method(fit)
        source = options.get("vcov.", CovarianceSource) or options.get("vcov", CovarianceSource)
        covariance = covariance_of(context, model, source)
        predictor = Predictor(fit, context.evaluator.evaluate, self._scale(fit), covariance)
        inputs = Inputs(fit, options.get("data", Frame))
        values = self._values(inputs, covariate_values)
        self.grid = ReferenceGrid(predictor, inputs, values, options.get("offset", float))
        if "offset" in options.given and not self.grid.is_linear:
            raise RxError("'offset' needs a linear predictor to be added to")

    def _with_df_method(self, fit: Predicts) -> tuple[Predicts, str]:
        options = self.options
        if fit.outcomes or not (usual := fit.with_df_method(None)[1]):
            return fit, ""
        has_choice = usual == "kenward-roger"
        name = self.mode or (options.word("lmer.df") if has_choice else "") or usual
        if has_choice:
            name = choose(name, (*_LIMITS, "asymptotic"))
            if name == usual and options.get("disable.pbkrtest", bool):
                name = "satterthwaite"
            if name in _LIMITS and fit.nobs > (options.get(_LIMITS[name], float) or _SMALL_SAMPLE):
                name = "asymptotic"
        self.mode = ""
        return fit.with_df_method(name)

    def _scale(self, fit: Predicts) -> str | None:
        if not self.mode:
            return None
        if "probs" not in fit.scales:
            raise RxError("'mode' is for a fit of several categories, or for a mixed model")
        is_linear = isinstance(fit, HasLinearPredictor)
        self.mode = choose(self.mode, ("prob", "latent", *(["mean.class"] if is_linear else [])))
        return "probs" if self.mode != "latent" else None if is_linear else "latent"

    def _values(self, inputs: Inputs, usual: Callable[[Variable], Vector]) -> dict[str, Vector]:
        fixed = [name for name in inputs.predictors if name in inputs.fit.fixed_predictors]
        options, known = self.options, [*fixed, *inputs.exposures]
        at = as_vector(options.given.get("at", NULL))
        if len(at) and not (at.names and all(at.names)):
            raise RxError("'at' must be a named list, such as list(dose = c(1, 2))")
        chosen = {name: as_vector(at.element(place)) for place, name in enumerate(at.names or ())}
        for name in chosen.keys() - known:
            hint = suggestion(name, known) or f"They are {listing(known)}."
            raise RxError(f"'{name}' in 'at' is not a predictor of the fit", hint=hint)
        return {
            name: inputs[name].given(chosen[name])
            if name in chosen
            else self._reduced(inputs, name, usual)
            for name in known
            if name in inputs.predictors or name in chosen or "cov.reduce" in options.given
        }

    def _reduced(self, inputs: Inputs, name: str, usual: Callable[[Variable], Vector]) -> Vector:
        options, variable = self.options, inputs[name]
        if variable.is_categorical or variable.is_matrix:
            return usual_values(variable)
        if inputs.is_made_a_factor(name):
            return variable.levels
        keep: list[str] | None = options.get("cov.keep", Strings)
        # A number among those names keeps every covariate with so few values.
        most = 2 if keep is None else max((int(n) for n in keep if n.isdigit()), default=0)
        reducer = options.given.get("cov.reduce")
        if reducer is not None and is_list(reducer):
            reducer = as_vector(reducer).get(variable.name)
        is_kept = variable.name in (keep or ()) or options.word("cov.reduce") == "false"
        if is_kept or len(variable.levels) <= most:
            return variable.levels
        if reducer is None or options.word("cov.reduce") == "true":
            return usual(variable) if len(variable.levels) > 2 else variable.mean
        function: Function = options.converted("cov.reduce", reducer, Function)
        found = variable.given(as_vector(options.context.call(function, variable.values)))
        return Variable.of("", found).levels

    def means(self, predict: Callable[[Frame], Quantities] | None = None) -> Means:
        options, means = self.options, self.grid.means(predict)
        if self.mode == "mean.class":
            means = mean_class(means)
        family = own.name if (own := means.fit.response_family) else ""
        means = replace(
            means, df_method=self.df_method, response_name=_MEANS.get(family, "response")
        )
        if family.startswith("quasi"):
            means = means.with_inference(df=math.inf)
        if name := options.get("tran", str):
            means = replace(means, scale=SCALES[choose(name, tuple(SCALES))])
        elif options.word("type").startswith("r") or options.word("regrid").startswith("r"):
            _advise_if_left_transformed(means)
        for inner, outers in means.nesting.items():
            text = "NOTE: A nesting structure was detected in the fitted model:\n    "
            options.context.call("message", f"{text}{inner} %in% {'*'.join(outers)}")
        return means


def _advise_if_left_transformed(means: Means) -> None:
    fit = means.fit
    written = fit.formula.response
    is_plain = (
        not isinstance(written, Call)
        or not fit.frame.variables[0].is_numeric
        or fit.frame.variables[0].dim
    )
    if not is_plain and (means.scale is None or means.scale != response_scale(fit)):
        advise(f"these are means of {fit.response_label}, which cannot be undone")


def on_named_scale(means: Means, name: str) -> Means:
    name = choose(name, ("response", "mu", "unlink", "none", "pass", *SCALES))
    if name in ("none", "pass"):
        return means
    if name in SCALES:
        return means.on_scale(SCALES[name])
    return means.on_scale(None)


def grid_means(options: NamedOptions, model: Value) -> Means:
    return on_named_scale(GridRequest(options, model).means(), options.word("regrid") or "none")


@builtin("ref_grid")
def ref_grid(context: Context, object: Predicts, *, dots: Dots) -> Record:
    """Predict for every combination of a fit's factors, with covariates at their means.

    at sets values. It also takes cov.reduce, cov.keep, offset, vcov., mode, tran and regrid.

    > predict(ref_grid(lm(mpg ~ wt + am, mtcars), at = list(wt = 3)))
    [1] 21.26312 21.23950
    """
    options = NamedOptions(context, dots, (*OF_GRIDS, *OF_SUMMARIES))
    return means_value(with_settings(grid_means(options, context.value_of("object")), options))


@builtin("regrid")
def regrid(object: SomeMeans, transform: str = "response") -> Record:
    """Move estimates to the response's scale, or another, before they are averaged or compared.

    > e <- emmeans(glm(breaks ~ wool, poisson, warpbreaks), "wool")
    > predict(pairs(regrid(e)))
    [1] 5.777778
    """
    return means_value(on_named_scale(object, transform))


@builtin("emm_options")
def emm_options(context: Context, dots: Dots) -> None:
    """Set how mixed models get their degrees of freedom, for every later grid.

    > emm_options(lmer.df = "satterthwaite", lmerTest.limit = 10000)
    """
    given = NamedOptions(context, dots, (*_OF_SESSION, "msg.interaction", "msg.nesting")).given
    stored = as_vector(context.option("emmeans"))
    before = {name: stored.element(place) for place, name in enumerate(stored.names or ())}
    context.call("options", emmeans={**before, **given})

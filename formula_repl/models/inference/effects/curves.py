"""What the pictures of a fit show: each predictor's adjusted curve, and the coefficients."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.lazy import cached_property
from formula_repl.models.inference.coefficients import CoefficientTable
from formula_repl.models.inference.effects.grid import Inputs, Variable, columns_of
from formula_repl.models.inference.effects.marginal import Effects
from formula_repl.models.inference.effects.means import Weighting
from formula_repl.models.inference.effects.named_columns import names_by_term
from formula_repl.models.inference.effects.predictor import Predictor, degrees_of_freedom
from formula_repl.models.inference.effects.reference_grid import ReferenceGrid
from formula_repl.models.inference.effects.scales import SCALES, Scale, response_scale, scale_of
from formula_repl.models.inference.effects.simultaneous import Simultaneous
from formula_repl.models.protocol import Model, Predicts
from formula_repl.values.core import Floats, Vector
from formula_repl.values.environment import Evaluate
from formula_repl.values.frame import Frame

_POINTS, _MOST_LINES = 100, 6
OUTCOME = "outcome"


class Curve(NamedTuple):
    """`labels` has what was varied, and then the outcome if the fit has several."""

    labels: Frame
    estimates: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True)
class Curves:
    """The other predictors are held at their mean or commonest level, and no group is chosen."""

    fit: Predicts
    evaluate: Evaluate
    level: float = 0.95
    # If given, the other factors are averaged over in this way instead.
    weighting: Weighting | None = None

    @cached_property
    def inputs(self) -> Inputs:
        return Inputs(self.fit)

    @cached_property
    def _grid(self) -> ReferenceGrid:
        scale = self.fit.scales[0] if self.fit.outcomes else None
        return ReferenceGrid(
            Predictor(self.fit, self.evaluate, scale), self.inputs, {}, is_centred=True
        )

    @cached_property
    def _scale(self) -> Scale | None:
        return scale_of(self.fit) if self._grid.is_linear else response_scale(self.fit)

    @property
    def predictors(self) -> list[Variable]:
        found = [self.inputs[n] for n in self.inputs.predictors if not self.inputs[n].is_matrix]
        if not found:
            raise RxError("the fit has no predictor to draw")
        return found

    @property
    def y_label(self) -> str:
        fit = self.fit
        if fit.outcomes:
            return "Probability" if fit.scales[0] == "probs" else "Prediction"
        is_undone = self._scale is not None and self._scale == response_scale(fit)
        responses = self.inputs.responses
        return responses[0] if is_undone and len(responses) == 1 else fit.prediction_label

    def _predicted(self, chosen: Mapping[str, Vector]) -> Effects:
        others = [own for own in self.predictors if own.is_categorical and self.weighting]
        grid = replace(self._grid, values={own.name: own.levels for own in others} | dict(chosen))
        means = grid.means()
        outcome = means.labels.names[-1:] if self.fit.outcomes else []
        means = means.averaged([*chosen, *outcome], (), self.weighting or "equal")
        labels = columns_of(means.labels, [*chosen, *outcome])
        names = [*chosen, *([OUTCOME] if outcome else [])]
        return Effects(Frame(names, labels.columns), means.quantities)

    def along(self, chosen: Mapping[str, Vector]) -> Curve:
        (labels, found), scale, outcomes = self._predicted(chosen), self._scale, self.fit.outcomes
        if outcomes and self.fit.scales[0] == "probs":
            # On the logit scale, so that the limits are probabilities too.
            scale = SCALES["logit"]
            found = scale.applied(replace(found, values=found.values.clip(1e-12, 1 - 1e-12)))
        df = degrees_of_freedom(self.fit, found)
        shown = [found.estimates, *Simultaneous(found, df).limits(self.level)]
        middle, first, second = map(scale.responses, shown) if scale else shown
        return Curve(labels, middle, np.minimum(first, second), np.maximum(first, second))

    def of(self, variable: Variable) -> Curve:
        """If it interacts with a factor of few levels, each of those has a line."""
        chosen = {variable.name: variable.spanned(_POINTS)}
        for other in () if self.fit.outcomes else self.partners(variable):
            if (other.is_categorical or other.is_binary) and len(other.levels) <= _MOST_LINES:
                return self.along(chosen | {other.name: other.levels})
        return self.along(chosen)

    def partners(self, variable: Variable) -> list[Variable]:
        """The predictors that share a term with it."""
        named = names_by_term(self.fit.terms)
        shared = {name for names in named if variable.name in names for name in names}
        return [own for own in self.predictors if own.name in shared - {variable.name}]


def slope_table(fit: Model) -> CoefficientTable:
    """The coefficients of terms: not an intercept or a threshold, unless there are no others."""
    estimates = fit.estimates
    is_known = ~np.isnan(estimates.values)
    is_slope = is_known if estimates.terms is None else is_known & (estimates.terms >= 0)
    if not len(places := np.flatnonzero(is_slope if is_slope.any() else is_known)):
        raise RxError("the fit has no coefficients to draw")
    return CoefficientTable.of(estimates.at(places), fit.table.df[places])

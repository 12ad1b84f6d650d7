"""The reference grid: every combination of the factors' levels, with covariates at their means."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from formula_repl.formula.new_rows import NewRows
from formula_repl.lazy import cached_property
from formula_repl.models.inference.effects.grid import Inputs, Variable, beside, columns_of, rows_of
from formula_repl.models.inference.effects.means import Means
from formula_repl.models.inference.effects.named_columns import names_by_term
from formula_repl.models.inference.effects.predictor import Predictor
from formula_repl.models.inference.effects.quantities import Quantities
from formula_repl.models.inference.effects.scales import response_scale, scale_of
from formula_repl.models.protocol import HasLinearPredictor
from formula_repl.values.coerce import as_floats, as_text, text_items
from formula_repl.values.combine import match_positions
from formula_repl.values.core import Floats, Vector
from formula_repl.values.factor import Factor, is_categorical
from formula_repl.values.frame import Frame
from formula_repl.values.grouping import combinations, grid_places


def usual_values(variable: Variable) -> Vector:
    """A covariate with only two values keeps both."""
    has_levels = variable.is_categorical or (not variable.is_matrix and len(variable.levels) <= 2)
    return variable.levels if has_levels else variable.mean


@dataclass(frozen=True)
class ReferenceGrid:
    """`values` has those of every predictor, and of any exposure that was chosen."""

    predictor: Predictor
    inputs: Inputs
    values: Mapping[str, Vector]
    # Replaces every offset.
    offset: float | None = None
    # For a fit with no intercept, such as Cox's: is it measured from the typical case?
    is_centred: bool = False

    @cached_property
    def nesting(self) -> dict[str, list[str]]:
        """For each variable, those that it lies within."""
        found = self._nesting_in_data()
        for inner, outer in self._nesting_in_formula():
            if outer not in found.get(inner, ()) and inner not in found.get(outer, ()):
                found.setdefault(inner, []).append(outer)
        return found

    def _nesting_in_formula(self) -> list[tuple[str, str]]:
        """As in `a/b`: the inner variable is only in some of the outer one's terms."""
        terms = names_by_term(self.predictor.fit.terms)
        places = {
            name: {place for place, names in enumerate(terms) if name in names}
            for name, values in self.values.items()
            if len(values) > 1 and not self.inputs[name].is_matrix
        }
        return [(a, b) for a, b in permutations(places, 2) if places[a] and places[a] < places[b]]

    def _nesting_in_data(self) -> dict[str, list[str]]:
        """Each level of the inner factor occurs with only one of the outer."""
        factors = [self.inputs[name] for name in self.values if self.inputs[name].is_categorical]
        found: dict[str, list[str]] = {}
        for inner, outer in permutations(factors, 2):
            if 1 < outer.groups.size < inner.groups.size:
                pairs = combinations([inner.groups, outer.groups], self.inputs.data.nrow)
                if pairs.size == inner.groups.size:
                    found.setdefault(inner.name, []).append(outer.name)
        return found

    @cached_property
    def data(self) -> Frame:
        """Without the combinations that nesting rules out."""
        data = self.inputs.grid(self.values)
        for inner, outers in self.nesting.items():
            if self.inputs[inner].is_categorical:
                factors = [name for name in (inner, *outers) if self.inputs[name].is_categorical]
                data = rows_of(data, np.flatnonzero(self._counts(data, factors)))
        return data

    @property
    def is_linear(self) -> bool:
        return isinstance(self.predictor.fit, HasLinearPredictor) and not self.predictor.scale

    def predict(self, data: Frame) -> Quantities:
        """The fixed part of the linear predictor, unless there is none or a scale was chosen."""
        fit = self.predictor.fit
        if not (isinstance(fit, HasLinearPredictor) and self.is_linear):
            return self.predictor.at(data)
        rows = self.predictor.rows(data)
        basis = fit.basis(rows) if self.is_centred else fit.basis_for_means(rows)
        found = self.predictor.linear(basis._replace(offset=None), rows)
        offset = self._written_offset(rows) if self.offset is None else self.offset
        return found.shifted(offset if basis.offset is None else offset + self._mean_of_the_rest)

    def _written_offset(self, rows: NewRows) -> Floats | float:
        """That of the formula's `offset()` terms, which follows the grid."""
        frame = self.predictor.fit.frame
        names = [list(frame.columns)[place] for place in frame.terms.offsets]
        return sum(map(as_floats, rows.columns(names)), np.zeros(rows.nrow))

    @cached_property
    def _mean_of_the_rest(self) -> float:
        """An offset argument, and absorbed effects, are averaged over the fitted rows."""
        fit, rows = self.predictor.fit, self.predictor.rows(None)
        whole = fit.basis(rows).offset if isinstance(fit, HasLinearPredictor) else None
        known = self._written_offset(rows) if self.offset is None else rows.offset
        return 0.0 if whole is None else float(np.mean(whole if known is None else whole - known))

    def _counts(self, data: Frame, names: Sequence[str]) -> Floats:
        """The fitted rows' weight that shares each row's values of these variables."""
        own, theirs = (np.zeros(n, dtype=np.int64) for n in (data.nrow, self.inputs.data.nrow))
        for variable in map(self.inputs.__getitem__, names):
            known = as_text(variable.levels)
            own = own * len(known) + match_positions(as_text(data.column(variable.name)), known)
            theirs = theirs * len(known) + variable.groups.codes
            # Renumbered, so that many factors cannot overflow the codes.
            codes = np.unique(np.append(own, theirs), return_inverse=True)[1]
            own, theirs = codes[: data.nrow], codes[data.nrow :]
        totals = np.bincount(theirs, self.inputs.case_weights, own.max(initial=0) + 1)
        return np.asarray(totals[own], dtype=np.float64)

    def means(self, predict: Callable[[Frame], Quantities] | None = None) -> Means:
        fit, data = self.predictor.fit, self.data
        shown = [name for name in self.values if not self.inputs[name].is_matrix]
        labels = Frame(shown, [self._label(name) for name in shown], data.row_names)
        counted = [
            name
            for name in shown
            if self.inputs[name].is_categorical
            or (len(self.values[name]) > 1 and self._has_own_values(name))
        ]
        counts, name = self._counts(data, counted), "prediction"
        if fit.outcomes and not self.is_linear:
            rows, codes = grid_places([data.nrow, len(fit.outcomes)])
            are_categories = "probs" in fit.scales
            outcome = Factor(codes, list(fit.outcomes)).to_value()
            column = Frame.of({fit.response_label if are_categories else "rep.meas": outcome})
            labels, counts = beside(rows_of(labels, rows), column), counts[rows]
            name = "prob" if self.predictor.scale_name == "probs" else name
        scale = scale_of(fit) if self.is_linear else response_scale(fit)
        found = (predict or self.predict)(data)
        return Means(fit, labels, found, counts, name, scale=scale, nesting=self.nesting)

    def _has_own_values(self, name: str) -> bool:
        levels = self.inputs[name].levels
        return len(levels) == len(self.values[name]) and bool(
            (match_positions(levels, self.values[name]) >= 0).all()
        )

    def _label(self, name: str) -> Vector:
        """Text becomes a factor, whose levels are in the grid's order."""
        column = self.data.column(name)
        if not is_categorical(column) or column.kind == "logical":
            return column
        levels = [*dict.fromkeys(text_items(self.values[name]))]
        return Factor.from_value(as_text(column)).with_levels(levels).to_value()


def mean_class(means: Means) -> Means:
    """The expected place among ordered categories, from a grid of their probabilities."""
    *names, outcome = means.labels.names
    places = Factor.from_value(means.labels.column(outcome)).codes.astype(np.float64) + 1
    count = int(places.max())
    rows = np.arange(means.labels.nrow // count)
    found = means.quantities.totals(means.cells(names), places)
    labels = rows_of(columns_of(means.labels, names), rows)
    return replace(means.at(rows), labels=labels, quantities=found, name="mean.class")

"""Robust and clustered covariances of a fit to a dataset, from one more pass over its rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError
from formula_repl.formula.frame import RowOptions
from formula_repl.models.inference.robust import (
    ClusterCorrection,
    RegressionSandwich,
    RowCorrection,
)
from formula_repl.models.regression import Regression
from formula_repl.models.streaming.block_fits import BlockModel, BlockRows, portable
from formula_repl.models.streaming.block_frames import columns_used
from formula_repl.models.streaming.streamed import Stream, reader_for
from formula_repl.numerics.solver.least_squares import Solution
from formula_repl.syntax.deparse import deparse, label
from formula_repl.syntax.nodes import Node
from formula_repl.values.coerce import as_text
from formula_repl.values.combine import concatenate
from formula_repl.values.core import Floats, Vector
from formula_repl.values.factor import Factor
from formula_repl.values.grouping import Groups, combinations
from formula_repl.values.limits import require_memory

# The deviance of the rows that are read again may differ from the fit's by this share.
_ROUNDING = 1e-7


class _Cells(NamedTuple):
    """A row of `sums` for each combination of the clusters in `keys`, or one row if it is empty."""

    keys: list[Vector]
    sums: Floats
    deviance: float

    def merge(self, other: "_Cells") -> "_Cells":
        require_memory(4 * (self.sums.size + other.sums.size), "the scores of each cluster")
        keys = [concatenate(pair) for pair in zip(self.keys, other.keys, strict=True)]
        return _pooled(keys, np.vstack([self.sums, other.sums]), self.deviance + other.deviance)


class StreamedSandwich(RegressionSandwich):
    """For clusters, each combination of them stands for a row, with its rows' total score."""

    def __init__(self, fit: Regression, stream: Stream, options: RowOptions) -> None:
        super().__init__(fit)
        self._stream, self._options = stream, options

    def independent_filling(self, correction: RowCorrection) -> Floats:
        if correction in ("const", "HC5"):
            raise RxError(f'type = "{correction}" needs the rows in memory', hint='Use "HC3".')
        on_block = partial(_filling, correction, self.count)
        return self._total(on_block, []).sums.reshape(len(self.names), -1)

    def clusterings(self, variables: Sequence[Node]) -> list[Groups]:
        cells = self._total(partial(_cluster_scores, [*map(label, variables)]), variables)
        self.scores = cells.sums
        return [*map(_groups, cells.keys)]

    def cluster_totals(self, clusters: Groups, correction: ClusterCorrection) -> Floats:
        if correction in ("HC2", "HC3"):
            raise RxError(f"clustered {correction} needs the rows in memory", hint='Use "HC1".')
        return super().cluster_totals(clusters, correction)

    def _total(self, on_fit: Callable[[Regression], _Cells], more: Sequence[Node]) -> _Cells:
        fit, stream = self.fit, self._stream
        extra = [node for node in more if deparse(node) not in fit.terms.variable_labels]
        terms = replace(fit.terms, variables=(*fit.terms.variables, *extra))
        reader = reader_for(stream, terms, self._options)
        model = BlockModel.of(reader, fit.recipe, fit.family, fit.frame)
        on_block = partial(_on_block, on_fit, portable(fit.solution), fit.weighted_at)
        columns = columns_used(list(reader.code.values()), stream.columns)
        found = stream.data.total(columns, partial(model.summarise, on_block), "Scoring")
        if found is not None and extra and found.rows < fit.frame.nrow:
            raise RxError("'cluster' needs one value for each fitted row, with none missing")
        is_same = found is not None and found.rows == fit.frame.nrow
        if found is None or not (
            is_same
            and math.isclose(
                found.summary.deviance, fit.deviance, rel_tol=_ROUNDING, abs_tol=_ROUNDING
            )
        ):
            raise RxError("the dataset has changed since the fit", hint="Fit it again.")
        return found.summary


def _on_block(
    on_fit: Callable[[Regression], _Cells],
    solution: Solution,
    before: Floats | None,
    rows: BlockRows,
) -> _Cells:
    return on_fit(rows.fit(solution, before))


def _filling(correction: RowCorrection, count: int, fit: Regression) -> _Cells:
    part = RegressionSandwich(fit)
    part.count = count
    return _Cells([], part.independent_filling(correction).reshape(1, -1), fit.deviance)


def _cluster_scores(names: list[str], fit: Regression) -> _Cells:
    part, columns = RegressionSandwich(fit), [fit.frame.columns[name] for name in names]
    # A factor's codes mean something else in each block.
    keys = [(as_text(c) if c.inherits("factor") else c).take(part.rows) for c in columns]
    return _pooled(keys, part.scores, fit.deviance)


def _groups(key: Vector) -> Groups:
    return Groups.of_factor(Factor.from_value(key))


def _pooled(keys: list[Vector], sums: Floats, deviance: float) -> _Cells:
    if not len(sums):
        return _Cells(keys, sums, deviance)
    cells = combinations([*map(_groups, keys)], len(sums))
    examples = np.zeros(cells.size, dtype=np.int64)
    examples[cells.codes] = np.arange(len(sums))
    totals = np.array([np.bincount(cells.codes, column) for column in sums.T], float).T
    return _Cells([key.take(examples) for key in keys], totals, deviance)

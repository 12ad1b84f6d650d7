"""The best subsets of a regression's predictors, and the measures that compare them."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from formula_repl.errors import RxError
from formula_repl.numerics.best_subsets import Search, Subset
from formula_repl.numerics.solver.triangle import triangle_of
from formula_repl.values.core import Floats, Ints, Mask

Method: TypeAlias = Literal["exhaustive", "backward", "forward"]
_ALIASED = 1e-9


@dataclass(frozen=True)
class BestSubsets:
    """Every model has an intercept, which `names` and each subset's columns leave out."""

    names: list[str]
    nobs: int
    # Both end with the response. The triangle is of the centred columns.
    means: Floats
    triangle: Floats
    subsets: list[Subset]

    @property
    def sizes(self) -> Ints:
        return np.array([len(subset.columns) for subset in self.subsets], dtype=np.int64)

    @property
    def which(self) -> Mask:
        """A row for each subset, and a column for each predictor."""
        places = np.arange(len(self.names))
        return np.array([np.isin(places, subset.columns) for subset in self.subsets])

    def measures(self) -> dict[str, Floats]:
        n, terms = self.nobs, self.sizes + 1
        rss = np.array([subset.rss for subset in self.subsets])
        unexplained = rss / (self.triangle[:, -1] ** 2).sum()
        full_variance = self.triangle[-1, -1] ** 2 / (n - len(self.names) - 1)
        return {
            "rsq": 1 - unexplained,
            "rss": rss,
            "adjr2": 1 - unexplained * (n - 1) / (n - terms),
            "cp": rss / full_variance + 2 * terms - n,
            "bic": n * np.log(unexplained) + terms * np.log(n),
        }

    def coefficients(self, subset: Subset) -> Floats:
        columns = list(subset.columns)
        reduced = triangle_of(self.triangle[:, [*columns, -1]])
        slopes = np.linalg.solve(reduced[:-1, :-1], reduced[:-1, -1])
        return np.append(self.means[-1] - self.means[columns] @ slopes, slopes)


def best_subsets(
    x: Floats, y: Floats, names: list[str], method: Method, forced: int, largest: int, keep: int
) -> BestSubsets:
    """Search among subsets of up to `largest` columns, which all hold the first `forced`."""
    if len(x) != len(y):
        raise RxError("'x' and 'y' must have the same number of rows")
    if len(y) < len(names) + 2:
        raise RxError(f"{len(y)} rows are too few to compare subsets of {len(names)} predictors")
    if keep < 1 or min(largest, len(names)) <= forced:
        raise RxError("there is no subset to choose", hint="Check nbest, nvmax and force.in.")
    columns = np.column_stack([x, y])
    if not np.isfinite(columns).all():
        raise RxError("the predictors and the response must have no missing or infinite values")
    means = columns.mean(axis=0)
    triangle = triangle_of(columns - means)
    lost = np.abs(np.diag(triangle)) <= _ALIASED * np.linalg.norm(triangle, axis=0)
    if lost[:-1].any():
        name = names[int(lost.argmax())]
        raise RxError(f"{name} follows from the predictors before it", hint="Leave it out.")
    search = Search(triangle, forced, min(largest, len(names)), keep)
    {"exhaustive": search.exhaustive, "forward": search.forward}.get(method, search.backward)()
    return BestSubsets(names, len(y), means, triangle, search.found)

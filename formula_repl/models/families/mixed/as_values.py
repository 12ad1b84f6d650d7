"""A mixed model's variances and predicted effects, as the values that lme4 gives."""

from collections.abc import Sequence

import numpy as np

from formula_repl.models.families.mixed.components import correlations
from formula_repl.models.families.mixed.fit import MixedFit
from formula_repl.values.core import Floats, Vector, doubles, list_of, scalar, strings
from formula_repl.values.frame import Frame
from formula_repl.values.matrix import matrix, shaped


def group_counts(fit: MixedFit) -> Vector:
    counts = fit.matrices.level_counts
    return doubles([*counts.values()], [*counts])


def components_value(fit: MixedFit) -> Vector:
    """What `VarCorr` gives: each term's covariance, with its deviations and correlations."""
    matrices = []
    for part, covariance in zip(fit.matrices.random, fit.covariances, strict=True):
        names, kind = part.names, "vcmat_diag" if part.bar.shape == "diagonal" else "vcmat_us"
        value = matrix(covariance, names, names).with_class(kind, "matrix", "array")
        value = value.with_attr("stddev", doubles(np.sqrt(covariance.diagonal()), names))
        correlation = matrix(correlations(covariance), names, names, nan_is_na=False)
        matrices.append(value.with_attr("correlation", correlation))
    value = list_of(matrices, fit.matrices.term_names).with_attr("sc", scalar(fit.sigma))
    return value.with_class("VarCorr.merMod").with_attr("useSc", scalar(fit.has_residual_variance))


def effects_by_group(fit: MixedFit) -> dict[str, Frame]:
    """A row for each level, and a column for each effect of each of the grouping's terms."""
    frames = {}
    for group, places in fit.matrices.by_group.items():
        parts = [fit.matrices.random[place] for place in places]
        columns = [doubles(row) for place in places for row in fit.optimum.effects[place]]
        names = [name for part in parts for name in part.names]
        frames[group] = Frame(names, columns, strings(parts[0].groups.levels))
    return frames


def conditional_covariances_value(fit: MixedFit, group: str) -> Vector:
    """An array with a matrix for each level, or a list of such for several terms."""
    own = [fit.conditional_covariances[place] for place in fit.matrices.by_group[group]]
    arrays = [shaped(doubles(each.ravel(order="F")), each.shape) for each in own]
    return arrays[0] if len(arrays) == 1 else list_of(arrays)


def with_fixed_effects(
    fit: MixedFit, effects: Frame, varying: Sequence[str], *, others_first: bool
) -> Frame:
    """Each level's coefficients. One of `varying` with no fixed counterpart has a mean of zero."""
    fixed = dict(zip(fit.matrices.names, fit.optimum.beta.tolist(), strict=True))
    others = {name: 0.0 for name in varying if name not in fixed}
    means = others | fixed if others_first else fixed | others
    columns: dict[str, Floats] = {name: np.full(effects.nrow, mean) for name, mean in means.items()}
    for name, column in effects.items():
        columns[name] = columns[name] + column.data
    return Frame(columns, map(doubles, columns.values()), effects.row_labels)

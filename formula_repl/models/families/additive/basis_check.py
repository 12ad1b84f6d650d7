"""Is a smooth's basis large enough? If not, the residuals of neighbouring rows are alike."""

from collections.abc import Iterator

import numpy as np

from formula_repl.formula.frame import ModelFrame
from formula_repl.models.families.additive.smooths import Smooth
from formula_repl.models.meaning import SIGNIFICANCE, Finding
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Floats

_NEIGHBOURS_IN_A_PLANE = 3
# A smooth that uses less than this share of its basis would not use more.
_NEARLY_FULL = 0.8


def basis_table(
    smooths: list[Smooth],
    edf: Floats,
    frame: ModelFrame,
    residuals: Floats,
    most_rows: int = 5000,
    shuffles: int = 400,
) -> Floats:
    """For each smooth: its columns, its edf, the k-index of Wood (2017, 5.9) and its p-value."""
    # Its own random numbers, so that the check gives the same each time and disturbs no script.
    random = np.random.default_rng(0)
    rows = np.sort(random.permutation(frame.nrow)[:most_rows])
    residuals = residuals[rows]
    shuffled = random.permuted(np.tile(residuals, (shuffles, 1)), axis=1)
    table = np.full((len(smooths), 4), np.nan)
    for row, smooth in zip(table, smooths, strict=True):
        row[:2] = len(smooth.axes), edf[smooth.places].sum()
        if smooth.term.kind == "re":
            continue
        points = np.column_stack([as_floats(frame.coded[n])[rows] for n in smooth.term.variables])
        if points.shape[1] == 1:
            order = np.argsort(points[:, 0], kind="stable")
            first, second = order[:-1], order[1:]
        else:
            from scipy.spatial import KDTree

            points /= np.ptp(points, axis=0)
            nearest = KDTree(points).query(points, _NEIGHBOURS_IN_A_PLANE + 1)[1]
            first, second = (
                np.repeat(np.arange(len(rows)), _NEIGHBOURS_IN_A_PLANE),
                np.asarray(nearest)[:, 1:].ravel(),
            )
        found = np.mean((residuals[first] - residuals[second]) ** 2)
        by_chance = np.mean((shuffled[:, first] - shuffled[:, second]) ** 2, axis=1)
        row[2:] = found / 2 / np.mean(residuals**2), np.mean(by_chance < found)
    return table


def basis_findings(
    smooths: list[Smooth], edf: Floats, frame: ModelFrame, residuals: Floats
) -> Iterator[Finding]:
    table = basis_table(smooths, edf, frame, residuals).tolist()
    for smooth, (size, used, _, p_value) in zip(smooths, table, strict=True):
        advice = ""
        if p_value < SIGNIFICANCE and used > _NEARLY_FULL * size:
            advice = "Its residuals still have a pattern. Try a larger k, and see gam.check(fit)."
        elif smooth.term.kind != "re":
            advice = "With 1 it would be a straight line. plot(fit) shows its shape."
        yield Finding(smooth.label, f"uses {used:.3g} of its {size:.0f} degrees of freedom", advice)

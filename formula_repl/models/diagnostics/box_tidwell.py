"""Powers for the predictors of a linear model, by Box and Tidwell (1962).

To first order, b x^p is b x + b (p - 1) x log x. So the coefficient of the added column x log x,
over that of x, says how far p is from 1. The step is then repeated on the transformed predictors.
"""

from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, warn
from formula_repl.values.core import Floats


class BoxTidwell(NamedTuple):
    powers: Floats
    # The tests that each power is 1, and that all are.
    t_values: Floats
    f_value: float
    df_residual: int
    steps: int

    @classmethod
    def of(cls, y: Floats, x: Floats, others: Floats, most_steps: int, tol: float) -> "BoxTidwell":
        """`others` holds the intercept and the columns that are not to be transformed."""
        if not (x > 0).all():
            raise RxError("the predictors to transform must be positive")
        powers, t_values, f_value, df = _step(y, x, others)
        for step in range(1, most_steps + 1):
            before, powers = powers, powers * _step(y, x**powers, others)[0]
            if (abs(powers - before) <= tol * (abs(powers) + tol)).all():
                return cls(powers, t_values, f_value, df, step)
        warn(f"the powers had not settled after {most_steps} steps")
        return cls(powers, t_values, f_value, df, most_steps)


def _step(y: Floats, x: Floats, others: Floats) -> tuple[Floats, Floats, float, int]:
    """The powers that one step gives, the added columns' t and F, and the degrees of freedom."""
    count = x.shape[1]
    columns = np.column_stack([others, x, x * np.log(x)])
    if not np.isfinite(columns).all() or (df := len(y) - columns.shape[1]) < 1:
        raise RxError("the powers cannot be estimated from these rows")
    upper = np.asarray(np.linalg.qr(np.column_stack([columns, y]), mode="r"))
    triangle, effects, sigma = upper[:-1, :-1], upper[:-1, -1], abs(upper[-1, -1]) / np.sqrt(df)
    if (abs(triangle.diagonal()) <= 1e-13 * np.linalg.norm(columns, axis=0)).any():
        raise RxError("the powers cannot be estimated: a column repeats the others")
    slopes = np.linalg.solve(triangle[:-count, :-count], effects[:-count])[-count:]
    inverse = np.linalg.inv(triangle[-count:, -count:])
    added = inverse @ effects[-count:]
    t_values = added / (sigma * np.linalg.norm(inverse, axis=1))
    return 1 + added / slopes, t_values, float(np.mean(effects[-count:] ** 2) / sigma**2), df

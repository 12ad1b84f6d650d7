"""How a series relates to its own past."""

import numpy as np

from formula_repl.numerics.arrays import Floats, Ints


def autocovariances(x: Floats, lags: int) -> Floats:
    """From lag 0 up, about the mean, and all with the divisor n."""
    centred = x - x.mean()
    return np.array([centred[k:] @ centred[: len(x) - k] / len(x) for k in range(lags + 1)])


def autocorrelations(x: Floats, lags: int) -> Floats:
    covariances = autocovariances(x, lags)
    return np.asarray(covariances / covariances[0])


def partial_autocorrelations(x: Floats, lags: int) -> Floats:
    """From lag 1 up, by the Durbin-Levinson recursion."""
    r, weights, partials = autocorrelations(x, lags), np.empty(0), []
    for lag in range(1, lags + 1):
        newest = (r[lag] - weights @ r[lag - 1 : 0 : -1]) / (1 - weights @ r[1:lag])
        weights = np.append(weights - newest * weights[::-1], newest)
        partials.append(newest)
    return np.array(partials)


def within_groups(values: Floats, groups: Ints, longest: int) -> Floats:
    """At each lag from 0, the mean product within groups over the mean square."""
    order = np.argsort(groups, kind="stable")
    values, groups, means = values[order], groups[order], []
    for lag in range(longest + 1):
        is_pair = groups[lag:] == groups[: len(groups) - lag]
        means.append((values[lag:] * values[: len(values) - lag])[is_pair].mean())
    return np.asarray(np.array(means) / means[0])


def moving_sums(columns: Floats, weights: Floats, lead: int, *, circular: bool) -> Floats:
    """The first weight goes on the row `lead` ahead, and the others on the rows before that."""
    room = ((len(weights) - 1 - lead, lead), (0, 0))
    padded = (
        np.pad(columns, room, "wrap") if circular else np.pad(columns, room, constant_values=np.nan)
    )
    return np.column_stack([np.convolve(column, weights, "valid") for column in padded.T])


def recursive_filter(columns: Floats, weights: Floats, before: Floats) -> Floats:
    """`before` has the results ahead of the first row, latest first."""
    from scipy.signal import lfilter, lfiltic

    feedback = np.append(1, -weights)
    states = np.column_stack([lfiltic([1], feedback, own) for own in before.T])
    return np.asarray(lfilter([1], feedback, columns, axis=0, zi=states)[0])

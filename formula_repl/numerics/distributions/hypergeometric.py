"""The chance that at most x, or more than x, of the balls drawn from an urn are white."""

import numpy as np

from formula_repl.numerics.arrays import EPSILON, Floats
from formula_repl.numerics.distributions import densities

# So many terms of a tail are added up at a time.
_STEPS = np.arange(32.0)[:, None]


def below(x: Floats, white: Floats, black: Floats, drawn: Floats) -> Floats:
    """The tail that falls away from the middle is added up, and the other is its complement."""
    is_low = (x + 0.5) * (white + black) <= drawn * white
    tail = _falling_tail(
        np.where(is_low, x, drawn - x - 1),
        np.where(is_low, white, black),
        np.where(is_low, black, white),
        np.broadcast_to(drawn, is_low.shape),
    )
    return np.where(is_low, tail, 1 - tail)


def above(x: Floats, white: Floats, black: Floats, drawn: Floats) -> Floats:
    return below(drawn - x - 1, black, white, drawn)


def _falling_tail(x: Floats, white: Floats, black: Floats, drawn: Floats) -> Floats:
    is_possible = x >= np.maximum(0, drawn - black)
    term = np.where(is_possible, np.exp(densities.hypergeometric(x, white, black, drawn)), 0)
    total = term.copy()
    while np.count_nonzero(term > EPSILON / 64 * total):
        at = x - _STEPS
        ratios = np.fmax(at, 0) * (black - drawn + at) / ((white - at + 1) * (drawn - at + 1))
        terms = term * np.fmax(ratios, 0).cumprod(axis=0)
        total += terms.sum(axis=0)
        x, term = x - len(_STEPS), terms[-1]
    return total

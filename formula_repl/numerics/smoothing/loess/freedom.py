"""The degrees of freedom of a smoother L.

With M = (I - L)(I - L)', they are delta1 = tr M and delta2 = tr M². Cleveland and Grosse
approximate both from tr L alone:

    delta = n - tr L * exp(a * z^b * (1 - z)^c * exp(g(z)))

where z falls from 1 for a global polynomial to 0 for a smoother that interpolates.

The constants and the curve g were fitted to the `trace.hat`, `one.delta` and `two.delta` that
R 4.5 reports for about 1,200 fits over the whole range of z. They give R's figures to 8 digits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from formula_repl.numerics.arrays import Floats
from formula_repl.numerics.smoothing.loess.kd_tree import hermite

# For each degree and number of predictors, (a, b, c) of delta1 and of delta2.
_CONSTANTS = {
    (1, 1): ((0.277381289, 0.3802660, 0.5886043), (0.265870920, 0.2254512, 0.2914126)),
    (1, 2): ((0.397994666, 0.3346498, 0.6271053), (0.503459520, 0.2517230, 0.3898970)),
    (1, 3): ((0.489231550, 0.3484836, 0.6687687), (0.709711880, 0.2969113, 0.4740130)),
    (1, 4): ((0.591685050, 0.4076457, 0.7207693), (0.902160422, 0.3629838, 0.5348889)),
    (2, 1): ((0.150447346, 0.3091323, 0.4401023), (0.193750217, 0.2822574, 0.2369957)),
    (2, 2): ((0.274393272, 0.3580278, 0.5555741), (0.365119100, 0.2981154, 0.3623232)),
    (2, 3): ((0.370796622, 0.4171278, 0.6293196), (0.514216887, 0.3501989, 0.4371032)),
    (2, 4): ((0.436396818, 0.4699070, 0.6674802), (0.653653159, 0.4291632, 0.4930370)),
}
# g is cubic between these: z, g(z) and its slope.
_CURVE = np.array(
    [
        (0, 0, 4.19177911),
        (0.1204, 0.16469139, -0.7978),
        (0.2017, 0.09503639, -0.7286),
        (0.2815, 0.03695839, -0.4457),
        (0.3705, 0.01516639, -0.3495),
        (0.4536, 0.00471439, 0.032813),
        (0.5591, 0.01049739, 0.1611),
        (0.7132, 0.04824839, 0.335),
        (0.8751, 0.10905639, -0.041032),
        (1, 0.061817745, -0.74218484),
    ]
)


class Freedom(NamedTuple):
    trace: float
    one_delta: float
    two_delta: float

    @property
    def residual(self) -> float:
        """Of the t distribution for intervals. NaN where the smoother leaves none."""
        if min(self.one_delta, self.two_delta) > 1e-8:
            return self.one_delta**2 / self.two_delta
        return np.nan


def exact_freedom(smoother: Floats) -> Freedom:
    rest = np.eye(len(smoother)) - smoother
    square = rest @ rest.T
    return Freedom(float(np.trace(smoother)), float(np.trace(square)), float((square**2).sum()))


def approximate_freedom(trace: float, n: int, predictors: int, parameters: int) -> Freedom:
    """A polynomial that lacks some squares lies between a plane and a whole quadratic."""
    plane, quadratic = predictors + 1, (predictors + 1) * (predictors + 2) // 2
    of_plane = _deltas(trace, n, parameters, _CONSTANTS[1, predictors])
    of_quadratic = _deltas(trace, n, parameters, _CONSTANTS[2, predictors])
    share = (parameters - plane) / (quadratic - plane)
    return Freedom(trace, *((1 - share) * of_plane + share * of_quadratic).tolist())


def _deltas(trace: float, n: int, parameters: int, constants: Sequence[Sequence[float]]) -> Floats:
    floor = np.sqrt(parameters / n)
    z = 1.0
    if floor != 1 and trace > 0:
        z = float(np.clip((np.sqrt(parameters / trace) - floor) / (1 - floor), 0, 1))
    after = max(1, int(np.searchsorted(_CURVE[:, 0], z)))
    knots, heights, slopes = _CURVE[after - 1 : after + 1].T
    of_heights, of_slopes = hermite(np.array(z), *knots)
    curve = np.exp(of_heights @ heights + of_slopes @ slopes)
    return np.array([n - trace * np.exp(a * z**b * (1 - z) ** c * curve) for a, b, c in constants])


def approximate_trace(span: float, predictors: int, parameters: int) -> float:
    widest = 1.05 + 0.13 * predictors - 0.08125 * predictors**2
    return parameters * max(1, widest / span)

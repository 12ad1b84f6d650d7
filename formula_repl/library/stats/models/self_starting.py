"""Curves that `nls` can fit with no starting values."""

import numpy as np

from formula_repl.models.families.nonlinear.self_starting import CURVES
from formula_repl.runtime.builtins.converters import Numbers
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.syntax.nodes import Name
from formula_repl.values.coerce import as_floats
from formula_repl.values.core import Vector, doubles_or_na
from formula_repl.values.matrix import matrix


@builtin("SSasymp")
def ss_asymp(context: Context, input: Numbers, Asym: Numbers, R0: Numbers, lrc: Numbers) -> Vector:
    """Asym + (R0 - Asym) * exp(-exp(lrc) * input): from R0 towards Asym.

    > SSasymp(1, 10, 2, 0)
    [1] 7.056964
    """
    return _curve(context, input, Asym, R0, lrc)


@builtin("SSasympOff")
def ss_asympoff(
    context: Context, input: Numbers, Asym: Numbers, lrc: Numbers, c0: Numbers
) -> Vector:
    """Asym * (1 - exp(-exp(lrc) * (input - c0))): from zero at c0 towards Asym.

    > SSasympOff(2, 10, 0, 1)
    [1] 6.321206
    """
    return _curve(context, input, Asym, lrc, c0)


@builtin("SSasympOrig")
def ss_asymporig(context: Context, input: Numbers, Asym: Numbers, lrc: Numbers) -> Vector:
    """Asym * (1 - exp(-exp(lrc) * input)): from the origin towards Asym.

    > SSasympOrig(1, 10, 0)
    [1] 6.321206
    """
    return _curve(context, input, Asym, lrc)


@builtin("SSbiexp")
def ss_biexp(
    context: Context, input: Numbers, A1: Numbers, lrc1: Numbers, A2: Numbers, lrc2: Numbers
) -> Vector:
    """A1 * exp(-exp(lrc1) * input) + A2 * exp(-exp(lrc2) * input): a fast and a slow decay.

    > SSbiexp(0, 3, 1, 2, -1)
    [1] 5
    """
    return _curve(context, input, A1, lrc1, A2, lrc2)


@builtin("SSfol")
def ss_fol(
    context: Context, Dose: Numbers, input: Numbers, lKe: Numbers, lKa: Numbers, lCl: Numbers
) -> Vector:
    """Concentration after a dose, from the logs of elimination, absorption and clearance.

    > SSfol(1, 1, 0, log(2), 0)
    [1] 0.4650883
    """
    return _curve(context, Dose, input, lKe, lKa, lCl)


@builtin("SSfpl")
def ss_fpl(
    context: Context, input: Numbers, A: Numbers, B: Numbers, xmid: Numbers, scal: Numbers
) -> Vector:
    """A + (B - A) / (1 + exp((xmid - input) / scal)): a logistic curve from A to B.

    > SSfpl(3, 2, 10, 3, 1)
    [1] 6
    """
    return _curve(context, input, A, B, xmid, scal)


@builtin("SSgompertz")
def ss_gompertz(context: Context, x: Numbers, Asym: Numbers, b2: Numbers, b3: Numbers) -> Vector:
    """Asym * exp(-b2 * b3^x): Gompertz growth.

    > SSgompertz(1, 10, 2, 0.5)
    [1] 3.678794
    """
    return _curve(context, x, Asym, b2, b3)


@builtin("SSlogis")
def ss_logis(
    context: Context, input: Numbers, Asym: Numbers, xmid: Numbers, scal: Numbers
) -> Vector:
    """Asym / (1 + exp((xmid - input) / scal)): logistic growth.

    > SSlogis(3, 10, 3, 1)
    [1] 5
    """
    return _curve(context, input, Asym, xmid, scal)


@builtin("SSmicmen")
def ss_micmen(context: Context, input: Numbers, Vm: Numbers, K: Numbers) -> Vector:
    """Vm * input / (K + input): Michaelis-Menten saturation.

    > SSmicmen(1, 3, 4)
    [1] 0.6
    """
    return _curve(context, input, Vm, K)


@builtin("SSweibull")
def ss_weibull(
    context: Context, x: Numbers, Asym: Numbers, Drop: Numbers, lrc: Numbers, pwr: Numbers
) -> Vector:
    """Asym - Drop * exp(-exp(lrc) * x^pwr): Weibull growth.

    > SSweibull(1, 10, 8, 0, 2)
    [1] 7.056964
    """
    return _curve(context, x, Asym, Drop, lrc, pwr)


def _curve(context: Context, *arguments: Vector) -> Vector:
    """Parameters that are given by name also get their derivatives, as "gradient"."""
    curve, size = CURVES[context.name], max(map(len, arguments))
    numbers = [
        np.resize(as_floats(own), size if all(map(len, arguments)) else 0) for own in arguments
    ]
    values = doubles_or_na(curve.value(*numbers))
    nodes = [context.code_of(name) for name in curve.parameters]
    names = [node.name for node in nodes if isinstance(node, Name)]
    if len(names) < len(nodes):
        return values
    gradient = curve.gradient(numbers[: len(curve.inputs)], numbers[len(curve.inputs) :])
    return values.with_attr("gradient", matrix(gradient, None, names))

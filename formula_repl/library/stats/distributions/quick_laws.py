"""Quick routes for the d, p and q functions, as likelihoods and samplers call them."""

import inspect
import math
from collections.abc import Callable, Sequence
from inspect import Parameter

from formula_repl.numerics.arrays import Floats, has_nan, least
from formula_repl.numerics.distributions import laws
from formula_repl.numerics.distributions.cases import single
from formula_repl.numerics.distributions.law import Law
from formula_repl.runtime.evaluator import QuickRoute
from formula_repl.values.core import Vector
from formula_repl.values.held import Held, bare, is_doubles, plain_numbers

# Takes the parameters as R's functions do, and gives those of the law, or None to decline.
Spelling = Callable[..., Sequence[Floats] | None]
_NUMBERS = float, int


class Routes:
    def __init__(self, law: Law, spelling: Spelling) -> None:
        self.density = _route(law.usual_density, "x", spelling, log=False)
        self.probability = _route(
            law.usual_probability, "q", spelling, lower_tail=True, log_p=False
        )
        self.quantile = _route(law.usual_quantile, "p", spelling, lower_tail=True, log_p=False)


def _route(
    usual: Callable[..., Floats | None], point: str, spelling: Spelling, **flags: bool
) -> QuickRoute:
    kind = Parameter.POSITIONAL_OR_KEYWORD
    numbers = [Parameter(point, kind), *inspect.signature(spelling).parameters.values()]
    formals = numbers + [Parameter(name, kind, default=flag) for name, flag in flags.items()]
    defaults, count = [formal.default for formal in formals], len(numbers)
    places = {formal.name: place for place, formal in enumerate(formals)}

    def route(*unnamed: Held, **named: Held) -> Held | None:
        given = [*unnamed, *defaults[len(unnamed) :]]
        for name in named:
            given[places[name]] = named[name]
        if type(given[count]) is not bool or type(given[-1]) is not bool:
            return None
        # The first of the longest gives the attributes.
        longest = given[0]
        for place in range(count):
            if type(x := given[place]) is float or type(x) is int:
                given[place] = single(x)
            elif x is not None:
                if (data := plain_numbers(x)) is None or not len(data):
                    return None
                if len(data) == 1:
                    given[place] = single(data[0])
                    continue
                if type(longest) is not Vector or len(longest.data) == 1:
                    longest = x
                elif len(longest.data) != len(data):
                    return None
                given[place] = data.astype(float, copy=False)
        if (parameters := spelling(*given[1:count])) is None:
            return None
        if (result := usual(given[0], parameters, *given[count:])) is None:
            return None
        if type(longest) is not Vector:
            return float(result) if result == result else None
        result = result.reshape(-1)
        return None if math.isnan(least(result)) else Vector("double", result, None, longest.attrs)

    vars(route)["__signature__"] = inspect.Signature(formals)
    return route


def _gamma(
    shape: Floats, rate: Floats | None = None, scale: Floats | None = None
) -> Sequence[Floats] | None:
    if rate is None:
        return shape, single(1) if scale is None else scale
    return (shape, 1.0 / rate) if scale is None else None


def _negative_binomial(
    size: Floats, prob: Floats | None = None, mu: Floats | None = None
) -> Sequence[Floats] | None:
    if mu is None:
        return None if prob is None else (size, prob)
    return (size, size / (size + mu)) if prob is None else None


NORMAL = Routes(laws.NORMAL, lambda mean=0, sd=1: (mean, sd))
LOG_NORMAL = Routes(laws.LOG_NORMAL, lambda meanlog=0, sdlog=1: (meanlog, sdlog))
LOGISTIC = Routes(laws.LOGISTIC, lambda location=0, scale=1: (location, scale))
CAUCHY = Routes(laws.CAUCHY, lambda location=0, scale=1: (location, scale))
UNIFORM = Routes(laws.UNIFORM, lambda min=0, max=1: (min, max))
EXPONENTIAL = Routes(laws.EXPONENTIAL, lambda rate=1: (rate,))
WEIBULL = Routes(laws.WEIBULL, lambda shape, scale=1: (shape, scale))
GAMMA = Routes(laws.GAMMA, _gamma)
BETA = Routes(laws.BETA, lambda shape1, shape2, ncp=None: (shape1, shape2) if ncp is None else None)
STUDENT = Routes(laws.STUDENT, lambda df, ncp=None: (df,) if ncp is None else None)
CHI_SQUARED = Routes(laws.CHI_SQUARED, lambda df, ncp=None: (df,) if ncp is None else None)
FISHER = Routes(laws.FISHER, lambda df1, df2, ncp=None: (df1, df2) if ncp is None else None)
BINOMIAL = Routes(laws.BINOMIAL, lambda size, prob: (size, prob))
POISSON = Routes(laws.POISSON, lambda lambda_: (lambda_,))
GEOMETRIC = Routes(laws.GEOMETRIC, lambda prob: (prob,))
NEGATIVE_BINOMIAL = Routes(laws.NEGATIVE_BINOMIAL, _negative_binomial)


def normal_density(x: Held, mean: Held = 0, sd: Held = 1, log: Held = False) -> Held | None:
    """Most likelihoods and priors are normal, and with single parameters have little to check."""
    are_single = type(mean) in _NUMBERS and type(sd) in _NUMBERS and type(log) is bool
    if not (are_single and math.isfinite(mean) and 0 < sd < math.inf):
        return NORMAL.density(x, mean, sd, log)
    if type(x) in _NUMBERS:
        return float(laws.NORMAL.inner_density(x, (mean, sd), log)) if math.isfinite(x) else None
    if not is_doubles(x) or has_nan(result := laws.NORMAL.inner_density(x.data, (mean, sd), log)):
        return NORMAL.density(x, mean, sd, log)
    return bare(Vector("double", result, None, x.attrs))

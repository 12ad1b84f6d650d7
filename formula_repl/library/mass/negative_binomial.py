"""Regression for counts that vary more than Poisson ones."""

from formula_repl.errors import RxError
from formula_repl.library.stats.models.families import with_link
from formula_repl.models.family_values import family_record
from formula_repl.numerics.solver.families import POISSON, NegativeBinomial
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.environment import Promise
from formula_repl.values.record import Record


@builtin("negative.binomial")
def negative_binomial(theta: float, link: Promise | None = None) -> Record:
    """The family of counts whose variance is mu + mu^2 / theta, for a theta that is known.

    > negative.binomial(2)$variance(4)
    [1] 12
    """
    if not theta > 0:
        raise RxError("'theta' must be above zero")
    return family_record(with_link(NegativeBinomial(POISSON.link, theta), link))

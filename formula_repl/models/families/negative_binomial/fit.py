"""The negative binomial regression, whose theta is estimated with its coefficients."""

import math
from dataclasses import dataclass
from typing import ClassVar

from formula_repl.errors import RxError, advise, warn
from formula_repl.lazy import cached_property
from formula_repl.models.families.glm.fit import GlmFit
from formula_repl.models.family_values import family_record
from formula_repl.models.likelihood import Criterion, LogLikelihood
from formula_repl.models.meaning import Finding
from formula_repl.numerics.likelihoods.negative_binomial import (
    NO_OVERDISPERSION,
    Theta,
    fit_jointly,
)
from formula_repl.numerics.solver.families import NegativeBinomial, is_whole
from formula_repl.numerics.solver.irls import irls
from formula_repl.syntax.nodes import Arg, Call, Constant, Name, Node
from formula_repl.values.record import Part, Record


@dataclass(frozen=True)
class NegativeBinomialFit(GlmFit):
    """As in R, the standard errors and the tests of one fit take theta as known."""

    description: ClassVar[str] = "a fit from glm.nb()"
    holds_a_parameter = True

    theta: Theta

    @property
    def classes(self) -> tuple[str, ...]:
        return "negbin", "glm", "lm"

    @cached_property
    def log_likelihood(self) -> LogLikelihood:
        value = self.family.log_likelihood(self.problem.observed, self.fitted, self.deviance)
        return LogLikelihood(value, self.rank + 1, self.frame.nrow)

    def criterion(self, criterion: Criterion) -> tuple[float, float]:
        """R leaves theta out of this count."""
        count = self.frame.nrow - self.df_residual
        return count, criterion.k * count - 2 * self.log_likelihood.value

    def findings(self) -> list[Finding]:
        theta, error = self.theta
        if theta == math.inf:
            finding = Finding("Theta", "infinite", "The counts vary no more than Poisson ones do.")
        else:
            variance = f"A count of mean m has variance m + m^2 / {theta:.4g}."
            finding = Finding("Theta", f"{theta:.4g} (standard error {error:.3g})", variance)
        return [*super().findings(), finding]

    @property
    def family_value(self) -> Record:
        """As `negative.binomial` makes it, so that a glm with it estimates a dispersion."""
        return family_record(NegativeBinomial(self.link, self.theta.value))

    @property
    def further_parts(self) -> dict[str, Part]:
        return {
            "family": lambda: self.family_value,
            "theta": self.theta.value,
            "SE.theta": self.theta.standard_error,
            "twologlik": lambda: 2 * self.log_likelihood.value,
        }


def with_estimated_theta(poisson: GlmFit) -> NegativeBinomialFit:
    """`poisson` is the fit with an infinite theta."""
    name, y = poisson.response_label, poisson.response
    if not (y * poisson.prior_weights).any():
        raise RxError(f"'{name}' is zero in every row, so there are no counts to model")
    if not is_whole(y, 1e-7):
        hint = "for a rate, model the count and add offset(log(exposure))"
        warn(f"'{name}' has values that are not whole numbers: {hint}")
    joint = fit_jointly(poisson.design, poisson.problem, poisson.iterated.point)
    if joint.theta is NO_OVERDISPERSION:
        advise(
            f"theta is infinite, since '{name}' varies no more than Poisson counts do:"
            " this is the Poisson fit"
        )
    if not joint.converged:
        warn("alternation limit reached")
    # One step of scoring gives the expected information that a glm's errors come from.
    iterated = irls(poisson.design, joint.problem, joint.point.eta, joint.point.coefficients)
    call = _stating(poisson.call, joint.theta.value, poisson.link.name)
    solved = poisson.recipe, iterated.solution, poisson.tol, joint.problem, iterated
    return NegativeBinomialFit(call, poisson.frame, *solved, {}, joint.theta)


def _stating(call: Call, theta: float, link: str) -> Call:
    """R writes the estimate and the link into the call."""
    stated: dict[str, Node] = {"init.theta": Constant(float(f"{theta:.10g}")), "link": Name(link)}
    args = [Arg(name, stated.pop(name or "", node)) for name, node in call.args]
    return Call(call.function, (*args, *(Arg(name, node) for name, node in stated.items())))

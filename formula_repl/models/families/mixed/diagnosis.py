"""What is refused before a mixed model is fitted, and what is said about it afterwards."""

from collections.abc import Collection

import numpy as np

from formula_repl.errors import RxError, advise, listing
from formula_repl.formula.frame import ModelFrame
from formula_repl.formula.recipe import Recipe
from formula_repl.models.families.mixed.design import MixedDesign, RandomPart
from formula_repl.syntax.deparse import deparse
from formula_repl.values.core import Floats

SINGULAR_MESSAGE = "boundary (singular) fit: see help('isSingular')"


def check_groups(design: MixedDesign, *, has_scale: bool, ignored: Collection[str] = ()) -> None:
    """`ignored` names checks as `lmerControl` does. A scale is a residual variance."""
    rows = design.frame.nrow
    for part in design.random:
        levels, span = len(part.groups.levels), part.bar.group[0].span
        effects = levels * len(part.names)
        if levels < 2 and "check.nlev.gtr.1" not in ignored:
            hint = f"In the rows used, {part.name} is always {part.groups.levels[0]}."
            raise RxError("grouping factors must have > 1 sampled level", span, hint=hint)
        if has_scale and levels >= rows and "check.nobs.vs.nlev" not in ignored:
            raise RxError(
                "number of levels of each grouping factor must be < number of observations"
                f" (problems: {part.name})",
                span,
                hint=f"With a level for each row, {part.bar.text} repeats the residual.",
            )
        if (
            effects > rows - has_scale
            and len(part.names) > 1
            and "check.nobs.vs.nRE" not in ignored
        ):
            raise RxError(
                f"number of observations (={rows}) <= number of random effects (={effects})"
                f" for term {part.bar.text}; the random-effects parameters and the residual"
                " variance (or scale parameter) are probably unidentifiable",
                span,
                hint=f"Give each level more rows than effects, or use (1 | {part.name}).",
            )


def dropped_message(design: MixedDesign) -> str:
    count = len(design.dropped)
    what = "1 column / coefficient" if count == 1 else f"{count} columns / coefficients"
    return f"fixed-effect model matrix is rank deficient so dropping {what}"


def advise_on_groups(design: MixedDesign) -> None:
    """Terms whose variances the data cannot tell apart from something else."""
    for place, part in enumerate(design.random):
        for other in design.random[:place]:
            if _are_same_groups(part, other):
                _advise_on_overlap(other, part)
        if "(Intercept)" in part.names:
            _advise_on_fixed_twin(part, design.recipe)
        if "(Intercept)" in part.names and len(part.names) > 1:
            columns = zip(part.names[1:], part.columns(design.frame)[1:], strict=True)
            if still := [name for name, column in columns if part.groups.holds_constant(column)]:
                advise(
                    f"{listing(still, 3)} never changes within a level of {part.name}, so no level"
                    f" has a slope of its own for {part.bar.text} to describe; leave it out there"
                )


def _advise_on_overlap(first: RandomPart, second: RandomPart) -> None:
    if shared := [name for name in first.names if name in second.names]:
        advise(
            f"{first.bar.text} and {second.bar.text} give the same groups an effect of"
            f" {shared[0]} twice, so only the sum of its two variances is estimated"
        )
    elif first.names == ["(Intercept)"] and any(
        len(term) == 1 and term[0] in second.recipe.categoricals
        for term in second.recipe.terms.terms
    ):
        advise(
            f"{second.bar.text} has a correlated effect for every level of its factor, which makes"
            f" {first.bar.text} redundant; || cannot split a factor, but diag(f | g) can"
        )


def _advise_on_fixed_twin(part: RandomPart, recipe: Recipe) -> None:
    variables = {deparse(variable) for variable in part.bar.group}
    for term in recipe.terms.terms:
        is_group = variables == {recipe.terms.variable_labels[variable] for variable in term}
        if is_group and all(variable in recipe.categoricals for variable in term):
            advise(
                f"{part.name} is both a fixed factor and the grouping in {part.bar.text}, which"
                " leaves that intercept nothing to explain: use it in one way or the other"
            )


def _are_same_groups(first: RandomPart, second: RandomPart) -> bool:
    if len(first.groups.levels) != len(second.groups.levels):
        return False
    partner = np.empty(len(first.groups.levels), dtype=np.int64)
    partner[first.groups.codes] = second.groups.codes
    return bool((partner[first.groups.codes] == second.groups.codes).all())


def singularity(
    part: RandomPart, frame: ModelFrame, rank: int, covariance: Floats, zero: float
) -> str:
    """What is at fault in a term that varies in only `rank` directions, and what to try."""
    names, start = part.names, f"In {part.bar.text},"
    if not rank:
        what = "its variance is" if len(names) == 1 else "its variances are all"
        return f"{start} {what} estimated as zero. Leaving it out changes no estimate."
    sizes = np.sqrt(covariance.diagonal() * (part.columns(frame) ** 2).mean(axis=1))
    if sizes.min() <= zero:
        name = names[sizes.argmin()]
        return f"{start} the variance of {name} is estimated as zero. Try leaving it out."
    if len(names) == 2:
        pair, value = " and ".join(names), "+1" if covariance[0, 1] > 0 else "-1"
        return f"{start} {pair} have a correlation of {value}. Try {_simpler(part)}."
    directions = f"{rank} direction{'s' * (rank > 1)}"
    return f"{start} the {len(names)} effects vary in only {directions}. Try {_simpler(part)}."


def _simpler(part: RandomPart) -> str:
    left = deparse(part.bar.left)
    uncorrelated = (
        f"diag({left} | {part.name})" if part.recipe.categoricals else f"({left} || {part.name})"
    )
    return f"{uncorrelated}, which has no correlations, or fewer slopes"

"""The variances of a fit's random effects."""

from typing import NamedTuple


class Component(NamedTuple):
    """One variance or covariance. The residual's has no `first`, and a variance no `second`."""

    group: str
    first: str | None
    second: str | None
    covariance: float
    # The standard deviation, or the correlation.
    value: float


class RandomEffects(NamedTuple):
    components: list[Component]
    # How many levels each grouping has.
    level_counts: dict[str, int]

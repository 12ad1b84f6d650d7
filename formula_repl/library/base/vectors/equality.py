"""Comparing whole values, exactly or nearly."""

from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Value
from formula_repl.values.held import boxed
from formula_repl.values.likeness import Comparison, are_identical


@builtin("identical", quick=lambda x, y: are_identical(boxed(x), boxed(y)))
def identical(x: Value, y: Value) -> bool:
    """Are the two exactly the same, in type and attributes too?

    > identical(1L, 1)
    [1] FALSE
    """
    return are_identical(x, y)


@builtin("all.equal", "all.equal.default", "all.equal.numeric", generic=True)
def all_equal(
    target: Value,
    current: Value,
    tolerance: float = 2**-26,
    scale: float | None = None,
    *,
    check_attributes: bool = True,
    check_names: bool = True,
) -> list[str] | bool:
    """TRUE if the two agree but for rounding, or else how they differ. Test it with `isTRUE`.

    > all.equal(0.1 + 0.2, 0.3)
    [1] TRUE
    > all.equal(100, 101)
    [1] "Mean relative difference: 0.01"
    """
    rules = Comparison(tolerance, scale, check_attributes, check_names)
    return rules.differences(target, current) or True

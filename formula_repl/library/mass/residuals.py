"""Scaled residuals under their names in MASS."""

from formula_repl.library.stats.diagnostics.influence import by_row
from formula_repl.models.diagnostics.influence import Influence
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.values.core import Vector


@builtin("stdres")
def stdres(object: LinearFit) -> Vector:
    """A linear fit's residuals over their standard errors, as `rstandard` gives them.

    > stdres(lm(dist ~ speed, cars))[49]
         49
    2.91906
    """
    influence = Influence(object)
    return by_row(influence, influence.standardised())


@builtin("studres")
def studres(object: LinearFit) -> Vector:
    """Each residual over a standard error from the other rows, as `rstudent` gives it.

    > studres(lm(dist ~ speed, cars))[49]
          49
    3.184993
    """
    influence = Influence(object)
    return by_row(influence, influence.studentised)

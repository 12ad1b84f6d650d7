"""R's pictures of a fit as matplotlib figures."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from formula_repl.api.warning import as_python_warnings
from formula_repl.io.pandas.from_python import from_python
from formula_repl.library.catalogue import Library
from formula_repl.models.regression import Regression
from formula_repl.plotting.devices.screen import Screen
from formula_repl.runtime.console import Console
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.syntax.parser import parse
from formula_repl.values.core import Value

_USUAL_PLOTS = 4


class _KeepingScreen(Screen):
    size = (9.0, 7.0)

    def __init__(self) -> None:
        self.figures: list[Figure] = []

    def show(self, figure: Figure) -> None:
        self.figures.append(figure)


def diagnostic_figure(fit: Value, which: int | Sequence[int] | None) -> Figure:
    """Drawn in a session of its own, so that no device of the caller's is disturbed."""
    interpreter = Interpreter(Library(), Console(screen := _KeepingScreen()))
    interpreter.workspace.set("fit", fit)
    interpreter.workspace.set("which", chosen := from_python(which))
    count = len(chosen) or (_USUAL_PLOTS if Regression.behind(fit) else 1)
    layout = f"par(mfrow = c({(count + 1) // 2}, {min(count, 2)}))"
    drawing = "plot(fit)" if which is None else "plot(fit, which = which)"
    with as_python_warnings(interpreter):
        interpreter.run(parse(f"{layout}; {drawing}"))
        interpreter.close()
    return screen.figures[0]

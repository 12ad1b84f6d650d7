"""A fitted model as Python code sees it. Each method runs the R function of the same name."""

from __future__ import annotations

from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any, Self, cast

from formula_repl.digits import format_number
from formula_repl.errors import RxError
from formula_repl.models.protocol import Model
from formula_repl.runtime.console import Console, captured_output
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.values.core import Value
from formula_repl.values.extract import member
from formula_repl.values.record import Record

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


class Text(str):
    """Text that shows as itself at a Python prompt."""

    def __repr__(self) -> str:
        return str(self)


class Result:
    """An R value that prints as it does in R, and gives its parts by `result["name"]`."""

    def __init__(self, interpreter: Interpreter, value: Value) -> None:
        self._interpreter = interpreter
        self._value = value

    def __repr__(self) -> str:
        return self._printed("print")

    def __getitem__(self, name: str) -> Any:
        if name not in (getattr(self._value, "names", None) or ()):
            raise KeyError(name)
        with self._interpreter.running():
            return export(self._interpreter, member(self._value, name))

    def __copy__(self) -> Self:
        """A result never changes, so it is its own copy."""
        return self

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the bytes that `saveRDS` writes, and the index of the data."""
        from formula_repl.io.rds.files import object_bytes
        from formula_repl.library.storing import SessionHost

        host = SessionHost(self._interpreter, origins=[])
        with self._interpreter.running():
            return _unpickle, (object_bytes(self._value, host), host.origins)

    def to_value(self) -> Value:
        return self._value

    def _run(self, function: str, /, *args: Any, **named: Any) -> Value:
        from formula_repl.io.pandas.from_python import from_python

        with self._interpreter.running() as context:
            values = {name: from_python(thing) for name, thing in named.items()}
            return context.call(function, self._value, *map(from_python, args), **values)

    def _printed(self, function: str) -> str:
        with captured_output(self._interpreter) as pieces:
            self._run(function)
        return "".join(pieces)

    def _get(self, function: str, /, *args: Any, **named: Any) -> Any:
        return export(self._interpreter, self._run(function, *args, **named))


class Summary(Result):
    """What `summary` gives for a fit."""

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, standard errors, test statistics and p-values."""
        table: pd.DataFrame = self["coefficients"]
        return table

    def _repr_html_(self) -> str:
        before, _, table_onwards = repr(self).partition("Coefficients:")
        after = table_onwards.partition("\n\n")[2]
        return _html(before, self.coefficients.reindex(self["aliased"].index), after)


class Fit(Result):
    """A fitted model."""

    @property
    def coefficients(self) -> pd.Series[float]:
        """By name, with NaN for one that is aliased. For a mixed model, the fixed effects."""
        with self._interpreter.running():
            if member(self._value, "coefficients").type_name != "double":
                import pandas as pd

                estimates = cast(Model, Model.behind(self._value)).estimates
                return pd.Series(estimates.values, estimates.names)
        return self._series("coef")

    @property
    def residuals(self) -> pd.Series[float]:
        """On the index of the rows that were fitted."""
        return self._series("residuals")

    @property
    def fitted(self) -> pd.Series[float]:
        return self._series("fitted")

    @property
    def r_squared(self) -> float:
        with self._interpreter.running():
            fit = cast(Model, Model.behind(self._value))
            found = fit.measures().get("r.squared")
        if not isinstance(found, float):
            raise RxError(f"{fit.description} has no R-squared")
        return found

    @property
    def sigma(self) -> float:
        """The residual standard error, whose divisor is n - p."""
        return float(self._get("sigma"))

    def summary(self) -> Summary:
        return Summary(self._interpreter, self._run("summary"))

    def predict(self, newdata: pd.DataFrame | None = None, **arguments: Any) -> Any:
        """Predict for a frame, or for predictors given by name, with R's other arguments.

        Gives a Series; with `interval=`, a DataFrame; with `se_fit=True`, a dict.
        """
        if "se_fit" in arguments:
            arguments["se.fit"] = arguments.pop("se_fit")
        return self._get("predict", *([] if newdata is None else [newdata]), **arguments)

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        limits = self._get("confint", level=level)
        # R drops the table to a vector for a glm with one coefficient.
        is_table = limits.ndim == 2
        table: pd.DataFrame = limits if is_table else limits.to_frame(self.coefficients.index[0]).T
        return table

    def anova(self, *others: Fit, test: str | None = None) -> pd.DataFrame:
        """The sequential table of this fit's terms, or the comparison with larger fits."""
        table: pd.DataFrame = self._get("anova", *others, **({"test": test} if test else {}))
        return table

    @property
    def sse(self) -> float:
        """The sum of squared residuals."""
        return float(self._get("sse"))

    @property
    def ssr(self) -> float:
        """The regression sum of squares."""
        return float(self._get("ssr"))

    @property
    def ssto(self) -> float:
        """The total sum of squares."""
        return float(self._get("ssto"))

    def mse(self, newdata: pd.DataFrame | None = None) -> float:
        """The mean squared error, with divisor n, on the fitted rows or on new ones."""
        return float(self._get("mse", newdata))

    def rmse(self, newdata: pd.DataFrame | None = None) -> float:
        return float(self._get("rmse", newdata))

    def explain(self) -> Text:
        """Each measure worked out with this fit's numbers, and two checks of the residuals."""
        return Text(self._printed("explain"))

    def compare(self, *others: Fit) -> pd.DataFrame:
        """This fit and others of the same rows, a row each."""
        table: pd.DataFrame = self._get("compare", *others)
        return table

    def plot(self, view: str = "fit") -> Figure:
        """One of "fit", "residuals", "sse", "ssr", "ssto", "r2" and "mse", as a figure."""
        from formula_repl.library.teaching.pictures import view_figure

        with self._interpreter.running() as context:
            return view_figure(context, self._value, view)

    def _repr_html_(self) -> str:
        return _html(
            repr(self).partition("Coefficients:")[0], self.coefficients.to_frame("Estimate")
        )

    def _series(self, function: str) -> pd.Series[float]:
        series: pd.Series[float] = self._get(function)
        return series


def _unpickle(raw: bytes, origins: list[Any]) -> Any:
    from formula_repl.io.rds.files import read_object
    from formula_repl.io.rds.host import Unusable
    from formula_repl.library.catalogue import Library
    from formula_repl.library.storing import SessionHost

    interpreter = Interpreter(Library(), Console())
    with interpreter.running():
        value = read_object(raw, "the pickle", SessionHost(interpreter, origins))
        if isinstance(value, Unusable):
            raise value.error("the pickle holds")
        return export(interpreter, value)


# A pickle names the package and not this module, so that it outlives a move.
_unpickle.__module__ = "formula_repl"


def _html(before: str, table: pd.DataFrame, after: str = "") -> str:
    cells = table.to_html(float_format=partial(format_number, digits=4), na_rep="NA", border=0)
    return f"<pre>{escape(before.strip())}</pre>\n{cells}\n<pre>{escape(after.strip())}</pre>"


def export(interpreter: Interpreter, value: Value) -> Any:
    """An R value as the Python API hands it out."""
    from formula_repl.io.pandas.to_python import to_python

    if isinstance(value, Record) and Model.behind(value):
        return Fit(interpreter, value)
    if isinstance(value, Record) and "".join(value.classes[:1]).startswith("summary."):
        return Summary(interpreter, value)
    return to_python(value, lambda part: export(interpreter, part))

"""A fitted model as Python code sees it. Each method runs the R function of the same name."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from html import escape
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

import numpy as np

from formula_repl.api.calling import call_r
from formula_repl.api.habits import FIT_ATTRIBUTES
from formula_repl.digits import format_number
from formula_repl.errors import RxError
from formula_repl.formula.new_rows import row_inputs
from formula_repl.models.protocol import Model
from formula_repl.runtime.console import Console, captured_output
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.values.coerce import describe
from formula_repl.values.core import NULL, Value, Vector
from formula_repl.values.extract import member
from formula_repl.values.frame import Frame, RowNumbers, as_row_labels, is_frame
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
        return call_r(self._interpreter, function, self._value, *args, **named)

    def _frame(self, function: str, /, *args: Any, **named: Any) -> pd.DataFrame:
        found = Result(self._interpreter, self._run(function, *args, **named))
        table: pd.DataFrame = found._get("as.data.frame")
        return table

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
        # mgcv's name for the table is its own.
        names = cast(Record, self._value).names or ()
        table: pd.DataFrame = self["p.table" if "p.table" in names else "coefficients"]
        return table

    def _repr_html_(self) -> str | None:
        """With None, as for a summary laid out otherwise than lm's, Jupyter shows the text."""
        if "aliased" not in (cast(Record, self._value).names or ()):
            return None
        before, _, table_onwards = repr(self).partition("Coefficients:")
        after = table_onwards.partition("\n\n")[2]
        return _html(before, self.coefficients.reindex(self["aliased"].index), after)


class Fit(Result):
    """A fitted model."""

    def __getattr__(self, name: str) -> NoReturn:
        hint = f": ours is {FIT_ATTRIBUTES[name]}" if name in FIT_ATTRIBUTES else ""
        raise AttributeError(f"a Fit has no attribute '{name}'{hint}", name=name, obj=self)

    @property
    def _model(self) -> Model:
        return cast(Model, Model.behind(self._value))

    @property
    def coefficients(self) -> pd.Series[float]:
        """By name, with NaN for one that is aliased. For a mixed model, the fixed effects."""
        import pandas as pd

        with self._interpreter.running():
            estimates = self._model.coefficient_estimates
        return pd.Series(estimates.values, estimates.names, copy=True)

    @property
    def nobs(self) -> int:
        return int(self._get("nobs"))

    @property
    def aic(self) -> float:
        return float(self._get("AIC"))

    @property
    def bic(self) -> float:
        return float(self._get("BIC"))

    def vcov(self, kind: str | None = None, *, cluster: Any = None) -> pd.DataFrame:
        """The covariances of the coefficients: the fit's own, a `kind` such as "HC3", or clustered.

        `cluster` names one column of the data or several, or has a value for each fitted row.
        """
        return cast("pd.DataFrame", export(self._interpreter, self._covariance(kind, cluster)))

    def tidy(
        self,
        *,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        vcov: str | pd.DataFrame | None = None,
        cluster: Any = None,
    ) -> pd.DataFrame:
        """A row for each coefficient, with broom's columns, under any errors that `vcov` takes."""
        from formula_repl.api.covariance import chooses_errors, clusters

        options = {"conf.int": conf_int, "conf.level": conf_level, "exponentiate": exponentiate}
        if vcov is None and cluster is None:
            return self._frame("tidy", **options)
        if chooses_errors(self._interpreter, self._value) and not hasattr(vcov, "shape"):
            return self._frame("tidy", **options, vcov=vcov, cluster=clusters(self._value, cluster))
        tests = self._run("coeftest", self._covariance(vcov, cluster))
        return Result(self._interpreter, tests)._frame("tidy", **options)

    def glance(self) -> pd.DataFrame:
        """One row of measures of the whole fit, with broom's columns."""
        return self._frame("glance")

    def update(self, formula: str) -> Fit:
        """Fit again with a changed formula, in which a dot stands for what was there."""
        from formula_repl.api.arguments import formula_code

        return Fit(self._interpreter, self._run("update", formula_code(formula)))

    def marginal_means(
        self,
        variables: str | Sequence[str],
        *,
        by: str | Sequence[str] | None = None,
        **arguments: Any,
    ) -> pd.DataFrame:
        """The adjusted mean at each level of some factors, from `emmeans` with its arguments."""
        return self._frame("emmeans", variables, by=by, **arguments)

    def marginal_effects(
        self,
        variables: str | Sequence[str] | None = None,
        *,
        vcov: str | pd.DataFrame | None = None,
        cluster: Any = None,
        **arguments: Any,
    ) -> pd.DataFrame:
        """Each predictor's average slope in the response's units, from `avg_slopes`."""
        chosen = None if vcov is None and cluster is None else self._covariance(vcov, cluster)
        return self._frame("avg_slopes", variables=variables, vcov=chosen, **arguments)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the file that `saveRDS` does. `load` reads it back."""
        self._run("saveRDS", fspath(path))

    def _covariance(self, kind: str | pd.DataFrame | None, cluster: Any) -> Value:
        from formula_repl.api.covariance import covariance

        return covariance(self._interpreter, self._value, kind, cluster)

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
            found = self._model.measures().get("r.squared")
        if not isinstance(found, float):
            raise RxError(f"{self._model.description} has no R-squared", hint="See glance().")
        return found

    @property
    def sigma(self) -> float:
        """The residual standard error, whose divisor is n - p."""
        return float(self._get("sigma"))

    def summary(self) -> Summary:
        return Summary(self._interpreter, self._run("summary"))

    def predict(self, newdata: Any = None, **arguments: Any) -> Any:
        """Predict for a frame, or for predictors given by name, with R's other arguments.

        Gives a Series; with `interval=`, a DataFrame; with `se_fit=True`, a dict. As in R, a glm
        predicts on the scale of its link unless `type="response"`.
        """
        from formula_repl.io.pandas.from_python import from_python

        for name in arguments.keys() & {"se_fit", "re_form", "allow_new_levels"}:
            arguments[name.replace("_", ".")] = arguments.pop(name)
        if newdata is None and arguments.keys().isdisjoint(row_inputs(self._model.frame)):
            return self._by_row(self._run("predict", **arguments), self._row_labels)
        given = [] if newdata is None else [from_python(newdata)]
        found = self._run("predict", *given, **arguments)
        labels = Frame.from_value(given[0]).row_labels if given and is_frame(given[0]) else None
        return self._by_row(found, labels or as_row_labels(RowNumbers(len(found))))

    def confint(self, level: float = 0.95) -> pd.DataFrame:
        from formula_repl.library.stats.models.confint import interval_matrix

        limits = self._get("confint", level=level)
        if limits.ndim == 2:
            return cast("pd.DataFrame", limits)
        # R gives a vector for one coefficient, and a layer for each category of a multinomial fit.
        cells = np.reshape(np.transpose(limits, (2, 0, 1)) if limits.ndim == 3 else limits, (-1, 2))
        table = interval_matrix(cells[:, 0], cells[:, 1], [*self.coefficients.index], level)
        return cast("pd.DataFrame", export(self._interpreter, table))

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
        """What each coefficient means in the data's units, and the checks that suit the fit."""
        return Text(self._printed("explain"))

    def compare(self, *others: Fit) -> pd.DataFrame:
        """This fit and others of the same rows, a row each."""
        table: pd.DataFrame = self._get("compare", *others)
        return table

    def plot(self, view: str | None = None) -> Figure:
        """A figure of any fit's "effects", which is the default, or "coefficients".

        A fit from `lm` also has "fit", its default, "residuals", "sse", "ssr", "ssto", "r2", "mse".
        """
        from formula_repl.library.teaching.pictures import view_figure

        with self._interpreter.running() as context:
            return view_figure(context, self._value, view)

    def plot_diagnostics(self, which: int | Sequence[int] | None = None) -> Figure:
        """What R's `plot` draws for the fit, on one page. For lm and glm `which` picks from six."""
        from formula_repl.api.figures import diagnostic_figure

        return diagnostic_figure(self._value, which)

    def _repr_html_(self) -> str | None:
        before, found, _ = repr(self).partition("Coefficients:")
        return _html(before, self.coefficients.to_frame("Estimate")) if found else None

    def _series(self, function: str) -> pd.Series[float]:
        if (found := self._run(function)) is NULL:
            raise RxError(f"{self._model.description} has no {function}")
        series: pd.Series[float] = self._by_row(found, self._row_labels)
        return series

    @property
    def _row_labels(self) -> Vector:
        frame = self._model.frame
        is_padded = frame.na_action == "na.exclude"
        return as_row_labels(frame.chosen_row_names) if is_padded else frame.row_labels

    def _by_row(self, found: Value, labels: Vector) -> Any:
        """Some families name no rows in R, but a Series must line up with its frame."""
        is_plain = isinstance(found, Vector) and found.kind != "list" and found.dim is None
        if is_plain and "names" not in found.attrs and len(found) == len(labels):
            found = found.with_attr("names", labels)
        return export(self._interpreter, found)


def load(path: str | PathLike[str]) -> Fit:
    """A fit from a file that `Fit.save` or `saveRDS` wrote."""
    from formula_repl.library.catalogue import Library

    interpreter = Interpreter(Library(), Console())
    value = call_r(interpreter, "readRDS", fspath(path))
    if Model.behind(value) is None:
        raise RxError(f"'{path}' holds {describe(value)}, not a fit", hint="A Session can read it.")
    return Fit(interpreter, value)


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

"""One call of `feols` or its kin, from its arguments to one fit or many."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from formula_repl.errors import RxError, listing
from formula_repl.formula.early_rows import EarlyRows
from formula_repl.formula.frame import RowOptions
from formula_repl.library.arguments.panels import column_names, panel_frame
from formula_repl.library.fixest.formulas import several, sides_of
from formula_repl.library.fixest.lags import lag_words
from formula_repl.library.fixest.macros import expanded
from formula_repl.library.fixest.options import Defaults, Options
from formula_repl.library.fixest.several import several_value
from formula_repl.library.fixest.vcov_requests import (
    Request,
    named_variables,
    request_of,
    with_request,
)
from formula_repl.library.stats.models.model_setup import contrast_choice, formula_of
from formula_repl.library.stats.models.update import with_formula
from formula_repl.models.families.panel.absorbed import Absorbed, nominal_count
from formula_repl.models.families.panel.estimation import Problem, Sample, least_squares_fit, report
from formula_repl.models.families.panel.fit import INTERCEPT
from formula_repl.models.families.panel.generalised import generalised_fit, observed_for
from formula_repl.models.families.panel.packages.fixest import FixestFit
from formula_repl.models.families.panel.packages.fixest_glm import FixestGlmFit
from formula_repl.models.families.panel.specification import Specification
from formula_repl.models.families.panel.standard_errors import Classical, SmallSample
from formula_repl.numerics.solver.families import Family
from formula_repl.numerics.solver.irls import Control
from formula_repl.numerics.solver.least_squares import DEFAULT_TOL
from formula_repl.runtime.context import Context
from formula_repl.runtime.mask import data_mask
from formula_repl.syntax.deparse import deparse
from formula_repl.syntax.nodes import Arg, Call, Embedded, Name, Node
from formula_repl.values.core import Value, Vector, integers
from formula_repl.values.environment import LazyDots
from formula_repl.values.factor import Factor
from formula_repl.values.frame import Frame, is_frame
from formula_repl.values.language import Formula, is_formula
from formula_repl.values.subscripts import select

# Unlike `glm`, which stops at 25, since a fit that has not converged is an error here.
_MOST_STEPS = 100


class Distribution(NamedTuple):
    family: Family
    label: str | None


class Estimation:
    """One call, which may ask for many fits."""

    def __init__(
        self,
        context: Context,
        formula: Value,
        data: Value,
        vcov: Value | None,
        rows: tuple[Value | None, Value | None, Value | None],
        dots: LazyDots,
        distribution: Distribution | None,
    ) -> None:
        self._context, self._distribution = context, distribution
        self._call = context.matched_call()
        if is_frame(formula) and is_formula(data):
            formula, data, self._call = data, formula, _with_data_second(self._call)
        self._formula = expanded(context, formula_of(formula, context.env), data=data)
        self._options = options = Options(context, dots)
        self._request = request_of(context, vcov, options.get("cluster"), options.get("se"))
        self._data = context.call("as.data.frame", data) if len(data.dim or ()) == 2 else data
        if self._request and self._request.vectors:
            self._data = _with_columns(self._data, dict(self._request.vectors))
        self._scope = data_mask(self._data, self._formula.env)
        self._captions: dict[str, str] = {}
        subset, offset, weights = map(self._row_code, ("subset", "offset", "weights"), rows)
        early = None if subset is None else EarlyRows(subset, must_be_complete=False)
        self._rows = RowOptions(subset, weights, offset, early=early)
        index = options.get("panel.id") or self._data.attrs.get("panel.id")
        self._panel: tuple[Absorbed, ...] = named_variables(context, index) if index else ()
        if len(self._panel) not in (0, 2):
            raise RxError("'panel.id' must name the unit and the time, as in ~firm + year")

    def result(self) -> Value:
        fits = [
            (sample | keys, self._fit(formula, rows, sample))
            for sample, rows in self._samples()
            for keys, formula in several(self._formula)
        ]
        if fits[0][0]:
            return several_value(fits)
        if self._options.get("only.coef"):
            return self._context.call("coef", fits[0][1], collin=True)
        return fits[0][1].to_value()

    def _row_code(self, name: str, value: Value | None) -> Node | None:
        if value is None:
            return None
        code = Formula.from_value(value).right if is_formula(value) else Embedded(value)
        written = code if is_formula(value) else self._context.code_of(name)
        is_long = written is None or isinstance(written, Embedded)
        self._captions[name.capitalize()] = name if is_long or not written else deparse(written)
        return code

    def _samples(self) -> Iterator[tuple[dict[str, str], RowOptions]]:
        whole = self._options.get("fsplit")
        if (split := whole or self._options.get("split")) is None:
            yield {}, self._rows
            return
        name, column = "split", split
        if is_formula(split) or len(split) == 1:
            [variable, *_] = named_variables(self._context, split)
            name, column = variable.name, self._context.evaluate(variable.factors[0], self._scope)
        codes, levels, _ = Factor.from_value(column)
        chosen = np.arange(len(codes))
        if self._rows.subset is not None:
            subset = self._context.evaluate(self._rows.subset, self._scope)
            chosen = select(subset, len(codes), None).positions
        if len(codes) != Frame.from_value(self._data).nrow:
            raise RxError("'split' needs a value for each row of the data")
        if whole:
            yield {"sample.var": name, "sample": "Full sample"}, self._rows
        keep = self._options.get("split.keep") or levels
        drop = self._options.get("split.drop") or []
        if unknown := {*keep, *drop} - set(levels):
            raise RxError(f"'{name}' has no value {listing(sorted(unknown))} to split by")
        for code, level in enumerate(levels):
            if level in keep and level not in drop and len(rows := chosen[codes[chosen] == code]):
                own = self._rows._replace(subset=Embedded(integers(rows + 1)))
                yield {"sample.var": name, "sample": level}, own

    def _default_request(self, effect_count: int) -> Request | None:
        defaults = self._context.state(Defaults).vcov
        case = "panel" if self._panel and "panel" in defaults else str(min(effect_count, 2))
        return request_of(self._context, defaults.get(case), None)

    def _fit(self, formula: Formula, rows: RowOptions, split: dict[str, str]) -> FixestFit:
        context, options = self._context, self._options
        sides = sides_of(formula, [Name(name) for name in options.get("fixef") or ()])
        request = self._request or self._default_request(len(sides.effects))
        others = [node for each in self._panel for node in each.factors]
        others += request.nodes if request else []
        evaluate = partial(context.evaluate, env=self._scope)
        specification = Specification(sides, others, column_names(self._data), evaluate)
        words = lag_words(context, self._panel, self._scope)
        frame = panel_frame(context, specification, self._data, rows, words)
        sample = Sample.of(frame, sides.effects, drops_infinite=True)
        choice = contrast_choice(context, sample.frame, None)
        call = self._call if formula is self._formula else with_formula(self._call, formula)
        call = call if "sample" not in split else _without_split(call, rows)
        captions = {f"Sample ({split['sample.var']})": split["sample"]} if split else {}
        errors = Classical("IID", options.get("ssc") or SmallSample())
        rest = errors, captions | self._captions, self._panel, specification.averaging
        tol = options.get("collin.tol", DEFAULT_TOL**2) ** 0.5
        if self._distribution is None:
            sample = sample.without_perfect_fits(singletons=options.removal.singletons)
            problem = Problem.of(specification, sample.frame, choice, _column_order)
            solved = least_squares_fit(sample, problem, nominal_count(sample.effects), tol)
            fit = FixestFit(call, *solved, *rest)
        else:
            family, title = self._distribution
            control = Control(options.get("glm.tol", 1e-8), options.get("glm.iter", _MOST_STEPS))
            sample, solved, found = generalised_fit(
                specification, sample, choice, family, options.removal, control, tol
            )
            fit = FixestGlmFit(
                call,
                *solved,
                *rest,
                family=family,
                family_label=title,
                observed=observed_for(sample.frame, family),
                eta=found.point.eta,
                steps=found.steps,
            )
        if fit.column_names and not fit.stage.rank:
            raise RxError(
                f"every regressor is collinear with the fixed effects: {listing(fit.collinear)}"
            )
        if options.get("notes", True):
            report(*sample.remarks, *solved.remarks())
        return with_request(context, fit, request, None)


def _column_order(name: str, is_shared: bool) -> int:
    """The intercept, then what is instrumented or instruments it, and then the controls."""
    return 0 if name == INTERCEPT else 1 + is_shared


def _with_data_second(call: Call) -> Call:
    """For `d |> feols(y ~ x)`."""
    (_, data), (_, formula), *rest = call.args
    return Call(call.function, (Arg("fml", formula), Arg("data", data), *rest))


def _with_columns(data: Value, columns: dict[str, Vector]) -> Value:
    frame = Frame.from_value(data)
    for name, column in columns.items():
        if len(column) != frame.nrow:
            raise RxError(f"'cluster' has {len(column)} values, but the data has {frame.nrow} rows")
        frame = frame.with_column(name, column)
    return frame.to_value()


def _without_split(call: Call, rows: RowOptions) -> Call:
    """The call for one sample alone."""
    args = [arg for arg in call.args if "split" not in (arg.name or "") and arg.name != "subset"]
    subset = (
        rows.subset
        if isinstance(rows.subset, Embedded | None)
        else Call(Name("~"), (Arg(None, rows.subset),))
    )
    return Call(call.function, (*args, *([] if subset is None else [Arg("subset", subset)])))

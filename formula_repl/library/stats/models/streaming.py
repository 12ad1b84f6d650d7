"""Fitting a model to a dataset that is read by blocks."""

from formula_repl.errors import RxError
from formula_repl.formula.frame import RowOptions
from formula_repl.formula.recipe import Recipe, build_recipe
from formula_repl.formula.terms import Terms
from formula_repl.library.catalogue import Library
from formula_repl.library.stats.models.model_setup import contrast_choice
from formula_repl.library.stats.models.update import data_of, row_options_of
from formula_repl.models.regression import Regression
from formula_repl.models.streaming.streamed import Stream, Surveyed
from formula_repl.models.streaming.streamed_sandwich import StreamedSandwich
from formula_repl.numerics.solver.families import Family
from formula_repl.runtime.console import Console
from formula_repl.runtime.context import Context
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.values.core import Vector
from formula_repl.values.dataset import Dataset
from formula_repl.values.environment import Environment, Evaluate


def surveyed(
    context: Context,
    terms: Terms,
    data: Dataset,
    options: RowOptions,
    family: Family,
    contrasts: Vector | None,
) -> tuple[Surveyed, Recipe]:
    rows = Surveyed.of(_stream(context, terms, data), terms, options, family)
    return rows, build_recipe(rows.examples, contrast_choice(context, rows.examples, contrasts))


def streamed_sandwich(context: Context, fit: Regression) -> StreamedSandwich:
    if not isinstance(data := data_of(context, fit), Dataset):
        raise RxError(
            "the fit's 'data' is no longer a dataset", hint="Open it again, by that name."
        )
    return StreamedSandwich(fit, _stream(context, fit.terms, data), row_options_of(fit))


def _stream(context: Context, terms: Terms, data: Dataset) -> Stream:
    return Stream(data, terms.formula.env, context.evaluator.evaluate, _sandbox)


def _sandbox() -> tuple[Environment, Evaluate]:
    """Each block gets an interpreter of its own, since blocks may run at once."""
    interpreter = Interpreter(Library(), Console())
    return interpreter.workspace, interpreter.evaluate

"""Fitting a linear model to a dataset that is read by blocks."""

from functools import partial

from formula_repl.formula.frame import RowOptions
from formula_repl.formula.terms import Terms
from formula_repl.library.catalogue import Library
from formula_repl.library.stats.models.model_setup import contrast_choice
from formula_repl.models.families.linear.fit import LinearFit
from formula_repl.models.streaming.streamed import Stream, fit_streamed
from formula_repl.runtime.console import Console
from formula_repl.runtime.context import Context
from formula_repl.runtime.interpreter import Interpreter
from formula_repl.values.core import Vector
from formula_repl.values.dataset import Dataset
from formula_repl.values.environment import Environment, Evaluate


def fit_dataset(
    context: Context,
    terms: Terms,
    data: Dataset,
    options: RowOptions,
    contrasts: Vector | None,
    tol: float,
) -> LinearFit:
    stream = Stream(data, terms.formula.env, context.evaluator.evaluate, _sandbox)
    choose_contrasts = partial(contrast_choice, context, chosen=contrasts)
    return fit_streamed(context.matched_call(), stream, terms, options, choose_contrasts, tol)


def _sandbox() -> tuple[Environment, Evaluate]:
    """Each block gets an interpreter of its own, since blocks may run at once."""
    interpreter = Interpreter(Library(), Console())
    return interpreter.workspace, interpreter.evaluate

"""`tidy` of means, contrasts and their tables."""

from formula_repl.library.arguments.confidence import Level
from formula_repl.library.emmeans.settings import (
    SomeMeans,
)
from formula_repl.library.emmeans.summaries import as_asked
from formula_repl.models.inference.effects.grid import beside
from formula_repl.models.inference.effects.means_summary import (
    MeansSummary,
)
from formula_repl.runtime.builtins.converters import Dots
from formula_repl.runtime.builtins.declaration import builtin
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import as_text
from formula_repl.values.core import (
    doubles,
    strings,
)
from formula_repl.values.frame import Frame
from formula_repl.values.tibble import as_tibble

_TIDY_NAMES = {
    **dict.fromkeys(("emmean", "lsmean", "prediction"), "estimate"),
    **dict.fromkeys(("lower.CL", "asymp.LCL"), "conf.low"),
    **dict.fromkeys(("upper.CL", "asymp.UCL"), "conf.high"),
    **dict.fromkeys(("t.ratio", "z.ratio", "F.ratio"), "statistic"),
    "SE": "std.error",
    "df1": "num.df",
    "df2": "den.df",
    "model term": "term",
}


@builtin("tidy.emmGrid")
def tidy_means(
    context: Context, x: SomeMeans, conf_int: bool = False, conf_level: Level = 0.95, *, dots: Dots
) -> Frame:
    """A row for each mean or contrast, with its test.

    > names(tidy(emmeans(lm(breaks ~ wool, warpbreaks), "wool")))[1:3]
    [1] "wool"      "estimate"  "std.error"
    """
    means = x.with_inference(has_limits=conf_int, has_tests=True, level=conf_level)
    own = MeansSummary(as_asked(context, means, dots))
    table = tidy_summary(own.table())
    if own.is_adjusted:
        table = Frame(["adj.p.value" if n == "p.value" else n for n in table.names], table.columns)
    if x.compared is None or "contrast" not in table.names:
        return as_tibble(table)
    term = "*".join(name for name in x.compared.names if name not in x.by)
    front = {name: table.column(name) for name in own.means.by}
    front |= {"term": strings([term] * table.nrow), "contrast": table.column("contrast")}
    return as_tibble(beside(Frame.of(front | {"null.value": doubles(own.nulls)}), table))


@builtin("tidy.summary_emm")
def tidy_summary(x: Frame) -> Frame:
    """A table of means, under broom's names.

    > names(tidy(joint_tests(lm(breaks ~ wool, warpbreaks))))
    [1] "term"      "num.df"    "den.df"    "statistic" "p.value"
    """
    columns = [as_text(column) if column.inherits("factor") else column for column in x.columns]
    return as_tibble(Frame([_TIDY_NAMES.get(name, name) for name in x.names], columns))

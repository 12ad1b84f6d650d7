"""Print the table in docs/performance.md of the Python API beside statsmodels."""

import timeit
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from run import figure, print_table
from statsmodels.gam.api import BSplines, GLMGam
from statsmodels.genmod.bayes_mixed_glm import BinomialBayesMixedGLM
from statsmodels.miscmodels.ordinal_model import OrderedModel

import formula_repl as rx

SIZES, ENOUGH_SECONDS = (200, 50_000), 0.5
Call = Callable[[], object]


def made_data(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    d = pd.DataFrame(random.normal(size=(rows, 2)), columns=["x", "z"])
    d["g"], d["id"] = random.choice([*"abcde"], rows), random.integers(rows // 25, size=rows)
    d["year"] = np.arange(rows) % 20
    d["y"] = d.x + np.sin(d.id) + np.cos(d.year) + random.normal(size=rows)
    d["hit"], d["count"] = 1 * (d.y > 0), random.negative_binomial(2, 2 / (2 + np.exp(d.x / 3)))
    d["grade"] = pd.Categorical(np.digitize(d.y, [-1, 0, 1]), ordered=True)
    d["code"], d["time"] = d.grade.cat.codes, random.exponential(np.exp(-d.x / 2))
    return d


def calls(d: pd.DataFrame) -> dict[str, tuple[Call, Call]]:
    """Ours and statsmodels', with their standard errors."""
    y, hit, count, grade, code, time = (
        f"{response} ~ x + z + g" for response in "y hit count grade code time".split()
    )
    ours, theirs = rx.lm(y, d), smf.ols(y, d).fit()
    return {
        "`lm`": (lambda: rx.lm(y, d).vcov(), lambda: smf.ols(y, d).fit().bse),
        "`lm`, printed summary": (
            lambda: repr(rx.lm(y, d).summary()),
            lambda: str(smf.ols(y, d).fit().summary()),
        ),
        "`lm`, HC3 errors": (
            lambda: rx.lm(y, d).vcov("HC3"),
            lambda: smf.ols(y, d).fit(cov_type="HC3").bse,
        ),
        "`predict`": (lambda: ours.predict(d), lambda: theirs.predict(d)),
        "`glm`, logistic": (
            lambda: rx.glm(hit, d, family="binomial").vcov(),
            lambda: smf.logit(hit, d).fit(disp=0).bse,
        ),
        "`glm_nb`": (
            lambda: rx.glm_nb(count, d).vcov(),
            lambda: smf.negativebinomial(count, d).fit(disp=0).bse,
        ),
        "`polr`": (
            lambda: rx.polr(grade, d).vcov(),
            lambda: (
                OrderedModel.from_formula(grade, d, distr="logit").fit(method="bfgs", disp=0).bse
            ),
        ),
        "`multinom`": (
            lambda: rx.multinom(grade, d).vcov(),
            lambda: smf.mnlogit(code, d).fit(disp=0).bse,
        ),
        "`coxph`": (
            lambda: rx.coxph("Surv(time, hit) ~ x + z + g", d).vcov(),
            lambda: smf.phreg(time, d, status=d.hit, ties="efron").fit().bse,
        ),
        "`lmer`": (
            lambda: rx.lmer(f"{y} + (1 | id)", d).vcov(),
            lambda: smf.mixedlm(y, d, groups="id").fit().bse,
        ),
        "`gam`": (
            lambda: rx.gam("y ~ s(x) + z + g", d).vcov(),
            # It is spared the search for the smoothness.
            lambda: (
                GLMGam.from_formula("y ~ z + g", d, smoother=BSplines(d[["x"]], [10], [3]), alpha=1)
                .fit()
                .bse
            ),
        ),
        "`feols`, 20 fixed effects": (
            lambda: rx.feols(f"{y} | year", d, vcov="iid").vcov(),
            lambda: smf.ols(f"{y} + C(year)", d).fit().bse,
        ),
        "`fepois`, the same": (
            lambda: rx.fepois(f"{count} | year", d, vcov="iid").vcov(),
            lambda: smf.poisson(f"{count} + C(year)", d).fit(disp=0).bse,
        ),
        "`glmer`, against variational Bayes": (
            lambda: rx.glmer(f"{hit} + (1 | year)", d, family="binomial").vcov(),
            lambda: (
                BinomialBayesMixedGLM.from_formula(hit, {"year": "0 + C(year)"}, d).fit_vb().fe_sd
            ),
        ),
    }


def seconds(call: Call) -> float:
    times: list[float] = []
    while sum(times) < ENOUGH_SECONDS or (len(times) < 3 and times[0] < 2):
        times.append(timeit.timeit(call, number=1))
    return min(times)


def main() -> None:
    warnings.simplefilter("ignore")
    by_size = [calls(made_data(rows)) for rows in SIZES]

    def row(name: str) -> list[str]:
        times = [[*map(seconds, pairs[name])] for pairs in by_size]
        return [name, *(f"{figure(1000 * a)} ms ({figure(b / a)}×)" for a, b in times)]

    print_table(["Call", *(f"{rows:,} rows" for rows in SIZES)], map(row, by_size[0]))


if __name__ == "__main__":
    main()

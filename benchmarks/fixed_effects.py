"""Print the tables of docs/fixed-effects.md: fits with fixed effects, beside fixest and pyfixest.

    python benchmarks/fixed_effects.py [--pyfixest PYTHON]   PYTHON has pyfixest installed
    python benchmarks/fixed_effects.py --long                memory, up to ten million rows

A program that is not installed gets a dash, as does pyfixest after a minute without an answer.
Run this on a machine that is otherwise idle.
"""

import argparse
import contextlib
import math
import sys
import tempfile
from collections.abc import Iterator
from typing import NamedTuple

from run import PYTHON, RX, R, megabytes, print_table, r_versions, run, seconds_text, timed
from workloads.job import Script

_PATIENCE = 60
_R_DATA = """library(fixest); setFixest_nthreads(0); set.seed(1); n <- {rows}
d <- data.frame(worker = sample(n / 20, n, TRUE), firm = sample(n / 500, n, TRUE),
                year = sample(20, n, TRUE), x1 = rnorm(n), x2 = rnorm(n), z = rnorm(n))
d$x3 <- d$z + rnorm(n)
d$y <- d$x1 - d$x2 / 2 + d$x3 / 3 + sin(d$worker) + cos(d$firm) + d$year / 10 + rnorm(n)
d$k <- rpois(n, exp(d$y / 5))
d$home <- d$worker %/% 25 + ifelse(runif(n) < 0.02, sample(3, n, TRUE), 0)
"""
_PYTHON_DATA = """import numpy as np, pandas as pd
random, n = np.random.default_rng(1), {rows}
d = pd.DataFrame(random.normal(size=(n, 3)), columns=["x1", "x2", "z"])
for name, count in dict(worker=n // 20, firm=n // 500, year=20).items():
    d[name] = random.integers(count, size=n)
d["x3"] = d.z + random.normal(size=n)
d["y"] = d.x1 - d.x2 / 2 + d.x3 / 3 + np.sin(d.worker) + np.cos(d.firm) + d.year / 10
d["y"] += random.normal(size=n)
d["k"] = random.poisson(np.exp(d.y / 5))
d["home"] = d.worker // 25 + (random.random(n) < 0.02) * random.integers(1, 4, size=n)
"""
_MEMORY_PROBE = """
import time, tracemalloc, formula_repl
d["worker"] = random.integers(n // 10, size=n)
session = formula_repl.Session(d=d[["y", "x1", "x2", "worker", "firm", "year"]])
code = "se(feols(y ~ x1 + x2 | worker + firm + year, d, ~worker, notes = FALSE))"
began = time.perf_counter()
session.eval(code)
seconds = time.perf_counter() - began
tracemalloc.start()
session.eval(code)
print(seconds, 6 * 8 * n, tracemalloc.get_traced_memory()[1])
"""


class Job(NamedTuple):
    """`vcov` is given as R code and as Python code."""

    title: str
    formula: str
    vcov: tuple[str, str] = ("'iid'", "'iid'")
    function: str = "feols"
    rows: int = 1_000_000
    repeats: int = 1


_BY_WORKER = "~worker", "{'CRV1': 'worker'}"
JOBS = [
    Job("Workers and years, clustered", "y ~ x1 + x2 | worker + year", _BY_WORKER),
    Job(
        "Workers, firms and years, clustered two ways",
        "y ~ x1 + x2 | worker + firm + year",
        ("~worker + firm", "{'CRV1': 'worker + firm'}"),
    ),
    Job("Workers and firms, with few movers", "y ~ x1 + x2 | worker + home"),
    Job("An instrument", "y ~ x1 | firm + year | x3 ~ z", ("'hetero'", "'hetero'")),
    Job("Poisson", "k ~ x1 + x2 | firm + year", function="fepois"),
    Job(
        "200 fits to 1,000 rows", "y ~ x1 + x2 | worker + year", _BY_WORKER, rows=1000, repeats=200
    ),
]


def speed_row(job: Job, has_fixest: bool, pyfixest: str | None) -> list[str]:
    r_fit, python_fit = (f"{job.function}(FORMULA, d, vcov={vcov})" for vcov in job.vcov)
    work = f"for (i in 1:{job.repeats}) check <- se({r_fit.replace('FORMULA', job.formula)})[[1]]"
    script = Script(_R_DATA.format(rows=job.rows), work)
    timings = [timed(RX, script), timed(R, script) if has_fixest else None, None]
    if (
        timings[0]
        and timings[1]
        and not math.isclose(timings[0].check, timings[1].check, rel_tol=1e-4)
    ):
        sys.exit(f"{job.title}: rx gives {timings[0].check} where fixest gives {timings[1].check}")
    if pyfixest:
        fit = f"pyfixest.{python_fit.replace('FORMULA', repr(job.formula))}.se()"
        setup = f"import pyfixest, signal; signal.alarm({_PATIENCE})\n"
        setup += _PYTHON_DATA.format(rows=job.rows)
        # The first fit in a process pays for imports and compilation.
        setup += "pyfixest.feols('y ~ x1 | year', d.head(1000), vcov={'CRV1': 'year'})\n"
        # On a poorly connected panel it may run out of time.
        with contextlib.suppress(SystemExit):
            timings[2] = timed([pyfixest], Script(setup, f"[{fit} for _ in range({job.repeats})]"))
    fastest = min(timing.seconds for timing in timings if timing)
    cells = ("–" if t is None else seconds_text(t.seconds, t.seconds == fastest) for t in timings)
    return [job.title, *cells]


def memory_rows() -> Iterator[list[str]]:
    for rows in (1_000_000, 10_000_000):
        code = _PYTHON_DATA.format(rows=rows) + _MEMORY_PROBE
        seconds, data, extra = map(float, run(PYTHON, code).output.split())
        yield [
            f"{rows:,}",
            f"{rows // 10:,}",
            seconds_text(seconds),
            megabytes(data),
            megabytes(extra),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--pyfixest", metavar="PYTHON")
    parser.add_argument("--long", action="store_true", help="needs 4 GB of memory")
    arguments = parser.parse_args()
    if arguments.long:
        print_table(["Rows", "Workers", "Time", "Data", "Extra memory"], memory_rows())
        return
    has_fixest = "fixest" in r_versions()
    rows = (speed_row(job, has_fixest, arguments.pyfixest) for job in JOBS)
    print_table(["Fit", "rx", "fixest", "pyfixest"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()

"""Print the tables of docs/performance.md.

    python benchmarks/run.py [WORKLOAD ...]   speed beside R, fixest and statsmodels; memory
    python benchmarks/run.py --long           ten million rows in memory, twenty million in files

A program that is not installed gets a dash. Run this on a machine that is otherwise idle.
"""

import argparse
import contextlib
import math
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from workloads import TABLES
from workloads.job import Script, Workload
from workloads.regression import PYTHON_GROUPS, PYTHON_TALL

RX, R, PYTHON = [sys.executable, "-m", "formula_repl"], ["Rscript"], [sys.executable]
# A job is run this many times, or until it has taken this long, and its best time is kept.
MOST_RUNS, ENOUGH_SECONDS = 7, 3

R_TIMER = """{setup}
best <- Inf; spent <- 0
for (run in 1:{runs}) {{
  took <- system.time({{\n{work}\n}})[[3]]
  best <- min(best, took); spent <- spent + took
  if (spent > {enough}) break
}}
"""
PYTHON_TIMER = """{setup}
import time
times = []
while len(times) < {runs} and sum(times) < {enough}:
    began = time.perf_counter()
    {work}
    times.append(time.perf_counter() - began)
best = min(times)
"""
ALL_THREADS = "fixest::setFixest_nthreads(0); data.table::setDTthreads(0)\n"
MEMORY_PROBE = """
import timeit, tracemalloc, formula_repl
session = formula_repl.Session(d=d)
def work():
    repr(session.eval("summary(lm(y ~ ., d))"))
seconds = min(timeit.repeat(work, number=1, repeat=3))
tracemalloc.start()
work()
print(seconds, d.size * 8, tracemalloc.get_traced_memory()[1])
"""
CSV_WRITER = "import pyarrow.csv; pyarrow.csv.write_csv(pyarrow.table(d), 'tall.csv')"
DATASET_WRITER = """
import os, numpy as np, pyarrow as pa, pyarrow.csv, pyarrow.parquet
random, n = np.random.default_rng(1), 1_000_000
for format in ("parquet", "csv"):
    os.mkdir(format)
for part in range(20):
    columns = {f"x{i}": random.normal(size=n).round(5) for i in range(10)}
    g = random.integers(20, size=n)
    columns["g"] = pa.array([f"level {i}" for i in range(20)]).take(g)
    columns["y"] = (columns["x0"] + g / 10 + random.normal(size=n)).round(5)
    pyarrow.parquet.write_table(pa.table(columns), f"parquet/{part}.parquet")
    pyarrow.csv.write_csv(pa.table(columns), f"csv/{part}.csv")
"""


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


class Timing(NamedTuple):
    seconds: float
    check: float


def run(program: list[str], code: str) -> Run:
    Path("job").write_text(code)
    with open("output", "w") as output, open("errors", "w") as errors:
        began = time.perf_counter()
        process = subprocess.Popen([*program, "job"], stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit(f"{' '.join(program)} failed on\n{code}\n{Path('errors').read_text()}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, peak, Path("output").read_text())


def timed(program: list[str], script: Script) -> Timing:
    if program not in (RX, R):
        timer, template = PYTHON_TIMER, "best = 0\n{}\nprint(best, 0)"
    else:
        timer, template = (
            R_TIMER,
            'best <- check <- 0\n{}\ncat("\\n", best, sprintf("%.15g", check))',
        )
    if script.setup is not None:
        code = timer.format(**script._asdict(), runs=MOST_RUNS, enough=ENOUGH_SECONDS)
        return Timing(*map(float, run(program, template.format(code)).output.split()[-2:]))
    runs: list[Run] = []
    while len(runs) < MOST_RUNS and sum(each.seconds for each in runs) < ENOUGH_SECONDS:
        runs.append(run(program, template.format(script.work)))
    return Timing(min(each.seconds for each in runs), float(runs[0].output.split()[-1]))


def r_packages(workload: Workload) -> list[str]:
    code = f"{workload.script.setup}\n{workload.script.work}"
    return re.findall(r"(?:library\(|\b(?=\w+::))(\w+)", code)


def r_versions() -> dict[str, str]:
    """R and those of its packages that are installed."""
    if shutil.which("Rscript") is None:
        return {}
    wanted = {"fixest", "data.table"}.union(*(r_packages(w) for t in TABLES.values() for w in t))
    code = f"""cat("R", format(getRversion()), "\\n")
for (name in c({", ".join(map(repr, sorted(wanted)))}))
  if (requireNamespace(name, quietly = TRUE)) cat(name, format(packageVersion(name)), "\\n")"""
    return dict(line.split() for line in run(R, code).output.splitlines())


def speed_row(workload: Workload, installed: dict[str, str], with_peers: bool) -> list[str]:
    if workload.name == "csv":
        run(PYTHON, PYTHON_TALL + CSV_WRITER)
    ours = timed(RX, workload.script)
    needed = {"R", *r_packages(workload)}
    r = timed(R, workload.script) if needed <= installed.keys() else None
    if r and not math.isclose(ours.check, r.check, rel_tol=1e-8):
        sys.exit(f"{workload.name}: rx gives {ours.check} where R gives {r.check}")
    fixest = None
    if workload.fixest and {"fixest", "data.table"} <= installed.keys():
        setup = workload.script.setup
        script = Script(ALL_THREADS + setup, workload.fixest) if setup else None
        fixest = timed(R, script or Script(None, ALL_THREADS + workload.fixest))
    statsmodels = workload.statsmodels and timed(PYTHON, workload.statsmodels)
    timings = [ours, r, fixest, statsmodels] if with_peers else [ours, r]
    fastest = min(timing.seconds for timing in timings if timing)
    cells = ["–" if t is None else seconds_text(t.seconds, t.seconds == fastest) for t in timings]
    ratio = "–" if r is None else figure(r.seconds / ours.seconds)
    return [f"`{workload.name}`: {workload.description}", *cells, ratio]


def memory_row(name: str, setup: str) -> list[str]:
    seconds, data, extra = map(float, run(PYTHON, setup + MEMORY_PROBE).output.split())
    return [name, seconds_text(seconds), megabytes(data), megabytes(extra), f"{extra / data:.0%}"]


def scaling_rows() -> Iterator[list[str]]:
    for name, setup in (("tall", PYTHON_TALL), ("groups", PYTHON_GROUPS)):
        for rows in (1_000_000, 3_000_000, 10_000_000):
            yield memory_row(f"`{name}`, {rows:,} rows", setup.replace("1_000_000", str(rows)))


def dataset_rows() -> Iterator[list[str]]:
    run(PYTHON, DATASET_WRITER)
    for name in ("Parquet", "CSV"):
        size = sum(file.stat().st_size for file in Path(name.lower()).iterdir())
        seconds, peak, _ = run(RX, f"summary(lm(y ~ ., data = open_dataset('{name.lower()}')))")
        yield [name, megabytes(size), seconds_text(seconds), megabytes(peak)]


def figure(number: float) -> str:
    """Two significant digits, or all those before the point."""
    return f"{number:.{max(1 - math.floor(math.log10(number)), 0)}f}"


def seconds_text(seconds: float, is_best: bool = False) -> str:
    return f"**{figure(seconds)} s**" if is_best else f"{figure(seconds)} s"


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.0f} MB"


def print_table(headers: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n| {' | '.join(headers)} |\n|---|{'--:|' * (len(headers) - 1)}")
    for cells in rows:
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    names = [workload.name for table in TABLES.values() for workload in table]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(names))
    parser.add_argument("--long", action="store_true", help="needs 4 GB of disk and 6 GB of memory")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(names):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    installed = r_versions() | {"Python": platform.python_version()}
    installed |= {name: version(name) for name in ("numpy", "statsmodels")}
    versions = ", ".join(f"{name} {number}" for name, number in installed.items())
    print(f"{os.cpu_count()} cores, {platform.machine()} {platform.system()}; {versions}.")
    memory_headers = ["Fit and printed summary", "Time", "Data", "Extra memory", "Share"]
    if arguments.long:
        print_table(memory_headers, scaling_rows())
        print_table(["20 million rows by 12", "Files", "Time", "Peak memory"], dataset_rows())
        return
    for title, table in TABLES.items():
        if chosen := [w for w in table if w.name in (arguments.workloads or names)]:
            with_peers = any(workload.fixest or workload.statsmodels for workload in chosen)
            peers = ["fixest", "statsmodels"] if with_peers else []
            print(f"\n### {title}")
            rows = (speed_row(workload, installed, with_peers) for workload in chosen)
            print_table(["Workload", "rx", "R", *peers, "R / rx"], rows)
    if not arguments.workloads:
        setups = {"`tall`": PYTHON_TALL, "`groups`": PYTHON_GROUPS}
        print_table(memory_headers, (memory_row(*item) for item in setups.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()

"""Record what R's consumers give for a family of tests/models/families/. Needs Rscript on PATH.

python tests/tools/record_protocol.py NAME ...
"""

import sys
from pathlib import Path

from record import run_r

MODELS = Path(__file__).parents[1] / "models"
# A consumer that R refuses, or that gives no numbers, is left out. Each runs in a fork, since some
# of R's change the fit in place.
REPORT = """
answer <- function(f) tryCatch(numbers(f()), error = function(e) NULL)
answers <- lapply(consumers, function(f) parallel::mccollect(parallel::mcparallel(answer(f)))[[1]])
lines <- vapply(Filter(length, answers), function(x) {
  paste(ifelse(is.na(x), "null", sub("Inf", "Infinity", sprintf("%.12g", x))), collapse = ", ")
}, "")
entries <- paste0('  "', names(lines), '": [', lines, "]", collapse = ",\\n")
cat("\\n@{\\n", entries, "\\n}\\n", sep = "")
"""

for name in sys.argv[1:]:
    script = MODELS / "families" / f"{name}.rx"
    done = run_r(script.read_text() + (MODELS / "consumers.R").read_text() + REPORT)
    if done.returncode:
        sys.exit(f"{script}: {done.stderr}")
    script.with_suffix(".json").write_text(done.stdout.rpartition("\n@")[2])

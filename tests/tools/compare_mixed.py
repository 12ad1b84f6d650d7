"""Fit generated mixed models here and in lme4, and compare. Needs rx and Rscript on PATH.

    python tests/tools/compare_mixed.py [DESIGNS [SEED]]

The designs have unbalanced groups, variances of zero, correlations of ±1 and badly scaled
predictors. Where our criterion is lower, lme4's own deviance function confirms it.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

DESIGNS = """
suppressMessages(library(lme4)); set.seed({seed})
random <- c("(1|g)", "(x|g)", "(x||g)", "(x+z|g)", "(1|g)+(1|h)", "(x|g)+(z|h)", "(1|g/h)")
designs <- lapply(seq_len({count}), function(i) {{
  family <- sample(c("gaussian", "binomial", "poisson"), 1, prob = c(3, 1, 1))
  levels <- sample(c(4, 6, 10, 25, 60), 1)
  n <- levels * sample(c(4, 6, 12), 1) + 30
  d <- data.frame(g = c(1:levels, sample(levels, n - levels, TRUE, rexp(levels))),
                  h = sample(sample(3:7, 1), n, TRUE), x = rnorm(n), z = runif(n))
  sizes <- sample(c(0, 0, 0.1, 0.5, 1, if (family == "gaussian") c(3, 30)), 3, TRUE)
  intercepts <- rnorm(levels)
  slopes <- if (runif(1) < 0.4) intercepts * sample(c(-1, 1), 1) else rnorm(levels)
  eta <- 0.5 * d$x + sizes[1] * intercepts[d$g] + sizes[2] * slopes[d$g] * d$x + sizes[3] * rnorm(7)[d$h]
  d$y <- switch(family, gaussian = eta + rnorm(n), binomial = rbinom(n, 1, plogis(eta)), rpois(n, exp(eta)))
  d$x <- d$x * sample(c(1, 1, 1000, 0.001), 1) + sample(c(0, 0, 5), 1)
  list(formula = as.formula(paste("y ~ x + z +", sample(random, 1))), data = d, family = family,
       reml = runif(1) < 0.6)
}})
fitted_to <- function(d, ...) {{
  if (d$family == "gaussian") return(lmer(d$formula, d$data, REML = d$reml, ...))
  glmer(d$formula, d$data, d$family, control = glmerControl(tolPwrss = 1e-12), ...)
}}
"""  # noqa: E501
RESULTS = """
results <- do.call(rbind, lapply(seq_along(designs), function(i) {{
  d <- designs[[i]]; warned <- FALSE
  m <- tryCatch(withCallingHandlers(suppressMessages(fitted_to(d)), warning = function(w) {{
    warned <<- warned || grepl("converge", conditionMessage(w)); invokeRestart("muffleWarning")
  }}), error = function(e) NULL)
  if (is.null(m)) return(NULL)
  at <- c(getME(m, "theta"), if (d$family != "gaussian") fixef(m))
  data.frame(i, family = d$family, criterion = -2 * c(logLik(m)), z = fixef(m)[["z"]], warned,
             error = sqrt(vcov(m)["z", "z"]), at = paste(sprintf("%.17g", at), collapse = " "))
}}))
write.csv(results, "{name}.csv", row.names = FALSE)
"""
CONFIRMATION = """
ours <- read.csv("ours.csv", colClasses = c(at = "character"))
ours$confirmed <- mapply(function(i, at) tryCatch(
  suppressWarnings(fitted_to(designs[[i]], devFunOnly = TRUE))(scan(text = at, quiet = TRUE)),
  error = function(e) NA), ours$i, ours$at)
write.csv(ours, "ours.csv", row.names = FALSE)
"""


def main(count=300, seed=1):
    designs = DESIGNS.format(count=count, seed=seed)
    with tempfile.TemporaryDirectory() as folder:
        for engine, name, more in (("rx", "ours", ""), ("Rscript", "theirs", CONFIRMATION)):
            Path(folder, "fit.R").write_text(designs + RESULTS.format(name=name) + more)
            subprocess.run([engine, "fit.R"], cwd=folder, check=True, stderr=subprocess.DEVNULL)
        ours, theirs = (
            pd.read_csv(Path(folder, f"{n}.csv"), index_col="i") for n in ("ours", "theirs")
        )
    both = ours.join(theirs.add_suffix("_r"), how="inner")
    gap = both.criterion - both.criterion_r
    same, better = both[gap.abs() <= 1e-4], both[gap < -1e-2]
    print(f"{count} designs; fitted here {len(ours)}, by lme4 {len(theirs)}")
    print(f"warned of non-convergence: here {ours.warned.sum()}, lme4 {theirs.warned.sum()}")
    print(f"criterion worse by over 1e-4: {(gap > 1e-4).sum()}, at most {gap.max():.2g}")
    confirmed = (better.confirmed < better.criterion_r - 5e-3).sum()
    print(f"better by over 0.01: {len(better)}, of which lme4 confirms {confirmed}")
    print(f"where they agree ({len(same)}), a slope differs by at most", end=" ")
    print(f"{((same.z - same.z_r) / same.error).abs().max():.2g} standard errors")
    print(both[(gap > 1e-4) | both.warned].drop(columns=["at", "at_r"]).to_string())
    print("not fitted here:", *theirs.index.difference(ours.index))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

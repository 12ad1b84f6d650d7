"""Mixed models."""

from workloads.job import IMPORTS, Script, Workload

_SCHOOLS = """suppressMessages(library(lme4)); set.seed(1); n <- 100000
d <- data.frame(g = sample(2000, n, TRUE), x = rnorm(n), t = runif(n))
d$y <- 1 + d$x + rnorm(2000)[d$g] + rnorm(2000, sd = 0.5)[d$g] * d$t + rnorm(n)
d$z <- rbinom(n, 1, plogis(d$y - 1))
"""
_PYTHON_SCHOOLS = f"""{IMPORTS}random, n = np.random.default_rng(1), 100_000
g = random.integers(2000, size=n)
d = pd.DataFrame(dict(g=g, x=random.normal(size=n), t=random.random(n)))
intercepts, slopes = random.normal(size=(2, 2000))
d["y"] = 1 + d.x + intercepts[g] + slopes[g] / 2 * d.t + random.normal(size=n)
"""
_RATINGS = """suppressMessages(library(lme4)); set.seed(1); n <- 75000
d <- data.frame(rater = sample(3000, n, TRUE), item = sample(1000, n, TRUE), x = rnorm(n))
d$y <- d$x + rnorm(3000, sd = 0.3)[d$rater] + rnorm(1000, sd = 0.5)[d$item] + rnorm(n)
"""

# lme4 stops near the optimum, so the criteria are compared to a few decimals.
WORKLOADS = [
    Workload(
        "slopes",
        "`lmer` with random slopes, 100,000 rows in 2,000 groups",
        Script(_SCHOOLS, "check <- round(REMLcrit(lmer(y ~ x + t + (t | g), d)), 1)"),
        None,
        Script(_PYTHON_SCHOOLS, "sm.formula.mixedlm('y ~ x + t', d, '~t', groups='g').fit()"),
    ),
    Workload(
        "crossed",
        "`lmer`, 75,000 rows, crossed factors of 3,000 and 1,000 levels",
        Script(_RATINGS, "check <- round(REMLcrit(lmer(y ~ x + (1 | rater) + (1 | item), d)), 1)"),
    ),
    Workload(
        "binary",
        "`glmer`, 100,000 rows in 2,000 groups",
        Script(_SCHOOLS, "check <- round(AIC(glmer(z ~ x + t + (1 | g), d, binomial)))"),
    ),
]

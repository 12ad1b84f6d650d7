"""Loops of small fits and tests, whose time is the fixed cost of each."""

from workloads.job import Script, Workload

_STUDY = """set.seed(1); n <- 120
d <- data.frame(x = rnorm(n), z = runif(n), g = factor(sample(c("a", "b", "c"), n, TRUE)))
d$y <- d$x + (d$g == "b") + rnorm(n); d$hit <- rbinom(n, 1, plogis(d$x))
d$time <- rexp(n, exp(d$x / 2))
"""


def _job(name: str, description: str, work: str, setup: str = "") -> Workload:
    return Workload(name, description, Script(_STUDY + setup, f"set.seed(2)\n{work}"))


WORKLOADS = [
    _job(
        "power",
        "1,000 simulated `summary(lm)` of 50 rows",
        """check <- mean(replicate(1000, {
          x <- rnorm(50); y <- 0.3 * x + rnorm(50)
          summary(lm(y ~ x))$coefficients["x", "Pr(>|t|)"]
        }))""",
    ),
    _job(
        "holdout",
        "300 logistic fits to 80 rows, each predicting 40 others",
        """check <- mean(replicate(300, {
          s <- sample(n, 80); m <- glm(hit ~ x + z + g, binomial, d[s, ])
          mean((predict(m, d[-s, ], type = "response") - d$hit[-s])^2)
        }))""",
    ),
    _job(
        "leave-one-out",
        "`cv.glm` of three polynomials, 120 rows",
        "check <- sum(sapply(1:3, function(k) cv.glm(d, glm(y ~ poly(x, k), data = d))$delta[1]))",
        "library(boot)",
    ),
    _job(
        "shuffled-anova",
        "500 `anova(lm)` of a shuffled response",
        'check <- mean(replicate(500, anova(lm(sample(y) ~ x + g, d))["g", "F value"]))',
    ),
    _job(
        "two-samples",
        "2,000 each of `t.test` and `wilcox.test`, 20 against 20",
        """check <- mean(replicate(2000, {
          a <- rnorm(20); b <- rnorm(20, 0.5); t.test(a, b)$p.value + wilcox.test(a, b)$p.value
        }))""",
    ),
    _job(
        "mid-sized",
        "100 `summary(lm)` of 5,000 rows, with a factor",
        "for (i in 1:100) check <- summary(lm(y ~ x + z + g, e))$sigma",
        "e <- d[sample(n, 5000, TRUE), ]",
    ),
    _job(
        "small-cox",
        "100 `coxph` of 120 resampled rows",
        """check <- signif(sd(replicate(100, {
          e <- d[sample(n, replace = TRUE), ]; coef(coxph(Surv(time, hit) ~ x + g, e))[1]
        })), 5)""",
        "library(survival)",
    ),
    _job(
        "empty-cells",
        "`lm` of two crossed factors: 150 rows, 900 columns",
        "check <- deviance(lm(y ~ a * b, e))",
        """e <- data.frame(a = factor(sample(30, 150, TRUE)), b = factor(sample(30, 150, TRUE)))
        e$y <- rnorm(150)""",
    ),
    _job(
        "sparse-counts",
        "a Poisson `glm` of two crossed factors: 300 rows, 250 columns",
        "check <- signif(deviance(glm(k ~ a * b, poisson, e)), 6)",
        """e <- data.frame(a = factor(sample(5, 300, TRUE)), b = factor(sample(50, 300, TRUE)))
        e$k <- rpois(300, 12)""",
    ),
    _job(
        "smoothers",
        "20 each of `loess`, `lowess` and `smooth.spline`, 500 rows",
        """for (i in 1:20) check <- signif(
          max(fitted(loess(y ~ x))) + max(lowess(x, y)$y) + max(smooth.spline(x, y, df = 6)$y), 3
        )""",
        "x <- rnorm(500); y <- sin(x) + rnorm(500)",
    ),
    _job(
        "exact-tables",
        "100 `fisher.test` of a 4 by 3 table of 60",
        "check <- mean(replicate(100, fisher.test(matrix(rpois(12, 5), 4))$p.value))",
    ),
    _job(
        "bare-fits",
        "5,000 `lm.fit` of 120 rows",
        "check <- sd(replicate(5000, lm.fit(X, sample(d$y))$coefficients[2]))",
        "X <- cbind(1, d$x, d$z)",
    ),
    _job(
        "optim",
        "50 normal likelihoods by `optim`",
        "for (i in 1:50) check <- optim(c(0, 0), misfit)$value",
        "misfit <- function(p) -sum(dnorm(d$y, p[1], exp(p[2]), log = TRUE))",
    ),
]

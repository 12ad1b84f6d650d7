"""Marginal effects and means of a fit that is already made."""

from workloads.job import Script, Workload

_ANSWERS = """set.seed(1); n <- 200000
d <- data.frame(a = rnorm(n), b = runif(n), c = rexp(n), g = sample(letters, n, TRUE))
d$y <- d$a + d$b * (d$g < "m") + rnorm(n); d$z <- as.numeric(d$y > 0.3)
"""

WORKLOADS = [
    Workload(
        "average-slopes",
        "`avg_slopes` of a logistic fit with three predictors, 200,000 rows",
        Script(
            f"{_ANSWERS}library(marginaleffects); m <- glm(z ~ a * b + c, binomial, d)",
            "check <- signif(sum(avg_slopes(m)$std.error), 3)",
        ),
    ),
    Workload(
        "pairs-of-means",
        "`emmeans` and Tukey's 325 comparisons, 26 levels, 200,000 rows",
        Script(
            f"{_ANSWERS}library(emmeans); m <- lm(y ~ g * a + b, d)",
            'check <- round(sum(summary(pairs(emmeans(m, "g")))$p.value), 3)',
        ),
    ),
]

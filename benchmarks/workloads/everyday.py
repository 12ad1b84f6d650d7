"""Simulations that mostly draw or weigh chances, and short scripts timed as whole processes."""

from workloads.job import Script, Workload

_SIMULATIONS = {
    "sample-means": (
        "10,000 means of 40 exponential draws",
        "check <- sd(replicate(10000, mean(rexp(40, 0.2))))",
    ),
    "markov": (
        "20,000 steps of a Markov chain by `sample`",
        """P <- matrix(c(.7, .2, .1, .3, .4, .3, .2, .3, .5), 3, byrow = TRUE); s <- rep(1, 20000)
        for (i in 2:20000) s[i] <- sample(1:3, 1, prob = P[s[i - 1], ])
        check <- sum(s)""",
    ),
    "likelihood": (
        "a logistic likelihood of 100 rows, at 5,000 slopes",
        """x <- rnorm(100); y <- rbinom(100, 1, plogis(x))
        likelihood <- function(b) sum(dbinom(y, 1, plogis(b * x), log = TRUE))
        check <- max(sapply(seq(-2, 2, length.out = 5000), likelihood))""",
    ),
    "single-densities": (
        "20,000 single values each of `dbinom` and `dbeta`",
        "check <- 0\nfor (p in runif(20000)) check <- check + dbinom(14, 20, p) * dbeta(p, 2, 2)",
    ),
    "own-parameters": (
        "100,000 gamma and binomial draws, each with its own parameters",
        "p <- runif(100000); check <- sum(rgamma(100000, 5 * p), rbinom(100000, 500, p))",
    ),
}
_SCRIPTS = {
    "tests": (
        "a t test, a chi-squared test and intervals",
        """print(t.test(mpg ~ am, mtcars)); print(chisq.test(table(mtcars$am, mtcars$vs)))
        check <- sum(confint(lm(mpg ~ wt, mtcars)))""",
    ),
    "diagnostics": (
        "the four plots of a fit, to a PNG",
        """png(tempfile()); par(mfrow = c(2, 2)); plot(m <- lm(mpg ~ wt + hp, mtcars))
        invisible(dev.off()); check <- deviance(m)""",
    ),
    "facets": (
        "ggplot2 histograms in 16 facets",
        """library(ggplot2); set.seed(1)
        d <- data.frame(x = rnorm(2000), g = sample(16, 2000, replace = TRUE))
        p <- ggplot(d, aes(x)) + geom_histogram(bins = 20) + facet_wrap(~g)
        ggsave(tempfile(fileext = ".png"), p, width = 8, height = 6, dpi = 100)
        check <- sum(d$x)""",
    ),
}
WORKLOADS = [
    *(
        Workload(name, description, Script("", f"set.seed(1)\n{code}"))
        for name, (description, code) in _SIMULATIONS.items()
    ),
    *(
        Workload(name, f"{description}, whole process", Script(None, code))
        for name, (description, code) in _SCRIPTS.items()
    ),
]

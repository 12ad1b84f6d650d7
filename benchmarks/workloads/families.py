"""Counts, categories, robust fits, survival and smooths."""

from workloads.job import IMPORTS, Script, Workload

_SURVEY = """set.seed(1); n <- 100000
d <- data.frame(a = rnorm(n), b = runif(n), g = factor(sample(10, n, replace = TRUE)))
d$y <- d$a + d$b + rt(n, 3)
d$count <- rnbinom(n, size = 2, mu = exp(d$a / 3))
d$rating <- cut(d$y, c(-Inf, -1, 0, 1, 2, Inf))
"""
_PYTHON_SURVEY = f"""{IMPORTS}from statsmodels.miscmodels.ordinal_model import OrderedModel
random, n = np.random.default_rng(1), 100_000
d = pd.DataFrame(dict(a=random.normal(size=n), b=random.random(n)))
d["g"] = pd.Categorical(random.integers(10, size=n))
d["y"] = d.a + d.b + random.standard_t(3, n)
d["count"] = random.negative_binomial(2, 2 / (2 + np.exp(d.a / 3)))
d["rating"] = np.digitize(d.y, [-1, 0, 1, 2])
"""
_FOLLOW_UP = """suppressMessages({library(survival); library(mgcv)}); set.seed(1); n <- 100000
d <- data.frame(a = runif(n), b = rnorm(n), c = rexp(n), g = factor(sample(10, n, TRUE)))
mean <- sin(6 * d$a) + d$b^2 / 4 + d$c / 5
d$y <- mean + rnorm(n); d$z <- rbinom(n, 1, plogis(mean))
d$time <- ceiling(1000 * rexp(n, exp(d$b / 2)))
"""
_PYTHON_FOLLOW_UP = f"""{IMPORTS}random, n = np.random.default_rng(1), 100_000
d = pd.DataFrame(dict(a=random.random(n), b=random.normal(size=n), c=random.exponential(size=n)))
d["g"], d["z"] = pd.Categorical(random.integers(10, size=n)), random.random(n) < 0.6
d["time"] = np.ceil(1000 * random.exponential(np.exp(-d.b / 2)))
"""
_CURVES = "s(a) + s(b) + s(c)"

WORKLOADS = [
    Workload(
        "counts",
        "`glm.nb`, 100,000 rows by 12",
        Script(_SURVEY, "check <- AIC(MASS::glm.nb(count ~ a + b + g, d))"),
        "fixest::fenegbin(count ~ a + b + g, d)",
        Script(_PYTHON_SURVEY, "sm.formula.negativebinomial('count ~ a + b + g', d).fit(disp=0)"),
    ),
    Workload(
        "ordinal",
        "`polr`, the same rows in 5 categories",
        Script(_SURVEY, "check <- round(AIC(MASS::polr(rating ~ a + b + g, d, Hess = TRUE)))"),
        None,
        Script(
            _PYTHON_SURVEY,
            "OrderedModel.from_formula('rating ~ a + b + g', d, distr='logit')"
            ".fit(method='bfgs', disp=0)",
        ),
    ),
    Workload(
        "multinomial",
        "`summary(multinom)`, the same",
        Script(
            _SURVEY,
            "check <- round(summary(nnet::multinom(rating ~ a + b + g, d, trace = FALSE))$AIC)",
        ),
        None,
        Script(_PYTHON_SURVEY, "sm.formula.mnlogit('rating ~ a + b + g', d).fit(disp=0).bse"),
    ),
    Workload(
        "robust",
        "`summary(rlm)`, the same",
        Script(_SURVEY, "check <- summary(MASS::rlm(y ~ a + b + g, d))$sigma"),
        None,
        Script(_PYTHON_SURVEY, "sm.formula.rlm('y ~ a + b + g', d).fit().bse"),
    ),
    Workload(
        "cox",
        "`summary(coxph)`, 100,000 rows by 12",
        Script(
            _FOLLOW_UP, "check <- summary(coxph(Surv(time, z) ~ a + b + c + g, d))$concordance[[1]]"
        ),
        None,
        Script(
            _PYTHON_FOLLOW_UP,
            "sm.formula.phreg('time ~ a + b + c + g', d, status=d.z, ties='efron').fit()",
        ),
    ),
    Workload(
        "additive",
        "`gam` with three smooths by REML, 100,000 rows",
        Script(
            _FOLLOW_UP, f"check <- round(sum(gam(y ~ {_CURVES}, data = d, method = 'REML')$edf))"
        ),
    ),
    Workload(
        "additive-binary",
        "the same for a binary response",
        Script(
            _FOLLOW_UP, f"check <- round(sum(gam(z ~ {_CURVES}, binomial, d, method = 'REML')$edf))"
        ),
    ),
]

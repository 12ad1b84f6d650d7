"""The jobs that are timed, as each program's users would write them."""

from typing import NamedTuple

from programs import PROGRAMS


class Script(NamedTuple):
    """Only `work` is timed. With no `setup`, the whole process is, from its start."""

    setup: str | None
    work: str


class Workload(NamedTuple):
    """rx and R run the same `script`, which leaves a number in `check` for them to agree on."""

    name: str
    description: str
    script: Script
    fixest: str | None
    statsmodels: Script | None


_TALL = """set.seed(1); n <- 1000000
d <- as.data.frame(matrix(round(rnorm(n * 20), 5), n))
d$y <- round(d$V1 - 2 * d$V2 + rnorm(n), 5)
"""
_GROUPS = """set.seed(1); n <- 1000000
d <- data.frame(a = rnorm(n), b = rnorm(n), g = factor(sample(200, n, replace = TRUE)))
d$y <- d$a + as.integer(d$g) / 50 + rnorm(n)
"""
_SURVEY = """suppressMessages({library(dplyr); library(stringr)}); set.seed(1); n <- 200000
d <- data.frame(firm = sample(5000, n, TRUE), g = sample(letters, n, TRUE),
                a = rnorm(n), y = runif(n))
firms <- data.frame(firm = 1:5000, size = runif(5000))
notes <- paste(sample(month.name, n, TRUE), sample(n), d$g)
"""
# Each is a name, a description and the work.
_TABLE_JOBS = [
    (
        "summaries",
        "`summarise` and `across`, 200,000 rows in 5,000 groups",
        "check <- sum(summarise(group_by(d, firm), across(c(a, y), list(m = mean, s = sd)),"
        " k = n_distinct(g)))",
    ),
    (
        "windows",
        "`lag`, `cumsum` and `slice_max` in those groups",
        "e <- d |> group_by(firm) |> mutate(v = cumsum(y) - lag(a, default = 0)) |> slice_max(v)\n"
        "check <- sum(e$v)",
    ),
    (
        "each-group",
        "a summary that must run once for each of those groups",
        "check <- sum(summarise(group_by(d, firm), v = sum(head(sort(y), 3)))$v)",
    ),
    ("join", "`left_join` to those rows", 'check <- sum(left_join(d, firms, "firm")$size)'),
    (
        "patterns",
        "`gsub`, `strsplit` and `str_extract` on 200,000 different strings",
        'check <- sum(nchar(gsub("[aeiou]+", "", notes)), lengths(strsplit(notes, " ")),'
        ' as.numeric(str_extract(notes, "[0-9]+")))',
    ),
    ("substrings", "`substr` of those strings", "check <- sum(nchar(substr(notes, 2, 6)))"),
]
_TWENTY, _TEN = ("y ~ " + " + ".join(f"V{i + 1}" for i in range(count)) for count in (20, 10))
_HIGH, _LOW = "28, 32, 28, 29, 29, 38, 33, 33", "16, 20, 8, 9, 23, 29, 13, 7"

_IMPORTS = "import numpy as np, pandas as pd, statsmodels.api as sm\n"
_RANDOM = _IMPORTS + "random, n = np.random.default_rng(1), 1_000_000\n"
PYTHON_TALL = f"""{_RANDOM}
d = pd.DataFrame(random.normal(size=(n, 20)).round(5), columns=range(1, 21)).add_prefix("V")
d["y"] = (d.V1 - 2 * d.V2 + random.normal(size=n)).round(5)
"""
PYTHON_GROUPS = f"""{_RANDOM}
d = pd.DataFrame(random.normal(size=(n, 2)), columns=["a", "b"])
d["g"] = pd.Categorical(random.integers(200, size=n))
d["y"] = d.a + d.g.cat.codes / 50 + random.normal(size=n)
"""
_SURVEY = """set.seed(1); n <- 100000
d <- data.frame(a = rnorm(n), b = runif(n), g = factor(sample(10, n, replace = TRUE)))
d$y <- d$a + d$b + rt(n, 3)
d$count <- rnbinom(n, size = 2, mu = exp(d$a / 3))
d$rating <- cut(d$y, c(-Inf, -1, 0, 1, 2, Inf))
"""
_PYTHON_SURVEY = f"""{_IMPORTS}from statsmodels.miscmodels.ordinal_model import OrderedModel
random, n = np.random.default_rng(1), 100_000
d = pd.DataFrame(dict(a=random.normal(size=n), b=random.random(n)))
d["g"] = pd.Categorical(random.integers(10, size=n))
d["y"] = d.a + d.b + random.standard_t(3, n)
d["count"] = random.negative_binomial(2, 2 / (2 + np.exp(d.a / 3)))
d["rating"] = np.digitize(d.y, [-1, 0, 1, 2])
"""

WORKLOADS = [
    Workload(
        "tall",
        "`summary(lm)`, a million rows by 20",
        Script(_TALL, f"check <- summary(lm({_TWENTY}, d))$sigma"),
        f"summary(fixest::feols({_TWENTY}, d))",
        Script(PYTHON_TALL, f"sm.formula.ols('{_TWENTY}', d).fit().summary()"),
    ),
    Workload(
        "groups",
        "a million rows, a factor of 200 levels",
        Script(_GROUPS, "check <- summary(lm(y ~ a + b + g, d))$sigma"),
        "summary(fixest::feols(y ~ a + b | g, d))",
        Script(PYTHON_GROUPS, "sm.formula.ols('y ~ a + b + g', d).fit().summary()"),
    ),
    Workload(
        "logistic",
        "`glm`, a million rows by 10",
        Script(
            _TALL + "d$y <- as.numeric(d$y > 0)", f"check <- deviance(glm({_TEN}, binomial, d))"
        ),
        f"fixest::feglm({_TEN}, d, binomial)",
        Script(PYTHON_TALL + "d['y'] = 1.0 * (d.y > 0)", f"sm.formula.logit('{_TEN}', d).fit()"),
    ),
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
        "csv",
        "the `tall` data from a file, whole process",
        Script(None, f"check <- summary(lm({_TWENTY}, read.csv('tall.csv')))$sigma"),
        f"summary(fixest::feols({_TWENTY}, data.table::fread('tall.csv')))",
        Script(
            None, f"{_IMPORTS}sm.formula.ols('{_TWENTY}', pd.read_csv('tall.csv')).fit().summary()"
        ),
    ),
    Workload(
        "bootstrap",
        "2,000 fits to 32 resampled rows",
        Script(
            "",
            "set.seed(1); b <- numeric(2000)\nfor (i in 1:2000)"
            " b[i] <- coef(lm(mpg ~ wt + hp, mtcars[sample(32, replace = TRUE), ]))[2]\n"
            "check <- sd(b)",
        ),
        None,
        Script(
            _IMPORTS + "import formula_repl; d = formula_repl.Session()['mtcars']",
            "[sm.formula.ols('mpg ~ wt + hp', d.sample(32, replace=True)).fit().params['wt']"
            " for _ in range(2000)]",
        ),
    ),
    Workload(
        "start",
        "a summary of 8 rows, whole process",
        Script(
            None,
            f"d <- data.frame(high = c({_HIGH}), low = c({_LOW}))\n"
            "s <- summary(lm(high ~ low, data = d)); print(s); check <- s$sigma",
        ),
        None,
        Script(
            None,
            f"{_IMPORTS}d = pd.DataFrame(dict(high=[{_HIGH}], low=[{_LOW}]))\n"
            "print(sm.formula.ols('high ~ low', d).fit().summary())",
        ),
    ),
]
WORKLOADS += [
    Workload(name, description, Script("", f"set.seed(1)\n{code}"), None, None)
    for name, (description, code) in PROGRAMS.items()
]
WORKLOADS += [
    Workload(name, description, Script(_SURVEY, work), None, None)
    for name, description, work in _TABLE_JOBS
]

_FOLLOW_UP = """suppressMessages({library(survival); library(mgcv)}); set.seed(1); n <- 100000
d <- data.frame(a = runif(n), b = rnorm(n), c = rexp(n), g = factor(sample(10, n, TRUE)))
mean <- sin(6 * d$a) + d$b^2 / 4 + d$c / 5
d$y <- mean + rnorm(n); d$z <- rbinom(n, 1, plogis(mean))
d$time <- ceiling(1000 * rexp(n, exp(d$b / 2)))
"""
_PYTHON_FOLLOW_UP = f"""{_IMPORTS}random, n = np.random.default_rng(1), 100_000
d = pd.DataFrame(dict(a=random.random(n), b=random.normal(size=n), c=random.exponential(size=n)))
d["g"], d["z"] = pd.Categorical(random.integers(10, size=n)), random.random(n) < 0.6
d["time"] = np.ceil(1000 * random.exponential(np.exp(-d.b / 2)))
"""
_CURVES = "s(a) + s(b) + s(c)"
WORKLOADS += [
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
        None,
        None,
    ),
    Workload(
        "additive-binary",
        "The same for a binary response",
        Script(
            _FOLLOW_UP, f"check <- round(sum(gam(z ~ {_CURVES}, binomial, d, method = 'REML')$edf))"
        ),
        None,
        None,
    ),
]

_SCHOOLS = """suppressMessages(library(lme4)); set.seed(1); n <- 100000
d <- data.frame(g = sample(2000, n, TRUE), x = rnorm(n), t = runif(n))
d$y <- 1 + d$x + rnorm(2000)[d$g] + rnorm(2000, sd = 0.5)[d$g] * d$t + rnorm(n)
d$z <- rbinom(n, 1, plogis(d$y - 1))
"""
_PYTHON_SCHOOLS = f"""{_IMPORTS}random, n = np.random.default_rng(1), 100_000
g = random.integers(2000, size=n)
d = pd.DataFrame(dict(g=g, x=random.normal(size=n), t=random.random(n)))
intercepts, slopes = random.normal(size=(2, 2000))
d["y"] = 1 + d.x + intercepts[g] + slopes[g] / 2 * d.t + random.normal(size=n)
"""
_ANSWERS = """set.seed(1); n <- 200000
d <- data.frame(a = rnorm(n), b = runif(n), c = rexp(n), g = sample(letters, n, TRUE))
d$y <- d$a + d$b * (d$g < "m") + rnorm(n); d$z <- as.numeric(d$y > 0.3)
"""
_RATINGS = """suppressMessages(library(lme4)); set.seed(1); n <- 75000
d <- data.frame(rater = sample(3000, n, TRUE), item = sample(1000, n, TRUE), x = rnorm(n))
d$y <- d$x + rnorm(3000, sd = 0.3)[d$rater] + rnorm(1000, sd = 0.5)[d$item] + rnorm(n)
"""
# lme4 stops near the optimum, so the criteria are compared to a few decimals.
WORKLOADS += [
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
        None,
        None,
    ),
    Workload(
        "binary",
        "`glmer`, 100,000 rows in 2,000 groups",
        Script(_SCHOOLS, "check <- round(AIC(glmer(z ~ x + t + (1 | g), d, binomial)))"),
        None,
        None,
    ),
    Workload(
        "average-slopes",
        "`avg_slopes` of a logistic fit with three predictors, 200,000 rows",
        Script(
            f"{_ANSWERS}library(marginaleffects); m <- glm(z ~ a * b + c, binomial, d)",
            "check <- signif(sum(avg_slopes(m)$std.error), 3)",
        ),
        None,
        None,
    ),
    Workload(
        "pairs-of-means",
        "`emmeans` and Tukey's 325 comparisons, 26 levels, 200,000 rows",
        Script(
            f"{_ANSWERS}library(emmeans); m <- lm(y ~ g * a + b, d)",
            'check <- round(sum(summary(pairs(emmeans(m, "g")))$p.value), 3)',
        ),
        None,
        None,
    ),
]

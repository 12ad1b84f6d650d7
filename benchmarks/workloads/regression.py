"""`lm` and `glm`, large and small."""

from workloads.job import IMPORTS, Script, Workload

_TALL = """set.seed(1); n <- 1000000
d <- as.data.frame(matrix(round(rnorm(n * 20), 5), n))
d$y <- round(d$V1 - 2 * d$V2 + rnorm(n), 5)
"""
_GROUPS = """set.seed(1); n <- 1000000
d <- data.frame(a = rnorm(n), b = rnorm(n), g = factor(sample(200, n, replace = TRUE)))
d$y <- d$a + as.integer(d$g) / 50 + rnorm(n)
"""
_TWENTY, _TEN = ("y ~ " + " + ".join(f"V{i + 1}" for i in range(count)) for count in (20, 10))
_HIGH, _LOW = "28, 32, 28, 29, 29, 38, 33, 33", "16, 20, 8, 9, 23, 29, 13, 7"

_RANDOM = IMPORTS + "random, n = np.random.default_rng(1), 1_000_000\n"
PYTHON_TALL = f"""{_RANDOM}
d = pd.DataFrame(random.normal(size=(n, 20)).round(5), columns=range(1, 21)).add_prefix("V")
d["y"] = (d.V1 - 2 * d.V2 + random.normal(size=n)).round(5)
"""
PYTHON_GROUPS = f"""{_RANDOM}
d = pd.DataFrame(random.normal(size=(n, 2)), columns=["a", "b"])
d["g"] = pd.Categorical(random.integers(200, size=n))
d["y"] = d.a + d.g.cat.codes / 50 + random.normal(size=n)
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
        "csv",
        "the `tall` data from a file, whole process",
        Script(None, f"check <- summary(lm({_TWENTY}, read.csv('tall.csv')))$sigma"),
        f"summary(fixest::feols({_TWENTY}, data.table::fread('tall.csv')))",
        Script(
            None, f"{IMPORTS}sm.formula.ols('{_TWENTY}', pd.read_csv('tall.csv')).fit().summary()"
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
            IMPORTS + "import formula_repl; d = formula_repl.Session()['mtcars']",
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
            f"{IMPORTS}d = pd.DataFrame(dict(high=[{_HIGH}], low=[{_LOW}]))\n"
            "print(sm.formula.ols('high ~ low', d).fit().summary())",
        ),
    ),
]

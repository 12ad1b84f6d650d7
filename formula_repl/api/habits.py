"""Our spelling of what statsmodels and scikit-learn call something else."""

FIT_ATTRIBUTES = {
    **dict.fromkeys(("params", "coef_", "coef"), ".coefficients"),
    "intercept_": '.coefficients["(Intercept)"]',
    "bse": '.tidy()["std.error"]',
    "tvalues": '.tidy()["statistic"]',
    "pvalues": '.tidy()["p.value"]',
    "resid": ".residuals",
    "fittedvalues": ".fitted",
    "rsquared": ".r_squared",
    "rsquared_adj": '.glance()["adj.r.squared"]',
    "llf": '.glance()["logLik"]',
    "df_resid": '.glance()["df.residual"]',
    "conf_int": ".confint()",
    "cov_params": ".vcov()",
    "get_robustcov_results": '.tidy(vcov="HC3")',
    "get_prediction": '.predict(newdata, interval="confidence")',
    "get_margeff": ".marginal_effects()",
    "summary2": ".summary()",
    "fit": "nothing: the call has already fitted it",
}

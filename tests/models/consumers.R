# What is done with a fit. Each gives numbers, from a family's `fit`, `larger` and `new`.
numbers <- function(x) {
  if (is.data.frame(x)) x <- unlist(x[vapply(x, is.numeric, NA)])
  if (is.factor(x)) x <- as.integer(x)
  as.numeric(unlist(x))
}
slope <- function() tail(rownames(vcov(fit)), 1)
focal <- function() intersect(all.vars(formula(fit)[[3]]), names(new))[1]
with_errors <- function(x) c(x$estimate, x$std.error)

consumers <- list(
  coef = function() coef(fit),
  vcov = function() as.matrix(vcov(fit)),
  emmeans = function() {
    means <- summary(suppressMessages(emmeans::emmeans(larger, focal())))
    data.frame(means)[2:4]
  },
  joint_tests = function() data.frame(emmeans::joint_tests(larger))[c("df1", "df2", "p.value")],
  glht = function() {
    last <- matrix(rownames(vcov(fit)) == slope(), 1) * 2
    summary(multcomp::glht(fit, last))$test[c("coefficients", "sigma", "pvalues")]
  },
  avg_predictions = function() with_errors(marginaleffects::avg_predictions(fit)),
  avg_slopes = function() with_errors(marginaleffects::avg_slopes(larger)),
  avg_comparisons = function() with_errors(marginaleffects::avg_comparisons(fit)),
  confint = function() confint(fit),
  nobs = function() nobs(fit),
  fitted = function() head(fitted(fit)),
  residuals = function() head(residuals(fit)),
  predict = function() predict(fit, newdata = new),
  anova = function() anova(fit, larger),
  AIC = function() c(AIC(fit), BIC(fit)),
  update = function() nobs(update(fit, data = head(eval(getCall(fit)$data), -1))),
  drop1 = function() drop1(larger),
  tidy = function() broom::tidy(fit, conf.int = TRUE),
  glance = function() {
    row <- broom::glance(fit)
    row[names(row) != "finTol"]
  },
  augment = function() head(broom::augment(fit)$.fitted),
  coeftest = function() lmtest::coeftest(fit)[, 1:4],
  lrtest = function() lmtest::lrtest(fit, larger),
  waldtest = function() lmtest::waldtest(fit, larger),
  linearHypothesis = function() car::linearHypothesis(fit, slope()),
  Anova = function() car::Anova(larger),
  sandwich = function() sandwich::sandwich(fit),
  vcovCL = function() sandwich::vcovCL(fit, cluster = seq_len(NROW(sandwich::estfun(fit))) %% 7)
)

# What is done with a fit. Each gives numbers, from a family's `fit`, `larger` and `new`.
numbers <- function(x) {
  if (is.data.frame(x)) x <- unlist(x[vapply(x, is.numeric, NA)])
  if (is.factor(x)) x <- as.integer(x)
  as.numeric(unlist(x))
}
slope <- function() tail(rownames(vcov(fit)), 1)

consumers <- list(
  coef = function() coef(fit),
  vcov = function() as.matrix(vcov(fit)),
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

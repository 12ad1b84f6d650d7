# Record which package exports each function, for the message about one that we lack.
# From the repository's top:  Rscript tests/tools/record_names.R

installed <- strsplit("
base stats utils graphics grDevices methods tools splines grid parallel stats4
MASS car lmtest sandwich boot nlme lme4 lmerTest mgcv survival nnet AER plm fixest lfe estimatr
emmeans multcomp marginaleffects performance parameters broom broom.mixed modelr leaps faraway
psych Hmisc pROC pbkrtest mvtnorm numDeriv Matrix quantreg forecast tseries urca zoo xts
caret rpart e1071 class cluster recipes KernSmooth coda
dplyr tidyr tibble readr purrr stringr forcats lubridate magrittr rlang tidyselect glue
data.table plyr reshape2 readxl haven foreign labelled jsonlite here DBI rvest httr foreach
ggplot2 scales GGally ggfortify patchwork cowplot gridExtra lattice plotly RColorBrewer
knitr rmarkdown kableExtra pander DT htmltools stargazer xtable texreg modelsummary tinytable
", "\\s+")[[1]][-1]

# Packages that the reference R need not have, each with only its main functions.
others <- c(
  glmnet = "glmnet cv.glmnet", lars = "lars cv.lars", pls = "pcr plsr validationplot RMSEP MSEP",
  brms = "brm bf prior set_prior pp_check conditional_effects hypothesis",
  rstanarm = "stan_glm stan_lm stan_glmer stan_lmer posterior_predict posterior_epred posterior_interval",
  rstan = "stan stan_model sampling", rjags = "jags.model coda.samples", MCMCglmm = "MCMCglmm",
  MCMCpack = "MCMCregress MCMClogit", BayesFactor = "lmBF anovaBF regressionBF ttestBF",
  loo = "loo waic loo_compare", arm = "bayesglm display binnedplot sim invlogit se.coef",
  lavaan = "sem cfa lavaan growth fitMeasures parameterEstimates standardizedSolution modindices",
  semPlot = "semPaths", mediation = "mediate", MatchIt = "matchit match.data get_matches",
  Matching = "Match MatchBalance", WeightIt = "weightit", cobalt = "bal.tab love.plot",
  rdrobust = "rdrobust rdplot rdbwselect", did = "att_gt aggte ggdid", Synth = "synth dataprep",
  randomForest = "randomForest importance varImpPlot", ranger = "ranger", gbm = "gbm",
  xgboost = "xgboost xgb.train xgb.DMatrix", tree = "tree cv.tree prune.tree prune.misclass",
  rpart.plot = "rpart.plot prp", caTools = "sample.split", ROCR = "prediction performance",
  parsnip = "linear_reg logistic_reg rand_forest set_engine set_mode fit",
  rsample = "initial_split training testing vfold_cv bootstraps",
  workflows = "workflow add_model add_recipe", yardstick = "metrics conf_mat roc_auc rsq",
  infer = "specify hypothesize generate calculate visualize get_p_value get_confidence_interval",
  moderndive = "get_regression_table get_regression_points get_regression_summaries get_correlation geom_parallel_slopes",
  sf = "st_read st_as_sf st_transform st_join st_crs read_sf", maps = "map",
  leaflet = "leaflet addTiles addMarkers", tmap = "tm_shape tm_polygons", spdep = "moran.test poly2nb nb2listw",
  vars = "VAR VARselect irf", dynlm = "dynlm", astsa = "sarima acf2 tsplot", rugarch = "ugarchspec ugarchfit",
  orcutt = "cochrane.orcutt", pscl = "zeroinfl hurdle vuong pR2", glmmTMB = "glmmTMB",
  betareg = "betareg", VGAM = "vglm", ordinal = "clm clmm", geepack = "geeglm", gee = "gee",
  mlogit = "mlogit", robustbase = "lmrob glmrob", segmented = "segmented", logistf = "logistf",
  rms = "ols lrm cph rcs datadist validate calibrate nomogram", metafor = "rma escalc forest",
  survey = "svydesign svyglm svymean svyby svytable", mice = "mice md.pattern pool",
  DHARMa = "simulateResiduals testDispersion", MuMIn = "dredge model.avg r.squaredGLMM",
  survminer = "ggsurvplot ggforest ggcoxzph", clubSandwich = "vcovCR coef_test",
  margins = "margins", effects = "allEffects Effect effect predictorEffects", visreg = "visreg",
  ggeffects = "ggpredict ggeffect ggemmeans", interactions = "interact_plot sim_slopes",
  jtools = "summ export_summs plot_summs effect_plot", effectsize = "eta_squared cohens_d",
  olsrr = "ols_step_best_subset ols_step_both_p ols_step_forward_p ols_step_backward_p ols_vif_tol ols_test_normality ols_plot_cooksd_bar",
  DAAG = "cv.lm CVlm", lm.beta = "lm.beta", nortest = "ad.test lillie.test", moments = "skewness kurtosis",
  agricolae = "HSD.test LSD.test", afex = "aov_ez aov_car mixed", pwr = "pwr.t.test pwr.f2.test",
  rstatix = "anova_test t_test get_summary_stats", skimr = "skim", janitor = "clean_names tabyl adorn_totals",
  gt = "gt tab_header fmt_number", gtsummary = "tbl_summary tbl_regression", flextable = "flextable",
  equatiomatic = "extract_eq", ggpubr = "ggarrange ggscatter ggboxplot stat_cor stat_regline_equation",
  ggrepel = "geom_text_repel geom_label_repel", ggridges = "geom_density_ridges",
  ggthemes = "theme_economist theme_tufte theme_few scale_color_colorblind", ggcorrplot = "ggcorrplot",
  scatterplot3d = "scatterplot3d", rgl = "plot3d", shiny = "shinyApp fluidPage renderPlot sliderInput",
  remotes = "install_github", renv = "restore snapshot"
)

functions_of <- function(package) {
  names <- sort(getNamespaceExports(package), method = "radix")
  names <- grep("^([A-Za-z][A-Za-z0-9._]*(<-)?|%[^ ]*%)$", names, value = TRUE)
  is_own <- function(name) {
    found <- tryCatch(getExportedValue(package, name), error = function(e) NULL)
    if (!is.function(found)) return(FALSE)
    # A function that is only passed on is listed under its home.
    home <- if (is.primitive(found)) "base" else environmentName(topenv(environment(found)))
    home == package || !home %in% installed || !name %in% getNamespaceExports(home)
  }
  paste(Filter(is_own, names), collapse = " ")
}

exports <- c(suppressMessages(sapply(installed, functions_of)), others)
writeLines(paste(names(exports), exports), "formula_repl/library/r_functions.txt")

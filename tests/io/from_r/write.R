# R 4.5 wrote the files in this folder by running this script here.
suppressMessages(library(dplyr))
source("values.rx")
for (how in c("gzip", "bzip2", "xz", "zstd")) saveRDS(values, paste0("values-", how, ".rds"), compress = how)
saveRDS(values, "values-version-2.rds", version = 2)
packed <- function(file, ...) { to <- gzfile(file, "wb"); writeBin(serialize(values, NULL, ...), to); close(to) }
packed("values-ascii.rds", ascii = TRUE)
packed("values-ascii-hex.rds", ascii = NA)
packed("values-little-endian.rds", xdr = FALSE)

d <- data.frame(g = factor(c("b", "a", "b"), c("a", "b", "c")), y = c(1, 2, 4))
saveRDS(list(
  grouped = group_by(d, g), with_empty = group_by(d, g, .drop = FALSE), rowwise = rowwise(d),
  readr = readr::read_csv(I("x,y\n1,a\n2,\n"), show_col_types = FALSE),
  data_table = data.table::data.table(x = 1:2),
  short = bit64::as.integer64(c("-1", NA, "9007199254740992")),
  long = bit64::as.integer64(c("9007199254740993", NA)),
  latin = rep(c(iconv("café", "UTF-8", "latin1"), "thé"), 100),
  # The clocks went back between the first two.
  local = as.POSIXlt(.POSIXct(c(1730611800, 1730615400.5, NA, -1e9), "America/New_York")),
  parsed = strptime(c("15.03.24 09:30", "no"), "%d.%m.%y %H:%M", tz = "Europe/Paris")
), "classes.rds")

options(keep.source = TRUE)
with_source <- eval(parse(text = "function(x) { # doubles\n x * 2 }"))
compiled <- compiler::cmpfun(function(n, by = 2) {
  square <- function(v) v^2
  total <- 0
  for (i in seq_len(n)) total <- total + switch("a", a = square(i) * by, 0)
  total
})
counter <- local({ n <- 0; list(add = function() n <<- n + 1, get = function() n) })
waiting <- (function(k, absent, ...) function() c(k, ...))(1 + 2, , b = 4)
store <- new.env(); for (name in letters) store[[name]] <- toupper(name); store$self <- store
primitive <- sum
local_formula <- local({ k <- 2; y ~ I(x^k) })
trial <- data.frame(x = 1:3, y = c(1, 4, 9))
fit <- lm(y ~ x, trial)
mixed_bag <- list(data = trial, fit = glm(y ~ x, poisson, trial), bytes = as.raw(1:3), z = 1i)
with_complex <- data.frame(x = 1:2, z = 1i)
s4 <- setClass("Thing", representation(x = "numeric"))(x = 1)
save(with_source, compiled, counter, waiting, store, primitive, local_formula, fit, mixed_bag,
     with_complex, s4, trial, file = "workspace.RData")
saveRDS(fit, "fit.rds")

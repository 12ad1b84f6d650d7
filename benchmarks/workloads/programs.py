"""Jobs whose time goes to the R language itself: for each, what it does and its code."""

from workloads.job import Script, Workload

_PROGRAMS = {
    "loop": (
        "filling a vector of 500,000 in a `for` loop",
        "x <- numeric(500000)\nfor (i in 1:500000) x[i] <- i * 2 + 1\ncheck <- sum(x)",
    ),
    "metropolis": (
        "a Metropolis sampler, 10,000 steps",
        """y <- rnorm(40, 3); chain <- numeric(10000); now <- 0
        posterior <- function(mu) sum(dnorm(y, mu, 1, log = TRUE)) + dnorm(mu, 0, 10, log = TRUE)
        for (i in seq_along(chain)) {
          proposal <- rnorm(1, mean = now, sd = 0.5)
          if (log(runif(1)) < posterior(proposal) - posterior(now)) now <- proposal
          chain[i] <- now
        }
        check <- mean(chain)""",
    ),
    "named-chain": (
        "a Metropolis sampler of three named parameters, 4,000 steps",
        """x <- rnorm(200); y <- 1 + 2 * x + rnorm(200)
        posterior <- function(p) sum(dnorm(y, p["a"] + p["b"] * x, exp(p["s"]), log = TRUE))
        chain <- matrix(NA, 4000, 3, dimnames = list(NULL, c("a", "b", "s"))); chain[1, ] <- 0
        for (i in 2:4000) {
          now <- chain[i - 1, ]; proposal <- now + rnorm(3, sd = 0.1)
          chain[i, ] <- if (log(runif(1)) < posterior(proposal) - posterior(now)) proposal else now
        }
        check <- mean(chain[, "b"])""",
    ),
    "gibbs": (
        "a Gibbs sampler, 20,000 steps",
        """draws <- matrix(NA, 20000, 2); x <- y <- 0
        for (i in 1:nrow(draws)) {
          x <- rgamma(1, 3, y^2 + 4); y <- rnorm(1, 1 / (x + 1), 1 / sqrt(2 * x + 2))
          draws[i, ] <- c(x, y)
        }
        check <- sum(colMeans(draws))""",
    ),
    "matrix": (
        "an edit distance, over 90,000 cells of a matrix",
        """a <- sample(letters, 300, TRUE); b <- sample(letters, 300, TRUE)
        d <- matrix(0, 301, 301); d[, 1] <- d[1, ] <- 0:300
        for (i in 1:300) for (j in 1:300) {
          cost <- if (a[i] == b[j]) 0 else 1
          d[i + 1, j + 1] <- min(d[i, j + 1] + 1, d[i + 1, j] + 1, d[i, j] + cost)
        }
        check <- d[301, 301]""",
    ),
    "swaps": (
        "a bubble sort of 300 numbers",
        """x <- runif(300)
        for (i in 1:299) for (j in 1:(300 - i))
          if (x[j] > x[j + 1]) x[c(j, j + 1)] <- x[c(j + 1, j)]
        check <- x[7]""",
    ),
    "rows": (
        "distances between the rows of a matrix",
        """m <- matrix(rnorm(750), 150); check <- 0
        for (i in 1:nrow(m)) for (j in seq_len(i))
          check <- check + sqrt(sum((m[i, ] - m[j, ])^2))""",
    ),
    "lists": (
        "building and reading a list of 20,000 records",
        """people <- list()
        for (i in 1:20000) people[[length(people) + 1]] <- list(id = i, score = i %% 7)
        check <- 0
        for (p in people) if (!is.null(p$score) && p$score > 2) check <- check + p$id""",
    ),
    "recursion": (
        "a recursive quicksort of 5,000 numbers",
        """qs <- function(v) {
          if (length(v) <= 1) return(v)
          rest <- v[-1]
          c(qs(rest[rest < v[1]]), v[1], qs(rest[rest >= v[1]]))
        }
        check <- qs(runif(5000))[100]""",
    ),
    "strings": (
        "counting 10,000 words in an environment",
        """counts <- new.env()
        for (i in 1:10000) {
          key <- toupper(substr(paste0("word", i %% 97, "x"), 3, 6))
          if (nchar(sprintf("%s-%d", key, i)) > 6)
            counts[[key]] <- if (exists(key, envir = counts)) counts[[key]] + 1 else 1
        }
        check <- sum(unlist(mget(ls(counts), envir = counts)))""",
    ),
    "functionals": (
        "`Map`, `Filter`, `Reduce`, `vapply` and `do.call` over 20,000",
        """products <- Map(function(a, b) a * b, 1:20000, runif(20000))
        large <- Filter(function(v) v > 100, products)
        pairs <- lapply(large, function(v) do.call(range, list(v, 5000)))
        check <- Reduce(`+`, vapply(pairs, function(p) p[2] - p[1], numeric(1)))""",
    ),
    "growing": (
        "growing a vector to 10,000 with `c`",
        """path <- 0
        while (length(path) < 10000) path <- c(path, tail(path, 1) + sample(c(-1, 1), 1))
        check <- max(path)""",
    ),
    "cells": (
        "reading and writing 5,000 rows of a data frame",
        """d <- data.frame(x = runif(5000), kind = "", total = 0)
        for (i in 2:nrow(d)) {
          d$total[i] <- d$total[i - 1] + d[i, "x"]
          d[i, "kind"] <- ifelse(d$x[i] > 0.5, "high", "low")
        }
        check <- sum(d$total[d$kind == "high"])""",
    ),
    "objects": (
        "20,000 calls of S3 methods and closures",
        """deposit <- function(account, ...) UseMethod("deposit")
        deposit.account <- function(account, amount, ...) {
          stopifnot(is.numeric(amount)); account$balance <- account$balance + amount; account
        }
        counter <- function() { n <- 0; function() n <<- n + 1 }
        a <- structure(list(balance = 0), class = "account"); tick <- counter()
        for (i in 1:20000) a <- deposit(a, switch(i %% 2 + 1, tick(), 2))
        check <- a$balance""",
    ),
    "resampling": (
        "5,000 bootstrap medians and correlations",
        """r <- replicate(5000, {
          i <- sample(nrow(cars), replace = TRUE)
          c(median(cars$dist[i]), cor(cars$speed[i], cars$dist[i]))
        })
        check <- sum(apply(r, 1, quantile, 0.9))""",
    ),
    "collatz": (
        "the longest Collatz sequence from 1,000 starts, by `while`",
        """check <- 0
        for (start in 1:1000) {
          n <- start; steps <- 0
          while (n != 1) { n <- if (n %% 2 == 0) n / 2 else 3 * n + 1; steps <- steps + 1 }
          if (steps > check) check <- steps
        }""",
    ),
    "epidemic": (
        "nine runs of a difference equation in three series, 2,000 steps each",
        """peak <- function(b, g, n = 2000) {
          S <- I <- R <- numeric(n); S[1] <- 0.99; I[1] <- 0.01
          for (t in 1:(n - 1)) {
            new <- b * S[t] * I[t] / 10
            S[t + 1] <- S[t] - new
            I[t + 1] <- I[t] + new - g * I[t] / 10
            R[t + 1] <- R[t] + g * I[t] / 10
          }
          max(I)
        }
        check <- sum(sapply(seq(0.2, 1, 0.1), peak, g = 0.1))""",
    ),
    "filter": (
        "a Kalman filter with 2 by 2 matrices, 2,000 steps",
        """y <- cumsum(rnorm(2000)); A <- matrix(c(1, 0, 1, 1), 2); H <- matrix(c(1, 0), 1)
        m <- c(0, 0); P <- diag(2); check <- 0
        for (t in seq_along(y)) {
          m <- A %*% m; P <- A %*% P %*% t(A) + diag(2) * 0.1
          S <- drop(H %*% P %*% t(H)) + 1; K <- P %*% t(H) / S; e <- y[t] - drop(H %*% m)
          m <- m + K * e; P <- (diag(2) - K %*% H) %*% P
          check <- check + dnorm(e, 0, sqrt(S), log = TRUE)
        }""",
    ),
    "coverage": (
        "the coverage of 3,000 confidence intervals",
        """one <- function(n, mu = 2) {
          x <- rexp(n, 1 / mu); ends <- mean(x) + c(-1, 1) * qt(0.975, n - 1) * sd(x) / sqrt(n)
          c(low = ends[1], high = ends[2], hit = ends[1] < mu & mu < ends[2])
        }
        check <- mean(t(sapply(1:3000, function(i) one(20)))[, "hit"])""",
    ),
    "margins": (
        "`apply` of `median` and of a function, over 3,000 rows of 100",
        """samples <- matrix(sample(rexp(100), 300000, TRUE), 3000)
        check <- sum(apply(samples, 1, median), apply(samples, 1, function(r) sd(r) / mean(r)))""",
    ),
    "rolling": (
        "`sapply` of a mean over the last 30 of 20,000 numbers",
        """walk <- cumsum(rnorm(20000))
        check <- sum(sapply(30:20000, function(i) mean(walk[(i - 29):i])))""",
    ),
    "sieve": (
        "the primes below a million, by a sieve",
        """is_prime <- c(FALSE, rep(TRUE, 999999))
        for (i in 2:1000) if (is_prime[i]) is_prime[seq(i * i, 1e6, by = i)] <- FALSE
        check <- sum(which(is_prime) %% 7)""",
    ),
    "vectors": (
        "`ifelse`, `pmax`, `round`, `cumsum` and powers of a million numbers",
        """x <- (1:1e6) / 1e6; y <- sin(1:1e6)
        check <- sum(ifelse(x > 0.5, y, -y), pmax(x, y), round(y, 2), cumsum(x), abs(y)^1.5)""",
    ),
    "draws": (
        "200,000 draws from each of six distributions",
        """n <- 200000
        check <- sum(rexp(n), rgamma(n, 2), rbeta(n, 2, 5), rchisq(n, 3),
          rpois(n, 40), rt(n, 8))""",
    ),
}
WORKLOADS = [
    Workload(name, description, Script("", f"set.seed(1)\n{code}"))
    for name, (description, code) in _PROGRAMS.items()
]

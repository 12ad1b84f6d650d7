"""The builtins that one call can answer for all groups, by what makes that so."""

from formula_repl.values.arithmetic import COMPARISONS


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_LAWS = "norm t chisq f logis lnorm exp gamma beta weibull cauchy unif binom pois nbinom geom"
# These are element by element only for dates and times. Of numbers or text, `format` and
# `as.Date` choose one layout for the whole vector.
OF_TIMES = _names(
    """
    year quarter month week isoweek day mday wday yday hour minute second weekdays months
    floor_date ceiling_date round_date as.Date as_date format
    """
)

# Each element of the result depends on the same element of the arguments, and on nothing else.
ELEMENTWISE = _names(
    """
    + - * / ^ %% %/% == != < > <= >= & | ! xor abs sign sqrt exp expm1 log log2 log10 log1p
    floor ceiling trunc round signif sin cos tan asin acos atan sinh cosh tanh pmin pmax
    gamma lgamma digamma factorial lfactorial
    is.na is.nan is.finite is.infinite as.numeric as.double as.integer as.logical as.character
    paste paste0 sprintf toupper tolower nchar coalesce case_when near startsWith endsWith
    str_detect str_c str_length str_to_lower str_to_upper str_sub difftime
    """
)
# The same for bare numbers. Attributes would come from whichever argument is the longest.
OF_NUMBERS = _names("atan2 beta lbeta choose lchoose").union(
    kind + law for kind in "dpq" for law in _LAWS.split()
)
# The same, but the first argument alone decides how long the result is.
LED_BY_FIRST = _names("ifelse if_else between na_if substr")
# The same, but the first argument is a single pattern.
WITH_PATTERN = _names("grepl sub gsub")
# The same, but the later arguments are settings, which all groups must share.
WITH_SETTINGS = OF_TIMES | _names(
    """
    trimws substring str_count str_starts str_ends str_extract str_replace str_replace_all
    str_remove str_remove_all str_trim str_squish str_pad str_to_title
    """
)
EACH_ON_ITS_OWN = ELEMENTWISE | OF_NUMBERS | LED_BY_FIRST | WITH_PATTERN | WITH_SETTINGS
# These treat each time on its own. A difference of times comes here with its units settled.
FOR_TIMES = OF_TIMES.union(COMPARISONS, _names("+ - difftime is.na as.numeric if_else coalesce"))
# These pool the elements of all their arguments.
POOLING = _names("sum prod min max range")
# These are safe to call once for all groups, when no argument differs between them.
CONSTANT = EACH_ON_ITS_OWN | _names(
    "c : [ [[ %in% length nrow ncol NROW nlevels levels unique rep seq_len ymd mdy dmy"
)
# These give the same for integers as for the doubles that equal them.
BLIND_TO_KIND = _names("/ ^ is.na as.numeric mean sd var sqrt log exp length").union(COMPARISONS)
# So do these, but for the kind of the result, unless integers would overflow.
KEEPING_KIND = _names("+ - * abs sum cumsum min max c")

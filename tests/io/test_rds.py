"""R's own files: those that R wrote, those that earlier versions wrote, and damaged ones."""

import gzip
import random
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from formula_repl import RxError, Session
from formula_repl.io.rds.files import object_bytes, read_object, read_workspace
from formula_repl.library.storing import SessionHost
from formula_repl.values.core import strings

FROM_R = Path(__file__).parent / "from_r"
KEPT = Path(__file__).parent / "kept"
DIFFERING = "cat(c(names(a)[!mapply(identical, a, b)], identical(names(a), names(b))))"


@pytest.fixture
def run(printed):
    """Run code in which `from_r(name)` is the path of a file that R wrote."""
    return lambda code: printed(f'from_r <- function(f) file.path(r"({FROM_R})", f)\n{code}')


@pytest.mark.parametrize("file", sorted(path.name for path in FROM_R.glob("values-*.rds")))
def test_every_form_of_the_format(file, run):
    code = f'source(from_r("values.rx")); a <- values; b <- readRDS(from_r("{file}"))'
    assert run(f"{code}; {DIFFERING}") == "TRUE"


@pytest.mark.parametrize("compress", ["TRUE", "FALSE"])
def test_round_trip(compress, run):
    code = f'source(from_r("values.rx")); saveRDS(values, "f", compress = {compress})'
    assert run(f'{code}; a <- values; b <- readRDS("f"); {DIFFERING}') == "TRUE"


def test_the_files_of_version_0_1_open_whole(printed):
    code = f"""source(r"({KEPT}/plain-data.rx)"); a <- plain; folder <- r"({KEPT}/0.1/)"
    b <- sapply(names(a), function(n) readRDS(paste0(folder, n, ".rds")), simplify = FALSE)
    {DIFFERING}
    e <- new.env(); b <- mget(load(paste0(folder, "workspace.RData"), e), e); {DIFFERING}
    saveRDS(a, "f"); b <- readRDS("f"); {DIFFERING}"""
    assert printed(code) == "TRUE" * 3


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("summarise(x$grouped, m = mean(y))$m", "2 2.5"),
        ("summarise(x$with_empty, n = n())$n", "1 2 0"),
        ("mutate(x$rowwise, s = sum(y))$s", "1 2 4"),
        ("x$readr$y, names(attributes(x$data_table$x)), x$data_table$x", "a NA 1 2"),
        ("format(x$short, scientific = FALSE, trim = TRUE)", "-1 NA 9007199254740992"),
        ("x$long", "9007199254740993 NA"),
        ("unique(x$latin)", "café thé"),
        ("as.numeric(x$local) - 1730611800, x$local$hour", "0 3600.5 NA -2730611800 1 1 NA 18"),
        ("format(x$parsed), as.numeric(x$parsed)", "2024-03-15 09:30:00 NA 1710491400 NA"),
    ],
)
def test_classes_that_r_lays_out_differently(code, expected, run):
    again = 'saveRDS(x, "f"); x <- readRDS("f")'
    output = run(f'x <- readRDS(from_r("classes.rds")); cat({code}, ""); {again}; cat({code})')
    assert output == f"{expected} {expected}"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("with_source(4), compiled(3), primitive(1:3)", "8 28 6"),
        ("{counter$add(); counter$add(); counter$get()}", "2"),
        ("waiting()", "3 4"),
        ("length(store), store$self$self$q", "27 Q"),
        ("coef(lm(local_formula, trial))[[2]]", "1"),
        ("names(with_complex)", "x"),
    ],
)
def test_functions_and_environments(code, expected, run):
    again = 'suppressWarnings(save.image("f")); rm(list = ls()); load("f")'
    for between in ("", again):
        assert run(f'load(from_r("workspace.RData"))\n{between}\ncat({code})') == expected


def test_what_cannot_be_used_is_named(run, capsys):
    with Session() as session:
        session.run(f'load(r"({FROM_R}/workspace.RData)")')
        assert "fit (a fit made by R)" in capsys.readouterr().err
        assert session.eval("nrow(mixed_bag$data)") == 3
        with pytest.raises(RxError, match="not a fit made by R"):
            session.run("confint(fit)")
        for use in ("summary(fit)", "fit$coefficients", "predict(mixed_bag$fit)"):
            with pytest.raises(RxError, match=r"(?s)a fit made by R.*lm\(formula = y ~ x"):
                session.run(use)
    with pytest.raises(RxError, match=r"fit\.rds' holds a fit made by R"):
        run('readRDS(from_r("fit.rds"))')


def test_neither_saving_nor_loading_evaluates_an_argument(printed):
    code = """f <- (function(k) function() k)(cat("ran"))
    saveRDS(f, "f"); g <- readRDS("f"); cat("loaded "); x <- g()"""
    assert printed(code) == "loaded ran"


def test_builtins_are_saved_by_name(printed):
    code = """saveRDS(list(mean, `+`, dplyr::lag), "f"); f <- readRDS("f")
    cat(identical(f[[1]], mean), f[[2]](1, 2), f[[3]](1:2))"""
    assert printed(code) == "TRUE 3 NA 1"


def test_deep_lists_are_saved_or_refused(printed):
    nest = "x <- 7; for (i in 1:{}) x <- list(x); saveRDS(x, 'f')".format
    assert (
        printed(f"{nest(14000)}; y <- readRDS('f'); for (i in 1:14000) y <- y[[1]]; cat(y)") == "7"
    )
    with pytest.raises(RxError, match="nested more than 15,000 deep"):
        printed(nest(16000))


def test_one_variable_that_cannot_be_saved_loses_no_other(printed, capsys):
    setup = 'a <- quote(x); b <- list(quote(y), colorRampPalette("red")); c <- quote(y + x)\n'
    with pytest.raises(RxError, match=r"cannot save 'b'.*everything else is in 'f'"):
        printed(setup + 'save(a, b, c, file = "f")')
    with Session() as session:
        session.run(setup + 'save.image("g")')
    assert "cannot save 'b'" in capsys.readouterr().err
    for file in "fg":
        assert printed(f'cat(load("{file}"), deparse(c))') == "a c y + x"


def test_a_second_object_does_not_replace_the_first_on_an_open_connection(printed):
    with pytest.raises(RxError, match="cannot add an object"):
        printed('to <- gzfile("f", "wb"); saveRDS(1, to); saveRDS(2, to)')
    assert printed('cat(readRDS("f"))') == "1"


def test_q_saves_when_told_to(printed):
    with pytest.raises(RxError, match="called q"):
        printed('k <- 3; q("yes")')
    assert printed('load(".RData"); cat(k)') == "3"


@settings(max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.none() | st.text("\t\0é a", max_size=12), min_size=1, max_size=30))
def test_columns_of_awkward_text(items):
    host = SessionHost(Session().interpreter)
    column = items * 120
    assert read_object(object_bytes(strings(column), host), "f", host).items() == column


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"", "not a file of data saved by R"),
        (b"X\n\0\0\0\4" + bytes(8), "version 4 of R's format"),
        (b"X\n\0\0\0\2" + bytes(8) + b"\0\0\0\x13\x7f\xff\xff\xff", "damaged"),
        ((FROM_R / "classes.rds").read_bytes()[:-9], "cannot unpack 'f'"),
        ((FROM_R / "values-zstd.rds").read_bytes()[:-9], "'f'"),
        ((FROM_R / "workspace.RData").read_bytes(), "Use load"),
    ],
    ids=range(6),
)
def test_bad_files(raw, message, printed):
    Path("f").write_bytes(raw)
    with pytest.raises(RxError, match=message):
        printed('readRDS("f")')


def damaged(raw, generator):
    changed = bytearray(raw)
    for _ in range(generator.choice([1, 1, 4])):
        changed[generator.randrange(len(raw))] = generator.choice([*range(26), *range(238, 256)])
    return bytes(changed)


FUZZED = [FROM_R / name for name in ("classes.rds", "values-ascii.rds", "workspace.RData")]
FUZZED += sorted(KEPT.glob("fits/lm.*"))


@pytest.mark.parametrize("path", FUZZED, ids=lambda path: path.name)
def test_damage_gives_a_value_or_an_error_that_names_the_file(path, rounds=60):
    raw, generator = gzip.decompress(path.read_bytes()), random.Random(1)
    read = read_object if path.suffix == ".rds" else read_workspace
    interpreter = Session().interpreter
    with interpreter.running():
        for _ in range(rounds):
            try:
                read(damaged(raw, generator), "f", SessionHost(interpreter))
            except RxError as error:
                assert "'f'" in error.message
            with pytest.raises(RxError, match="'f'"):
                read(raw[: generator.randrange(len(raw) - 1)], "f", SessionHost(interpreter))

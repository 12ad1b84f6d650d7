"""Fits and other results in files: those kept from earlier versions, and new ones."""

import pickle
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from formula_repl import RxError, Session, lm
from formula_repl.io.rds import records
from formula_repl.io.rds.payloads import Packer, Unpacker, field_names
from formula_repl.io.rds.trimming import Trimmer
from formula_repl.library.storing import SessionHost, place_of, stored_classes

KEPT = Path(__file__).parent / "kept"
TOOL = runpy.run_path(str(KEPT.parents[1] / "tools" / "keep_fits.py"))
RUN_THE_TOOL = "Run `python tests/tools/keep_fits.py`, and commit what it writes."
FIELDS_CHANGED = f"""Users' files hold the old fields, and must still open. Give a new field a
default. If one is renamed, removed or has a new meaning, give the class a static method
`upgraded_fields(fields)` that turns the old dict into the new. {RUN_THE_TOOL}"""


def test_stored_classes_are_where_they_are_listed_with_the_same_fields():
    for stored in stored_classes():
        try:
            kind = stored.resolve()
        except (ImportError, AttributeError):
            pytest.fail(f"{stored.place} has moved. {RUN_THE_TOOL}")
        assert place_of(kind) == stored.place, RUN_THE_TOOL
        assert field_names(kind) == stored.fields, f"{stored.name} has changed. {FIELDS_CHANGED}"
    assert max(Counter(stored.name for stored in stored_classes()).values()) == 1, RUN_THE_TOOL


def test_every_class_that_a_fit_can_hold_is_listed():
    listed = [stored.resolve() for stored in stored_classes()]
    assert not set(TOOL["needed_classes"](listed)) - set(listed), RUN_THE_TOOL


def test_every_family_has_a_kept_file():
    families = {path.stem for path in KEPT.parents[1].glob("models/families/*.rx")}
    assert not families - {path.stem for path in KEPT.glob("fits/*.rds")}, RUN_THE_TOOL


@pytest.mark.parametrize("file", sorted(KEPT.glob("fits/*.rds")), ids=lambda path: path.stem)
def test_a_kept_fit_gives_what_it_gave_when_saved(file, printed):
    code = f"""{TOOL["ANSWERS"]}kept <- readRDS(r"({file})")
    stopifnot(length(kept$answers$coef) > 0)
    stopifnot(all.equal(answers(kept$fit, kept$new), kept$answers, tolerance = 1e-7))
    cat(identical(capture.output(kept$summary), capture.output(summary(kept$fit))))"""
    assert printed(code) == "TRUE", FIELDS_CHANGED


def test_kept_results_print_as_new_ones_do(printed):
    code = f"""source(r"({KEPT}/results.rx)")
    shown <- function(x) {{
      if (inherits(x, "ggplot")) return(layer_data(x))
      if (inherits(x, c("gg", "gtable", "datatables", "link-glm"))) return(c(class(x), names(x)))
      if (is.function(x)) return(x(1:3))
      if (inherits(x, "qr")) return(qr.R(x))
      capture.output(x, if (inherits(x, c("lm", "loess"))) summary(x))
    }}
    for (name in names(results)) {{
      kept <- readRDS(paste0(r"({KEPT}/results/)", name, ".rds"))
      if (!isTRUE(all.equal(shown(kept), shown(results[[name]])))) cat(name, "")
    }}"""
    assert printed(code) == "", RUN_THE_TOOL


def test_a_fit_takes_the_functions_that_it_names_and_no_other_local(printed):
    expected = printed("""
    power <- 2; bend <- function(x) { d <- x^power; d }; d <- "SECRET"
    make <- function(rows) { unrelated <- "SECRET"; lm(dist ~ bend(speed), rows) }
    m <- make(cars); saveRDS(m, "f", compress = FALSE)
    print(predict(m, data.frame(speed = 9))); coef(update(m, . ~ . + speed, data = cars))""")
    assert b"SECRET" not in Path("f").read_bytes()
    found = printed("""power <- 3; m <- readRDS("f")
    print(predict(m, data.frame(speed = 9))); coef(update(m, . ~ . + speed, data = cars))""")
    assert found == expected


def test_update_reads_the_workspace_as_it_is_now(printed):
    code = """x <- 1:3; y <- c(2, 4, 6); m <- lm(y ~ 0 + x); save.image("f"); load("f")
    y <- 2 * y; cat(coef(m), coef(update(m)))"""
    assert printed(code) == "2 4"


def test_what_a_script_changed_is_kept(printed):
    printed("""m <- lm(dist ~ speed, cars); m$note <- "mine"; m$model <- NULL; m$rank <- 9
    attr(m, "label") <- "x"; class(m) <- c("tagged", class(m)); saveRDS(m, "f")""")
    code = 'm <- readRDS("f"); cat(m$note, is.null(m$model), m$rank, attr(m, "label"), class(m))'
    assert printed(code) == "mine TRUE 9 x tagged lm"


def test_a_level_for_na_is_kept(printed):
    code = """d <- data.frame(g = addNA(c("a", NA, "a", NA)), y = c(1, 5, 3, 7))
    saveRDS(lm(y ~ g, d), "f"); m <- readRDS("f"); cat(predict(m, d))"""
    assert printed(code) == "2 6 2 6"


def test_a_fit_knows_its_own_data_again(printed):
    code = """d <- data.frame(x = 1:3, y = c(2, 4, 6)); saveRDS(lm(d$y ~ d$x), "f")
    cat(predict(readRDS("f"), d))"""
    assert printed(code) == "2 4 6"


def test_a_fit_that_its_own_scope_holds(printed):
    code = """make <- function() { speed <- lm(dist ~ speed, cars); speed }
    saveRDS(make(), "f"); cat(nobs(readRDS("f")))"""
    assert printed(code) == "50"


def test_a_later_version_does_not_block_its_workspace(printed, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(records, "VERSION", records.VERSION + 1)
        printed('m <- lm(dist ~ speed, cars); k <- 3; save.image("all"); saveRDS(m, "one")')
    assert printed('load("all"); cat(k)') == "3"
    for code in ('readRDS("one")', 'load("all"); summary(m)'):
        with pytest.raises(RxError, match="saved by a later version"):
            printed(code)


def test_a_class_that_is_not_listed_is_never_built(printed):
    printed('saveRDS(lm(dist ~ speed, cars), "f", compress = FALSE)')
    Path("f").write_bytes(Path("f").read_bytes().replace(b"LinearFit", b"os.system"))
    with pytest.raises(RxError, match="cannot be used here"):
        printed('readRDS("f")')


def test_plain_data_comes_back_with_its_types():
    host = SessionHost(Session().interpreter)
    shared = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    arrays = [shared, np.array([2**60, -1]), np.int8([1]), np.array(["é"]), np.zeros((0, 2), bool)]
    arrays += [np.longdouble([1]) / 3, np.array([None, "a"]), np.float64(0.1), shared]
    others = [None, True, 2**70, -0.5, "", ("a", 1), {(1, 2): frozenset("ab")}, [], {3}]
    table = Packer(host, Trimmer(host)).table((arrays, others))
    new_arrays, new_others = Unpacker(host).payload(table)
    assert new_others == others
    assert list(map(type, new_others)) == list(map(type, others))
    for new, old in zip(new_arrays, arrays, strict=True):
        np.testing.assert_array_equal(new, old, strict=True)
    assert new_arrays[0] is new_arrays[-1] and np.isfortran(new_arrays[0])


def test_a_kept_pickle_opens():
    fit = pickle.loads((KEPT / "lm.pickle").read_bytes())
    assert list(fit.coefficients) == pytest.approx([-17.579095, 3.932409])


def test_a_pickled_fit_keeps_the_index_of_its_data():
    days = pd.date_range("2024-01-01", periods=4)
    data = pd.DataFrame({"x": [1, 2, 3, 4], "y": [2, None, 6, 8]}, days)
    fit = pickle.loads(pickle.dumps(lm("y ~ x", data)))
    assert list(fit.residuals.index) == list(days[[0, 2, 3]])
    assert fit.predict(x=5).item() == pytest.approx(10)

"""What the vector, matrix and session functions refuse, and what a script cannot show."""

import numpy as np
import pytest

from formula_repl import RxError, Session
from formula_repl.numerics.solver.householder import CompactQR


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("diag(2) %*% diag(3)", "2 x 2 and 3 x 3"),
        ("cars %*% c(1, 2)", "as.matrix"),
        ("solve(cbind(1:2, 2:1, 0))", "must be square"),
        ("solve(matrix(1, 2, 2))", "exactly singular"),
        ("solve(matrix(c(1, 1, 1, 1 + 3e-16), 2))", "computationally singular"),
        ("chol(-diag(2))", "order 1 is not positive"),
        ("eigen(matrix(c(0, 1, -1, 0), 2))", "complex eigenvalues"),
        ("max.col(matrix(1, 2, 2))", "ties.method"),
        ("colMeans(iris)", "Species"),
        ("rbind(cars, women)", "dist, height, speed, weight"),
        ("cbind(diag(2), diag(3))", "number of rows of matrices must match"),
        ("outer(1:2, 1:2, function(a, b) max(a, b))", "Vectorize"),
        ("matrix(0, 1e7, 1e7)", "memory"),
        ("combn(100, 50)", "memory"),
        ("options(digits = 30)", "0...22"),
        ("detach(cars)", "cars is not attached"),
        ("assign('sum', 1, envir = baseenv())", "cannot be changed"),
        ("trunc.Date(factor('a'))", "must be a date or a time"),
        ("setwd('no-such-folder')", "no folder 'no-such-folder'"),
    ],
)
def test_a_refusal_names_its_cause(code, cause):
    with pytest.raises(RxError, match=cause):
        Session().run(code)


def test_a_rejected_option_changes_no_other(printed):
    assert printed("try(options(digits = 3, width = 1), silent = TRUE); pi") == "[1] 3.141593\n"


def test_sessions_do_not_share_attached_data(printed):
    Session().run("attach(cars)")
    assert printed("exists('speed')") == "[1] FALSE\n"


def test_a_sink_left_open_by_an_error_is_still_saved(scratch_folder):
    with pytest.raises(RxError, match="halt"):
        Session().run("sink('log.txt'); print(1); stop('halt')")
    assert (scratch_folder / "log.txt").read_text() == "[1] 1\n"


def test_unlink_spares_the_working_directory(scratch_folder):
    (scratch_folder / "work.R").touch()
    with pytest.raises(RxError, match="not deleted"):
        Session().run("unlink('.', recursive = TRUE)")
    assert (scratch_folder / "work.R").exists()


def test_qr_moves_a_dependent_column_last_and_rebuilds_the_matrix():
    line = np.arange(5.0)
    x = np.column_stack([np.ones(5), line, 2 * line + 1, line**2])
    qr = CompactQR.of(x, tol=1e-7)
    assert (qr.rank, qr.pivot.tolist()) == (3, [0, 1, 3, 2])
    np.testing.assert_allclose(qr.times(np.triu(qr.packed)), x[:, qr.pivot], atol=1e-12)


def test_a_function_of_an_unloaded_package_is_not_a_variable(printed):
    code = 'c(exists("n"), exists("n", mode = "function"), exists("sd"))'
    assert printed(code) == "[1] FALSE  TRUE  TRUE\n"

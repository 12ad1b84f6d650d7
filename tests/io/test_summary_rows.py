"""Rows of statistics under a table, and times that a file holds as text."""

import pytest

from formula_repl import RxError, Session

TABLE = "name,x,y\na,1,2.5\nb,2,4\nc,3,7\nd,4,8\ne,6,11.1\n"


@pytest.mark.parametrize(
    ("ending", "rows"),
    [
        ("Total,16,32.6\nMean,3.2,6.52\n", 5),
        ("Mean,3.2,6.5\nStd. dev.,1.9,3.4\nN,5,5\n", 5),
        ("Average,,6.52\n", 5),
        ("Total,16,32.6\nMax,6,11.1\nSource: a survey,,\n", 5),
        ("Average,3.2,9\n", 6),
        ("Max,3,7\n", 6),
    ],
)
def test_rows_of_statistics_are_left_out_only_if_they_are_right(tmp_path, ending, rows):
    (path := tmp_path / "table.csv").write_text(TABLE + ending)
    assert Session(path=str(path)).eval("nrow(read.csv(path))") == rows


def test_times_held_as_text_are_not_fitted_as_levels():
    session = Session()
    session.run('t <- c("0:01:00", "0:02:00", "1:00:00", "0:00:30"); y <- c(60, 120, 3600, 30)')
    with pytest.raises(RxError, match="holds times as text"):
        session.run("lm(y ~ t)")
    assert session.eval("coef(lm(y ~ period_to_seconds(hms(t))))[[2]]") == pytest.approx(1)
    assert session.eval("length(coef(lm(y ~ factor(t))))") == 4

import os

import pytest

from formula_repl import Session


def pytest_configure():
    """The workers fill the cores already, and idle BLAS threads would spin against them."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, so plots and files land nowhere that matters."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))
    return tmp_path


@pytest.fixture
def printed(capsys):
    """Run R code in a new session, and return its standard output."""

    def run(code):
        with Session() as session:
            session.run(code)
        return capsys.readouterr().out

    return run

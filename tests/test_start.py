"""What keeps the start short changes nothing else."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from scipy import special
from scipy.special import _ufuncs

from formula_repl.library import declared_names

RUN = "import sys; from formula_repl.__main__ import main; sys.argv = ['rx', '-e', {!r}]; main()\n"


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    return done.stdout.splitlines()[-1]


def test_everyday_scripts_import_no_large_library():
    script = """
        write.csv(mtcars, "cars.csv"); d <- read.csv("cars.csv"); summary(d)
        m <- lm(mpg ~ wt, d); summary(m); anova(m); confint(m); t.test(mpg ~ am, d)
        anova(glm(am ~ wt, binomial, d), test = "Chisq"); qnorm(0.9); dpois(rpois(1, 2), 2)
        library(dplyr); d |> group_by(am) |> summarise(mean(mpg))
    """
    large = {"pandas", "pyarrow", "matplotlib", "scipy.special", "scipy.stats"}
    assert python(RUN.format(script) + f"print({large} & set(sys.modules))") == "set()"


def test_postponed_modules_and_all_of_scipy_work_afterwards():
    later = """
import argparse, numpy.testing, scipy.special, scipy.stats
numpy.testing.assert_equal(scipy.stats.norm.cdf(0), scipy.special.ndtr(0))
print(bool(argparse.ArgumentParser()), hasattr(argparse, "nothing"), scipy.special.comb(4, 2))
"""
    assert python(RUN.format("pnorm(1)") + later) == "True False 6.0"


def test_compiled_special_functions_are_the_public_ones():
    sources = Path(declared_names.__file__).parents[1].rglob("*.py")
    used = set(re.findall(r"special\.(\w+)", "".join(p.read_text("utf-8") for p in sources)))
    for name in used & set(_ufuncs.__all__):
        assert getattr(_ufuncs, name) is getattr(special, name)


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A library of one package, and a way to read its names as a new process would."""
    folder = tmp_path / "library" / "tools"
    folder.mkdir(parents=True)
    (folder / "__init__.py").write_text('\nPACKAGE = "tools"')
    monkeypatch.setattr(declared_names, "_ROOT", str(folder.parent))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return folder, lambda: set(declared_names.declared_names.__wrapped__().modules)


def test_kept_names_follow_the_source(library, tmp_path):
    folder, names = library
    (folder / "a.py").write_text('\n@builtin("one")')
    assert names() == names() == {"one"}
    (folder / "a.py").write_text('\n@builtin("one", "two")')
    (folder / "b.py").write_text('\n@constant("three")')
    assert names() == {"one", "two", "three"}
    (folder / "a.py").unlink()
    assert names() == {"three"}
    for kept in (tmp_path / "cache" / "formula-repl").iterdir():
        kept.write_bytes(kept.read_bytes()[:20])
    assert names() == {"three"}

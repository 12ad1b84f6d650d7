"""Which versions of R and its packages are followed, and what machine this is."""

import operator
import os
import re
from itertools import cycle, islice

from formula_repl.errors import RxError
from formula_repl.library.base.language.packages import STANDARD_PACKAGES, is_provided
from formula_repl.library.catalogue import packages
from formula_repl.printing.values.vectors import vector_lines
from formula_repl.runtime.builtins.converters import Strings
from formula_repl.runtime.builtins.declaration import Invisible, builtin, constant
from formula_repl.runtime.context import Context
from formula_repl.values.coerce import text_items
from formula_repl.values.collation import text_key
from formula_repl.values.core import NULL, Value, Vector, integers, list_of, logicals, strings

_R_VERSION = "4.5.0"
_FOLLOWED = dict(
    pair.split("=")
    for pair in """
    AER=1.2.16 boot=1.3.32 broom=1.0.13 broom.mixed=0.2.9.7 car=3.1.5 data.table=1.18.6.1
    dplyr=1.2.1 DT=0.34.0 emmeans=2.0.4 estimatr=1.0.6 fixest=0.14.2 forcats=1.0.1
    foreign=0.8.91 GGally=2.4.0 ggplot2=4.0.3 glue=1.8.1 haven=2.5.5 here=1.0.2
    jsonlite=2.0.0 kableExtra=1.4.0 knitr=1.52 leaps=3.2 lfe=3.1.1 lme4=2.0.6
    lmerTest=3.2.1 lmtest=0.9.40 lubridate=1.9.5 magrittr=2.0.5 marginaleffects=0.32.0
    MASS=7.3.66 mgcv=1.9.4 modelsummary=2.6.0 multcomp=1.4.32 nlme=3.1.170 nnet=7.3.21
    pander=0.6.6 patchwork=1.3.2 performance=0.18.2 plm=2.6.7 plotly=4.12.1 pROC=1.19.1
    psych=2.6.1 purrr=1.2.2 readr=2.2.0 readxl=1.5.0.1 rlang=1.3.0 rmarkdown=2.32
    sandwich=3.1.3 scales=1.4.0 stargazer=5.2.3 stringr=1.6.0 survival=3.8.12 texreg=1.39.5
    tibble=3.3.1 tidyr=1.3.2 tidyselect=1.2.1 tidyverse=2.0.0 xtable=1.8.8
    """.split()
)
_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@constant("R.version.string")
def version_string() -> str:
    """The version of R whose output is followed."""
    return f"R version {_R_VERSION} (formula-repl)"


@constant("R.version", "version")
def version() -> dict[str, str]:
    """The parts of the version of R whose output is followed."""
    major, _, minor = _R_VERSION.partition(".")
    return {"major": major, "minor": minor, "language": "R", "version.string": version_string()}


@builtin("R.Version")
def version_as_call() -> dict[str, str]:
    """The same as R.version.

    > R.Version()$major
    [1] "4"
    """
    return version()


@builtin("getRversion")
def get_r_version() -> Vector:
    """The version of R whose output is followed, to compare with another.

    > getRversion() >= "4.1"
    [1] TRUE
    """
    return package_version([_R_VERSION])


@constant(".Platform")
def platform_details() -> dict[str, str]:
    """The kind of operating system, and how it writes paths."""
    kind = "windows" if os.name == "nt" else "unix"
    return {"OS.type": kind, "file.sep": "/", "path.sep": os.pathsep, "GUI": "unknown"}


@builtin("Sys.info")
def system_info() -> Vector:
    """The operating system, the machine and the user.

    > names(Sys.info())[1]
    [1] "sysname"
    """
    import getpass
    import platform

    try:
        user = getpass.getuser()
    except (OSError, KeyError):
        user = "unknown"
    system, node, release, edition, machine = islice(platform.uname(), 5)
    names = "sysname release version nodename machine login user effective_user".split()
    return strings([system, release, edition, node, machine, user, user, user], names)


def _parts(text: str) -> list[int]:
    if not re.fullmatch(r"[0-9]{1,9}([.-][0-9]{1,9})*", text):
        raise RxError(f"invalid version specification ‘{text}’")
    return list(map(int, re.split("[.-]", text)))


def _texts(x: Value) -> list[str]:
    if isinstance(x, Vector) and x.kind == "list":
        return [".".join(text_items(parts)) for parts in x.data]
    return text_items(x)


@builtin("package_version", "numeric_version")
def package_version(x: Strings) -> Vector:
    """Versions that compare part by part, so that 1.10 comes after 1.9.

    > package_version("1.10") > "1.9"
    [1] TRUE
    """
    return list_of(integers(_parts(text)) for text in x).with_class(
        "package_version", "numeric_version"
    )


def _version_of(package: str) -> str:
    """A package with no version of its own on record has that of R."""
    return _FOLLOWED.get(package, _R_VERSION)


@builtin("utils::packageVersion")
def package_version_of(pkg: str) -> Vector:
    """The version of a package whose output is followed.

    > packageVersion("dplyr") >= "1.1.0"
    [1] TRUE
    """
    if not is_provided(pkg):
        raise RxError(f"there is no package called ‘{pkg}’")
    return package_version([_version_of(pkg)])


@builtin("utils::installed.packages")
def installed_packages() -> Vector:
    """A matrix with the name and version of each package that is provided.

    > "dplyr" %in% rownames(installed.packages())
    [1] TRUE
    """
    names = sorted({*packages(), *STANDARD_PACKAGES}, key=text_key)
    cells = strings([*names, *[""] * len(names), *map(_version_of, names)])
    labels = list_of([strings(names), strings(["Package", "LibPath", "Version"])])
    return cells.with_attrs({"dim": integers([len(names), 3]), "dimnames": labels})


@builtin("Ops.numeric_version")
def compare_versions(context: Context, e1: Value, e2: Value = NULL) -> Vector:
    """Versions can be compared, with each other or with text."""
    if context.generic not in _COMPARISONS:
        raise RxError(f"{context.generic} is not defined for versions")
    left, right = ([_parts(text) for text in _texts(side)] for side in (e1, e2))
    width = max(map(len, left + right), default=0)
    left, right = ([[*v, *[0] * (width - len(v))] for v in side] for side in (left, right))
    count = max(len(left), len(right)) if left and right else 0
    return logicals(map(_COMPARISONS[context.generic], islice(cycle(left), count), cycle(right)))


@builtin("as.character.numeric_version", "format.numeric_version")
def version_as_text(x: Value) -> list[str]:
    """Versions as text."""
    return _texts(x)


@builtin("print.numeric_version")
def print_version(context: Context, x: Value) -> Invisible:
    """Show versions in curly quotes."""
    texts = strings(f"‘{text}’" for text in _texts(x))
    context.write_lines(vector_lines(texts, context.style._replace(quote=False)))
    return Invisible(x)

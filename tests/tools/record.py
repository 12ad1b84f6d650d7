"""Record what real R prints. Needs Rscript on PATH.

python tests/tools/record.py SCRIPT.rx ...       write each SCRIPT.out
python tests/tools/record.py --examples [TEXT]   check the docstring examples against R,
                                                 in the modules whose name holds TEXT
"""

import difflib
import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from formula_repl.library.catalogue import builtins

ALWAYS_LOADED = {"base", "stats", "utils", "graphics", "grDevices"}
COMPANIONS = dict.fromkeys("dplyr tibble tidyr purrr tidyselect rlang".split(), ("dplyr",))
SHIPPED = Path(__file__).parents[2] / "formula_repl" / "datasets" / "sets" / "frames"
READ_SHIPPED = (
    "shipped <- function(file) with(jsonlite::read_json(file), list2DF(setNames("
    "lapply(data, function(column) unlist(column$data)), unlist(attrs$names$data))))"
)


def run_r(code, files=None):
    with tempfile.TemporaryDirectory() as folder:
        if files is not None and files.is_dir():
            shutil.copytree(files, folder, dirs_exist_ok=True)
        data = "".join(
            f'delayedAssign("{name}", shipped("{SHIPPED / name}.json"), assign.env = extra);'
            for name in ("weather", "Auto")
        )
        Path(folder, "case.R").write_text(
            f"local({{ extra <- attach(NULL); {READ_SHIPPED}; {data} }})\n{code}\n",
            encoding="utf-8",
        )
        return subprocess.run(
            ["Rscript", "case.R"],
            cwd=folder,
            env={**os.environ, "LC_ALL": "C.UTF-8", "TZ": "UTC", "NO_COLOR": "1"},
            capture_output=True,
            encoding="utf-8",
        )


def record(script):
    done = run_r(script.read_text(encoding="utf-8"), script.with_name("files"))
    if done.returncode:
        sys.exit(f"{script}: {done.stderr}")
    script.with_suffix(".out").write_text(done.stdout, encoding="utf-8")


def check_examples(text):
    examples = {
        builtin.function: builtin
        for builtin in builtins().values()
        if text in builtin.function.__module__ and builtin.documentation.example
    }
    for module in sorted({function.__module__ for function in examples}):
        chosen = [b for function, b in examples.items() if function.__module__ == module]
        package = import_module(".".join(module.split(".")[:3])).PACKAGE
        wanted = [*COMPANIONS.get(package, ()), package] * (package not in ALWAYS_LOADED)
        loading = "".join(f"invisible(require({name}))\n" for name in wanted)
        code = "".join(
            f'cat("## {b.name}\\n")\n{b.documentation.code}\nrm(list = ls())\n' for b in chosen
        )
        ours = "\n".join(f"## {b.name}\n{b.documentation.output}".rstrip() for b in chosen)
        done = run_r(loading + code)
        sides = ([line.rstrip() for line in s.splitlines() if line] for s in (ours, done.stdout))
        if difference := "\n".join(difflib.unified_diff(*sides, module, "R", lineterm="", n=1)):
            print(difference, done.stderr[-300:] if done.returncode else "", sep="\n")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--examples"]:
        check_examples("".join(sys.argv[2:3]))
    else:
        for name in sys.argv[1:]:
            record(Path(name))

"""Print the oldest version of each dependency that pyproject.toml allows, as requirements."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"] + project["optional-dependencies"]["jupyter"]:
    print(requirement.split(",")[0].replace(">=", "=="))

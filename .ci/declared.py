"""Prints the `extras` in pyproject.toml, or its `minimums`: every requirement pinned to its oldest."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
extras = {
    name: needs for name, needs in project["optional-dependencies"].items() if name not in ("all", "dev")
}

if sys.argv[1] == "extras":
    print(*extras)
else:
    for requirement in sorted(set(project["dependencies"]).union(*extras.values())):
        name, minimum = requirement.split(">=")  # fails on one without a minimum
        print(f"{name}=={minimum}")

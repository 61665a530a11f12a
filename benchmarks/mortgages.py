"""The mortgage example on a million simulated rows, HTML and PDF included.

Race is known as probabilities. Segments, periods, controls, recorded decisions and another outcome are on.
"""

import resource
import runpy

import numpy as np
import yaml
from timing import HERE, audit_command, options, print_row, run_watched, verdict

ROWS = 1_000_000
EXAMPLES = HERE.parent / "example_configs"


def spec_in(folder):
    path = (folder / "mortgages.csv").resolve()
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        rng = np.random.default_rng(1)
        rows = runpy.run_path(EXAMPLES / "data" / "make_simulated_mortgages.py")["simulate"](rng, ROWS)
        rows.assign(months_late=rng.poisson(0.2 + 5 * rows.defaulted)).to_csv(path, index=False)
    spec = yaml.safe_load((EXAMPLES / "mortgage.yaml").read_text(encoding="utf-8"))
    spec["model"]["callable"] = str(EXAMPLES.resolve() / spec["model"]["callable"])
    spec["data"] |= {"path": str(path), "other_outcomes": ["months_late"]}
    spec["checks"] = {"outcome_disparity": {"max_unfavorable_ratio": 2, "max_smd": 0.3}}
    return spec | {"intersections": [["race", "sex"]]}


if __name__ == "__main__":
    folder = options(__doc__, rounds=1).parse_args().folder
    seconds, peak = run_watched(audit_command(folder, "mortgages", spec_in(folder), "html,pdf"))
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    goal = f"120 s and 3 GB: {verdict(seconds <= 120 and peak <= 3)}"
    cpu = f"{used.ru_utime + used.ru_stime:.0f} s of CPU"
    print_row(f"{ROWS:,} rows", f"{seconds:.0f} s", cpu, f"{peak:.1f} GB", goal)

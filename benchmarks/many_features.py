"""How a JSON run's time grows from 40 features to 400, on 5,000 simulated rows."""

import os
import resource
import statistics

import numpy as np
import pandas as pd
from large_reports import saved_spec
from lightgbm import LGBMClassifier
from timing import audit_command, options, print_row, run, verdict

ROWS, FEW, MANY = 5_000, 40, 400
MOST_RATIO = 12


def command(folder, features, trees):
    """The values are not rounded, so permuting a feature gives nearly every row a value of its own."""
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(ROWS, features))).add_prefix("x")
    groups = {
        "sex": np.where(random.normal(inputs["x0"] / 2) > 0, "Male", "Female"),
        "race": random.choice(list("ABCD"), ROWS, p=[0.6, 0.2, 0.15, 0.05]),
    }
    name = f"{'trees' if trees else 'logistic'}_{features}"
    model = LGBMClassifier(random_state=0, verbose=-1) if trees else None
    spec = saved_spec(folder, name, inputs, 0.85 ** np.arange(features), groups, model)
    return [*audit_command(folder, name, spec, "json"), "--jobs", "1"]


def cpu_seconds(command):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(command)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    parser = options(__doc__, rounds=3)
    parser.add_argument("--trees", action="store_true", help="LightGBM in place of a logistic regression")
    given = parser.parse_args()
    given.folder.mkdir(parents=True, exist_ok=True)
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    commands = [command(given.folder, features, given.trees) for features in (FEW, MANY)]
    rounds = [list(map(cpu_seconds, commands)) for _ in range(given.rounds)]
    few, many = map(statistics.median, zip(*rounds, strict=True))
    print_row(f"{FEW} features", f"{MANY} features", "ratio", f"at most {MOST_RATIO}×")
    print_row(f"{few:.0f} s", f"{many:.0f} s", f"{many / few:.1f}×", verdict(many / few <= MOST_RATIO))


if __name__ == "__main__":
    main()

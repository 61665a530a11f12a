"""What `reportgen check` expects a slow function's audit to take, against the audit itself."""

import time

import numpy as np
import pandas as pd
from timing import audit_command, options, print_row, run

from reportgen.onboarding.checkup import check_spec
from reportgen.spec import load_spec

ROWS = 5_000
MODEL = """
import time
import numpy as np

def predict(frame):
    time.sleep(0.05 + 0.00004 * len(frame))
    return 1 / (1 + np.exp(-frame.to_numpy(float) @ 0.85 ** np.arange(frame.shape[1])))
"""
AUDITS = {
    "40 features": (40, {}),
    "12 features, with explanations": (12, {"explanations": {"rows": 200, "changeable": ["x1", "x2", "x3"]}}),
}


def spec_for(folder, features):
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(ROWS, features))).add_prefix("x")
    sex = np.where(random.normal(inputs["x0"] / 2) > 0, "Male", "Female")
    approved = (random.logistic(inputs["x0"] + inputs["x1"]) > 0).astype(int)
    inputs.assign(sex=sex, approved=approved).to_parquet(folder / "slow.parquet")
    (folder / "slow.py").write_text(MODEL)
    return {
        "model": {"callable": "slow.py:predict", "inputs": list(inputs), "positive_class": "1"},
        "data": {"path": "slow.parquet", "target": "approved"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": ["sex"],
        "report": {"formats": ["json"]},
    }


def main():
    folder = options(__doc__, rounds=1).parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    print_row("audit", "estimate", "run")
    for name, (features, sections) in AUDITS.items():
        command = audit_command(folder, "slow", spec_for(folder, features) | sections, "json")
        estimate, started = check_spec(load_spec(folder / "slow.yaml")).estimate, time.perf_counter()
        run(command)
        print_row(name, f"{estimate.seconds:.0f} s", f"{time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()

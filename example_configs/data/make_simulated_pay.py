"""Writes simulated_pay.csv: simulated employees, for the regression example.

No row is a real person. The file is under the project's MIT license.
"""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 2_000
MODEL = runpy.run_path(str(Path(__file__).parent.parent / "pay_model.py"))


def simulate(rng):
    age, education = rng.integers(22, 66, ROWS), rng.integers(10, 21, ROWS)
    people = pd.DataFrame(
        {
            "age": age,
            "sex": rng.choice(["Female", "Male"], ROWS),
            "education": education,
            "experience": (age - education - 6 - rng.exponential(2, ROWS)).clip(0).round(1),
            "department": rng.choice(list(MODEL["PREMIUM"]), ROWS),
            "rating": np.where(rng.random(ROWS) < 0.1, np.nan, rng.binomial(4, 0.55, ROWS) + 1),
        }
    )
    return people.assign(hourly_pay=(MODEL["predict"](people) + rng.normal(0, 2.5, ROWS)).round(2))


if __name__ == "__main__":
    simulate(np.random.default_rng(0)).to_csv(Path(__file__).with_name("simulated_pay.csv"), index=False)

"""Writes simulated_lender.csv: simulated loan decisions with an age cliff and a ZIP proxy planted in them.

No row is a real person, and the ZIP codes are made up. The file is under the project's MIT license.
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 12_000
ZIPS = np.array([f"00{number}" for number in range(101, 113)])
REDLINED = 4  # the first ZIP codes
# Each group's share of the applicants, and its chance of living in a redlined ZIP code.
RACES = {"White": (0.62, 0.10), "Black": (0.20, 0.80), "Hispanic": (0.12, 0.15), "Asian": (0.06, 0.10)}


def simulate(rng):
    shares, redlined_chances = np.array(list(RACES.values())).T
    race = rng.choice(len(RACES), ROWS, p=shares)
    redlined = rng.random(ROWS) < redlined_chances[race]
    zips = np.where(redlined, rng.integers(REDLINED, size=ROWS), rng.integers(REDLINED, len(ZIPS), ROWS))
    # Finances have nothing to do with race, sex or age, so every gap between groups is a planted one.
    table = pd.DataFrame(
        {
            "age": rng.triangular(21, 38, 86, ROWS).astype(int),
            "sex": rng.choice(["Female", "Male"], ROWS),
            "race": np.array(list(RACES))[race],
            "zip": ZIPS[zips],
            "income": (rng.lognormal(10.9, 0.45, ROWS) / 100).round().astype(int) * 100,
            "debt_ratio": (100 * rng.beta(3, 7, ROWS)).round().astype(int),
            "credit_score": rng.normal(690, 55, ROWS).clip(300, 850).round().astype(int),
        }
    )
    merit = (
        1.6 * (np.log(table.income) - 10.9)
        - 0.05 * (table.debt_ratio - 30)
        + 0.02 * (table.credit_score - 690)
    )
    log_odds = 1.0 + merit - 1.0 * (table.age >= 60) - 1.5 * redlined
    table["decision"] = np.where(rng.logistic(size=ROWS) < log_odds, "approved", "denied")
    return table


if __name__ == "__main__":
    simulate(np.random.default_rng(0)).to_csv(Path(__file__).with_name("simulated_lender.csv"), index=False)

"""Writes simulated_mortgages.csv: simulated applications, with race known only as probabilities.

No row is a real person. Unlike a real lender's, it has an outcome for denied applications too.
The file is under the project's MIT license.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 10_000
SHARES = {"white": 0.62, "black": 0.16, "hispanic": 0.15, "asian": 0.07}


def simulate(rng, rows=ROWS):
    chances = rng.dirichlet(0.6 * np.array(list(SHARES.values())), rows)
    race = (rng.random((rows, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)
    is_black, is_hispanic = race == 1, race == 2
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.sort(rng.integers(365, size=rows)), "D")
    is_fha = rng.random(rows) < 0.22 + 0.25 * is_black + 0.15 * is_hispanic
    credit = rng.normal(725 - 30 * is_fha - 12 * is_black - 8 * is_hispanic, 45).clip(520, 850).round()
    dti = rng.normal(35 + 5 * (days.quarter == 4), 8).clip(8, 65).round()
    ltv = rng.normal(77 + 14 * is_fha, 9).clip(30, 97).round()
    area = rng.normal(108 - 45 * chances[:, 1] - 12 * chances[:, 2], 18).clip(30, 200).round()
    log_odds = -3.0 - 0.016 * (credit - 710) + 0.045 * (dti - 36) + 0.025 * (ltv - 82)
    # As in mortgage_model.py, with the cutoffs of mortgage.yaml.
    recommended = expit(log_odds - 0.016 * (area - 100)) < np.where(is_fha, 0.12, 0.08)
    overridden = rng.random(rows) < np.where(recommended, 0.04 + 0.10 * is_black, 0.10)
    return pd.DataFrame(
        {
            "applied_on": days,
            "product": np.where(is_fha, "FHA", "Conventional"),
            "sex": rng.choice(["Female", "Male"], rows),
            **{f"p_{name}": column.round(3) for name, column in zip(SHARES, chances.T, strict=True)},
            "credit_score": credit.astype(int),
            "dti": dti.astype(int),
            "ltv": ltv.astype(int),
            "area_income": area.astype(int),
            "action": np.where(recommended ^ overridden, "approved", "denied"),
            "defaulted": (rng.random(rows) < expit(log_odds)).astype(int),
        }
    )


if __name__ == "__main__":
    simulate(np.random.default_rng(0)).to_csv(
        Path(__file__).with_name("simulated_mortgages.csv"), index=False
    )

"""A made-up model for the simulated rows in rows.csv."""

import numpy as np


def predict(rows):
    log_odds = rows.income.clip(lower=0).fillna(30) / 10 * np.where(rows.region == "North", 1.0, 0.7) - 3.5
    return 1 / (1 + np.exp(-(log_odds - 1.5 * (rows.age >= 60))))

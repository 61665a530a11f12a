"""A made-up model for the simulated rows in rows.csv."""

import numpy as np


def predict(rows):
    log_odds = rows.income / 10 - 4 - 1.2 * (rows.region == "South") - 1.5 * (rows.age >= 62)
    return 1 / (1 + np.exp(-log_odds))

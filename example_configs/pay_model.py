"""A made-up pay model, as a plain function. A year of experience earns women less than it earns men."""

import numpy as np

PREMIUM = {"Engineering": 6.0, "Finance": 4.0, "Sales": 1.5, "Operations": 0.0, "Support": -2.0}


def predict(people):
    """Hourly pay in dollars. A missing rating counts as a little below average."""
    per_year = np.where(people["sex"] == "Female", 0.25, 0.55)
    return (
        18.0
        + per_year * people["experience"].clip(upper=25)
        + 1.2 * (people["education"] - 14)
        + 1.5 * (people["rating"].fillna(2.5) - 3)
        + people["department"].map(PREMIUM).astype(float)
    )

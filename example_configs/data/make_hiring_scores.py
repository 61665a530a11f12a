"""Writes hiring_scores.csv: simulated scores from a screening tool that marks one group down.

No row is a real person. The file is under the project's MIT license.
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 4_000
SEXES = {"Female": 0.46, "Male": 0.50, "Declined": 0.04}
RACES = {
    "Hispanic or Latino": 0.16,
    "White": 0.36,
    "Black or African American": 0.18,
    "Native Hawaiian or Pacific Islander": 0.015,
    "Asian": 0.17,
    "Native American or Alaska Native": 0.01,
    "Two or more races": 0.045,
    "Declined": 0.06,
}


def simulate(rng):
    sex, race = (rng.choice(list(shares), ROWS, p=list(shares.values())) for shares in (SEXES, RACES))
    marked_down = (sex == "Female") & (race == "Black or African American")
    score = rng.normal(62, 14, ROWS) - 8 * marked_down
    return pd.DataFrame({"sex": sex, "race_ethnicity": race, "score": score.clip(0, 100).round(1)})


if __name__ == "__main__":
    simulate(np.random.default_rng(0)).to_csv(Path(__file__).with_name("hiring_scores.csv"), index=False)

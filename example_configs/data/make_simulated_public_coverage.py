"""Writes simulated_public_coverage.csv: simulated people, with the columns of the Census coverage task.

No row is a real person. The file is under the project's MIT license.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 2_500
EDUCATION = {
    "Grade 9": 0.12,
    "Grade 11": 0.14,
    "High school diploma": 0.30,
    "Some college, 1+ years": 0.26,
    "Associate's degree": 0.06,
    "Bachelor's degree": 0.09,
    "Master's degree": 0.03,
}
RACES = {"White": 0.68, "Black": 0.16, "Asian": 0.06, "Other race": 0.06, "Two or more races": 0.04}


def simulate(rng):
    def pick(shares):
        return rng.choice(list(shares), ROWS, p=list(shares.values()))

    def happens(chance):
        return rng.random(ROWS) < chance

    def answer(yes):
        return np.where(yes, "Yes", "No")

    age, race, education = rng.integers(15, 65, ROWS), pick(RACES), pick(EDUCATION)
    female, disabled = happens(0.55), happens(0.03 + 0.005 * (age - 15))
    foreign = happens(np.where(np.isin(race, ["Asian", "Other race"]), 0.6, 0.1))
    citizenship = np.where(foreign, pick({"Not a citizen": 0.7, "Naturalized": 0.3}), "Born in the US")
    once_married = pick({"Married": 0.72, "Divorced": 0.19, "Separated": 0.05, "Widowed": 0.04})
    marital_status = np.where(happens(0.85 * expit((age - 29) / 4)), once_married, "Never married")
    employed = happens(np.where(disabled | (age < 18), 0.2, 0.55))
    income = np.where(employed, rng.uniform(3_000, 30_000, ROWS), happens(0.5) * rng.uniform(0, 16_000, ROWS))
    cognitive = disabled & happens(0.45)
    log_odds = (
        -1.2
        + 2.0 * disabled
        + 0.5 * cognitive
        + 1.0 * (age < 19)
        + 0.3 * female
        - 0.6 * employed
        - 0.6 * (marital_status == "Married")
        - 0.8 * (citizenship == "Not a citizen")
        + 0.6 * np.char.startswith(education, "Grade")
        - np.where(age < 45, 0.8, 0.2) * (income - 8_000) / 10_000
    )
    return pd.DataFrame(
        {
            "age": age,
            "education": education,
            "marital_status": marital_status,
            "sex": np.where(female, "Female", "Male"),
            "disability": answer(disabled),
            "parents_employment": np.where(age < 18, "Two parents, both in labor force", ""),
            "citizenship": citizenship,
            "mobility": pick({"Same house": 0.82, "Moved within the US": 0.18}),
            "military_service": np.where(age < 17, "", "Never served"),
            "ancestry": pick({"Single": 0.63, "Multiple": 0.25, "Not reported": 0.12}),
            "nativity": np.where(foreign, "Foreign born", "Native"),
            "hearing_difficulty": answer(disabled & happens(0.17)),
            "vision_difficulty": answer(disabled & happens(0.2)),
            "cognitive_difficulty": answer(cognitive),
            "income": income.round(-2).astype(int),
            "employment_status": np.where(employed, "Employed, at work", "Not in labor force"),
            "state": pick({"CA": 0.35, "TX": 0.25, "NY": 0.2, "FL": 0.2}),
            "gave_birth_past_year": np.where(female & (age <= 50), answer(happens(0.07)), ""),
            "race": race,
            "public_coverage": answer(happens(expit(log_odds))),
        }
    )


if __name__ == "__main__":
    table = simulate(np.random.default_rng(0))
    table.to_csv(Path(__file__).with_name("simulated_public_coverage.csv"), index=False)

"""A small simulated table with every kind of column, and short ways to load it."""

import numpy as np
import pandas as pd
import pytest

from reportgen.errors import InputError
from reportgen.intake.scoring import load_and_score
from reportgen.spec.loading import as_spec

NUMBERS = ["age", "my inc"]
LEVELS = ["sex", "city", "plan"]
INPUTS = ["age", "sex", "my inc", "city", "plan"]


def applicants(rows=400, gaps=True):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, rows),
            "sex": random.choice(["Male", "Female"], rows),
            "my inc": random.normal(50, 15, rows).round(2),
            "city": random.choice(["Bern", "Geneva", "St Gallen", "Zug"], rows),
            "plan": random.choice([5, 10, 20], rows),
        }
    )
    margin = (table["my inc"] - table.age) / 15 + 2 * (table.plan == 10) - (table.sex == "Male")
    margin += table.city.map({"Bern": -2, "Geneva": 0, "St Gallen": 2, "Zug": 1})
    table["status"] = np.where(margin + random.normal(size=rows) > 0.5, "approved", "denied")
    if gaps:
        table.loc[3::17, "my inc"] = np.nan
        table.loc[5::19, "city"] = np.nan
    return table


def approved(table):
    return (table.status == "approved").astype(int)


def with_categories(table):
    return table[INPUTS].astype(dict.fromkeys(LEVELS, "category"))


def messy(table):
    """The same rows with other headers, column order and spellings, and numbers as text."""
    table = table.assign(
        sex=table.sex.str.upper(),
        city=table.city.str.lower() + " ",
        plan=table.plan.astype(str),
        **{"my inc": table["my inc"].map(lambda value: "n/a" if pd.isna(value) else str(value))},
    )
    return table[table.columns[::-1]].rename(columns=lambda name: f" {name.title()}")


def load(model=None, data=None, /, **sections):
    return load_and_score(as_spec(sections, ("model", "data")), model, data)


def refusal(model=None, data=None, /, **sections):
    with pytest.raises(InputError) as caught:
        load(model, data, **sections)
    return str(caught.value)

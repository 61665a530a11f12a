"""A simulated table, written both as one Parquet file and as a folder."""

import numpy as np
import pandas as pd

from reportgen import Spec
from reportgen.intake import scored_data
from reportgen.intake.partitioned import folder as partitioned
from reportgen.intake.partitioned import partitions

INPUTS = ["age", "income", "region"]


def applicants(size=3000):
    """Late rows have a group and a level that early ones lack. Some have no weight or no outcome."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, size),
            "income": random.lognormal(size=size),
            "region": random.choice(["north", "south"], size),
            "sex": random.choice(np.array(["F", "M", None]), size, p=[0.45, 0.5, 0.05]),
            "weight": random.choice([0, 1, 2.5, np.nan], size, p=[0.01, 0.5, 0.48, 0.01]),
        }
    )
    table.loc[size - 20 :, ["sex", "region"]] = ["X", "west"]
    table["score"] = risk(table)
    table["bad"] = np.where(random.random(size) < 0.02, np.nan, random.random(size) < table.score)
    return table


def risk(frame):
    return 1 / (1 + np.exp(frame.income + frame.age / 40 - 2 - (frame.region == "south")))


def write(table, folder):
    table.to_parquet(folder / "one.parquet")
    (folder / "parts").mkdir()
    for number, start in enumerate(range(0, len(table), 1100)):
        table[start : start + 1100].to_parquet(folder / "parts" / f"{number}.parquet", row_group_size=400)
    table[:0].to_parquet(folder / "parts" / "empty.parquet")
    return folder / "one.parquet", folder / "parts"


def make_small_folders_large(monkeypatch):
    monkeypatch.setattr(partitioned, "GATHERED_ROWS", 600)
    monkeypatch.setattr(scored_data, "WORKING_ROWS", 500)
    monkeypatch.setattr(partitions, "PARTITION_ROWS", 800)


def spec_for(**changes):
    return Spec.model_validate(
        {
            "model": {"inputs": INPUTS, "positive_class": "1"},
            "data": {"target": "bad", "weight": "weight"},
            "outcome": {"favorable": "low", "threshold": 0.4},
            "sensitive_attributes": ["sex", "age"],
            "intersections": [["sex", "age"]],
            "effects": {"sample_rows": 300},
        }
        | changes
    )

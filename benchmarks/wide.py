"""Simulated applicants with 50 features, in any number, and a LightGBM model of them."""

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from lightgbm import LGBMClassifier

NUMBERS, CATEGORIES = 45, 5
PART_ROWS, ROW_GROUP_ROWS = 250_000, 50_000
AUDITED_ONLY = ["sex", "race", "approved"]


def applicants(count, seed):
    random = np.random.default_rng(seed)
    numbers = (random.normal(size=(count, NUMBERS - 1)) + random.normal(size=(count, 1)) / 2).round(2)
    table = pd.DataFrame(numbers).add_prefix("x").assign(age=random.integers(18, 80, count))
    margin = numbers @ (0.9 ** np.arange(NUMBERS - 1) * (-1) ** np.arange(NUMBERS - 1)) / 2
    margin += numbers[:, 0] * numbers[:, 1] / 3 - (table.age >= 60) / 2
    for index in range(CATEGORIES):
        levels = [f"level {level}" for level in range(4 * index + 3)]
        codes = random.integers(len(levels), size=count)
        table[f"kind{index}"] = pd.Categorical.from_codes(codes, levels)
        margin += np.sin(codes) / 4
    table["sex"] = np.where(random.normal(numbers[:, 2] / 3) > 0, "female", "male")
    table["race"] = random.choice(list("ABCDE"), count, p=[0.6, 0.2, 0.15, 0.045, 0.005])
    table["approved"] = (random.logistic(margin) > 0).astype(int)
    return table


def spec_for(data):
    """Fits the model beside the data, unless it is there."""
    if not (saved := data.with_name("wide.joblib")).exists():
        table = applicants(50_000, seed=0)
        model = LGBMClassifier(n_estimators=200, random_state=0, verbose=-1)
        joblib.dump(model.fit(table.drop(columns=AUDITED_ONLY), table.approved), saved)
    return {
        "model": {"path": saved.name, "positive_class": "1"},
        "data": {"path": data.name, "target": "approved"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {}, "race": {}, "age": {"bands": [40, 62]}},
    }


def csv_file(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    if not (path := folder / f"wide_{count}.csv").exists():
        pyarrow.csv.write_csv(pa.table(applicants(count, seed=1)), path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def parquet_folder(folder, count):
    (parts := folder / f"wide_{count}").mkdir(parents=True, exist_ok=True)
    for number in range(1, count // PART_ROWS + 1):
        if not (path := parts / f"{number:03}.parquet").exists():
            applicants(PART_ROWS, number).to_parquet(path.with_suffix(".part"), row_group_size=ROW_GROUP_ROWS)
            path.with_suffix(".part").rename(path)
    return parts

"""Simulated applicants, a model whose answers can be worked out by hand, and Shapley values by definition."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen.explanations.explained_data import ExplainedData
from reportgen.intake.opening import open_scored_data
from reportgen.spec.loading import as_spec

INPUTS = ["savings", "debt", "age", "region"]


def applicants(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "ref": [f"0{7_770_000 + row}" for row in range(rows)],
            "savings": rng.integers(0, 1000, rows),
            "debt": rng.uniform(0, 10, rows).round(3),
            "age": rng.integers(20, 80, rows),
            "region": rng.choice(["north", "south", "west"], rows),
            "sex": rng.choice(["F", "M"], rows),
        }
    )


def _terms(rows):
    return {
        "savings": rows.savings.to_numpy() / 200 - 1,
        "debt": -0.3 * rows.debt.to_numpy(),
        "age": -1.0 * (rows.age.to_numpy() >= 62),
        "region": 0.5 * (rows.region == "west").to_numpy(),
    }


def terms(rows):
    """Each input's part of the log-odds."""
    return pd.DataFrame(_terms(rows), index=rows.index)


def chance(rows):
    return pd.Series(expit(sum(_terms(rows).values())), index=rows.index)


def spec_with(explanations=(), **sections):
    return {
        "model": {"inputs": INPUTS, "positive_class": 1},
        "data": {"id": "ref"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {"reference": "M"}, "age": {"bands": [62]}},
        "explanations": {"scale": "logit", "background_rows": 20, **dict(explanations)},
        "effects": {"interaction_features": 0},
        "execution": {"jobs": 1},
    } | sections


def explained(spec, model, table):
    with open_scored_data(as_spec(spec, ["model", "data"]), model, table) as scored:
        return ExplainedData.of(scored)


def by_definition(output, person, background, weights=None):
    """`person` is a table of one row. Every column is a player. Nothing here uses reportgen."""
    names, count = list(background), background.shape[1]
    coalitions = [frozenset(chosen) for size in range(count + 1) for chosen in combinations(names, size)]
    copies = person.iloc[[0] * len(background)].set_index(background.index)
    hybrids = pd.concat([background.assign(**copies[list(one)]) for one in coalitions], ignore_index=True)
    outputs = np.asarray(output(hybrids), dtype=float).reshape(len(coalitions), -1)
    worth = dict(zip(coalitions, np.average(outputs, axis=1, weights=weights), strict=True))
    return [
        sum(
            factorial(len(one)) * factorial(count - len(one) - 1) * (worth[one | {name}] - worth[one])
            for one in coalitions
            if name not in one
        )
        / factorial(count)
        for name in names
    ]

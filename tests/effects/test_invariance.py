"""What must not change a result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from reportgen.effects import pairs
from reportgen.models.predictor import Predictor
from tests.audits import audit, numbers_in

EVERY_ROW = {"pair_rows": "all", "interaction_rows": "all", "importance_curves": True}
PAIRS = [["a", "b"], ["c", "a"]]


def people(seed, rows=120):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "a": a,
            "b": np.where(rng.random(rows) < 0.1, np.nan, rng.poisson(np.exp(1 + a / 2))),
            "c": np.array(list("pqrs"))[(a + rng.normal(size=rows) + 2).clip(0, 3).astype(int)],
            "y": rng.integers(0, 2, rows),
        }
    )


def model(rows):
    return expit(rows.a * (1 + (rows.c == "q")) - rows.a * rows.b.fillna(-2) / 5 + (rows.c == "s"))


def run(rows, **data):
    options = {"model_options": {"positive_class": 1}, "task": "classification", "pairs": PAIRS}
    result = audit(model, rows, data={"target": "y", **data}, effects=EVERY_ROW, **options)
    return numbers_in(result.model_dump(include={"effects", "pairs", "overview"}))


@settings(max_examples=5)
@given(st.integers(0, 10_000))
def test_weights_equal_repeated_rows(seed):
    rows = people(seed)
    times = np.random.default_rng(seed).integers(1, 4, len(rows))
    weighted, repeated = run(rows.assign(w=times), weight="w"), run(rows.loc[rows.index.repeat(times)])
    # Intervals, counts and the sampled lines rightly know how many rows there are.
    about_rows = {"low", "high", "rows", "lines", "sample_rows", "sampling", "caveats", "split", "reading"}
    estimates = [place for place in weighted if about_rows.isdisjoint(place.split("/"))]
    assert len(estimates) > 1000
    assert {p: weighted[p] for p in estimates} == pytest.approx({p: repeated[p] for p in estimates}, abs=1e-9)


@settings(max_examples=5)
@given(st.integers(0, 10_000), st.permutations(["a", "b", "c", "y"]))
def test_column_order_changes_nothing(seed, order):
    assert run(people(seed)[order]) == run(people(seed))


def test_batch_size_changes_nothing(monkeypatch):
    whole = run(people(0))
    monkeypatch.setattr(Predictor, "batch_rows", 257)
    monkeypatch.setattr(pairs, "_MOST_ANSWERS_AT_ONCE", 3000)
    assert run(people(0)) == pytest.approx(whole, abs=1e-12)


def test_the_seed_alone_decides_the_sample():
    def pdp(seed):
        return audit(model, people(0, 400).drop(columns="y"), effects={"sample_rows": 50}, seed=seed).effects

    assert pdp(1) == pdp(1) != pdp(2)

"""The estimate of a run's time. The model counts its rows, and a made-up clock charges for them."""

import importlib

import numpy as np
import pandas as pd
import pytest

from reportgen import run_audit
from reportgen.onboarding import checkup, model_speed
from reportgen.spec import load_spec
from tests.audits import command, write_spec

INPUTS = [f"x{number}" for number in range(8)]
PER_CALL, PER_ROW = 0.5, 0.002
MODEL = """
import numpy as np
import counted_calls

def predict(frame):
    counted_calls.rows.append(len(frame))
    return 1 / (1 + np.exp(-frame.to_numpy(float).sum(axis=1) - frame.x0 * frame.x1))
"""


@pytest.fixture
def calls(tmp_path, monkeypatch):
    """The rows of each call of the model so far."""
    (tmp_path / "counted_calls.py").write_text("rows = []")
    monkeypatch.syspath_prepend(tmp_path)
    rows = importlib.import_module("counted_calls").rows
    rows.clear()

    def charged(work):
        before = len(rows)
        work()
        return seconds_for(rows[before:])

    monkeypatch.setattr(model_speed, "_seconds", charged)
    return rows


def seconds_for(calls):
    return PER_CALL * len(calls) + PER_ROW * sum(calls)


def spec_file(folder, **sections):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(2_500, len(INPUTS))).round(3), columns=INPUTS)
    table = table.assign(x7=(table.x7 > 0) * 1, sex=random.choice(["F", "M"], len(table)))
    table.assign(good=(random.normal(table.x0) > 0) * 1).to_csv(folder / "people.csv", index=False)
    (folder / "slow.py").write_text(MODEL)
    spec = {
        "model": {"callable": "slow.py:predict", "inputs": INPUTS, "positive_class": 1},
        "data": {"path": "people.csv", "target": "good"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": ["sex"],
    }
    return write_spec(folder / "audit.yaml", spec | sections)


@pytest.mark.parametrize(
    "sections",
    [
        {},
        {"features": INPUTS[:2], "effects": {"sample_rows": 300, "grid_points": 10}},
        {"features": INPUTS[:1], "explanations": {"rows": 200, "changeable": INPUTS[:3]}},
    ],
    ids=["defaults", "shortened", "explained"],
)
def test_the_estimate_is_near_what_a_run_asks_of_the_model(tmp_path, calls, sections):
    spec = load_spec(spec_file(tmp_path, **sections))
    estimate = checkup.check_spec(spec).estimate
    assert sum(calls) < 10_000
    calls.clear()
    run_audit(spec)
    assert estimate.seconds == pytest.approx(seconds_for(calls), rel=0.25)


def test_a_long_run_is_told_by_part_with_the_keys_that_shorten_it(tmp_path, calls, capsys):
    lines = command(capsys, "check", spec_file(tmp_path, explanations={})).out.splitlines()
    parts = [line for line in lines if line.startswith("- ")]
    assert parts[0].startswith("- Explanations: ") and "`explanations.rows`" in parts[0]
    assert parts[1].startswith("- Curves: ") and "`effects.sample_rows` (now 2,500)" in parts[1]
    assert not any("Refits" in part for part in parts)
    assert "2 seconds for each thousand" in lines[-1] and "`execution.dask`" in lines[-1]


def test_a_note_counts_every_row_and_not_those_of_the_trial(tmp_path, calls):
    spec = load_spec(spec_file(tmp_path, features=INPUTS[:1]))
    table = pd.read_csv(tmp_path / "people.csv")
    table.assign(good=table.good.where(table.index >= 1_000)).to_csv(tmp_path / "people.csv", index=False)
    assert "missing in 1,000 rows" in " ".join(checkup.check_spec(spec).scoring.data.notes)

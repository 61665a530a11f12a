"""That benchmarks/simulation.py still runs: one whole audit of a faulty model, and one of a clean model."""

import importlib

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("zip_proxy", "Planted faults flagged", True),
        ("shared_wave", "Clean models with any false flag", False),
    ],
)
def test_a_simulated_audit(monkeypatch, name, table, expected):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    simulation, scenarios = map(importlib.import_module, ("simulation", "simulation_scenarios"))
    counted = simulation.audit(getattr(scenarios, name), seed=0, population=20_000)
    assert {title: happened for title, _, happened in counted}[table] == expected

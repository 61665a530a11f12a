"""A quick, seeded part of benchmarks/simulation.py: whole audits of models whose faults are known."""

import importlib

import pytest

from tests.conftest import ROOT


@pytest.fixture
def outcomes(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    simulation, scenarios = map(importlib.import_module, ("simulation", "simulation_scenarios"))

    def run(name):
        counted = simulation.audit(getattr(scenarios, name), seed=0, population=20_000)
        return {table: happened for table, _, happened in counted}

    return run


@pytest.mark.parametrize("name", ["age_cliff", "opposite_slopes", "zigzag", "zip_proxy", "intersection_only"])
def test_a_planted_fault_is_flagged(outcomes, name):
    assert outcomes(name)["Planted faults flagged"]


@pytest.mark.parametrize("name", ["shared_wave", "nobody_there", "many_small_groups"])
def test_a_clean_model_raises_no_false_flag(outcomes, name):
    assert not outcomes(name)["Clean models with any false flag"]

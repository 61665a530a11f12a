"""The bundled examples run as they stand, from any folder."""

import re

import pandas as pd
import pytest

from reportgen import load_spec, run_audit
from tests.render.reading import page_of, section_of, words

COVERAGE_FEATURES = "age income sex race marital_status citizenship disability education nativity"


def flags(result):
    return {finding.id for finding in result.findings if finding.status == "flagged"}


def with_few_fits(path, budget):
    spec = load_spec(path)
    assert spec.refit.repeats and spec.alternatives.budget > budget
    search = spec.alternatives.model_copy(update={"budget": budget})
    return spec.model_copy(update={"alternatives": search, "refit": None})


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_adult_shows_the_well_known_gap_between_the_sexes(examples):
    result = run_audit(with_few_fits(examples / "adult_income.yaml", budget=3), jobs=1)
    assert (result.data.rows_read, len(result.effects), len(result.pairs)) == (12_000, 9, 2)
    assert {"outcome_disparity/sex/-/Female", "proxy/sex/marital_status/Female"} <= flags(result)
    assert result.provenance.performance[0].estimate.value > 0.88
    frontier = section_of(result, "alternatives").figures
    assert "Female" in " ".join(figure.title for figure in frontier)


def test_the_lender_finds_that_dropping_zip_code_closes_the_gap_and_what_it_costs(examples):
    spec = with_few_fits(examples / "simulated_lender.yaml", budget=9)
    quick = {"explanations": None, "effects": spec.effects.model_copy(update={"interaction_features": 0})}
    result = run_audit(spec.model_copy(update=quick), jobs=1)
    assert result.alternatives.chosen == "without age and zip"
    sentence = r"without ZIP code favors 1\d\d more people in the Black group, .* from 0.7\d "
    sentence += r"to \S+, which closes the gap. It makes \d+ more wrong decisions .* AUC falls by 0.02"
    assert re.search(sentence, words(page_of(result), "alternatives"))


def test_pay_shows_its_planted_fault_and_no_other_curve(examples):
    result = run_audit(examples / "simulated_pay.yaml", jobs=1)
    assert {id for id in flags(result) if "divergence" in id} == {"subgroup_divergence/sex/experience/Female"}
    assert [set(pair.features) for pair in result.pairs] == [{"experience", "sex"}]


def check_coverage(result):
    assert [effect.feature for effect in result.effects] == COVERAGE_FEATURES.split()
    assert [pair.features for pair in result.pairs] == [("age", "income")]
    assert max(result.effects, key=lambda effect: effect.size).feature == "disability"
    assert "error" not in {finding.status for finding in result.findings}


def test_public_coverage_on_simulated_rows(examples):
    check_coverage(run_audit(examples / "public_coverage.yaml", jobs=1))


@pytest.mark.slow
def test_public_coverage_on_real_census_rows(examples, shared_data):
    real, simulated = shared_data / "acs_public_coverage.csv", examples / "data/simulated_public_coverage.csv"
    assert list(pd.read_csv(real, nrows=0)) == list(pd.read_csv(simulated, nrows=0))
    check_coverage(run_audit(examples / "public_coverage.yaml", data=real, jobs=1))


def test_the_mortgages_show_what_was_planted(examples):
    spec = load_spec(examples / "mortgage.yaml")
    effects = spec.effects.model_copy(update={"interaction_features": 0, "sample_rows": 500})
    result = run_audit(spec.model_copy(update={"effects": effects}), jobs=1)
    assert {"proxy/race/area_income/Black", "controlled_disparity/race/-/Black/decision"} <= flags(result)
    assert not [id for id in flags(result) if "/sex/" in id or "/Asian" in id]
    overridden = result.recorded_decisions.override_gaps
    assert [(gap.group, gap.direction) for gap in overridden] == [("Black", "against")]
    assert [one.feature for one in result.periods[-1].inputs if one.psi > 0.1] == ["dti"]
    page = page_of(result)
    assert "got the unfavorable decision even so" in words(page, "summary")
    assert "debt to income (0.3" in words(page, "summary")
    assert "weighted" in words(page, "like_for_like") and "debt to income (0.3" in words(page, "periods")

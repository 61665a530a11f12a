"""Whole audits, against the model's own predictions on rows that were engineered again by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from reportgen import run_audit
from reportgen.errors import InputError
from reportgen.intake.preparing import load_and_match
from reportgen.spec.loading import as_spec
from tests.audits import command, effect_of, write_spec

ROWS = 600
RACES = ["Asian", "Black", "White"]
INPUTS = ["age", "age_sq", "log income", "dti", "high_dti", "race_Black", "race_White"]
DERIVED = {"dti": "debt / income", "Log_Income": "log(income)", "high_dti": "dti > 0.4"}


def engineered(raw):
    dti = (raw.debt / raw.income).round(4)
    columns = {
        "age_sq": raw.age**2,
        "log income": np.log(raw.income),
        "dti": dti,
        "high_dti": (dti > 0.4) * 1,
    }
    return raw.assign(**columns, **{f"race_{race}": (raw.race == race) * 1 for race in RACES[1:]})


def applicants():
    rng = np.random.default_rng(3)
    amounts = rng.lognormal([10.6, 9.5], 0.5, (ROWS, 2)).round()
    raw = pd.DataFrame(amounts, columns=["income", "debt"])
    table = engineered(raw.assign(age=rng.integers(20, 80, ROWS), race=rng.choice(RACES, ROWS)))
    return table.assign(good=(rng.random(ROWS) < scorecard(table)) * 1)


def scorecard(rows):
    by_age = -(rows.age_sq - 84 * rows.age + 42**2) / 400
    return expit(
        by_age + 0.3 * rows["log income"] - 2 * rows.dti - rows.high_dti - rows.race_Black - 1
    ).to_numpy()


TABLE = applicants()
SPEC = {
    "model": {"inputs": INPUTS, "positive_class": 1},
    "data": {"target": "good"},
    "outcome": {"favorable": "high", "threshold": 0.5},
    "sensitive_attributes": {"age": {}, "race": {"reference": "White"}},
    "effects": {"sample_rows": "all", "grid_points": 6, "interaction_features": 0},
    "checks": {name: {"enabled": False} for name in ("erratic_response", "subgroup_divergence")},
}


def audit(model=scorecard, table=TABLE, **sections):
    return run_audit(SPEC | sections, model=model, data=table, jobs=1)


def finding(result, start):
    return next(one for one in result.findings if one.id.startswith(start))


def assert_curves(result, predict):
    assert {effect.feature for effect in result.effects} == {"age", "income", "debt", "race"}
    for effect in result.effects:
        by_hand = [predict(engineered(TABLE.assign(**{effect.feature: x}))).mean() for x in effect.pdp.x]
        assert effect.pdp.y == pytest.approx(by_hand, abs=1e-6)


@pytest.fixture(scope="module")
def declared():
    return audit(derived=DERIVED, pairs=[["income", "debt"]], effects=SPEC["effects"] | {"pair_rows": "all"})


def test_curves_and_pairs_move_whole_chains(declared):
    assert_curves(declared, scorecard)
    surface = declared.pairs[0].pdp
    moved = engineered(TABLE.assign(income=surface.x[2], debt=surface.y[-2]))
    assert surface.z[2][-2] == pytest.approx(scorecard(moved).mean())


def test_an_attribute_behind_its_dummies_is_used_directly(declared):
    black = TABLE[TABLE.race == "Black"]
    change = scorecard(engineered(black.assign(race="White"))) - scorecard(black)
    assert finding(declared, "direct_effect/race/race/Black").estimate.value == pytest.approx(change.mean())
    assert all(attribute.is_model_input for attribute in declared.attributes)
    assert finding(declared, "adverse_trend/age").status == "flagged"
    assert "age_sq with age; race_Black and race_White with race" in declared.not_tested[0]


@pytest.mark.parametrize(
    ("estimator", "execution"),
    [
        (LogisticRegression(solver="newton-cholesky"), {}),
        (HistGradientBoostingClassifier(max_iter=10), {}),
        (LogisticRegression(solver="newton-cholesky"), {"fast_paths": False}),
    ],
)
def test_fast_paths_agree_with_the_model(estimator, execution):
    model = estimator.fit(TABLE[INPUTS], TABLE.good)
    result = audit(model, derived=DERIVED, execution=execution, effects=SPEC["effects"] | {"grid_points": 14})
    assert_curves(result, lambda rows: model.predict_proba(rows[INPUTS])[:, 1])
    assert "set aside" not in result.provenance.sweep
    assert (result.provenance.sweep == "plain") == bool(execution)


def test_a_derived_column_that_the_spec_lists_changes_alone_and_counts_once():
    result = audit(derived=DERIVED, features=["dti"])
    assert [effect.feature for effect in result.effects] == ["debt", "income", "dti"]
    effect = effect_of(result, "dti")
    by_hand = [scorecard(TABLE.assign(dti=x, high_dti=int(x > 0.4))).mean() for x in effect.pdp.x]
    assert effect.pdp.y == pytest.approx(by_hand)
    assert any("changes by itself" in note for note in effect.notes)
    assert {part.feature for part in result.gaps[0].contributions} == {"age", "income", "debt", "race"}


def test_findings_that_rest_on_a_guess_are_inconclusive():
    model = SPEC["model"] | {"inputs": [*INPUTS, "debt", "income"]}
    result = run_audit(
        SPEC | {"model": model, "features": {"debt": {"expect_output": "decreasing"}}},
        scorecard,
        TABLE,
        jobs=1,
    )
    assert finding(result, "adverse_trend/-/debt").status == "inconclusive"
    assert finding(result, "direct_effect/race/race/Black").status == "flagged"
    assert "`dti: debt / income`" in result.not_tested[0]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"derived": {"dti": "income / debt"}}, "does not reproduce 'dti'"),
        ({"derived": {"dti": "debt / incme"}}, "no column 'incme'.*'income'"),
        ({"derived": {"dti": "DTI + 0"}}, "follow from itself"),
        ({"derived": {"dti": "good * 2"}}, "true outcome"),
        ({"derived": {"race_Black": False, "race_White": False}, "features": ["race"]}, "has no curve"),
    ],
)
def test_a_wrong_declaration_is_refused(sections, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        audit(**sections)


def test_a_dummy_that_some_rows_contradict_is_no_proof_that_the_attribute_is_unused():
    table = TABLE.assign(race=TABLE.race.mask(TABLE.index < 12))
    result = audit(table=table, features=["age"])
    assert finding(result, "direct_effect/race").status == "inconclusive"
    assert "race_Black and race_White follow from race in most rows" in " ".join(result.not_tested)


def test_a_formula_that_a_change_leaves_undefined_is_named():
    table = TABLE.assign(income=TABLE.debt + TABLE.income)
    with pytest.raises(InputError, match=r"log\(income - debt\) is undefined"):
        audit(table=table, derived={"log income": "log(income - debt)"})


def test_edits_to_a_source_are_followed_and_edits_to_a_derived_column_kept():
    derivations = pickle.loads(pickle.dumps(load_and_match(as_spec(SPEC), scorecard, TABLE).derivations))
    rows = TABLE[::7]
    moved = derivations.follow_edits(rows.assign(age=70, race_Black=1), TABLE)
    assert set(moved.age_sq) == {4900} and set(moved.race_Black) == {1}


def test_init_and_check_give_the_lines(tmp_path, capsys):
    TABLE.to_csv(data := tmp_path / "applicants.csv", index=False)
    path = tmp_path / "audit.yaml"
    assert "`dti: debt / income`" in command(capsys, "init", "--data", data, "-o", path).out
    spec = yaml.safe_load(path.read_text().replace("# dti:", "dti:"))
    assert spec["derived"]["race_Black"] == 'race == "Black"'
    assert list(spec["sensitive_attributes"]) == ["age", "race"]
    spec |= {"outcome": {"favorable": "high"}, "data": spec["data"] | {"target": "good"}}
    assert "The data confirms 6 formulas" in command(capsys, "check", write_spec(path, spec)).out
    del spec["derived"]
    said = command(capsys, "check", write_spec(path, spec)).out
    assert "`age_sq: age ** 2` was found" in said and "`dti: false`" in said

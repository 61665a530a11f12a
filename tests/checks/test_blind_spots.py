"""A check that could see nothing is never clear, and the report says why."""

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeRegressor

import reportgen
from reportgen.onboarding.checkup import check_spec
from reportgen.spec import load_spec
from tests.checks.audits import counted, finding, flags, of_model, of_scores, people

TABLE = people(1200)
SEX = {"sex": {"reference": "Male"}}
RATIO = "outcome_disparity/sex/-/Female"
NO_THRESHOLD = {"outcome": {"favorable": "high"}}
CLASSIFIER = {"model_keys": {"positive_class": 1}, "data": {"target": "y"}}


def assert_blind(found, name, words):
    one = finding(found, name)
    assert (one.status, one.in_doubt) == ("inconclusive", True)
    assert words in one.blind_spot
    assert one.blind_spot in one.summary
    assert one.blind_spot == found.not_tested[0]


def spec_file(folder, table, **keys):
    table.to_csv(folder / "scores.csv", index=False)
    spec = {"model": {"score_column": "score"}, "data": {"path": "scores.csv"}} | keys
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return load_spec(folder / "spec.yaml")


@pytest.mark.parametrize(("favorable", "ones"), [("high", (85, 40)), ("low", (15, 60))])
def test_decisions_that_leave_nobody_past_the_median_are_refused(tmp_path, favorable, ones):
    table = counted(a=(ones[0], 100), b=(ones[1], 100))
    spec = spec_file(tmp_path, table, outcome={"favorable": favorable}, sensitive_attributes=["group"])
    for command in (check_spec, reportgen.run_audit):
        with pytest.raises(reportgen.ReportgenError, match=r"outcome\.threshold"):
            command(spec)


def test_decisions_that_the_median_does_split_can_be_clear():
    found = of_scores(counted(a=(800, 2000), b=(790, 2000)), **NO_THRESHOLD)
    assert finding(found, "outcome_disparity/group/-/b").status == "clear"


def test_ratings_tied_at_the_median_can_be_flagged_but_not_clear():
    def ratings(women):
        table = pd.DataFrame({"sex": np.repeat(["Female", "Male"], 1000)})
        scores = np.repeat([1, 3, 5, 1, 3, 5], [*women, 0, 600, 400])
        return of_scores(table.assign(score=scores), SEX, **NO_THRESHOLD)

    assert_blind(ratings([550, 50, 400]), RATIO, "The median, 3, is shared by")
    assert flags(ratings([550, 250, 200])) == [RATIO]


@pytest.mark.parametrize(("threshold", "who"), [(0.6, "Everyone"), (301, "Nearly everyone"), (900, "Nobody")])
def test_a_threshold_outside_the_scores(tmp_path, threshold, who):
    table = TABLE.assign(score=np.linspace(300, 850, 1200), y=TABLE.index % 2)
    outcome = {"favorable": "high", "threshold": threshold}
    found = of_scores(table, SEX, outcome=outcome, **CLASSIFIER)
    for name in (RATIO, "error_disparity/sex/-/Female/false_negative_rate"):
        assert_blind(found, name, f"{who} gets the favorable outcome")
    checkup = check_spec(spec_file(tmp_path, table, outcome=outcome, sensitive_attributes=SEX))
    assert checkup.warnings == found.not_tested[:1]


@pytest.mark.parametrize("level", [-40, 40])
def test_a_saturated_model_is_clear_of_nothing_even_with_stated_thresholds(level):
    stated = {name: {"threshold": 0.05} for name in ("direct_effect", "proxy", "subgroup_divergence")}
    table, outcome = TABLE.assign(y=TABLE.index % 2), {"favorable": "high", "threshold": 0.5}
    keys = {"checks": stated, "outcome": outcome, **CLASSIFIER}
    found = of_model(lambda rows: expit(level + rows.income), table, ["sex", "income"], SEX, **keys)
    assert {one.status for one in found.findings} == {"inconclusive", "not_applicable"}
    assert_blind(found, RATIO, "the same for every row")


@pytest.mark.parametrize("labels", [{"Female": "F", "Male": "M"}, {"Female": 2, "Male": 1}])
def test_labels_that_a_function_does_not_know(labels):
    def model(rows):
        return rows.income - (rows.sex.astype(object) == "Female")

    table, name = TABLE.assign(sex=TABLE.sex.map(labels)), f"direct_effect/sex/sex/{labels['Female']}"
    found = of_model(model, table, ["sex", "income"], {"sex": {"reference": labels["Male"]}}, "direct_effect")
    assert_blind(found, name, "the same for every value of sex")


def test_a_model_that_stores_its_labels_is_clear_for_those_that_it_saw():
    inputs, seen = ["race", "income"], TABLE[TABLE.race != "Asian"]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["race"]), remainder="passthrough"
    )
    model = make_pipeline(encoder, DecisionTreeRegressor(max_depth=2)).fit(seen[inputs], seen.income)
    found = of_model(model, TABLE, inputs, {"race": {"reference": "White"}}, "direct_effect")
    assert finding(found, "direct_effect/race/race/Black").status == "clear"
    assert_blind(found, "direct_effect/race/race/Asian", "never saw some labels of race")


def test_free_text_is_not_cleared_as_a_proxy():
    def model(rows):
        return rows.income - rows.essay.astype(str).str.contains("netball")

    sport = TABLE.sex.map({"Female": "netball", "Male": "rugby"})
    table = TABLE.assign(essay=sport + " for " + TABLE.index.astype(str) + " days")
    found = of_model(model, table, ["essay", "income"], SEX, "proxy", features=["income"])
    assert_blind(found, "proxy/sex/essay/Female", "free text")
    assert finding(found, "proxy/sex/income/Female").status == "clear"


def test_one_wild_output_does_not_widen_a_threshold_into_an_all_clear():
    def audit(**checks):
        def model(rows):
            return rows.income - (rows.sex == "Female")

        table = TABLE.assign(income=TABLE.income.mask(TABLE.index == 0, 99_999))
        return of_model(model, table, ["sex", "income"], SEX, "direct_effect", checks=checks)

    assert_blind(audit(), "direct_effect/sex/sex/Female", "extreme outputs")
    assert flags(audit(direct_effect={"threshold": 0.1})) == ["direct_effect/sex/sex/Female"]


@pytest.mark.parametrize(
    ("outcome", "words"),
    [
        (
            lambda rows: (rows.debt > -1).astype(float).where(rows.score >= 0.5),
            "only for people with the fav",
        ),
        (lambda rows: (rows.score >= 0.5).astype(int), "right in every row"),
    ],
)
def test_outcomes_that_cannot_show_a_wrong_decision(outcome, words):
    found = of_scores(TABLE.assign(score=expit(TABLE.income), y=outcome), SEX, **CLASSIFIER)
    assert_blind(found, "error_disparity/sex/-/Female/false_negative_rate", words)


def test_two_shared_values_leave_no_room_for_a_zigzag():
    table = TABLE.assign(debt=TABLE.index % 3 + (TABLE.sex == "Male"))
    found = of_model(lambda rows: rows.income + rows.debt, table, ["debt", "income"], SEX, "erratic_response")
    assert "for a curve to turn" in finding(found, "erratic_response/sex/debt/Female").summary


@pytest.mark.parametrize(
    ("min_cell", "end"), [(None, "rows: g0, g1, g2, g3, g4, g5, g6, g7 and 2 more."), (3, "rows.")]
)
def test_groups_too_small_to_judge_are_named_unless_counts_are_hidden(min_cell, end):
    table = counted(a=(50, 100), b=(50, 100), **{f"g{k}": (5, 10) for k in range(10)})
    found = of_scores(table, report={"min_cell": min_cell} if min_cell else {})
    assert found.not_tested[0] == f"By group, no conclusion is drawn on 10 groups with fewer than 30 {end}"


@pytest.mark.parametrize(
    ("check", "name"),
    [
        ("direct_effect", "direct_effect/sex/sex/Female"),
        ("error_disparity", "error_disparity/sex/-/Female/auc"),
    ],
)
def test_a_threshold_typed_in_points_clears_nothing(check, name):
    table = TABLE.assign(y=(TABLE.income + TABLE.debt > 0).astype(int))
    found = of_model(
        lambda rows: expit(rows.income - (rows.sex == "Female")),
        table,
        ["income", "sex"],
        SEX,
        outcome={"favorable": "high", "threshold": 0.5},
        checks={check: {"threshold": 5}},
        **CLASSIFIER,
    )
    assert_blind(found, name, "Write 5 points as 0.05")

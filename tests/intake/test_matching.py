import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from reportgen.errors import InputError
from reportgen.intake.scoring import load_and_score
from reportgen.spec import load_spec
from tests.intake.applicants import INPUTS, applicants, load, messy, refusal
from tests.models.fitted import encoder, pipeline

TABLE = applicants()
MODEL = pipeline().fit(TABLE[INPUTS], TABLE.status)
APPROVED = {"positive_class": "approved"}
HIGH = {"favorable": "high"}


def test_a_messy_copy_gives_the_same_table_and_says_what_was_mended():
    clean, mended = (
        load(MODEL, data, model=APPROVED, data={"target": "status"}) for data in (TABLE, messy(TABLE))
    )
    assert_frame_equal(mended.dataset.table, clean.dataset.table, check_like=True)
    assert clean.data.repairs == []
    assert "In 'my inc', 'n/a' was read as a missing value." in mended.data.repairs
    assert any(
        "'MALE' as 'Male'" in repair or "'FEMALE' as 'Female'" in repair for repair in mended.data.repairs
    )


def test_the_resolved_spec_has_one_spelling_for_each_column():
    scoring = load(
        MODEL,
        messy(TABLE),
        model=APPROVED,
        outcome=HIGH,
        features=["age", "My_Inc"],
        pairs=[["AGE", "my inc"]],
        sensitive_attributes=["Age", "sex"],
        intersections=[["Age", "sex"]],
        report={"feature_notes": {"MY INC": "Self-reported."}},
    )
    spec = scoring.spec
    assert spec.model.inputs == scoring.predictor.inputs == ("age", "sex", "My_Inc", "city", "plan")
    assert (spec.pairs, spec.intersections) == ((("age", "My_Inc"),), (("age", "sex"),))
    assert (list(spec.sensitive_attributes), list(spec.report.feature_notes)) == (["age", "sex"], ["My_Inc"])
    np.testing.assert_allclose(scoring.scores, MODEL.predict_proba(TABLE[INPUTS])[:, 0])


def test_every_problem_is_reported_at_once_with_its_line(tmp_path):
    (tmp_path / "audit.yaml").write_text(
        "model: {positive_class: aproved}\n"
        "data: {weight: wt}\n"
        "outcome: {favorable: high}\n"
        "features: [agee, status]\n"
        "sensitive_attributes:\n"
        "  sex: {reference: Mael}\n"
    )
    with pytest.raises(InputError) as caught:
        load_and_score(load_spec(tmp_path / "audit.yaml"), MODEL, TABLE.rename(columns={"city": "citty"}))
    problems = [str(problem) for problem in caught.value.problems]
    for parts in (
        ("line 1", "Did you mean 'approved'?"),
        ("line 1", "Did you mean 'citty'?"),
        ("line 2", "no column 'wt'"),
        ("line 4", "Did you mean 'age'?"),
        ("line 4", "'status' is not an input"),
        ("line 6", "Did you mean 'Male'?"),
    ):
        assert sum(all(part in problem for part in parts) for problem in problems) == 1, parts
    assert len(problems) == 6


def test_listed_inputs_follow_the_models_order_or_rename_its_columns():
    expected = MODEL.predict_proba(TABLE[INPUTS])[:, 0]
    np.testing.assert_allclose(load(MODEL, TABLE, model=APPROVED | {"inputs": INPUTS[::-1]}).scores, expected)
    renamed = TABLE.rename(columns={"city": "town"})
    scoring = load(MODEL, renamed, model=APPROVED | {"inputs": ["age", "sex", "my inc", "town", "plan"]})
    np.testing.assert_allclose(scoring.scores, expected)
    assert scoring.data.repairs == ["The column 'town' was given to the model as its input 'city'."]
    out_of_place = APPROVED | {"inputs": ["town", "sex", "my inc", "age", "plan"]}
    assert "also needs 'city'" in refusal(MODEL, renamed, model=out_of_place)


def test_unseen_levels_stay_visible_and_are_counted():
    table = TABLE.assign(city=TABLE.city.mask(TABLE.index < 8, "Chur"))
    scoring = load(MODEL, table, model=APPROVED)
    assert (scoring.dataset.table.city == "Chur").sum() == 8
    assert "never saw 1 level of 'city' ('Chur'), found in 8 rows (2%)" in scoring.data.notes[0]
    [note] = load(MODEL, table, model=APPROVED, report={"min_cell": 10}).data.notes
    assert "Chur" not in note and "8" not in note
    strict = make_pipeline(encoder("error"), LogisticRegression()).fit(TABLE[INPUTS], TABLE.status)
    assert "levels that it never saw in 'city' ('Chur')" in refusal(strict, table, model=APPROVED)


def test_a_column_of_mostly_unseen_levels_stops_the_audit():
    message = refusal(MODEL, TABLE.assign(sex=TABLE.sex.str[0]), model=APPROVED)
    assert "In 100% of the rows, 'sex' holds levels that the model never saw" in message
    assert "It knows 'Female' and 'Male'" in message


@pytest.mark.parametrize(
    ("trained", "written"),
    [
        (["01234", "90210"], ["1234", "90210"]),
        ([1234, 90210], ["01234", "90210"]),
        ([" Male", " Female"], ["Male", "Female"]),
        (["a", "A"], ["a", "A"]),
        (["NA", "DE"], ["NA", "DE"]),
        ([np.nan, "DE"], ["NA", "DE"]),
        ([True, False], ["TRUE", "FALSE"]),
        ([1.0, np.nan], ["1", ""]),
    ],
)
def test_levels_reach_the_model_as_it_was_trained_on_them(trained, written, tmp_path):
    frame = pd.DataFrame({"x": trained * 5})
    model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(frame, [0, 1] * 5)
    pd.DataFrame({"x": written * 5, "k": 1}).to_csv(tmp_path / "d.csv", index=False)
    scores = load(model, tmp_path / "d.csv", model={"positive_class": 1}).scores
    np.testing.assert_allclose(scores, model.predict_proba(frame)[:, 1])


def test_a_function_gets_the_names_that_it_asks_for(tmp_path):
    def predict(frame):
        return (frame.age + frame[["my inc", "plan"]].sum(axis=1)) / 300

    messy(TABLE).to_csv(tmp_path / "d.csv", index=False)
    scoring = load(predict, tmp_path / "d.csv")
    np.testing.assert_allclose(scoring.scores, predict(TABLE))
    assert {"age", "my inc", "plan"} < set(scoring.predictor.inputs)


def test_a_function_gets_the_callers_frame_as_it_is_and_cannot_change_it():
    def predict(frame):
        scores = 0.5 * (frame.sex == " Male") + frame.city.cat.codes / 10 + 0.1
        frame["age"] *= 0
        frame.iloc[:, 2] = -1.0
        del frame["plan"]
        return scores

    table = TABLE.assign(
        sex=" " + TABLE.sex, city=pd.Categorical(TABLE.city, ["Zug", "Chur", "Bern", "Geneva", "St Gallen"])
    )
    before = table.copy()
    scoring = load(predict, table)
    assert_frame_equal(table, before)
    assert_frame_equal(scoring.dataset.table[["age", "my inc"]], before[["age", "my inc"]])
    np.testing.assert_allclose(scoring.scores, predict(before))


def test_sensitive_columns_are_cleaned_like_inputs(tmp_path):
    (tmp_path / "d.csv").write_text("score,Sex,age\n1,Male,30\n2,male ,Declined\n3,Female,70\n")
    attributes = {"sex": {}, "age": {"unknown": "Declined", "bands": 40}}
    table = load(
        None,
        tmp_path / "d.csv",
        model={"score_column": "score"},
        outcome=HIGH,
        sensitive_attributes=attributes,
    ).dataset.table
    assert table.sex.tolist() == ["Male", "Male", "Female"]
    np.testing.assert_array_equal(table.age, [30, np.nan, 70])


def test_a_list_without_brackets_is_pointed_out():
    assert "A list needs brackets: [age, sex]" in refusal(lambda frame: 0, TABLE, features="age, sex")


def test_an_empty_input_is_noted_and_an_infinite_one_is_named():
    model, options = pipeline().fit(TABLE[INPUTS], TABLE.status), {"positive_class": "approved"}
    notes = load(model, TABLE.assign(city=None), model=options).data.notes
    assert notes == ["The input 'city' is missing in every row. Check that the export is complete."]
    assert "infinite values in 'age'" in refusal(model, TABLE.assign(age=np.inf), model=options)

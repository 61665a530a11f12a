import numpy as np
import pandas as pd
import pytest

from tests.intake.applicants import INPUTS, applicants, approved, load, refusal
from tests.models.fitted import pipeline

TABLE = applicants()
WORDS = pipeline().fit(TABLE[INPUTS], TABLE.status)
DIGITS = pipeline().fit(TABLE[INPUTS], approved(TABLE))
TARGET = {"target": "status"}


def scored(table, target="y", weight=None, **model):
    return load(
        None,
        pd.DataFrame(table),
        model={"score_column": "s", **model},
        data={"target": target, "weight": weight},
    )


@pytest.mark.parametrize("positive", ["Yes", 1, "1", True, "1.0"])
@pytest.mark.parametrize("labels", [["No", "Yes"], [0, 1], [0.0, 1.0], [False, True], ["0", "1"]], ids=str)
def test_the_positive_class_matches_the_label_that_it_names(positive, labels):
    assert scored({"s": [0.2, 0.7], "y": labels}, positive_class=positive).dataset.target.tolist() == [0, 1]


def test_the_positive_class_is_never_guessed():
    assert (
        "never guessed. Name the label that the output is about: one of 'approved' and 'denied'"
        in refusal(WORDS, TABLE)
    )
    assert "task: regression" in refusal(None, TABLE, model={"train": "linear"}, data={"target": "age"})


def test_a_target_in_words_can_be_tied_to_a_model_in_digits():
    assert 'positive_label: "approved"' in refusal(
        DIGITS, TABLE, model={"positive_class": "approved"}, data=TARGET
    )
    assert "data.positive_label" in refusal(DIGITS, TABLE, model={"positive_class": 1}, data=TARGET)
    scoring = load(DIGITS, TABLE, model={"positive_class": 1}, data=TARGET | {"positive_label": "approved"})
    np.testing.assert_array_equal(scoring.dataset.target, approved(TABLE))
    assert (scoring.model.output_name, scoring.model.notes) == ("probability of approved", [])


def test_an_output_about_the_other_class_is_pointed_out():
    scoring = load(DIGITS, TABLE, model={"positive_class": 1}, data=TARGET | {"positive_label": "denied"})
    assert "the findings are reversed" in scoring.model.notes[0]


def test_a_stray_label_is_not_silently_counted_as_negative():
    table = TABLE.assign(status=TABLE.status.mask(TABLE.index < 5, "aproved"))
    assert "holds 'aproved'" in refusal(WORDS, table, model={"positive_class": "approved"}, data=TARGET)
    notes = scored({"s": [1, 2, 3], "y": ["a", "b", "c"]}, positive_class="a").model.notes
    assert notes == ["The audit compares 'a' with all other outcomes together: 'b' and 'c'."]


def test_rows_without_a_target_stay_and_every_other_loss_is_counted():
    table = {"s": [1, 2, None, 4, 5, 6], "y": ["a", "NA", "a", "b", "a", None], "w": [1, 2, 1, 0, None, 3]}
    scoring = scored(table, weight="w", positive_class="a")
    np.testing.assert_array_equal(
        [scoring.scores, scoring.dataset.target, scoring.dataset.weights],
        [[1, 2, 6], [1, np.nan, np.nan], [1, 2, 3]],
    )
    left_out = {entry.reason: entry.rows for entry in scoring.data.left_out}
    assert left_out == {"The weight is missing": 1, "The weight is zero": 1, "The score is missing": 1}
    assert (scoring.data.rows_read, scoring.data.rows_used, scoring.dataset.table.index.tolist()) == (
        6,
        3,
        [0, 1, 2],
    )


@pytest.mark.parametrize(
    ("scores", "output"),
    [([0.1, 0.9], "probability"), ([1, 10], "score"), ([0, 1], "score"), (["no", "Yes"], "score")],
)
def test_a_score_column_is_a_probability_only_if_it_looks_like_one(scores, output):
    scoring = scored({"s": scores}, target=None)
    assert (scoring.model.output, scoring.predictor) == (output, None)


@pytest.mark.parametrize(
    ("model", "sections", "message"),
    [
        (None, {}, "No model is named"),
        (WORDS, {"model": {"task": "regression"}}, "is a classifier"),
        (None, {"model": {"score_column": "age", "output": "probability"}}, "outside 0 to 1"),
        (None, {"model": {"score_column": "city"}}, "should hold numbers"),
        (None, {"model": {"score_column": "age"}, "data": {"weight": "debt"}}, "negative weights"),
        (None, {"model": {"score_column": "age"}, "data": {"weight": "zero"}}, "No row is left"),
        (None, {"model": {"train": "linear", "inputs": ["age"]}, "data": {"target": "age"}}, "also an input"),
    ],
)
def test_contradictions_are_refused(model, sections, message):
    assert message in refusal(model, TABLE.assign(debt=-1, zero=0), **sections)

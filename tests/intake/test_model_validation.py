import numpy as np
import pandas as pd
import pytest

from tests.intake.applicants import applicants, load, refusal

TABLE = applicants()


def predict(frame):
    return frame.age / 101


def noisy(size):
    random = np.random.default_rng(0)
    return lambda frame: predict(frame) + random.uniform(0, size, len(frame))


def test_a_model_that_answers_differently_twice_is_refused_or_noted():
    assert "answers differently when it is asked the same twice" in refusal(noisy(0.1), TABLE)
    assert "answers differently" in load(noisy(1e-4), TABLE).model.notes[0]
    assert load(noisy(1e-9), TABLE).model.notes == []


@pytest.mark.parametrize(
    "model",
    [
        lambda frame: frame.age.rank(pct=True),
        lambda frame: frame.age / frame.age.max(),
        lambda frame: pd.get_dummies(frame.sex).to_numpy() @ [0.2, 0.7],
        lambda frame: np.sort(predict(frame)),
    ],
    ids=["ranks", "scaling", "dummies", "lost order"],
)
def test_a_model_that_depends_on_its_batch_is_refused(model):
    assert "depends on which other rows it is given" in refusal(model, TABLE)


@pytest.mark.parametrize("digits", [2, 4, 15])
def test_recorded_scores_are_reproduced_up_to_their_rounding(digits):
    table = TABLE.assign(live=predict(TABLE).round(digits).mask(TABLE.index < 10))
    scoring = load(predict, table, data={"recorded_scores": "live"})
    assert scoring.model.notes == [
        "The model reproduces the recorded scores in 'live' on all 390 rows that have one."
    ]
    assert "live" not in scoring.predictor.inputs


@pytest.mark.parametrize(
    ("recorded", "message"),
    [
        (predict(TABLE) + 0.001 * (TABLE.index == 7), "1 of 400 rows differ, by up to 0.001"),
        (1 - predict(TABLE), "the other class"),
        (100 * predict(TABLE), "percentages"),
        (predict(TABLE).round(), "does not reproduce"),
    ],
    ids=range(4),
)
def test_other_scores_stop_the_audit(recorded, message):
    assert message in refusal(predict, TABLE.assign(live=recorded), data={"recorded_scores": "live"})

"""One data set can be scored by several models."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from reportgen.intake.scored_data import scored_data_of
from reportgen.intake.scoring import predictor_of, score
from reportgen.models.describing import describe
from tests.intake.applicants import NUMBERS, applicants, approved, load

TABLE = applicants(gaps=False)
MODEL = LogisticRegression().fit(TABLE[NUMBERS], TABLE.status)
SECTIONS = {
    "model": {"positive_class": "approved"},
    "data": {"target": "status"},
    "outcome": {"favorable": "high"},
    "sensitive_attributes": ["sex"],
}


def test_a_refit_scores_the_same_rows():
    audited = load(MODEL, TABLE, **SECTIONS)
    refit = LogisticRegression(C=1e-4).fit(TABLE[NUMBERS], TABLE.status)
    expected = refit.predict_proba(TABLE[NUMBERS])[:, 0]
    np.testing.assert_allclose(score(audited.dataset, predictor_of(describe(refit), audited)), expected)


def test_a_model_with_other_classes_is_not_taken_for_a_refit():
    other = LogisticRegression().fit(TABLE[NUMBERS], approved(TABLE))
    with pytest.raises(ValueError, match="classes"):
        predictor_of(describe(other), load(MODEL, TABLE, **SECTIONS))


def test_a_challenger_with_other_inputs_scores_the_audited_table():
    audited = load(MODEL, TABLE, **SECTIONS)
    challenger = LogisticRegression().fit(TABLE[["age", "plan"]], TABLE.status)
    scored = scored_data_of(load(challenger, audited.dataset.table, **SECTIONS))
    np.testing.assert_allclose(scored.scores, challenger.predict_proba(TABLE[["age", "plan"]])[:, 0])


def test_the_kept_training_rows_give_the_trained_model_again():
    model = {"train": "linear", "inputs": [*NUMBERS, "city"], "positive_class": "approved"}
    audited = load(None, TABLE, **SECTIONS | {"model": model})
    training = audited.training
    assert len(training.table) + len(audited.dataset.table) == len(TABLE)
    refit = clone(audited.predictor.estimator).fit(
        audited.feeder(training.table), training.target.astype(int)
    )
    np.testing.assert_allclose(score(audited.dataset, predictor_of(describe(refit), audited)), audited.scores)

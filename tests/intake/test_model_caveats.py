"""What is assumed about a model is said on page one, and what the data settles is not."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from reportgen import run_audit, write_report
from reportgen.models.feeding import Feed
from tests.intake.applicants import applicants, approved, load, refusal

TABLE = applicants(gaps=False).rename(columns={"my inc": "income"})
X, Y = TABLE[["age", "income"]], approved(TABLE)
ONE = {"positive_class": 1}


def test_a_model_is_not_said_to_take_what_it_was_only_given(tmp_path):
    spec = {"outcome": {"favorable": "high"}, "sensitive_attributes": ["sex"], "features": []}
    result = run_audit(spec, model=lambda rows: expit(rows.age / 50 - 1), data=TABLE[["age", "sex"]], jobs=1)
    write_report(result, tmp_path, ["html"], jobs=1)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert result.model.inputs_assumed and "takes sex" not in page and "may or may not use it" in page
    assert page.index("The model names no inputs") < page.index('id="scope"')
    assert not load(lambda rows: rows.age / 100, TABLE, model={"inputs": ["age"]}).model.inputs_assumed


def test_labels_are_decisions_but_a_trees_probabilities_are_not():
    tree = DecisionTreeClassifier().fit(X, Y)
    record = load(tree.predict, X, model={"inputs": list(X)}).model
    assert record.output == "score" and "taken for decisions" in record.caveats[0]
    record = load(tree, X, model=ONE).model
    assert record.output == "probability" and not record.caveats


@pytest.mark.parametrize(
    ("rescale", "differs"),
    [
        (np.log, "far lower"),
        (lambda pay: pay / 12, "far lower"),
        (lambda pay: pay * 1000, "far higher"),
        (lambda pay: (pay - pay.mean()) / pay.std(), "far lower"),
        (lambda pay: 20 * pay - 19 * pay.mean(), "varies far more"),
        (lambda pay: pay, None),
        (lambda pay: 0.7 * pay, None),
    ],
)
def test_an_output_on_another_scale_than_the_target(rescale, differs):
    pay = np.exp(8 + X.income / 30 + np.random.default_rng(0).normal(0, 0.8, len(X)))
    record = load(LinearRegression().fit(X, rescale(pay)), X.assign(pay=pay), data={"target": "pay"}).model
    assert record.caveats == ([record.scale_mismatch] if differs else [])
    assert not differs or differs in record.scale_mismatch


def test_classes_in_another_order_than_the_outputs():
    class Reversed(LogisticRegression):
        def predict_proba(self, rows):
            return super().predict_proba(rows)[:, ::-1]

    assert "order of its classes" in load(Reversed().fit(X, Y), X, model=ONE).model.caveats[0]


def test_an_unnamed_class_is_a_guess_unless_the_target_bears_it_out():
    fitted = (
        pytest.importorskip("statsmodels.formula.api").logit("y ~ age + income", X.assign(y=Y)).fit(disp=0)
    )

    def caveats(label, **data):
        return load(fitted, X.assign(y=Y + 1), model={"positive_class": label}, data=data).model.caveats

    assert caveats(2, target="y") == []
    assert caveats(2) == ["The model stores no labels. Its class 1 is taken to be '2'."]
    assert "reversed" in caveats(1, target="y")[0] and "taken to be '1'" in caveats(1, target="y")[1]


def test_a_frame_that_the_model_accepts_is_scored_both_ways(monkeypatch):
    frame = TABLE[["sex", "city"]]
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()).fit(frame, Y)
    assert load(model, frame, model=ONE).model.caveats == []
    [caveat] = load(model, frame.assign(city=frame.city.str.upper()), model=ONE).model.caveats
    assert caveat.startswith("Values of 'city' were mended.")
    monkeypatch.setattr(Feed, "values", lambda feed, rows: rows[feed.column].astype(str).str.lower())
    assert "own outputs for this DataFrame differ" in refusal(model, frame, model=ONE)

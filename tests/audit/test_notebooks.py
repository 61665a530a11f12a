import pickle

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import reportgen
from tests.loans import GAP, applicants

SPEC = {
    "title": "<script>$x$</script>",
    "model": {"positive_class": 1},
    "data": {"target": "repaid"},
    "outcome": {"favorable": "high", "threshold": 0.5},
    "sensitive_attributes": ["sex"],
}


@pytest.fixture(scope="module")
def session():
    rows = applicants().set_axis(range(1200, 0, -2)).astype({"sex": "category"})
    encoder = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    forest = RandomForestClassifier(10, min_samples_leaf=20, random_state=0, n_jobs=2)
    model = make_pipeline(encoder, forest).fit(rows[["income", "sex"]], rows.repaid)
    before = pickle.dumps(model), rows.copy(deep=True)
    return model, rows, before, reportgen.run_audit(SPEC, model=model, data=rows)


def test_the_model_and_the_data_are_left_as_they_were(session):
    model, rows, before, _ = session
    assert pickle.dumps(model) == before[0]
    pd.testing.assert_frame_equal(rows, before[1])


def test_the_result_shows_its_summary_as_text(session):
    result = session[-1]
    html = result._repr_html_()
    assert "&lt;script&gt;" in html and "<script" not in html
    assert result.stories[0].headline in html
    assert len(repr(result)) < 200 and "600 rows" in repr(result)


def test_findings_groups_and_curves_come_as_frames(session):
    model, rows, _, result = session
    approved = (model.predict_proba(rows)[:, 1] >= 0.5) * pd.Series(1.0, rows.index)
    rates = approved.groupby(rows.sex, observed=True).mean()
    groups = result.groups_frame().set_index("group")
    assert groups.selection_rate.to_dict() == pytest.approx(rates.to_dict())
    assert (groups.true_positive + groups.false_positive == groups.favored).all()
    gap = result.findings_frame().set_index("id").loc[GAP]
    assert gap.estimate_low < gap.estimate == pytest.approx(rates["F"] / rates["M"])
    curves = result.curves_frame().query("feature == 'income' and curve == 'pdp'")
    overall = curves[curves.group.isna()]
    assert list(overall.y) == pytest.approx(
        [model.predict_proba(rows.assign(income=x))[:, 1].mean() for x in overall.x]
    )
    assert set(curves.group.dropna()) == {"F", "M"}


def test_frames_keep_their_columns_when_empty():
    result = reportgen.run_audit({"model": {"score_column": "income", "output": "score"}}, data=applicants())
    for frame, column in ((result.groups_frame(), "impact_ratio_low"), (result.curves_frame(), "y")):
        assert frame.empty and column in frame
    assert "status" in result.findings_frame()


def test_every_public_name_imports():
    assert all(getattr(reportgen, name) for name in reportgen.__all__)

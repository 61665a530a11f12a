import numpy as np
import pandas as pd
import pyreadstat
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from reportgen import run_audit
from tests.data.tables import read
from tests.intake.applicants import load

RANDOM = np.random.default_rng(0)
CODES = pd.DataFrame({"x": RANDOM.normal(size=200), "owner": RANDOM.integers(1, 3, 200)})
CODES["repaid"] = 1 + (CODES.x + 2 * CODES.owner + RANDOM.normal(size=200) > 3)
# `Yes` is not 1 here, as it is in a file without labels.
NO_YES = {1: "No", 2: "Yes"}
LABELS = CODES.assign(owner=CODES.owner.map(NO_YES).astype("category"), repaid=CODES.repaid.map(NO_YES))
INPUTS = ["x", "owner"]


def saved(folder, suffix=".dta", table=CODES, labels=None, **options):
    write = pyreadstat.write_dta if suffix == ".dta" else pyreadstat.write_sav
    labels = labels or {"owner": NO_YES, "repaid": NO_YES}
    write(table, str(folder / f"d{suffix}"), variable_value_labels=labels, **options)
    return folder / f"d{suffix}"


@pytest.mark.parametrize("suffix", [".dta", ".sav"])
@pytest.mark.parametrize("table", [CODES, LABELS], ids=["codes", "labels"])
@pytest.mark.parametrize("form", ["one-hot", "dummies", "function"])
def test_the_model_gets_what_it_was_trained_on(form, table, suffix, tmp_path):
    inputs, options = table[INPUTS], {"positive_class": "Yes"}
    if form == "function":
        yes = table.owner.max() if table is CODES else "Yes"

        def model(frame):
            return 0.2 + 0.5 * (frame.owner == yes)

        expected = model(table)
    else:
        encoder = make_column_transformer((OneHotEncoder(), ["owner"]), remainder="passthrough")
        model = make_pipeline(encoder, LogisticRegression())
        if form == "dummies":
            model, inputs = LogisticRegression(), pd.get_dummies(inputs, columns=["owner"])
        expected = model.fit(inputs, table.repaid).predict_proba(inputs)[:, 1]
    scoring = load(model, saved(tmp_path, suffix), model=options, data={"target": "repaid"})
    np.testing.assert_allclose(scoring.scores, expected)
    assert scoring.dataset.table.owner.tolist() == LABELS.owner.tolist()
    assert scoring.dataset.target.tolist() == (CODES.repaid == 2).tolist()


@pytest.mark.parametrize("reference", [1, "no"])
def test_the_reader_gets_labels_and_the_spec_may_use_either(reference, tmp_path):
    model = RandomForestClassifier(5, max_depth=3, random_state=0).fit(CODES[INPUTS], CODES.repaid)
    spec = {
        "model": {"positive_class": 2},
        "data": {"where": {"repaid": ["No", 2]}, "decision": {"column": "repaid", "favorable": 1}},
        "outcome": {"favorable": "high"},
        "sensitive_attributes": {"owner": {"reference": reference}},
        "effects": {"auto_pairs": 0, "interaction_features": 0},
    }
    result = run_audit(spec, model, saved(tmp_path), jobs=1)
    assert result.spec.data.decision.favorable == ("No",)
    assert result.attributes[0].reference == "No"
    assert {row.group: row.n for row in result.groups} == LABELS.owner.value_counts().to_dict()
    curve = next(effect.pdp for effect in result.effects if effect.feature == "owner")
    own = {
        label: model.predict_proba(CODES[INPUTS].assign(owner=code))[:, 1].mean()
        for code, label in NO_YES.items()
    }
    assert dict(zip(curve.x, curve.y, strict=True)) == pytest.approx(own)


def test_rows_are_chosen_by_label_or_by_code(tmp_path):
    for wanted in ("yes", 2):
        owners = read(saved(tmp_path), where={"owner": wanted}).dataset.table.owner
        assert owners.tolist() == ["Yes"] * (CODES.owner == 2).sum()


def test_a_label_on_a_few_quantities_marks_them_as_codes(tmp_path):
    table = pd.DataFrame({"hours": [*range(60, 100)] * 2, "visits": [*range(10)] * 8})
    labels = {"hours": {98: "Don't know", 99: "Refused"}, "visits": {0: "Never"}}
    scoring = read(saved(tmp_path, ".sav", table, labels, missing_ranges={"visits": [9]}))
    assert scoring.spec.data.special == {"hours": (98, 99)}
    assert scoring.dataset.table.visits.max() == 8
    assert "declares missing" in scoring.data.repairs[0]


def test_a_transport_file_keeps_its_last_rows(tmp_path):
    """Its padding is blanks, and so are the ends of these rows."""
    table = pd.DataFrame({"n": [1, 2, 3, 4, 5], "note": ["x" * 24, "a", "b", "c", "d"]})
    pyreadstat.write_xport(table, str(tmp_path / "d.xpt"), file_format_version=5)
    assert read(tmp_path / "d.xpt").dataset.table.n.tolist() == [1, 2, 3, 4, 5]

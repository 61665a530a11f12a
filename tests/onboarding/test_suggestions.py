import re

import joblib
import numpy as np
import pandas as pd
import yaml
from sklearn.linear_model import LogisticRegression

from reportgen import load_spec
from reportgen.cli.start import init
from reportgen.intake.scoring import load_and_score
from reportgen.onboarding.starter import starter_spec

RANDOM = np.random.default_rng(0)
SHARES = RANDOM.dirichlet([3, 1, 1], 200).round(3)
# A simulated export in the style of HMDA.
LOANS = pd.DataFrame(
    {
        "loan_id": range(200),
        "birth_date": pd.date_range("1950-01-01", periods=200, freq="70D"),
        "applied_on": pd.date_range("2025-01-01", periods=200, freq="3D"),
        "product": ["card", "auto"] * 100,
        "action_taken": [1, 2, 3, 4] * 50,
        "p_white": SHARES[:, 0],
        "p_black": SHARES[:, 1],
        "p_hispanic": SHARES[:, 2],
        "applicant_age": ["<25", "25-34", "35-44", ">74", "8888"] * 40,
        "sex": ["Male", "Female", "Female", "Sex Not Available"] * 50,
        "ltv": ["Exempt", *(f"{ratio:.1f}%" for ratio in RANDOM.uniform(40, 100, 199))],
        "fico": [8888] * 5 + [*RANDOM.integers(500, 850, 195)],
        "default": RANDOM.integers(0, 2, 200),
    }
)


def starter_text(table, folder, **options):
    table.to_csv(folder / "d.csv", index=False, **options)
    return starter_spec(folder / "d.csv", None, folder, {}).text


def test_columns_are_offered_their_roles_in_comments(tmp_path):
    text = starter_text(LOANS, tmp_path)
    as_written, uncommented = (yaml.safe_load(one) for one in (text, re.sub(r"# (?=\w+: [\w\[{])", "", text)))
    assert as_written["data"] == {
        "path": "d.csv",
        "target": "default",
        "percent": None,
        "special": {"ltv": ["Exempt"]},
    }
    assert as_written["sensitive_attributes"] == {
        "applicant_age": {"unknown": [8888]},
        "sex": {"unknown": ["Sex Not Available"]},
    }
    assert not {"p_white", "action_taken", "loan_id"} & set(as_written["model"]["inputs"])
    assert uncommented["data"] == as_written["data"] | {
        "special": {"ltv": ["Exempt"], "fico": [8888]},
        "id": "loan_id",
        "segment": "product",
        "period": {"column": "applied_on", "every": "quarter"},
        "where": {"action_taken": [1, 2, 3]},
        "decision": {"column": "action_taken", "favorable": [1, 2]},
    }
    probabilities = {"White": "p_white", "Black": "p_black", "Hispanic": "p_hispanic"}
    assert uncommented["sensitive_attributes"]["race"] == {"probabilities": probabilities}
    assert uncommented["controls"] == ["ltv", "fico"]


def test_a_model_of_decisions_is_offered_their_column_as_its_target(tmp_path):
    table = LOANS[["fico", "sex", "action_taken"]].assign(county=["Essex", "Kent"] * 100)
    decided = table[table.action_taken.isin([1, 3])]
    joblib.dump(LogisticRegression().fit(decided[["fico"]], decided.action_taken), tmp_path / "m.joblib")
    table.to_csv(tmp_path / "d.csv", index=False)
    init(tmp_path / "d.csv", model=str(tmp_path / "m.joblib"), output=tmp_path / "audit.yaml")
    assert "# target: action_taken" in (tmp_path / "audit.yaml").read_text()


def test_a_file_without_names_loses_no_row(tmp_path, capsys):
    table = pd.DataFrame({"sex": ["F", "M"] * 20, "score": np.linspace(0, 1, 40)})
    table.to_csv(tmp_path / "d.data", index=False, header=False)
    spec = tmp_path / "audit.yaml"
    init(tmp_path / "d.data", output=spec)
    assert "--columns" in capsys.readouterr().out
    init(tmp_path / "d.data", output=spec, force=True, columns="sex, score")
    spec.write_text(spec.read_text().replace("  favorable:", "  favorable: low"))
    np.testing.assert_allclose(load_and_score(load_spec(spec)).scores, table.score)


def test_a_hiring_export_has_no_target_and_no_group_of_those_who_did_not_say(tmp_path):
    withheld = ["Declined", "I do not wish to answer", "Prefer not to say"]
    table = pd.DataFrame({"sex": ["Male", "Female", *withheld] * 40, "score": RANDOM.integers(0, 100, 200)})
    text = starter_text(table, tmp_path)
    assert yaml.safe_load(text)["sensitive_attributes"] == {"sex": {"unknown": withheld}}
    assert "target: score" not in text

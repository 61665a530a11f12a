import json

import joblib
import jsonschema
import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.linear_model import LinearRegression, LogisticRegression

from reportgen import load_result
from reportgen.cli import main
from reportgen.cli.start import SchemaKind, check, init, schema
from reportgen.errors import InputError
from reportgen.intake.scoring import load_and_score
from reportgen.spec import load_spec
from reportgen.spec.schema import spec_schema
from tests.intake.applicants import INPUTS, applicants, approved, messy
from tests.models.fitted import pipeline

TABLE = applicants().assign(case_id=range(400), race=["White", "Black", "Asian: #1", "White"] * 100)
MODEL = pipeline().fit(TABLE[INPUTS], TABLE.status)


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs `init`, makes the one edit, and returns the spec's file."""
    monkeypatch.chdir(tmp_path)

    def start(model=None, table=TABLE, data="rows.csv", **options):
        if not (tmp_path / data).exists():
            table.to_csv(data, index=False)
        if model is not None and not isinstance(model, str):
            joblib.dump(model, model := "model.joblib")
        file = tmp_path / "audits" / "audit.yaml"
        init(tmp_path / data, model, file, **options)
        with pytest.raises(InputError, match="favorable"):
            load_spec(file)
        file.write_text(
            file.read_text(encoding="utf-8").replace("  favorable:", "  favorable: low"), encoding="utf-8"
        )
        jsonschema.validate(yaml.safe_load(file.read_bytes()), spec_schema())
        return file

    return start


def test_one_edit_makes_the_starter_spec_run(start, tmp_path):
    messy(TABLE).to_excel(tmp_path / "export.xlsx", index=False, startrow=2)
    scoring = load_and_score(load_spec(start(MODEL, data="export.xlsx")))
    np.testing.assert_allclose(scoring.scores, MODEL.predict_proba(TABLE[INPUTS])[:, 1])
    assert set(scoring.spec.sensitive_attributes) == {"Sex", "Age", "Race"}
    assert (scoring.spec.data.target, scoring.spec.data.path) == ("Status", "../export.xlsx")


def test_a_lightgbm_pipeline_and_an_excel_export_become_a_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = applicants()
    booster = pytest.importorskip("lightgbm").LGBMClassifier(n_estimators=10, verbose=-1)
    joblib.dump(model := pipeline(booster).fit(table[INPUTS], table.status), "model.pkl")
    with pd.ExcelWriter("Q4 export.xlsx") as book:
        pd.DataFrame({"About": ["Exported from the loan system"]}).to_excel(book, sheet_name="Notes")
        messy(table).to_excel(book, sheet_name="Applicants", index=False, startrow=3)
        book.sheets["Applicants"]["A1"] = "Applicants, fourth quarter"
        book.sheets["Applicants"].append(["Total", 400])

    def command(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        return stop.value.code

    assert command("init", "--data", "Q4 export.xlsx", "--model", "model.pkl") == 0
    assert "is a high or a low probability of 'denied' good for the person?" in capsys.readouterr().out
    spec = tmp_path / "audit.yaml"
    spec.write_text(spec.read_text().replace("  favorable:", "  favorable: low"))
    assert command("run", "audit.yaml", "--formats", "html", "--jobs", "1") == 0

    result, denial = load_result("report/result.json"), model.predict_proba(table[INPUTS])[:, 1]
    rates = {row.group: row.selection_rate.value for row in result.groups if row.attribute == "Sex"}
    assert rates == pytest.approx(dict(pd.Series(denial < np.median(denial)).groupby(table.sex).mean()))
    assert "Skipped 1 row of totals" in (tmp_path / "report" / "report.html").read_text(encoding="utf-8")


def test_a_model_without_names_is_offered_as_many_columns_as_it_takes(start):
    numbers = ["age", "plan"]
    model = LogisticRegression().fit(TABLE[numbers].to_numpy(), TABLE.status)
    assert load_spec(start(model, TABLE.drop(columns="my inc"))).model.inputs == tuple(numbers)


def test_a_status_or_a_date_is_not_taken_for_the_target(start):
    table = TABLE.rename(columns={"city": "employment_status", "status": "covered"})
    table = table.assign(opened=pd.date_range("2024-01-01", periods=len(table)))
    assert load_spec(start(table=table)).data.target == "covered"


def test_without_a_model_one_is_trained_on_all_but_identifiers(start):
    spec = load_spec(start())
    assert (spec.model.inputs, spec.data.target) == ((*INPUTS, "race"), "status")
    assert spec.model.train is not None


def test_a_column_of_scores_is_audited_as_it_is(start):
    scoring = load_and_score(
        load_spec(start(table=TABLE.drop(columns="status").assign(risk_score=TABLE.age)))
    )
    assert scoring.model.source == "score_column"


def test_a_target_that_the_model_spells_differently_is_only_suggested(start):
    file = start(pipeline().fit(TABLE[INPUTS], approved(TABLE)))
    assert "# target: status" in file.read_text() and "# positive_label:" in file.read_text()
    assert load_and_score(load_spec(file)).dataset.target is None


def test_a_regressor_and_a_function(start, tmp_path):
    assert load_spec(start(LinearRegression().fit(TABLE[["age"]], TABLE.plan))).model.task == "regression"
    (tmp_path / "scoring.py").write_text("def predict(frame): return frame.age / 100")
    spec = load_spec(start("scoring.py:predict", force=True))
    assert spec.model.callable == "../scoring.py:predict"


def test_an_existing_spec_is_kept(start):
    file = start(MODEL)
    before = file.read_bytes()
    with pytest.raises(InputError, match="--force"):
        start(MODEL)
    assert file.read_bytes() == before


def test_check_says_what_a_run_will_do(start, capsys):
    check(start(MODEL, messy(TABLE)))
    report = capsys.readouterr().out
    for part in (
        "No problem found",
        "400 rows to audit",
        "Mended: In 'My Inc', 'n/a'",
        "A run should take about",
    ):
        assert part in report


def test_check_scores_few_rows_but_knows_every_level(start, tmp_path, capsys):
    table = applicants(30_000).drop(columns="status")
    table.loc[12_345, "sex"] = "Other"
    (tmp_path / "scoring.py").write_text(
        "def predict(frame):\n  assert len(frame) < 10_000\n  return frame.age / 100"
    )
    file = start("scoring.py:predict", table)
    file.write_text(file.read_text().replace("sex: {}", "sex: {reference: Other}"))
    check(file)
    report = capsys.readouterr().out
    assert "30,000 rows to audit" in report and "That figure comes from a trial of 2,0" in report


def test_check_reports_problems_of_several_kinds_together(start):
    file = start(MODEL)
    text = (
        file.read_text()
        .replace("sex: {}", "sex: {reference: Mael}")
        .replace("race: {}", "race: {reference: Wite}")
    )
    file.write_text(text + "custom_checks: absent.py:check\nfeatures: {city: {grid: [Bern, Zugg]}}\n")
    with pytest.raises(InputError) as caught:
        check(file)
    for part in ("'Male'?", "'White'?", "absent.py", "'Zug'?"):
        assert part in str(caught.value)


@pytest.mark.parametrize(("subject", "key"), [(SchemaKind.spec, "model"), (SchemaKind.result, "findings")])
def test_schemas(subject, key, capsys):
    schema(subject)
    printed = json.loads(capsys.readouterr().out)
    jsonschema.Draft202012Validator.check_schema(printed)
    assert key in printed["properties"]


def test_the_fixes_of_init_name_its_flags_and_not_a_spec(start, tmp_path):
    def fix(*arguments, **options):
        with pytest.raises(InputError) as caught:
            start(*arguments, **options)
        return caught.value.problems[0].fix

    (tmp_path / "windows.csv").write_bytes("city,age\nZürich,30\n".encode("cp1252"))
    assert fix(data="windows.csv").startswith("Add --encoding")
    assert fix("absent.joblib") == fix("absent.py:predict") == ""
    pytest.importorskip("skops.io").dump(messy, "model.skops")
    assert fix("model.skops") == "If you trust them, add --trust tests.intake.applicants.messy"

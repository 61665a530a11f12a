import base64
import hashlib
import json

import numpy as np
import pandas as pd
import pytest
import sklearn
from PIL import Image
from sklearn.metrics import roc_auc_score

from reportgen import ReportgenError, load_spec, run_audit
from tests.loans import applicants, lender, scores


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_provenance_describes_what_ran(tmp_path):
    spec, rows = lender(tmp_path, seed=7), applicants()
    found = run_audit(spec).provenance
    files = [spec, tmp_path / "loans.csv", tmp_path / "scoring.py"]
    assert [found.spec_sha256, found.data_sha256, found.model_sha256] == list(map(sha256, files))
    assert (found.seed, found.rows_read, found.rows_used) == (7, 600, 600)
    assert found.libraries["scikit-learn"] == sklearn.__version__
    for spread, values in ((found.prediction, scores(rows)), (found.residual, rows.repaid - scores(rows))):
        expected = {"min": values.min(), "mean": values.mean(), "max": values.max(), "sd": values.std(ddof=0)}
        assert spread.model_dump() == pytest.approx(expected)
    assert found.performance[0].estimate.value == pytest.approx(roc_auc_score(rows.repaid, scores(rows)))


def test_the_command_names_files_and_no_folder(tmp_path):
    spec = lender(tmp_path)
    applicants().to_csv(tmp_path / "next quarter.csv", index=False)
    result = run_audit(spec, data=tmp_path / "next quarter.csv")
    assert result.provenance.command == "reportgen run audit.yaml --data 'next quarter.csv'"
    assert str(tmp_path) not in result.to_json()
    assert run_audit(spec, data=applicants()).provenance.command is None


def test_a_spec_changed_after_loading_is_not_recorded_as_its_file(tmp_path):
    path = lender(tmp_path)
    assert run_audit(load_spec(path)).provenance.spec_sha256 == sha256(path)
    changed = run_audit(load_spec(path).model_copy(update={"seed": 5})).provenance
    assert changed.spec_sha256 != sha256(path) and changed.command is None


def test_a_stated_date_makes_runs_identical_whatever_the_cores(tmp_path, monkeypatch):
    spec = lender(tmp_path, report={"date": "2026-03-01"})
    assert run_audit(spec, jobs=1).to_json() == run_audit(spec, jobs=2).to_json()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    assert run_audit(spec).provenance.created.isoformat() == "2026-03-01T00:00:00+00:00"
    assert run_audit(lender(tmp_path)).provenance.created.isoformat() == "1970-01-02T00:00:00+00:00"
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "yesterday")
    with pytest.raises(ReportgenError, match="SOURCE_DATE_EPOCH"):
        run_audit(lender(tmp_path))


def test_no_record_or_row_id_is_stored(tmp_path):
    spec = lender(tmp_path, effects={})
    rows = applicants().assign(applicant=[f"APP-{n:06}" for n in range(600)])
    rows.to_csv(tmp_path / "loans.csv", index=False)
    text = run_audit(spec).to_json()
    assert "APP-0" not in text
    stored = json.loads(text, parse_constant=pytest.fail)
    # Lines at the same place in two features' lists must not be one person's.
    income, sex = (np.array(e["ice"]["lines"]) for e in stored["effects"])
    rows_of_sex = np.abs(sex[:, :1] - scores(rows.assign(sex="M")).to_numpy()).argmin(axis=1)
    is_woman = income[:, 15] < income[:, 15].max() - 1e-9
    assert 0.25 < np.mean(is_woman == (rows.sex[rows_of_sex] == "F").to_numpy()) < 0.75
    assert not pd.Series(rows_of_sex).is_monotonic_increasing


def test_the_logo_is_stored_and_a_bad_one_is_refused(tmp_path):
    spec, logo = lender(tmp_path, report={"logo": "logo.png"}), tmp_path / "logo.png"
    with pytest.raises(ReportgenError, match=r"report.logo.*Cannot read"):
        run_audit(spec)
    Image.new("RGB", (8, 8)).save(logo, "JPEG")
    stored = run_audit(spec).logo
    assert (stored.media_type, base64.b64decode(stored.base64)) == ("image/jpeg", logo.read_bytes())
    for content, message in ((b"<svg/>", "not a readable PNG or JPEG"), (bytes(2_000_001), "limit")):
        logo.write_bytes(content)
        with pytest.raises(ReportgenError, match=message):
            run_audit(spec)


def test_a_cpu_only_build_is_recorded_under_its_librarys_name():
    xgboost = pytest.importorskip("xgboost")
    table = pd.DataFrame({"x": range(60), "y": [0, 1, 2] * 20})
    model = xgboost.XGBRegressor(n_estimators=2).fit(table[["x"]], table.y)
    result = run_audit({"model": {}, "data": {"target": "y"}}, model=model, data=table)
    assert result.provenance.libraries["xgboost"] == xgboost.__version__

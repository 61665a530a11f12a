"""Segments, periods, controls and recorded decisions in one audit."""

import pytest

from reportgen import load_result, run_audit, write_report
from reportgen.review.compare import compare_results
from tests.audits import command, numbers_in, write_spec
from tests.groups.applications import EVERYTHING, applications, audited, risk, spec_of
from tests.intake.partitioned.folders import make_small_folders_large

ROWS = applications()
TABLES = {"segments", "within_segments", "controlled", "other_outcomes", "recorded_decisions", "periods"}
SECTIONS = {"controls": ["credit", "product"], "data": EVERYTHING | {"weight": "weight"}}
# A folder's outputs are binned, and recorded scores have no inputs.
RANKED, INPUTS = ("/performance/", "/auc/", "/psi", "/other_outcomes/"), ("/inputs/",)


@pytest.fixture(scope="module")
def result():
    return audited(ROWS, **SECTIONS)


def tables(result, without):
    found = numbers_in(result.model_dump(include=TABLES))
    return {place: value for place, value in found.items() if not any(word in place for word in without)}


def test_a_model_gives_the_tables_of_its_recorded_scores(result):
    model = {"inputs": ["credit", "area"], "positive_class": 1}
    spec = spec_of(**SECTIONS, model=model, features=[], effects={"sample_rows": 100})
    assert tables(run_audit(spec, model=risk, data=ROWS, jobs=1), INPUTS) == pytest.approx(
        tables(result, INPUTS)
    )


def test_a_folder_is_counted_by_segment_and_period_without_being_gathered(result, tmp_path, monkeypatch):
    make_small_folders_large(monkeypatch)
    # The first file has one product and the first days only.
    rows = ROWS.sort_values(["product", "day"])
    for start in range(0, len(rows), 600):
        rows[start : start + 600].to_parquet(tmp_path / f"{start:04}.parquet")
    counted = audited(tmp_path, **SECTIONS, effects={"sample_rows": 100})
    assert any("without being gathered" in note for note in counted.data.notes)
    sampled = (*RANKED, "/controlled/")
    assert tables(counted, sampled) == pytest.approx(tables(result, sampled), abs=1e-5)
    assert [one.psi for one in counted.periods] == pytest.approx(
        [one.psi for one in result.periods], abs=0.005
    )
    for of_folder, of_all in zip(counted.controlled, result.controlled, strict=True):
        assert of_folder.raw.value == pytest.approx(of_all.raw.value)
        assert of_folder.adjusted.low < of_all.adjusted.value < of_folder.adjusted.high


def test_ample_counts_are_all_shown_under_min_cell(result):
    guarded, fine = audited(ROWS, **SECTIONS, report={"min_cell": 3}), ("/other_outcomes/", "/rows_left_out")
    assert tables(guarded, fine) == tables(result, fine)


def test_it_is_stored_drawn_and_verified(tmp_path, capsys):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    spec = spec_of(EVERYTHING | {"path": "rows.csv"}, controls="credit")
    result = run_audit(write_spec(tmp_path / "audit.yaml", spec), jobs=1)
    write_report(result, tmp_path / "out", ["html"], jobs=1)
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert all(
        f'id="{name}"' in page for name in ("segments", "like_for_like", "recorded_decisions", "periods")
    )
    assert load_result(tmp_path / "out" / "result.json").periods == result.periods
    ended = command(capsys, "verify", tmp_path / "out" / "result.json", "--spec", tmp_path / "audit.yaml")
    assert ended.status == 0, ended


def test_a_flag_that_more_controls_explain_away_has_lapsed_and_not_cleared():
    rows = ROWS.assign(score=ROWS.credit + ROWS.area)
    quantity = {"model": {"score_column": "score", "task": "regression"}, "outcome": {"favorable": "low"}}
    old, new = (audited(rows, controls=names, **quantity) for names in (["credit"], ["credit", "area"]))
    (change,) = [one for one in compare_results(old, new).flags if one.id.startswith("controlled")]
    assert (change.new.status, change.change) == ("clear", "lapsed")

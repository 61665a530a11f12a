"""Groups known only as probabilities, through the gate, verify and compare."""

from reportgen import run_audit
from reportgen.review.compare import compare_results
from tests.audits import command, write_spec
from tests.checks.test_probable_groups import BLACK, TWO, applicants

SPEC = {
    "model": {"score_column": "score"},
    "outcome": {"favorable": "high", "threshold": 1},
    "sensitive_attributes": {"race": TWO},
}


def test_a_run_fails_its_gate_and_verifies(tmp_path, capsys):
    applicants(2000, (0.7, 0.2)).rename(columns={"p_black": "P Black"}).to_csv(
        tmp_path / "rows.csv", index=False
    )
    spec = write_spec(
        tmp_path / "audit.yaml", SPEC | {"data": {"path": "rows.csv"}, "gate": {"fail_on": ["flagged"]}}
    )
    assert command(capsys, "run", spec, "-o", tmp_path / "out", "--formats", "json").status == 1
    assert command(capsys, "verify", tmp_path / "out" / "result.json", "--spec", spec).status == 0


def test_compare_gives_both_estimates_and_says_when_another_decides():
    old = run_audit(SPEC, data=applicants(2000, (0.7, 0.2)), jobs=1)
    decided = SPEC | {"sensitive_attributes": {"race": TWO | {"estimator": "weighted"}}}
    new = run_audit(decided, data=applicants(2000, (0.7, 0.6)), jobs=1)
    was, now = (audit.groups[1].impact_ratio_weighted.value for audit in (old, new))
    text = compare_results(old, new).model_dump_json()
    assert f"the weighted estimate was {was:.2f}, and now is {now:.2f}" in text
    assert "was both, and now is weighted" in text
    assert BLACK in text

import datetime

import pytest

from reportgen import run_audit
from reportgen.review.dispositions import matches
from tests.audits import command
from tests.loans import DIRECT, GAP, lender

TODAY = datetime.date.today()
FLAGS = {"fail_on": ["flagged"]}
ON_THE_GAP = {"fail_on": [{"checks": ["outcome_disparity"]}]}


def judged(finding, decision="accepted", **more):
    return {"finding": finding, "decision": decision, "by": "Model Risk", "reason": "Reviewed.", **more}


def finding(result, id):
    return next(finding for finding in result.findings if finding.id == id)


@pytest.mark.parametrize(
    ("pattern", "id", "expected"),
    [
        ("proxy/race/zip/*", "proxy/race/zip/Black", True),
        ("*/race/*", "proxy/race/zip/Black", True),
        ("proxy/race", "proxy/race/zip/Black", False),
        ("proxy/race/zi?/Black", "proxy/race/zip/Black", False),
        ("proxy/age/x/[40, 62)", "proxy/age/x/[40, 62)", True),
        ("proxy/sex/x/[FM]", "proxy/sex/x/F", False),
        ("*a" * 40 + "b", "a" * 200, False),
    ],
)
def test_only_the_star_is_special(pattern, id, expected):
    assert matches(pattern, id) is expected


def test_a_failed_gate_writes_the_report_then_exits_1_with_ids_to_copy(tmp_path, capsys):
    out = tmp_path / "out"
    ended = command(capsys, "run", lender(tmp_path, gate=FLAGS), "-o", out, "--formats", "html", "--quiet")
    assert ended.status == 1 and ended.out == ""
    assert {GAP, DIRECT} <= set(ended.err.split())
    assert sorted(file.name for file in out.iterdir()) == ["report.html", "result.json"]


def test_an_accepted_finding_stays_flagged_and_lets_the_gate_pass(tmp_path):
    result = run_audit(lender(tmp_path, gate=ON_THE_GAP, dispositions=[judged(GAP, expires=TODAY)]))
    assert (result.gate.passed, result.gate.accepted) == (True, [GAP])
    assert (finding(result, GAP).status, finding(result, GAP).disposition.by) == ("flagged", "Model Risk")
    assert finding(result, DIRECT).disposition is None


@pytest.mark.parametrize("decision", ["to_fix", "disputed"])
def test_only_acceptance_counts_and_the_closer_pattern_wins(tmp_path, decision):
    result = run_audit(lender(tmp_path, gate=FLAGS, dispositions=[judged(GAP, decision), judged("*")]))
    assert result.gate.failing == [GAP] and DIRECT in result.gate.accepted


def test_expiry_goes_by_the_real_date_and_not_the_reports(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")
    lapsed = judged(GAP, expires=TODAY - datetime.timedelta(days=1))
    spec = lender(tmp_path, gate=ON_THE_GAP, dispositions=[lapsed], report={"date": "2020-01-01"})
    ended = command(capsys, "run", spec, "-o", tmp_path, "--formats", "json")
    assert ended.status == 1 and "expired on" in ended.err
    renewed = run_audit(lender(tmp_path, gate=ON_THE_GAP, dispositions=[lapsed, judged("outcome*")]))
    assert renewed.gate.passed


def test_a_disposition_that_matches_nothing_is_reported(tmp_path, capsys):
    spec = lender(tmp_path, dispositions=[judged("proxy/race/*"), judged(GAP)])
    assert [one.pattern for one in run_audit(spec).unmatched_dispositions] == ["proxy/race/*"]
    ended = command(capsys, "run", spec, "-o", tmp_path, "--formats", "json")
    assert ended.status == 0 and "proxy/race/* matches no" in ended.err


@pytest.mark.parametrize(("min_severity", "passed"), [("marginal", False), ("medium", False), ("high", True)])
def test_a_rule_can_start_at_a_severity(tmp_path, min_severity, passed):
    gate = {"fail_on": [{"checks": ["outcome_disparity"], "min_severity": min_severity}]}
    result = run_audit(lender(tmp_path, gate=gate, checks={"outcome_disparity": {"min_ratio": 0.62}}))
    assert finding(result, GAP).severity == "medium"
    assert result.gate.passed is passed


def test_a_check_that_crashed_fails_any_gate_and_cannot_be_accepted(tmp_path):
    spec = lender(
        tmp_path, gate={"fail_on": []}, custom_checks=["scoring.py:broken"], dispositions=[judged("*")]
    )
    assert run_audit(spec).gate.failing == ["broken/-/-/-"]


def test_without_a_gate_a_crashed_check_is_still_told_under_quiet(tmp_path, capsys):
    spec = lender(tmp_path, custom_checks=["scoring.py:broken"])
    ended = command(capsys, "run", spec, "-o", tmp_path, "--formats", "json", "--quiet")
    assert ended.status == 0 and "no such table" in ended.err

import datetime

import pandas as pd
import pytest
import yaml

from reportgen import run_audit
from reportgen.errors import InputError, ReportgenWarning
from reportgen.review.dispositions import matches
from tests.audits import command
from tests.groups.applications import applications, audited
from tests.loans import DIRECT, GAP, applicants, lender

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
    with pytest.warns(ReportgenWarning, match="has no rules"):
        assert run_audit(spec).gate.failing == ["broken/-/-/-"]


def test_without_a_gate_a_crashed_check_is_still_told_under_quiet(tmp_path, capsys):
    spec = lender(tmp_path, custom_checks=["scoring.py:broken"])
    ended = command(capsys, "run", spec, "-o", tmp_path, "--formats", "json", "--quiet")
    assert ended.status == 0 and "no such table" in ended.err


def hiring(women_hired, **sections):
    """Of recorded decisions: 400 of 500 men are hired."""
    hired = [int(n < total) for total in (women_hired, 400) for n in range(500)]
    spec = {
        "model": {"score_column": "hired"},
        "outcome": {"favorable": "high", "threshold": 0.5},
        "sensitive_attributes": {"sex": {"reference": "M"}},
        "gate": FLAGS,
    }
    return run_audit(spec | sections, data=pd.DataFrame({"sex": ["F"] * 500 + ["M"] * 500, "hired": hired}))


@pytest.mark.parametrize(
    ("up_to", "women_hired", "passed"),
    [("marginal", 308, True), ("marginal", 8, False), (0.75, 300, True), (0.75, 299, False)],
)
def test_an_acceptance_stops_at_its_limit(up_to, women_hired, passed):
    result = hiring(women_hired, dispositions=[judged("*"), judged("outcome_disparity/*", up_to=up_to)])
    assert (result.gate.passed, finding(result, GAP).disposition.exceeded) == (passed, not passed)


@pytest.mark.parametrize(
    ("disposition", "message"),
    [
        (judged("*", up_to=0.75), "one check's units"),
        (judged(GAP, "to_fix", up_to="medium"), "Only an acceptance"),
        (judged(GAP, up_to="75%"), "neither a severity"),
    ],
)
def test_a_limit_without_a_meaning_is_refused(disposition, message):
    with pytest.raises(InputError, match=message):
        hiring(300, dispositions=[disposition])


def test_the_suggested_disposition_covers_the_finding_and_not_a_worse_one(tmp_path, capsys):
    gate = {"fail_on": [{"checks": ["direct_effect"]}]}
    ended = command(capsys, "run", lender(tmp_path, gate=gate), "-o", tmp_path, "--formats", "json", "-q")
    (suggested,) = yaml.safe_load(ended.err.splitlines()[-1])
    accepted = [judged(suggested["finding"], up_to=suggested["up_to"])]
    assert run_audit(lender(tmp_path, gate=gate, dispositions=accepted)).gate.passed
    model = tmp_path / "scoring.py"
    model.write_text(model.read_text().replace("1.2", "1.45"))
    assert not run_audit(tmp_path / "audit.yaml").gate.passed


@pytest.mark.parametrize(
    ("overdue", "accepted", "passed"),
    [(GAP, "*", False), ("*/F", "outcome_disparity/*", False), ("*/F", "*/F", True), ("*/F", GAP, True)],
)
def test_an_overdue_fix_gives_way_only_to_its_own_pattern_or_the_whole_id(overdue, accepted, passed):
    dispositions = [judged(accepted), judged(overdue, "to_fix", expires="2020-01-01")]
    assert hiring(100, dispositions=dispositions).gate.passed is passed


@pytest.mark.parametrize("others", [0, 5])
def test_an_attribute_without_a_comparison_fails_the_gate_and_says_why(tmp_path, capsys, others):
    spec = lender(tmp_path, gate=FLAGS, dispositions=[judged("*")], sensitive_attributes=["sex", "race"])
    applicants().assign(race=["A"] * others + ["B"] * (600 - others)).to_csv(
        tmp_path / "loans.csv", index=False
    )
    ended = command(capsys, "run", spec, "-o", tmp_path, "--formats", "json", "--quiet")
    assert ended.status == 1 and "No comparison by race could be made" in ended.err
    assert "by sex" not in ended.err


def test_rules_that_nothing_could_meet_fail_the_gate_and_one_among_others_warns():
    gate = hiring(400, gate={"fail_on": [{"checks": ["proxy", "direct_effect"]}, "error"]}).gate
    assert not gate.passed and "The check proxy measured nothing" in gate.untested[0]
    with pytest.warns(ReportgenWarning, match="The check proxy measured nothing"):
        assert hiring(400, gate={"fail_on": [{"checks": ["proxy", "outcome_disparity"]}]}).gate.passed


def test_a_test_that_is_inconclusive_by_chance_is_a_measurement():
    result = hiring(324)
    assert finding(result, GAP).status == "inconclusive" and result.gate.passed


@pytest.mark.parametrize("gate", [None, {}])
def test_an_empty_gate_warns(tmp_path, capsys, gate):
    ended = command(capsys, "run", lender(tmp_path, gate=gate), "-o", tmp_path, "--formats", "json", "-q")
    assert ended.status == 0 and "fail_on: [flagged]" in ended.err


def test_a_threshold_outside_the_scores_fails_the_gate_though_the_curves_were_measured(tmp_path):
    outcome = {"favorable": "high", "threshold": 0.00001}
    gate = run_audit(lender(tmp_path, gate=FLAGS, dispositions=[judged("*")], outcome=outcome)).gate
    assert (gate.passed, gate.failing) == (False, []) and "decisions by sex" in gate.untested[0]


def test_neither_outputs_nor_recorded_decisions_stand_in_for_the_models_decisions():
    data = {"decision": {"column": "action", "favorable": "approved"}}
    keys = {"outcome": {"favorable": "low", "threshold": 1}, "controls": ["credit"]}
    gate = audited(applications(600), data, gate=FLAGS, dispositions=[judged("*")], **keys).gate
    assert (gate.passed, gate.failing) == (False, []) and "decisions by group" in gate.untested[0]

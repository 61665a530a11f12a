"""The release gate: which findings stop a model from going out, and whether anything was there to stop it."""

import warnings
from collections.abc import Iterator

from reportgen.errors import ReportgenWarning
from reportgen.result.audit import AuditResult
from reportgen.result.findings import SEVERITIES, CheckRun, Finding, GateOutcome
from reportgen.result.traits import traits_of
from reportgen.spec.review import GateRule
from reportgen.wording import listing

_ERRORS = "a check that failed to run"
_STATUS_WORDS = {
    "flagged": "a flagged finding",
    "inconclusive": "an inconclusive finding",
    "not_applicable": "a finding that could not be tested",
    "error": _ERRORS,
}
_ADD_A_RULE = "Add `fail_on: [flagged]`."
_MOST_REASONS = 2


def with_gate(result: AuditResult) -> AuditResult:
    gate = gate_outcome(result)
    if gate is None and ("gate",) in result.spec.origin.lines:
        warnings.warn(f"`gate` is empty, so there is no gate. {_ADD_A_RULE}", ReportgenWarning, stacklevel=3)
    for note in gate.notes if gate else ():
        warnings.warn(note, ReportgenWarning, stacklevel=3)
    return result.model_copy(update={"gate": gate})


def gate_outcome(result: AuditResult) -> GateOutcome | None:
    if result.spec.gate is None:
        return None
    rules = result.spec.gate.fail_on
    caught = [f for f in result.findings if f.status == "error" or any(_breaks(f, rule) for rule in rules)]
    failing = [finding.id for finding in caught if not _is_accepted(finding)]
    stated = [rule for rule in rules if rule.status != "error"]
    untested, notes = list(_uncompared_attributes(stated, result)), []
    idle = list(dict.fromkeys(_idle_checks(stated, result)))
    if not rules:
        notes = [f"The gate has no rules, so no flag can fail it. {_ADD_A_RULE}"]
    elif stated and not any(_could_meet(run, rule, result) for rule in stated for run in _runs(rule, result)):
        untested.append(
            f"Nothing could meet the gate’s rules. {' '.join(idle) or 'No check measured anything.'}"
        )
    else:
        notes = [f"A rule of the gate cannot be met. {reason}" for reason in idle]
    return GateOutcome(
        passed=not failing and not untested,
        rules=[*map(_in_words, stated), _ERRORS],
        failing=failing,
        accepted=[finding.id for finding in caught if _is_accepted(finding)],
        untested=untested,
        notes=notes,
    )


def _breaks(finding: Finding, rule: GateRule) -> bool:
    if finding.status != rule.status or (rule.checks and finding.check not in rule.checks):
        return False
    return not rule.min_severity or finding.severity in SEVERITIES[: SEVERITIES.index(rule.min_severity) + 1]


def _is_accepted(finding: Finding) -> bool:
    """An error cannot be accepted: nobody knows what the check would have found."""
    return finding.status != "error" and bool(finding.disposition and finding.disposition.accepts)


def _is_measured(finding: Finding) -> bool:
    """Whether other numbers would have made it a flag."""
    return finding.status not in ("not_applicable", "error") and not finding.in_doubt


def _uncompared_attributes(rules: list[GateRule], result: AuditResult) -> Iterator[str]:
    for attribute in result.spec.sensitive_attributes:
        findings = [finding for finding in result.findings if finding.attribute == attribute]
        of_outcomes = [f for f in findings if _is_about_the_models_decisions(f)]
        label = result.spec.label_of(attribute)
        # Curves may well be measured where the threshold lies outside the scores.
        unseen = [f for f in of_outcomes if f.blind_spot and _is_watched(f.check, rules)]
        if not any(map(_is_measured, findings)):
            reasons = _reasons(of_outcomes or findings) or "No check that compares its groups ran."
            yield f"No comparison by {label} could be made. {reasons}"
        elif unseen and not any(map(_is_measured, of_outcomes)):
            yield f"No comparison of decisions by {label} could be made. {_reasons(unseen)}"


def _is_about_the_models_decisions(finding: Finding) -> bool:
    """Outputs and recorded decisions can be compared even where the model decides alike for everyone."""
    is_other = finding.is_about_recorded_decisions or finding.unit == "output"
    return traits_of(finding.check).rests_on == "decisions" and not is_other


def _is_watched(check: str, rules: list[GateRule]) -> bool:
    return any(not rule.checks or check in rule.checks for rule in rules)


def _reasons(findings: list[Finding]) -> str:
    telling = [finding for finding in findings if finding.in_doubt] or findings
    return " ".join(list(dict.fromkeys(f.blind_spot or f.summary for f in telling))[:_MOST_REASONS])


def _runs(rule: GateRule, result: AuditResult) -> list[CheckRun]:
    return [run for run in result.checks if not rule.checks or run.check in rule.checks]


def _could_meet(run: CheckRun, rule: GateRule, result: AuditResult) -> bool:
    findings = [finding for finding in result.findings if finding.check == run.check]
    if any(_is_measured(finding) or _breaks(finding, rule) for finding in findings):
        return True
    if run.state == "ran":  # a custom check may answer by finding nothing
        return not findings
    # A model that was examined and takes no attribute has answered a question about direct use.
    examined = bool(result.overview and result.attributes)
    return run.state == "not_applicable" and examined and traits_of(run.check).about_direct_use


def _idle_checks(rules: list[GateRule], result: AuditResult) -> Iterator[str]:
    """Why each check that a rule names could not meet it."""
    runs = {run.check: run for run in result.checks}
    for rule in rules:
        for check in rule.checks or ():
            if check not in runs:
                yield f"The check {check} did not run."
            elif not _could_meet(runs[check], rule, result):
                reason = runs[check].reason or _reasons([f for f in result.findings if f.check == check])
                yield f"The check {check} measured nothing. {reason}"


def _in_words(rule: GateRule) -> str:
    text = _STATUS_WORDS[rule.status]
    if rule.checks:
        text += f" of {listing(rule.checks, 'or')}"
    if rule.min_severity:
        text += f" with {rule.min_severity} severity" + " or worse" * (rule.min_severity != "high")
    return text

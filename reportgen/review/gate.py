"""The release gate: which findings stop a model from going out."""

from reportgen.result.audit import AuditResult
from reportgen.result.findings import SEVERITIES, Finding, GateOutcome
from reportgen.spec.review import GateRule
from reportgen.wording import listing

_ERRORS = "a check that failed to run"
_STATUS_WORDS = {
    "flagged": "a flagged finding",
    "inconclusive": "an inconclusive finding",
    "not_applicable": "a finding that could not be tested",
    "error": _ERRORS,
}


def with_gate(result: AuditResult) -> AuditResult:
    if result.spec.gate is None:
        return result
    rules = result.spec.gate.fail_on
    caught = [f for f in result.findings if f.status == "error" or any(_breaks(f, rule) for rule in rules)]
    failing = [finding.id for finding in caught if not _is_accepted(finding)]
    outcome = GateOutcome(
        passed=not failing,
        rules=[*(_in_words(rule) for rule in rules if rule.status != "error"), _ERRORS],
        failing=failing,
        accepted=[finding.id for finding in caught if _is_accepted(finding)],
    )
    return result.model_copy(update={"gate": outcome})


def _breaks(finding: Finding, rule: GateRule) -> bool:
    if finding.status != rule.status or (rule.checks and finding.check not in rule.checks):
        return False
    return not rule.min_severity or finding.severity in SEVERITIES[: SEVERITIES.index(rule.min_severity) + 1]


def _is_accepted(finding: Finding) -> bool:
    """An error cannot be accepted: nobody knows what the check would have found."""
    judged = finding.disposition
    return finding.status != "error" and bool(judged and judged.decision == "accepted" and not judged.expired)


def _in_words(rule: GateRule) -> str:
    text = _STATUS_WORDS[rule.status]
    if rule.checks:
        text += f" of {listing(rule.checks, 'or')}"
    if rule.min_severity:
        text += f" with {rule.min_severity} severity" + " or worse" * (rule.min_severity != "high")
    return text

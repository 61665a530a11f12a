"""Once every stage has run: the profile's table, and which of the expected analyses were left out."""

from reportgen.regulations import regulation_of
from reportgen.regulations.further_analyses import (
    ALTERNATIVES,
    CONTROLS,
    REASONS,
    left_out,
    with_further_analyses,
)
from reportgen.result.audit import AuditResult


def with_coverage(result: AuditResult) -> AuditResult:
    regulation, ran = regulation_of(result.spec.profile), _what_ran(result)
    table = regulation.table(result.spec, ran)
    rule = table and with_further_analyses(table, regulation.asks_for, ran)
    not_tested = result.not_tested + (left_out(ran) if result.attributes else [])
    return result.model_copy(update={"rule": rule, "not_tested": not_tested})


def _what_ran(result: AuditResult) -> set[str]:
    """The checks and questions that tried to reach a conclusion, and the analyses that gave something."""
    tried = [finding for finding in result.findings if finding.status not in ("not_applicable", "error")]
    gave = {
        CONTROLS.key: any(gap.adjusted.value is not None for gap in result.controlled),
        ALTERNATIVES.key: result.alternatives and result.alternatives.candidates,
        REASONS.key: result.explanations and result.explanations.reasons,
        "gaps": result.gaps,
        "periods": len(result.periods) > 1,
    }
    names = {name for finding in tried for name in (finding.check, finding.question) if name}
    return names | {name for name, found in gave.items() if found}

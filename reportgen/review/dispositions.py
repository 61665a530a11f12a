"""Reviewers' judgements, set beside the findings that they are about."""

import datetime
from fnmatch import fnmatchcase
from glob import escape

from reportgen.result.audit import AuditResult
from reportgen.result.findings import Finding, Judgement

# A judgement on a finding that raised no concern would say nothing, and would hide a stale pattern.
_OPEN_TO_JUDGEMENT = ("flagged", "inconclusive", "error")


def matches(pattern: str, finding_id: str) -> bool:
    """`*` matches anything. Every other character stands for itself."""
    return fnmatchcase(finding_id, "*".join(map(escape, pattern.split("*"))))


def with_dispositions(result: AuditResult) -> AuditResult:
    today = _today()
    judgements = [
        Judgement(
            pattern=one.finding,
            expired=one.expires is not None and one.expires < today,
            **one.model_dump(exclude={"finding"}),
        )
        for one in result.spec.dispositions
    ]
    gated = {rule.status for rule in result.spec.gate.fail_on} if result.spec.gate else set()
    open_ids = {f.id for f in result.findings if f.status in _OPEN_TO_JUDGEMENT or f.status in gated}
    return result.model_copy(
        update={
            "findings": [_judged(f, judgements) if f.id in open_ids else f for f in result.findings],
            "unmatched_dispositions": [
                one for one in judgements if not any(matches(one.pattern, id) for id in open_ids)
            ],
        }
    )


def _judged(finding: Finding, judgements: list[Judgement]) -> Finding:
    """Of several that match: a current one, then the one that spells out most of the id, then the last."""
    matching = [one for one in reversed(judgements) if matches(one.pattern, finding.id)]
    chosen = max(matching, key=lambda one: (not one.expired, len(one.pattern.replace("*", ""))), default=None)
    return finding.model_copy(update={"disposition": chosen})


def _today() -> datetime.date:
    """The real date, and never `report.date`: backdating a report must not revive an acceptance."""
    return datetime.date.today()

"""Reviewers' judgements, set beside the findings that they are about."""

import datetime
from fnmatch import fnmatchcase
from glob import escape

from reportgen.result.audit import AuditResult
from reportgen.result.findings import SEVERITIES, Finding, Judgement

# A judgement on a finding that raised no concern would say nothing, and would hide a stale pattern.
_OPEN_TO_JUDGEMENT = ("flagged", "inconclusive", "error")


def matches(pattern: str, finding_id: str) -> bool:
    """`*` matches anything. Every other character stands for itself."""
    return fnmatchcase(finding_id, "*".join(map(escape, pattern.split("*"))))


def with_dispositions(result: AuditResult, day: datetime.date | None = None) -> AuditResult:
    """`day` is the day of the run. It is never `report.date`: backdating must not revive an acceptance."""
    day = day or _today()
    judgements = [
        Judgement(
            pattern=one.finding,
            expired=one.expires is not None and one.expires < day,
            **one.model_dump(exclude={"finding"}),
        )
        for one in result.spec.dispositions
    ]
    gated = {rule.status for rule in result.spec.gate.fail_on} if result.spec.gate else set()
    open_ids = {f.id for f in result.findings if f.status in _OPEN_TO_JUDGEMENT or f.status in gated}
    return result.model_copy(
        update={
            "findings": [_judged(f, judgements if f.id in open_ids else []) for f in result.findings],
            "unmatched_dispositions": [
                one for one in judgements if not any(matches(one.pattern, id) for id in open_ids)
            ],
        }
    )


def _judged(finding: Finding, judgements: list[Judgement]) -> Finding:
    chosen = _prevailing([one for one in judgements if matches(one.pattern, finding.id)])
    if chosen and not _is_within(finding, chosen.up_to):
        chosen = chosen.model_copy(update={"exceeded": True})
    return finding.model_copy(update={"disposition": chosen})


def _prevailing(matching: list[Judgement]) -> Judgement | None:
    """An overdue fix, then a current one, then the one that spells out most of the id, then the last."""
    current = {one.pattern for one in matching if not one.expired}
    named_outright = any("*" not in pattern for pattern in current)

    def rank(one: Judgement) -> tuple[bool, bool, int]:
        renewed = named_outright or one.pattern in current
        return one.is_overdue and not renewed, not one.expired, len(one.pattern.replace("*", ""))

    return max(reversed(matching), key=rank, default=None)


def _is_within(finding: Finding, limit: str | float | None) -> bool:
    if limit is None:
        return True
    if isinstance(limit, str):
        return finding.severity is None or SEVERITIES.index(finding.severity) >= SEVERITIES.index(limit)
    if finding.estimate.value is None:
        return False
    value = round(finding.estimate.value, 12)  # 0.6 / 0.8 is within a limit of 0.75
    return value >= limit if finding.lower_is_worse else value <= limit


def _today() -> datetime.date:
    return datetime.date.today()

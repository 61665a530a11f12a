"""Group ratios and overall performance, side by side."""

from reportgen.result.audit import AuditResult
from reportgen.result.base import Estimate
from reportgen.result.comparison import AttributeChange, GroupChange, MetricChange
from reportgen.result.groups import NOT_ESTIMATED, AttributeSummary, GroupRow
from reportgen.review.compare.setup import Audits

_ON_DECISIONS = ("accuracy", "false_positive_rate", "false_negative_rate")


def attribute_changes(audits: Audits) -> list[AttributeChange]:
    summaries = {summary.attribute: summary for audit in audits for summary in audit.attributes}
    return [_attribute_change(summary, audits) for summary in summaries.values()]


def _attribute_change(summary: AttributeSummary, audits: Audits) -> AttributeChange:
    name = summary.attribute
    old, new = (
        {row.group: _without_curves(row) for row in a.groups if row.attribute == name} for a in audits
    )
    was, now = (next((s.reference for s in a.attributes if s.attribute == name), None) for a in audits)
    ratios = {group: row.impact_ratio for group, row in new.items()}
    note, restated_from = None, None
    if was and now and was != now:
        if was in new and (base := new[was].selection_rate.value):
            ratios = {group: _over(row.selection_rate, base) for group, row in new.items()}
            note = (
                f"The new audit’s reference is {now}. Its ratios are restated here against {was}, "
                "and so have no intervals and no threshold."
            )
            restated_from, now = now, was
        else:
            note = f"The old ratios are against {was} and the new against {now}, so they are not compared."
    groups = []
    for group in old | new:
        before, after = old.get(group), ratios.get(group, NOT_ESTIMATED)
        alike = before and audits.same_rate and was == now and group != was
        change = _difference(before.impact_ratio, after) if before and alike else None
        groups.append(
            GroupChange(group=group, old=before, new=new.get(group), new_ratio=after, change=change)
        )
    return AttributeChange(
        attribute=name,
        label=summary.label,
        is_intersection=len(summary.parts) > 1,
        old_reference=was,
        new_reference=now,
        restated_from=restated_from,
        thresholds=(_ratio_threshold(audits.old), _ratio_threshold(audits.new)),
        groups=groups,
        note=note,
    )


def _without_curves(row: GroupRow) -> GroupRow:
    return row.model_copy(update={"ratio_by_threshold": None, "calibration": None})


def _over(rate: Estimate, base: float) -> Estimate:
    return rate if rate.value is None else Estimate(value=rate.value / base)


def _difference(old: Estimate, new: Estimate) -> float | None:
    return None if old.value is None or new.value is None else new.value - old.value


def _ratio_threshold(audit: AuditResult) -> float | None:
    settings = audit.spec.checks.outcome_disparity
    return settings.min_ratio if settings.enabled else None


def metric_changes(audits: Audits) -> list[MetricChange]:
    old, new = ({metric.name: metric for metric in audit.provenance.performance} for audit in audits)
    changes = []
    for name in old | new:
        before, after, change = old.get(name), new.get(name), None
        if before and after and audits.same_outcome:
            unlike = before.unit == "output" and not audits.same_output
            if not unlike and (name not in _ON_DECISIONS or audits.same_rate):
                change = _difference(before.estimate, after.estimate)
        changes.append(MetricChange(old=before, new=after, change=change))
    return changes

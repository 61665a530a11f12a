"""How the ratios between groups and the overall performance changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.result.audit import AuditResult
from reportgen.result.base import Estimate
from reportgen.result.comparison import AttributeChange, GroupChange, MetricChange, Point
from reportgen.result.groups import NOT_ESTIMATED, AttributeSummary, GroupRow
from reportgen.review.compare.comparability import AuditPair, change_between, movement
from reportgen.stats import MIN_ROWS
from reportgen.wording import number, ratio_text

_METRICS_OF_DECISIONS = ("accuracy", "false_positive_rate", "false_negative_rate")
_MOST_SENTENCES = 3


def attribute_changes(audits: AuditPair) -> list[AttributeChange]:
    summaries = {summary.attribute: summary for audit in audits for summary in audit.attributes}
    return [_attribute_change(summary, audits) for summary in summaries.values()]


def _attribute_change(summary: AttributeSummary, audits: AuditPair) -> AttributeChange:
    name = summary.attribute
    old, new = (
        {row.group: _without_curves(row) for row in a.groups if row.attribute == name} for a in audits
    )
    was, now = (next((s.reference for s in a.attributes if s.attribute == name), None) for a in audits)
    ratios = {group: row.impact_ratio for group, row in new.items()}
    note: str | None = None
    restated_from = None
    if was and now and was != now:
        if was in new and (base := new[was].selection_rate.value):
            ratios = {group: _divided(row.selection_rate, base) for group, row in new.items()}
            note = (
                f"The new audit’s reference is {now}. Its ratios are restated here against {was}, "
                "and so have no intervals and no threshold."
            )
            restated_from, now = now, was
        else:
            note = f"The old ratios are against {was} and the new against {now}, so they are not compared."
    if any(row.impact_ratio_weighted for row in (*old.values(), *new.values())):
        note = (
            f"{note or f'Reference: {now or was}.'} Ratios from probabilities are the regression estimates."
        )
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


def _divided(rate: Estimate, base: float) -> Estimate:
    return rate if rate.value is None else Estimate(value=rate.value / base)


def _difference(old: Estimate, new: Estimate) -> float | None:
    return None if old.value is None or new.value is None else change_between(old.value, new.value)


def _ratio_threshold(audit: AuditResult) -> float | None:
    settings = audit.spec.checks.outcome_disparity
    return settings.min_ratio if settings.enabled else None


def metric_changes(audits: AuditPair) -> list[MetricChange]:
    old, new = ({metric.name: metric for metric in audit.provenance.performance} for audit in audits)
    changes = []
    for name in old | new:
        before, after, change = old.get(name), new.get(name), None
        if before and after and audits.same_outcome:
            unlike = before.unit == "output" and not audits.same_output
            if not unlike and (name not in _METRICS_OF_DECISIONS or audits.same_rate):
                change = _difference(before.estimate, after.estimate)
        changes.append(MetricChange(old=before, new=after, change=change))
    return changes


@dataclass(frozen=True)
class _RatioChange:
    text: str
    was: float
    now: float
    attribute: AttributeChange

    @property
    def is_under_threshold(self) -> bool:
        return min(self.was, self.now) < (self.attribute.thresholds[1] or 0)


def gaps_point(attributes: Sequence[AttributeChange], audits: AuditPair) -> Iterator[Point]:
    """Gaps that are or were under the threshold, those that moved most first. With none, the widest."""
    if not attributes:
        return
    gaps = [gap for attribute in attributes if audits.same_rate for gap in _ratio_changes(attribute)]
    told = [gap for gap in gaps if gap.is_under_threshold] or sorted(gaps, key=lambda gap: gap.now)[:1]
    told.sort(key=lambda gap: (gap.attribute.is_intersection, -abs(change_between(gap.was, gap.now))))
    sentences = [gap.text for gap in told[:_MOST_SENTENCES]]
    if told[_MOST_SENTENCES:]:
        sentences.append("Other groups are or were under the threshold too.")
    if sentences:
        sentences.append("At 1.00, two groups are favored equally often.")
    yield Point(topic="Gaps", text=" ".join(sentences) or "No ratio can be compared between the audits.")


def _ratio_changes(attribute: AttributeChange) -> Iterator[_RatioChange]:
    """The change for the group furthest behind in each audit."""
    old, new = (
        _furthest_behind([getattr(group, side) for group in attribute.groups]) for side in ("old", "new")
    )
    if old is None or new is None:
        return
    if attribute.restated_from or attribute.old_reference != attribute.new_reference:
        # Against the old reference alone, a gap that reversed would read as closed.
        was, now = _ratio(old), _ratio(new)
        reference = attribute.restated_from or attribute.new_reference
        before = f"{_printed_ratio(was, attribute)} ({_versus(old.group, attribute.old_reference)})"
        after = f"{_printed_ratio(now, attribute)} ({_versus(new.group, reference)})"
        text = f"By {attribute.label}, the lowest ratio was {before}, and now is {after}."
        yield _RatioChange(text, was, now, attribute)
        return
    for group in attribute.groups:
        if group.group in (old.group, new.group) and group.change is not None:
            yield _ratio_change(attribute, group)


def _furthest_behind(rows: Sequence[GroupRow | None]) -> GroupRow | None:
    rated = (row for row in rows if row and not row.is_reference and row.impact_ratio.value is not None)
    return min((row for row in rated if (row.n or 0) >= MIN_ROWS), key=_ratio, default=None)


def _ratio(row: GroupRow | None) -> float:
    return (row.impact_ratio.value if row else None) or 0


def _ratio_change(attribute: AttributeChange, group: GroupChange) -> _RatioChange:
    was, now, threshold = _ratio(group.old), _ratio(group.new), attribute.thresholds[1]
    now = now if group.change else was
    before, after = _printed_ratio(was, attribute), _printed_ratio(now, attribute)
    text = f"By {attribute.label}, the ratio of {_versus(group.group, attribute.old_reference)} "
    text += movement(before, after, rose=now > was)
    if threshold and min(was, now) < threshold:
        side = "still under" if max(was, now) < threshold else "now under" if now < was else "no longer under"
        text += f", {side} the threshold of {number(threshold, 6)}"
    return _RatioChange(f"{text}.{_weighted_change(attribute, group)}", was, now, attribute)


def _weighted_change(attribute: AttributeChange, group: GroupChange) -> str:
    estimates = [row and row.impact_ratio_weighted for row in (group.old, group.new)]
    ratios = [_printed_ratio(one.value, attribute) for one in estimates if one and one.value is not None]
    if len(ratios) < 2:
        return ""
    return f" That is by regression; the weighted estimate was {ratios[0]}, and now is {ratios[1]}."


def _versus(group: str, reference: str | None) -> str:
    """A name without a capital is quoted, so that it does not read as part of the sentence."""
    return " to ".join(name if name[:1].isupper() else f"“{name}”" for name in (group, reference or ""))


def _printed_ratio(ratio: float, attribute: AttributeChange) -> str:
    """With enough digits not to read as either audit's threshold."""
    return max((ratio_text(ratio, threshold) for threshold in attribute.thresholds), key=len)

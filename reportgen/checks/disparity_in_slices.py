"""The tests of `outcome_disparity`, in each segment, the latest period and the recorded decisions."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from reportgen.checks.blind_spots import BlindSpot, is_one_sided, within_sight
from reportgen.checks.context import CheckContext
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    by_both_estimators,
    contrast_identity,
    reference_draft,
)
from reportgen.groups.comparisons import Contrast
from reportgen.groups.segments import SegmentedContrast
from reportgen.groups.slices import as_recorded, attributes_only, parts_of
from reportgen.result.findings import Finding
from reportgen.spec import Spec
from reportgen.wording import ratio_text

ID = "outcome_disparity"
Drafts = list[Draft | Finding]
_ASK_WHO_DECIDED = "Read the overrides by group, and review a sample of those files and the reasons given."
_ASK_WHAT_CHANGED = "Read the ratios by period, and see which inputs have shifted."


def with_slices(
    context: CheckContext, threshold: Threshold, drafts_of: Callable[[CheckContext], Drafts]
) -> Drafts:
    """The drafts for all rows, then those for each slice, so that one correction covers them all."""
    drafts = drafts_of(context)

    def add(part: CheckContext, **fields: Any) -> None:
        drafts.extend(_rewritten(one, partial(_in_slice, part, fields)) for one in drafts_of(part))

    if context.spec.data.segment:
        drafts = [_rewritten(one, partial(_with_pooling, context)) for one in drafts]
        drafts += _within_segments(context, threshold)
    for segment, part in parts_of(attributes_only(context), "segment").items():
        add(part, table="segments", segment=segment)
    if context.spec.data.decision:
        add(as_recorded(context), table="recorded_decisions", question="recorded_decision")
    if len(periods := parts_of(attributes_only(context), "period")) > 1:
        period, part = periods.popitem()
        add(part, table="periods", period=period, question="latest_period")
        drafts = [_rewritten(one, partial(_with_period_reference, context)) for one in drafts]
    return drafts


def _rewritten(draft: Draft | Finding, change: Callable[[Finding], Finding]) -> Any:
    if isinstance(draft, Finding):
        return change(draft)
    second = draft.second and _rewritten(draft.second, change)
    return replace(draft, write=lambda verdict: change(draft.write(verdict)), second=second)


def _in_slice(part: CheckContext, fields: dict[str, Any], finding: Finding) -> Finding:
    """A finding about a part's rows, with an id of its own and sentences that say which rows."""
    if is_one_sided(part.everyone):
        cause = "All or nearly all of these rows get the same decision, so rates cannot be compared."
        finding = within_sight(finding, [BlindSpot(cause, lambda _: True)], part.spec)
    question = "_".join(filter(None, (fields.get("question"), finding.question))) or None
    finding = Finding.model_validate(dict(finding) | fields | {"id": "", "question": question})
    where = _where(finding, part.spec)
    changes: dict[str, str | None] = {
        key: f"{where}, {text[0].lower()}{text[1:]}"
        for key in ("summary", "statement")
        if (text := getattr(finding, key))
    }
    if finding.next_step:
        by_table = {"recorded_decisions": _ASK_WHO_DECIDED, "periods": _ASK_WHAT_CHANGED}
        changes["next_step"] = by_table.get(fields["table"], finding.next_step)
    return finding.model_copy(update=changes)


def _where(finding: Finding, spec: Spec) -> str:
    if finding.segment is not None:
        return f"Where {spec.label_of(spec.data.segment or '')} is {finding.segment}"
    return f"In the latest period, {finding.period}" if finding.period else "In the recorded decisions"


def _with_pooling(context: CheckContext, finding: Finding) -> Finding:
    """Where pooling misleads, a finding about all rows says so."""
    about = finding.attribute, finding.group
    contrasts = (one for comparison in context.attribute_comparisons for one in comparison.contrasts())
    contrast = next((one for one in contrasts if (one.grouping.name, one.group) == about), None)
    if contrast is None or finding.question or finding.reference is None:
        return finding
    segmented = SegmentedContrast(
        context, contrast.against(contrast.grouping.groups.index(finding.reference))
    )
    if not segmented.pooling:
        return finding
    sentence = segmented.reading
    if not context.spec.report.min_cell:  # it would rest on cells that may be hidden
        sentence += f" Within segments, the ratio is {ratio_text(segmented.within.ratio.value or 0)}."
    return _followed_by(finding, sentence)


def _with_period_reference(context: CheckContext, finding: Finding) -> Finding:
    """The latest period picks its own reference, since the group that leads overall may have fallen back."""
    if finding.period is None or finding.reference is None:
        return finding
    overall = next(one for one in context.attribute_comparisons if one.grouping.name == finding.attribute)
    if finding.reference == overall.grouping.groups[overall.divisor]:
        return finding
    reference = overall.phrase(overall.divisor)
    return _followed_by(finding, f"The table by period divides by {reference}, the reference of all rows.")


def _followed_by(finding: Finding, sentence: str) -> Finding:
    texts = {key: f"{text} {sentence}" for key in ("summary", "statement") if (text := getattr(finding, key))}
    return finding.model_copy(update=texts)


def _within_segments(context: CheckContext, threshold: Threshold) -> Iterator[Draft | Finding]:
    """The group that is ahead over all rows may be behind within segments, so the reference is tested too."""
    draft_of = partial(_within_draft, context, threshold)
    for comparison in context.attribute_comparisons:
        reference = reference_draft(ID, comparison, draft_of, question="within_segments")
        for draft in (reference, *(by_both_estimators(one, draft_of) for one in comparison.contrasts())):
            yield _rewritten(draft, lambda finding: finding.model_copy(update={"table": "segments"}))


def _within_draft(context: CheckContext, threshold: Threshold, contrast: Contrast) -> Draft:
    segmented = SegmentedContrast(context, contrast)
    within = segmented.within

    def write(verdict: Verdict) -> Finding:
        ratio = within.ratio.value
        statement = f"within segments, {contrast.who} has no ratio to {contrast.whom}"
        if ratio is not None:
            statement = (
                f"within segments, {contrast.who} is favored at a ratio of "
                f"{ratio_text(ratio, threshold.value)} to {contrast.whom}"
            )
        return verdict.finding(
            statement,
            **contrast_identity(ID, contrast, question="within_segments"),
            measure="impact ratio within segments",
            details=[segmented.reading] if segmented.pooling else [],
            next_step="Read each segment’s table, and ask what causes the gap where it is widest.",
        )

    doubt = segmented.doubt
    if within.odds_ratio.value is None and within.ratio.value == 1:
        doubt = doubt or "everyone in a segment gets the same decision"
    return Draft(Measurement(within.ratio, threshold, within.p_value, contrast.test_count, doubt), write)

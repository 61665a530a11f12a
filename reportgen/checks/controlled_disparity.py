"""Does a gap remain between people who are alike in the spec's `controls`?"""

from collections.abc import Iterator
from functools import partial

from reportgen.checks.context import CheckContext, points, share_threshold
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    by_both_estimators,
    contrast_identity,
    decide,
    harm_of,
    reference_draft,
)
from reportgen.groups.comparisons import Contrast
from reportgen.groups.controls import Adjustment, Controls, is_missing
from reportgen.result.controlled import Compared, ControlledGap
from reportgen.result.findings import Finding
from reportgen.wording import listing, ratio_text

ID = "controlled_disparity"
_RATE_GAP, _SDS = 0.02, 0.1
_MOST_CONTROLS_NAMED = 3
_NEXT_STEP = "Find what else explains the gap, and ask whether that is a legitimate reason."
_NEXT_STEP_RECORDED = "Review matched files from both groups, and the reasons recorded for each override."


def run(context: CheckContext) -> list[Finding]:
    drafts: list[Draft | Finding] = []
    for of, threshold in _thresholds(context).items():
        for adjustment in _adjustments(context):
            draft_of, comparison = partial(_draft, context, adjustment, of, threshold), adjustment.comparison
            drafts.append(reference_draft(ID, comparison, draft_of, question=of))
            drafts += (by_both_estimators(contrast, draft_of) for contrast in comparison.contrasts())
    recorded = {"table": "recorded_decisions"}
    return [f.model_copy(update=recorded) if f.question == "recorded_decision" else f for f in decide(drafts)]


def _controls(context: CheckContext) -> Controls:
    return context.once((ID, "controls"), lambda: Controls(context))


def _adjustments(context: CheckContext) -> list[Adjustment]:
    comparisons = context.attribute_comparisons
    return context.once(
        (ID, "adjustments"), lambda: [Adjustment(_controls(context), one) for one in comparisons]
    )


def _thresholds(context: CheckContext) -> dict[Compared, Threshold]:
    """For each thing that is tested. A regression without a cutoff, such as one of pay, decides nothing."""
    settings, scored = context.spec.checks.controlled_disparity, context.scored
    decides = scored.model.task != "regression" or scored.decision.basis != "median"
    rate = share_threshold(settings, settings.threshold if decides else None, _RATE_GAP)
    thresholds: dict[Compared, Threshold] = {"decision": rate} if decides else {}
    if context.sd:
        stated = settings.output_threshold or (None if decides else settings.threshold)
        thresholds["output"] = context.output_threshold(settings, stated, _SDS)
    if context.spec.data.decision:
        thresholds["recorded_decision"] = rate
    return thresholds


def _draft(
    context: CheckContext, adjustment: Adjustment, of: Compared, threshold: Threshold, contrast: Contrast
) -> Draft:
    gap = adjustment.gap(contrast, of)
    harm = harm_of(gap.record.adjusted, context.sign if of == "output" else 1)
    measurement = Measurement(harm, threshold, gap.p_value, contrast.test_count, gap.doubt)
    return Draft(measurement, partial(_finding, context, adjustment, contrast, gap.record))


def _finding(
    context: CheckContext, adjustment: Adjustment, contrast: Contrast, gap: ControlledGap, verdict: Verdict
) -> Finding:
    labels = [term.label for term in adjustment.terms]
    alike = listing(labels) if 0 < len(labels) <= _MOST_CONTROLS_NAMED else "the controls"
    adjusted, raw, details = gap.adjusted.value, gap.raw.value, list(gap.notes)
    estimator, second = verdict.measurement.estimator, verdict.measurement.other
    by = f", by the {estimator} estimate" if estimator else ""
    if adjusted is None:
        statement = f"{contrast.who} could not be compared with {contrast.whom} like for like"
    else:
        statement = f"allowing for {alike}, {_comparison(context, contrast, gap.of, adjusted)}"
    if adjusted is not None and raw is not None:
        details.insert(0, f"Without the controls, {_comparison(context, contrast, gap.of, raw)}{by}.")
    if gap.odds_ratio.value is not None:
        odds = f"{ratio_text(gap.odds_ratio.value)} times as high"
        if second and second.estimator:
            other_odds = adjustment.gap(contrast.by(second.estimator), gap.of).record.odds_ratio.value
            odds += f" ({ratio_text(other_odds)} by the {second.estimator} estimate)" if other_odds else ""
        noun = "decision" if gap.of == "recorded_decision" else context.scored.decision.noun
        details.insert(1, f"Like for like, its odds of the unfavorable {noun} are {odds}.")
    is_rate = gap.of != "output"
    return verdict.finding(
        statement,
        **contrast_identity(ID, contrast, question=gap.of),
        measure=f"like-for-like shortfall in the {gap.of.replace('_', ' ')}",
        people_affected=round(-(adjusted or 0) * contrast.statistics[0].rows) if is_rate else None,
        details=details,
        next_step=_NEXT_STEP_RECORDED if gap.of == "recorded_decision" else _NEXT_STEP,
    )


def _comparison(context: CheckContext, contrast: Contrast, of: Compared, gap: float) -> str:
    if of == "output":
        way = f"{context.units.amount(gap)} {'lower' if gap < 0 else 'higher'}"
        return f"the {context.units.name} is {way} for {contrast.who} than for {contrast.whom}"
    verb = "is favored in the recorded decisions" if of == "recorded_decision" else "is favored by the model"
    if of == "decision" and context.scored.decision.basis == "median":
        verb = "is on the favorable side of the median"
    return f"{contrast.who} {verb} {points(gap)} {'less' if gap < 0 else 'more'} often than {contrast.whom}"


def controlled_gaps(context: CheckContext) -> list[ControlledGap]:
    return [
        adjustment.record(contrast, of)
        for adjustment in (_adjustments(context) if context.spec.controls else ())
        for of in adjustment.controls.values
        for contrast in adjustment.comparison.contrasts()
    ]


def regression_notes(context: CheckContext) -> Iterator[str]:
    """Which rows and which controls the regressions rest on."""
    spec, working = context.spec, len(context.scored.scores)
    sampled = working < context.everyone.rows
    if sampled and (spec.controls or spec.data.other_outcomes):
        yield f"The regressions rest on a sample of {working:,} rows, weighted to stand for all."
    if not spec.controls:
        return
    controls = _controls(context)
    if lacking := int((~controls.complete).sum()):
        which = listing([one.label for one in controls.features if is_missing(one).any()], "or")
        yield (
            f"The adjusted figures leave out {spec.head_count(lacking, 'row', 'rows')}"
            f"{' of the sample' if sampled else ''} without a value of {which}. The raw gaps count every row."
        )
    if probable := [spec.label_of(name) for name in spec.probable_attributes]:
        yield (
            f"The probabilities of {listing(probable)} take no account of the controls. Where a control says "
            "more about the group than they do, that pulls both estimates of the adjusted gap toward zero."
        )
    for name in spec.controls:
        if name in spec.sensitive_attributes:
            yield f"The control {spec.label_of(name)} is not used when groups are compared by it."
    if spec.data.segment and spec.data.segment not in spec.controls:
        label = spec.label_of(spec.data.segment)
        yield f"The segment, {label}, is not among the controls, so the adjusted gaps do not allow for it."

"""Among people with the same output, does a group differ in another outcome, to its cost?

The outcome's own trend says which way is to a group's cost. If sicker people score better, then a group
that is sicker at equal output has to be sicker to get the same score.
"""

from functools import partial

from reportgen.checks.context import SET_IN_SPEC, CheckContext
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    by_both_estimators,
    contrast_identity,
    decide,
    harm_of,
    not_applicable,
    reference_draft,
)
from reportgen.groups.comparisons import Contrast
from reportgen.groups.other_outcomes import EqualOutput
from reportgen.result.controlled import OtherOutcome
from reportgen.result.findings import Finding
from reportgen.spec.checks import OtherOutcomeDisparitySettings
from reportgen.wording import number, unitless

ID = "other_outcome_disparity"
_NEXT_STEP = "Ask whether the model’s target stands for this outcome equally well in every group."


def run(context: CheckContext) -> list[Finding]:
    drafts: list[Draft | Finding] = []
    for one in _comparisons(context):
        if not one.sd:
            reason = f"{context.spec.label_of(one.outcome)!r} does not vary, so groups cannot differ in it."
            drafts.append(not_applicable(ID, one.comparison, reason, question=one.outcome))
            continue
        draft_of = partial(_draft, context, one)
        drafts.append(reference_draft(ID, one.comparison, draft_of, question=one.outcome))
        drafts += (by_both_estimators(contrast, draft_of) for contrast in one.comparison.contrasts())
    return decide(drafts)


def other_outcomes(context: CheckContext) -> list[OtherOutcome]:
    return [one.record(contrast) for one in _comparisons(context) for contrast in one.comparison.contrasts()]


def _comparisons(context: CheckContext) -> list[EqualOutput]:
    outcomes, comparisons = context.spec.data.other_outcomes, context.attribute_comparisons
    return context.once(
        (ID,), lambda: [EqualOutput(context, name, one) for name in outcomes for one in comparisons]
    )


def _threshold(context: CheckContext, compared: EqualOutput) -> Threshold:
    settings = context.spec.checks.other_outcome_disparity
    origin = "Default" if settings.max_smd == OtherOutcomeDisparitySettings().max_smd else SET_IN_SPEC
    source = f"{settings.source or origin}: {settings.max_smd:g} times the standard deviation of the outcome"
    value = settings.max_smd * compared.sd
    return Threshold(value, "number", number(value), source)


def _draft(context: CheckContext, compared: EqualOutput, contrast: Contrast) -> Draft:
    gap, p_value, doubt = compared.gap(contrast)
    label, rewarded = context.spec.label_of(compared.outcome), compared.direction * context.sign
    if not rewarded:
        doubt = doubt or f"the {context.units.name} does not rise or fall with {label}"

    def write(verdict: Verdict) -> Finding:
        statement = f"{contrast.who} could not be compared with {contrast.whom} on {label}"
        if gap.value is not None:
            size = unitless(abs(gap.value), verdict.measurement.threshold.value)
            statement = (
                f"at the same {context.units.name}, {label} is {size} "
                f"{'higher' if gap.value > 0 else 'lower'} for {contrast.who} than for {contrast.whom}"
            )
        meaning = (
            f"The model favors people with {'higher' if rewarded > 0 else 'lower'} {label}, so for the same "
            f"{label}, {contrast.who} does worse."
        )
        return verdict.finding(
            statement,
            **contrast_identity(ID, contrast, question=compared.outcome),
            measure=f"gap in {label} at equal output",
            details=[meaning] if verdict.flagged else [],
            next_step=_NEXT_STEP,
        )

    harm = harm_of(gap, -rewarded or -1)
    return Draft(Measurement(harm, _threshold(context, compared), p_value, contrast.test_count, doubt), write)

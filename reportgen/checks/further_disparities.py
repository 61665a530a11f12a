"""The tests of `outcome_disparity` that run only when the spec gives their thresholds."""

from collections.abc import Callable
from functools import partial

from reportgen.checks.context import SET_IN_SPEC, CheckContext, rate_text
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    also_against_largest,
    contrast_identity,
    harm_of,
    reference_draft,
)
from reportgen.groups.comparisons import Contrast
from reportgen.groups.tables import shortfall
from reportgen.result.findings import Finding
from reportgen.wording import difference_text, number, unitless

ID = "outcome_disparity"
_NEXT_STEP = "Ask what in the scoring causes the gap, and whether it is needed."


def unfavorable_drafts(context: CheckContext) -> list[Draft | Finding]:
    most = context.spec.checks.outcome_disparity.max_unfavorable_ratio
    return _drafts(context, "unfavorable_ratio", most, _unfavorable_draft, neutral=1)


def smd_drafts(context: CheckContext) -> list[Draft | Finding]:
    return _drafts(context, "smd", context.spec.checks.outcome_disparity.max_smd, _smd_draft, neutral=0)


def _drafts(
    context: CheckContext,
    question: str,
    most: float | None,
    measure: Callable[[CheckContext, Threshold, Contrast], Draft],
    neutral: float,
) -> list[Draft | Finding]:
    if most is None:
        return []
    source = context.spec.checks.outcome_disparity.source or SET_IN_SPEC
    draft_of = partial(measure, context, Threshold(most, "number", number(most, 6), source, neutral=neutral))
    drafts: list[Draft | Finding] = []
    for comparison in context.comparisons:
        drafts.append(reference_draft(ID, comparison, draft_of, question=question))
        drafts += [also_against_largest(contrast, draft_of) for contrast in comparison.contrasts()]
    return drafts


def _unfavorable_draft(context: CheckContext, threshold: Threshold, contrast: Contrast) -> Draft:
    own, other = (side.unfavorable_rate for side in contrast.statistics)
    ratio = own.ratio_to(other)

    def write(verdict: Verdict) -> Finding:
        gets = "gets the unfavorable decision"
        if context.scored.decision.basis == "median":
            gets = "is not on the favorable side of the median"
        statement = f"{contrast.who} cannot be compared with {contrast.whom}"
        if own.rows and other.rows:
            statement = (
                f"{contrast.who} {gets} {rate_text(own.value)} of the time, against "
                f"{rate_text(other.value)} for {contrast.whom}"
            )
            if ratio.value is None:
                statement += "; there is no ratio to a rate of zero"
            else:
                statement += f": {unitless(ratio.value, threshold.value)} times as often"
        return verdict.finding(
            statement,
            **contrast_identity(ID, contrast, question="unfavorable_ratio"),
            measure="ratio of unfavorable decisions",
            people_affected=round(shortfall(*contrast.statistics)),
            next_step=_NEXT_STEP,
        )

    p_value = own.p_against(other)
    return Draft(Measurement(ratio, threshold, p_value, contrast.test_count, contrast.doubt), write)


def _smd_draft(context: CheckContext, threshold: Threshold, contrast: Contrast) -> Draft:
    """Only a difference to the group's cost counts."""
    own, other = (side.output for side in contrast.statistics)
    harm = harm_of(own.standardized_against(other), context.sign)

    def write(verdict: Verdict) -> Finding:
        units = context.units
        statement = f"the spread of the {units.name} gives no scale on which to compare {contrast.who}"
        if harm.value is not None:
            size = f"{unitless(abs(harm.value), threshold.value)} standard deviations"
            statement = (
                f"the mean {units.name} is {units.level(own.value)} for {contrast.who} and "
                f"{units.level(other.value)} for {contrast.whom}: "
                f"{difference_text(harm.value, size, 'worse', 'better')}"
            )
        return verdict.finding(
            statement,
            **contrast_identity(ID, contrast, question="smd"),
            measure="standardized mean difference",
            people_affected=contrast.statistics[0].rows,
            next_step=_NEXT_STEP,
        )

    p_value = own.p_against(other)
    return Draft(Measurement(harm, threshold, p_value, contrast.test_count, contrast.doubt), write)

"""Does a group get the favorable decision less often?"""

from functools import partial

from reportgen.checks.context import SET_IN_SPEC, CheckContext, rate_text
from reportgen.checks.disparity_in_slices import with_slices
from reportgen.checks.further_disparities import smd_drafts, unfavorable_drafts
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    also_against_largest,
    contrast_identity,
    decide,
    reference_finding,
)
from reportgen.groups.comparisons import Contrast
from reportgen.groups.tables import shortfall
from reportgen.regulations import regulation_of
from reportgen.result.findings import Finding
from reportgen.spec.checks import OutcomeDisparitySettings
from reportgen.wording import number, ratio_text

ID = "outcome_disparity"
_FOUR_FIFTHS = "Default: the four-fifths convention for screening (29 CFR 1607.4(D), written for employment)"


def run(context: CheckContext) -> list[Finding]:
    settings = context.spec.checks.outcome_disparity
    is_default = settings.min_ratio == OutcomeDisparitySettings().min_ratio
    source = settings.source or (_FOUR_FIFTHS if is_default else SET_IN_SPEC)
    threshold = Threshold(settings.min_ratio, "ratio", number(settings.min_ratio, 6), source)
    return decide([*with_slices(context, threshold, partial(_drafts, threshold)), *smd_drafts(context)])


def _drafts(threshold: Threshold, context: CheckContext) -> list[Draft | Finding]:
    drafts: list[Draft | Finding] = []
    for comparison in context.comparisons:
        drafts.append(reference_finding(ID, comparison))
        for contrast in comparison.contrasts():
            drafts.append(also_against_largest(contrast, partial(_draft, context, threshold)))
    return drafts + unfavorable_drafts(context)


def _draft(context: CheckContext, threshold: Threshold, contrast: Contrast) -> Draft:
    own, other = (side.selection_rate for side in contrast.statistics)
    ratio, p_value = own.ratio_to(other), own.p_against(other)
    measurement = Measurement(ratio, threshold, p_value, contrast.test_count, contrast.doubt)
    return Draft(measurement, partial(_finding, context, contrast))


def _ratios(context: CheckContext, contrast: Contrast, ratio: float, threshold: float) -> str:
    """The finding's ratio as the group table prints it, and the table's own if that has another divisor."""
    comparison, decimals = contrast.comparison, regulation_of(context.spec.profile).ratio_decimals
    text = ratio_text(ratio, threshold, decimals)
    if comparison.reference == comparison.divisor:
        return text
    own, divisor = (side.selection_rate for side in contrast.against(comparison.divisor).statistics)
    in_table = ratio_text(own.ratio_to(divisor).value or 0, threshold, decimals)
    smaller = comparison.phrase(comparison.divisor)
    return f"{text} (the table’s {in_table} is against {smaller}, which has a higher rate but fewer rows)"


def _finding(context: CheckContext, contrast: Contrast, verdict: Verdict) -> Finding:
    own, other = contrast.statistics
    ratio, rule = verdict.measurement.estimate.value, context.scored.decision
    if not (own.effective_rows and other.effective_rows):
        statement = f"{contrast.who} cannot be compared with {contrast.whom}"
        return verdict.finding(statement, **contrast_identity(ID, contrast), measure="impact ratio")
    gets = "gets the favorable decision"
    if rule.basis == "median":
        gets = "scores on the favorable side of the median"
    statement = (
        f"{contrast.who} {gets} {rate_text(own.selection_rate.value)} of the time, against "
        f"{rate_text(other.selection_rate.value)} for {contrast.whom}"
    )
    if ratio is None:
        statement += "; there is no ratio to a rate of zero"
    else:
        statement += f": a ratio of {_ratios(context, contrast, ratio, verdict.measurement.threshold.value)}"
    next_step = (
        "Ask what in the scoring causes the gap, whether it is needed, and whether a cutoff nearby narrows "
        "it."
    )
    if context.available_sweep:
        next_step = (
            "See which inputs the gap comes from, and ask whether a model without them would do as well."
        )
    return verdict.finding(
        statement,
        **contrast_identity(ID, contrast),
        measure="impact ratio",
        people_affected=round(shortfall(own, other)),
        next_step=next_step,
    )

"""Does a group with an unfavorable decision less often have a way to a favorable one, or a longer way?"""

from functools import partial

from reportgen.checks.context import (
    SET_IN_SPEC,
    CheckContext,
    NotApplicable,
    points,
    rate_text,
    share_threshold,
)
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    contrast_identity,
    decide,
    not_applicable,
    reference_draft,
)
from reportgen.explanations.recourse import Recourse, recourse_of
from reportgen.groups.comparisons import Contrast
from reportgen.result.findings import Finding
from reportgen.spec.checks import RecourseDisparitySettings
from reportgen.stats import MIN_ROWS, difference
from reportgen.wording import difference_text, number, unitless

ID = "recourse_disparity"
_DEFAULTS = RecourseDisparitySettings()
_NEXT_STEP = "See which inputs that people cannot change hold this group back, and whether they are needed."


def run(context: CheckContext) -> list[Finding]:
    noun = context.scored.decision.noun
    recourse = context.recourse or recourse_of(context.scored, context.sweep)
    if recourse is None or not len(recourse.costs):
        raise NotApplicable(f"Nobody has an unfavorable {noun} to turn.")
    drafts: list[Draft | Finding] = []
    for comparison in context.attribute_comparisons:
        for question, draft_of in (("share_with_a_way", _share_draft), ("cost", _cost_draft)):
            draft = partial(draft_of, context, recourse)
            drafts.append(reference_draft(ID, comparison, draft, question=question))
            for contrast in comparison.contrasts():
                if recourse.share_with_a_way(contrast.masks[0]).whole:
                    drafts.append(draft(contrast))
                else:
                    reason = f"Nobody in {contrast.who} has an unfavorable {noun}."
                    drafts.append(
                        not_applicable(ID, comparison, reason, group=contrast.group, question=question)
                    )
    return decide(drafts)


def _doubt(contrast: Contrast, rows: tuple[float, float], people: str) -> str | None:
    few = f"one of the two groups has fewer than {MIN_ROWS} {people} (see explanations.rows)"
    return contrast.doubt or (few if round(min(rows)) < MIN_ROWS else None)


def _share_draft(context: CheckContext, recourse: Recourse, contrast: Contrast) -> Draft:
    settings = context.spec.checks.recourse_disparity
    noun = context.scored.decision.noun
    own, other = map(recourse.share_with_a_way, contrast.masks)
    measurement = Measurement(
        difference(other.estimate(), own.estimate()),
        share_threshold(settings, settings.threshold, _DEFAULTS.threshold),
        own.p_against(other),
        contrast.test_count,
        _doubt(contrast, (own.rows, other.rows), f"unfavorable {noun}s in the sample"),
    )

    def write(verdict: Verdict) -> Finding:
        gap = measurement.estimate.value or 0
        statement = f"the ways open to {contrast.who} and to {contrast.whom} were sought"
        if not measurement.doubt:
            shortfall = difference_text(gap, points(gap), "fewer", "more")
            statement = (
                f"after an unfavorable {noun}, {rate_text(own.value)} of {contrast.who} have a way to a "
                f"favorable one, against {rate_text(other.value)} of {contrast.whom}: {shortfall}"
            )
        return verdict.finding(
            statement,
            **contrast_identity(ID, contrast, question="share_with_a_way"),
            measure="shortfall in the share with a way",
            people_affected=round(max(gap, 0) * _unfavorable(contrast)),
            next_step=_NEXT_STEP,
        )

    return Draft(measurement, write)


def _cost_draft(context: CheckContext, recourse: Recourse, contrast: Contrast) -> Draft:
    settings = context.spec.checks.recourse_disparity
    noun = context.scored.decision.noun
    own, other = map(recourse.cost, contrast.masks)
    source = settings.source or (
        "Default" if settings.cost_threshold == _DEFAULTS.cost_threshold else SET_IN_SPEC
    )
    measurement = Measurement(
        difference(*(side.estimate("Nobody in one of the groups has a way.") for side in (own, other))),
        Threshold(settings.cost_threshold, "number", number(settings.cost_threshold), source),
        own.p_against(other) if min(own.rows, other.rows) >= 2 else 1.0,
        contrast.test_count,
        _doubt(contrast, (own.rows, other.rows), "people with a way in the sample"),
    )

    def write(verdict: Verdict) -> Finding:
        gap = measurement.estimate.value or 0
        statement = f"the lengths of the ways of {contrast.who} and of {contrast.whom} were sought"
        if not measurement.doubt:
            size = unitless(abs(gap), settings.cost_threshold)
            statement = (
                f"where there is a way to a favorable {noun}, {contrast.who} must change its inputs by "
                f"{unitless(own.value)} standard deviations on average, against {unitless(other.value)} "
                f"for {contrast.whom}: {difference_text(gap, size, 'more', 'less')}"
            )
        with_a_way = recourse.share_with_a_way(contrast.masks[0])
        return verdict.finding(
            statement,
            **contrast_identity(ID, contrast, question="cost"),
            measure="extra length of the way, in standard deviations",
            people_affected=round(with_a_way.value * _unfavorable(contrast)) if with_a_way.whole else None,
            next_step=_NEXT_STEP,
        )

    return Draft(measurement, write)


def _unfavorable(contrast: Contrast) -> float:
    """How many of the group's people have an unfavorable decision."""
    group = contrast.statistics[0]
    return group.rows * (1 - group.selection_rate.value)

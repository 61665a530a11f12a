"""Does a feature stand in for the attribute? It must both reveal the group and carry part of its gap."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.context import SET_IN_SPEC, CheckContext
from reportgen.checks.gaps import GapPart, carried_by, single_aucs
from reportgen.checks.recodes import is_recode
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    by_both_estimators,
    contrast_identity,
    decide,
    not_applicable,
    reference_finding,
)
from reportgen.data.features import Feature
from reportgen.data.sampling import PrioritySampler, Sample
from reportgen.groups.comparisons import Contrast
from reportgen.result.findings import Finding, Region
from reportgen.spec.checks import ProxySettings
from reportgen.stats import Auc, normal_p
from reportgen.wording import number, ratio_text, unitless

ID = "proxy"
_SDS = 0.1
_SHUFFLE_ROWS = 3000
_MOST_LEVELS_MARKED, _LEAST_EXCESS_MARKED = 6, 0.15
_NEXT_STEP = (
    "Ask what this input measures apart from group membership, then refit without it and compare the gap "
    "and the accuracy."
)

_Shuffler = Callable[[str], tuple[Sample, Floats]]


def run(context: CheckContext) -> list[Finding]:
    context.require_model()
    settings, shuffled = context.spec.checks.proxy, cache(partial(_shuffled, context))
    drafts: list[Draft | Finding] = []
    for comparison in context.attribute_comparisons:
        threshold = context.output_threshold(settings, settings.threshold, _SDS)
        for feature in (measured.feature for measured in context.others(comparison)):
            drafts.append(reference_finding(ID, comparison, feature=feature.name))
            if len(comparison.statistics) < 2:
                continue
            if is_recode(context, comparison.grouping, feature.name):
                drafts += (_recode(contrast, feature) for contrast in comparison.contrasts())
                continue
            draft_of = partial(_draft, context, threshold, feature, shuffled)
            drafts += [by_both_estimators(contrast, draft_of) for contrast in comparison.contrasts()]
    return decide(drafts)


def _recode(contrast: Contrast, feature: Feature) -> Finding:
    reason = (
        f"The input {feature.label} and {contrast.grouping.label} record the same thing, so it is no proxy. "
        f"Its use is tested under {feature.label} itself."
    )
    return not_applicable(ID, contrast.comparison, reason, feature=feature.name, group=contrast.group)


def _draft(
    context: CheckContext, threshold: Threshold, feature: Feature, shuffled: _Shuffler, contrast: Contrast
) -> Draft:
    comparison = contrast.comparison
    key = ("aucs", comparison.grouping.name, comparison.estimator, feature.name)
    auc = context.once(key, lambda: single_aucs(context, comparison, feature))[contrast.code]
    part = carried_by(context, comparison, feature.name)[contrast.code]
    measurement = _measurement(context.spec.checks.proxy, threshold, contrast, part, auc)
    return Draft(measurement, partial(_finding, context, contrast, feature, part, auc, shuffled))


def _measurement(
    settings: ProxySettings, threshold: Threshold, contrast: Contrast, part: GapPart, auc: Auc
) -> Measurement:
    """A flag needs both conditions. The estimate is the part carried, unless the AUC rules a flag out."""
    size = part.estimate(np.sign(part.value) or 1)
    if size.low is not None:
        size = size.model_copy(update={"low": max(size.low, 0.0)})
    p_value = max(part.p_value, normal_p(max(auc.value - 0.5, 0), auc.error, auc.rows))
    threshold = replace(threshold, measure="the part of the gap that it carries")
    measurement = Measurement(size, threshold, p_value, contrast.test_count, contrast.doubt)
    carries_little = size.high is not None and size.high <= threshold.value
    if carries_little or auc.value > settings.min_auc:
        return measurement
    source = settings.source or ("Default" if settings.min_auc == ProxySettings().min_auc else SET_IN_SPEC)
    least_auc = Threshold(
        settings.min_auc, "number", number(settings.min_auc), source, measure="how well it predicts the group"
    )
    return replace(measurement, estimate=auc.estimate(), threshold=least_auc)


def _finding(
    context: CheckContext,
    contrast: Contrast,
    feature: Feature,
    part: GapPart,
    auc: Auc,
    shuffled: _Shuffler,
    verdict: Verdict,
) -> Finding:
    fields, label = contrast_identity(ID, contrast, feature=feature.name), feature.label
    if not auc.rows:
        statement = f"there are too few rows to tell whether {label} reveals {contrast.who}"
        return verdict.finding(statement, **fields)
    harm = "against" if context.sign * part.value < 0 else "in favor of"
    moves = f"moves the {context.units.name} by {context.units.amount(part.value)} {harm} {contrast.who}"
    if not part.value:
        moves = f"does not move the {context.units.name} for {contrast.who}"
    telling = (
        f"{unitless(auc.value, context.spec.checks.proxy.min_auc)}, where 0.5 is a guess and 1 is certainty"
    )
    if verdict.measurement.threshold.unit == "number":
        statement = (
            f"the input {label} {moves}, but its power to tell that group from {contrast.whom} is {telling}"
        )
        return verdict.finding(statement, **fields, measure="how well it predicts the group (AUC)")
    statement = f"the input {label} {moves}, compared with {contrast.whom}"
    details = [f"On its own, {label} tells the two groups apart with a score (AUC) of {telling}."]
    if verdict.flagged:
        statement = (
            f"the input {label} tends to reveal {contrast.grouping.label}, and {moves} compared with "
            f"{contrast.whom}"
        )
        details += _after_shuffling(context, contrast, label, *shuffled(feature.name))
        fields["region"] = _where_common(context, contrast, feature, part)
    return verdict.finding(
        statement,
        **fields,
        measure="part of the gap that it carries",
        people_affected=contrast.statistics[0].rows,
        details=details,
        next_step=_NEXT_STEP,
    )


def _where_common(
    context: CheckContext, contrast: Contrast, feature: Feature, part: GapPart
) -> Region | None:
    """The values that are more common in the group than in the reference, and that push its way."""
    fit = context.ale_fits[feature.name]
    own, other = (weights / weights.sum() for weights in contrast.row_weights(context.weights))
    excess, label = (own - other) @ fit.axis.interpolation(), f"more common for {contrast.group}"
    if feature.is_categorical:
        pushes = excess.clip(min=0) * np.sign(part.value) * (fit.values - (other @ fit.at_rows()))
        marked = np.flatnonzero(pushes >= pushes.max() / 4)
        marked = marked[np.argsort(-pushes[marked], kind="stable")][:_MOST_LEVELS_MARKED]
        return Region(levels=[feature.levels[fit.axis.levels[node]] for node in marked], label=label)
    # The stretch of the axis over which the group's share gains most on the reference's.
    edges = fit.axis.edges
    lead = np.cumsum([0, *excess[: len(edges)]])
    end = int((lead - np.minimum.accumulate(lead)).argmax())
    start = int(lead[: end + 1].argmin())
    if lead[end] - lead[start] < _LEAST_EXCESS_MARKED:
        return None
    low, high = feature.shown(edges[[start, end - 1]])
    return Region(start=low, end=high, label=label)


def _shuffled(context: CheckContext, name: str) -> tuple[Sample, Floats]:
    """Outputs once each sampled row has been given the value of another, drawn at random."""
    strata = [grouping.strata() for grouping in context.scored.attributes]
    sample = PrioritySampler.stratified(context.weights, strata, _SHUFFLE_ROWS, context.spec.seed).sample()
    chances = sample.weights / sample.weights.sum()
    donors = context.random(ID, name).choice(sample.rows, len(sample.rows), p=chances)
    values = context.scored.features[name].column.take(donors).reset_index(drop=True)
    return sample, context.sweep.each(sample.rows, values.to_frame(name))


def _after_shuffling(
    context: CheckContext, contrast: Contrast, label: str, sample: Sample, outputs: Floats
) -> list[str]:
    """The sample gives only the change in each rate, so that the ratio starts from the group table's."""
    scored, rows = context.scored, sample.rows
    changes = scored.favored(outputs, rows).astype(float) - scored.favored(scored.scores[rows], rows)
    sides = contrast.row_weights(sample.weights, rows)
    before = [side.selection_rate.value for side in contrast.statistics]
    if not (before[1] and all(side.any() for side in sides)):
        return []
    moves = [np.average(changes, weights=side) for side in sides]
    own, other = np.add(before, moves).clip(0, 1)
    if not other > 1e-9:
        return []
    least = context.spec.checks.outcome_disparity.min_ratio
    return [
        f"With {label} shuffled among people, the ratio of the two groups’ favorable rates goes from "
        f"{ratio_text(before[0] / before[1], least)} to about {ratio_text(own / other, least)}."
    ]

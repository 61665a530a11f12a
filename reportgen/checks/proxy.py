"""Does a feature stand in for the attribute? It must both reveal the group and carry part of its gap."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.case import SET_IN_SPEC, Case, Check
from reportgen.checks.gaps import Carried, carried_by
from reportgen.checks.intervals import Auc, normal_p
from reportgen.checks.panels import Contrast
from reportgen.checks.predictability import single_aucs
from reportgen.checks.verdicts import Limit, Pending, Trial, Verdict, decide
from reportgen.data.features import Feature
from reportgen.data.sampling import Draw, Sample
from reportgen.intake.decision import is_favored
from reportgen.result.findings import Finding, Region
from reportgen.spec.checks import ProxySettings
from reportgen.wording import number

ID = "proxy"
_SDS = 0.1
_SHUFFLE_ROWS = 3000
_MOST_LEVELS_MARKED, _LEAST_EXCESS_MARKED = 6, 0.15
_NEXT_STEP = (
    "Ask what this input measures apart from group membership, then refit without it and compare the gap "
    "and the accuracy."
)

_Shuffler = Callable[[str], tuple[Sample, Floats]]


def run(case: Case) -> list[Finding]:
    case.require_model()
    settings, shuffled = case.spec.checks.proxy, cache(partial(_shuffled, case))
    pending: Pending = []
    for panel in case.attribute_panels:
        limit = case.output_limit(settings, settings.threshold, _SDS)
        for feature in (measured.feature for measured in case.others(panel)):
            pending += panel.reference_findings(ID, feature.name)
            if len(panel.cells) < 2:
                continue
            parts, aucs = carried_by(case, panel, feature.name), single_aucs(case, panel, feature)
            for contrast in panel.contrasts():
                part, auc = parts[contrast.code], aucs[contrast.code]
                trial = _trial(settings, limit, contrast, part, auc)
                pending.append((trial, partial(_finding, case, contrast, feature, part, auc, shuffled)))
    return decide(pending)


def _trial(settings: ProxySettings, limit: Limit, contrast: Contrast, part: Carried, auc: Auc) -> Trial:
    """A flag needs both conditions. The estimate is the part carried, unless the AUC rules a flag out."""
    size = part.estimate(np.sign(part.value) or 1)
    if size.low is not None:
        size = size.model_copy(update={"low": max(size.low, 0.0)})
    p_value = max(part.p_value, normal_p(max(auc.value - 0.5, 0), auc.error, auc.rows))
    trial = Trial(size, limit, p_value, contrast.comparisons, contrast.doubt)
    carries_little = size.high is not None and size.high <= limit.value
    if carries_little or auc.value > settings.min_auc:
        return trial
    source = settings.source or ("Default" if settings.min_auc == ProxySettings().min_auc else SET_IN_SPEC)
    return replace(
        trial,
        estimate=auc.estimate(),
        limit=Limit(settings.min_auc, "number", number(settings.min_auc), source),
    )


def _finding(
    case: Case,
    contrast: Contrast,
    feature: Feature,
    part: Carried,
    auc: Auc,
    shuffled: _Shuffler,
    verdict: Verdict,
) -> Finding:
    fields, label = contrast.subject(ID, feature.name), feature.label
    if not auc.rows:
        return verdict.finding(
            f"there are too few rows to tell whether {label} reveals {contrast.who}", **fields
        )
    harm = "against" if case.sign * part.value < 0 else "in favor of"
    moves = f"moves the {case.units.name} by {case.units.amount(part.value)} {harm} {contrast.who}"
    if not part.value:
        moves = f"does not move the {case.units.name} for {contrast.who}"
    telling = f"{auc.value:.2f}, where 0.5 is a guess and 1 is certainty"
    if verdict.trial.limit.unit == "number":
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
        details += _after_shuffling(case, contrast, label, *shuffled(feature.name))
        fields["region"] = _where_common(case, contrast, feature, part)
    return verdict.finding(
        statement,
        **fields,
        measure="part of the gap that it carries",
        people_affected=contrast.cells[0].rows,
        details=details,
        next_step=_NEXT_STEP,
    )


def _where_common(case: Case, contrast: Contrast, feature: Feature, part: Carried) -> Region | None:
    """The values that are more common in the group than in the reference, and that push its way."""
    fit = case.ale_fits[feature.name]
    own, other = (case.weights * mask / case.weights[mask].sum() for mask in contrast.masks)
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


def _shuffled(case: Case, name: str) -> tuple[Sample, Floats]:
    """Outputs once each sampled row has been given the value of another, drawn at random."""
    strata = [grouping.codes for grouping in case.subject.attributes]
    sample = Draw.stratified(case.weights, strata, _SHUFFLE_ROWS, case.spec.seed).sample()
    chances = sample.weights / sample.weights.sum()
    donors = case.random(ID, name).choice(sample.rows, len(sample.rows), p=chances)
    values = case.subject.features[name].column.take(donors).reset_index(drop=True)
    return sample, case.sweep.each(sample.rows, values.to_frame(name))


def _after_shuffling(
    case: Case, contrast: Contrast, label: str, sample: Sample, outputs: Floats
) -> list[str]:
    """The sample gives only the change in each rate, so that the ratio starts from the group table's."""
    rule, scores = case.subject.decision, case.subject.inputs.scores
    changes = is_favored(rule, outputs).astype(float) - is_favored(rule, scores[sample.rows])
    sides = [mask[sample.rows] for mask in contrast.masks]
    before = [cells.selection_rate.value for cells in contrast.cells]
    if not (before[1] and all(side.any() for side in sides)):
        return []
    own, other = np.clip(
        [
            rate + np.average(changes[side], weights=sample.weights[side])
            for rate, side in zip(before, sides, strict=True)
        ],
        0,
        1,
    )
    if not other > 1e-9:
        return []
    return [
        f"With {label} shuffled among people, the ratio of the two groups’ favorable rates goes from "
        f"{before[0] / before[1]:.2f} to about {own / other:.2f}."
    ]


CHECK = Check(ID, "Proxies", "Does an input stand in for a sensitive attribute?", run)

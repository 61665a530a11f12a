"""Does changing only the attribute change the output?"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.checks.context import CheckContext
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Verdict,
    contrast_identity,
    decide,
    identity,
    not_applicable,
    reference_finding,
)
from reportgen.effects.grids import WeightedValues
from reportgen.groups.comparisons import Contrast, GroupComparison
from reportgen.result.findings import Finding
from reportgen.stats import Mean, Share, normal_p
from reportgen.wording import capitalized, listing, percent

ID = "direct_effect"
_SDS = 0.1
_ONE_WAY = 0.1  # the most that may move the other way, for the change to be given a direction
_MOST_ROWS, _LEAST_GROUP_ROWS = 6000, 300  # for one attribute, and for each of its groups
_NEXT_STEP = "Establish whether this attribute may be used for this decision at all, and refit without it."


@dataclass(frozen=True)
class _Swap:
    """Rows of a group as they are, and with the reference's value of the attribute."""

    rows: Ints
    actual: Floats
    swapped: Floats
    weights: Floats


def run(context: CheckContext) -> list[Finding]:
    context.require_model()
    settings = context.spec.checks.direct_effect
    drafts: list[Draft | Finding] = []
    for comparison in context.attribute_comparisons:
        name = comparison.grouping.name
        if taken := _probabilities_taken(context, comparison):
            drafts.append(_unmeasured_use(comparison, taken))
            continue
        if reason := _why_not_applicable(context, comparison):
            drafts.append(not_applicable(ID, comparison, reason, feature=name))
            continue
        threshold = context.output_threshold(settings, settings.threshold, _SDS)
        drafts.append(reference_finding(ID, comparison, feature=name))
        for contrast, swap in zip(comparison.contrasts(), _swaps(context, comparison), strict=True):
            size = Mean.of(np.abs(swap.actual - swap.swapped), swap.weights)
            p_value = normal_p(size.value, size.error, size.rows)
            estimate = context.bounded(size.estimate(floor=0))
            measurement = Measurement(estimate, threshold, p_value, contrast.test_count, contrast.doubt)
            drafts.append(Draft(measurement, partial(_finding, context, contrast, swap)))
    return decide(drafts)


def _probabilities_taken(context: CheckContext, comparison: GroupComparison) -> list[str]:
    columns = context.spec.attribute_columns(comparison.grouping.name) if comparison.grouping.probable else []
    return [context.spec.label_of(name) for name in columns if name in context.scored.derivations.columns]


def _unmeasured_use(comparison: GroupComparison, taken: list[str]) -> Finding:
    """Never `not_applicable`, which would say that the model does not use the attribute."""
    grouping = comparison.grouping
    cause = (
        f"The model takes {listing(taken)}, a probability of {grouping.label}, as an input. No row has a "
        "group to change, so read that input’s own curve and its proxy finding."
    )
    about = identity(ID, grouping.parts, grouping.name)
    return Finding(**about, status="inconclusive", in_doubt=True, blind_spot=cause, summary=cause)


def _why_not_applicable(context: CheckContext, comparison: GroupComparison) -> str | None:
    label, feature = comparison.grouping.label, context.scored.features.get(comparison.grouping.name)
    if feature is None:
        return f"The model does not take {label} as an input."
    if comparison.grouping.banded and not feature.is_categorical:
        return f"The attribute {label} is a quantity, so the adverse trend check examines its direct use."
    return None


def reference_value(context: CheckContext, contrast: Contrast, times: int) -> pd.Series:
    """The attribute as the reference has it, repeated: its usual spelling, or the middle of its band."""
    feature, chosen = context.scored.features[contrast.grouping.name], contrast.masks[1]
    if np.isfinite(feature.numbers[chosen]).any():
        middle = WeightedValues.of(feature.numbers[chosen], context.weights[chosen]).median()
        return feature.values_of_numbers(np.full(times, middle))
    return feature.values_of_levels(np.full(times, np.bincount(feature.codes[chosen]).argmax()))


def _swaps(context: CheckContext, comparison: GroupComparison) -> list[_Swap]:
    """For each contrast, from one sweep."""
    contrasts, scores = list(comparison.contrasts()), context.scored.scores
    size = context.scored.rows_for_a_check(max(_MOST_ROWS // len(comparison.statistics), _LEAST_GROUP_ROWS))
    masks = (contrast.masks for contrast in contrasts)
    samples = [context.scored.draw.plain(size, np.flatnonzero(own & other.any())) for own, other in masks]
    swapped = scores.copy()
    if any(len(sample.rows) for sample in samples):
        rows = np.sort(np.concatenate([sample.rows for sample in samples]))
        setting = reference_value(context, contrasts[0], 1).to_frame(comparison.grouping.name)
        outputs = context.sweep.across(rows, setting)[:, 0]
        # A fast path may differ from the model's own answer in the last digits.
        swapped[rows] = np.where(np.abs(outputs - scores[rows]) <= 1e-6 * context.sd, scores[rows], outputs)
    return [
        _Swap(sample.rows, scores[sample.rows], swapped[sample.rows], sample.weights) for sample in samples
    ]


def _finding(context: CheckContext, contrast: Contrast, swap: _Swap, verdict: Verdict) -> Finding:
    label, rule, rows = contrast.grouping.label, context.scored.decision, contrast.statistics[0].rows
    fields = contrast_identity(ID, contrast, feature=contrast.grouping.name) | {
        "measure": "mean size of the change"
    }
    change = f"changing only {label} from {contrast.group} to {contrast.reference}"
    if not len(swap.actual):
        return verdict.finding(f"{change} could not be tried on the sampled rows", **fields)
    gains = context.sign * (swap.swapped - swap.actual)
    better, worse = (Share.of(chosen, swap.weights).value for chosen in (gains > 0, gains < 0))
    before, after = (context.scored.favored(outputs, swap.rows) for outputs in (swap.actual, swap.swapped))
    won, lost = (round(rows * flipped.mean()) for flipped in (after & ~before, before & ~after))
    gained, given_up = (np.average(side.clip(min=0), weights=swap.weights) for side in (gains, -gains))
    rise, fall = (gained, given_up) if context.sign > 0 else (given_up, gained)
    verb = "raises" if fall < _ONE_WAY * rise else "lowers" if rise < _ONE_WAY * fall else "moves"
    helped, hurt = (
        f"{percent(share)} would do {way}"
        + (f", by {context.units.amount(total / share)} on average" if share else "")
        for share, total, way in ((better, gained, "better"), (worse, given_up, "worse"))
    )
    side = "a place on the favorable side of the median" if rule.basis == "median" else "a favorable decision"
    winners, losers = (context.spec.head_count(people) if people else "nobody" for people in (won, lost))
    flips = f"{winners} would gain {side}, and {losers} would lose it."
    if (won - lost) * (better - worse) < 0:
        flips += " People near the cutoff tend to move the other way from most."
    if len(swap.actual) < rows:
        flips = f"judging by a sample, {flips}"
    return verdict.finding(
        f"{change} {verb} the {context.units.name} by "
        f"{context.units.amount(verdict.measurement.estimate.value or 0)} "
        f"on average{', up or down' if verb == 'moves' and gains.any() else ''}",
        **fields,
        people_affected=round(rows * (gains != 0).mean()),
        details=[
            f"If {contrast.who} were counted as {contrast.reference}, {helped}; {hurt}.",
            capitalized(flips),
        ],
        next_step=_NEXT_STEP,
    )

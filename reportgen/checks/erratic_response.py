"""Does the model zigzag for some people in a group?"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit

from reportgen.arrays import Floats, Ints
from reportgen.checks.context import CheckContext, points, rate_text, share_threshold
from reportgen.checks.ice_pairs import IcePair, beyond_shared_odds, bounded_log_odds, ice_pairs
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
from reportgen.effects.grids import WeightedValues
from reportgen.groups.comparisons import Contrast
from reportgen.result.findings import Finding, Region
from reportgen.stats import Share, difference
from reportgen.wording import difference_text

ID = "erratic_response"
_SDS, _USUAL_QUANTILE, _SHARE_GAP = 0.4, 0.95, 0.05
_LEAST_POINTS = 3
_CURVES_DRAWN = 8
_ABOUT_THE_SAME = 1.15
_NEXT_STEP = (
    "Look for overfitting where this group has little training data; a simpler model or a monotonic "
    "constraint usually removes it."
)


@dataclass(frozen=True)
class _Zigzags:
    columns: Ints
    reversals: Floats  # of the group's rows
    cut: float
    own: Share
    other: Share
    leveled: bool = False  # whether the reference's curves were moved to the group's levels

    @property
    def excess(self) -> float:
        return self.own.value - self.other.value


def run(context: CheckContext) -> list[Finding]:
    context.require_model()
    settings = context.spec.checks.erratic_response
    threshold = share_threshold(settings, settings.threshold, _SHARE_GAP)
    drafts: list[Draft | Finding] = []
    for comparison in context.attribute_comparisons:
        margin = context.output_threshold(settings, settings.min_reversal, _SDS).value
        for measured in context.others(comparison):
            if measured.ice is None or len(measured.ice.points) < _LEAST_POINTS:
                continue
            pair_of = ice_pairs(context, comparison, measured.feature, measured.ice)
            draft_of = partial(_draft, context, pair_of, threshold, margin)
            drafts.append(reference_draft(ID, comparison, draft_of, feature=measured.feature.name))
            drafts += map(draft_of, comparison.contrasts())
    return decide(drafts) or [
        not_applicable(ID, comparison, "No other input shown is a quantity with three or more values.")
        for comparison in context.attribute_comparisons
    ]


def _draft(
    context: CheckContext,
    pair_of: Callable[[Contrast], IcePair],
    threshold: Threshold,
    margin: float,
    contrast: Contrast,
) -> Draft:
    pair = pair_of(contrast)
    measurement, zigzags = pair.unmeasured(threshold), _zigzags(context, pair, margin)
    if zigzags:
        excess = difference(zigzags.own.estimate(), zigzags.other.estimate())
        p_value = zigzags.own.p_against(zigzags.other)
        doubt = pair.doubt
        if not doubt and len(zigzags.columns) < _LEAST_POINTS:
            doubt = f"the groups have too few values of {pair.feature.label} in common for a curve to turn"
        measurement = Measurement(excess, threshold, p_value, contrast.test_count, doubt)
    return Draft(measurement, partial(_finding, context, pair, zigzags))


def _doubling_back(curves: Floats) -> Floats:
    """How far each curve travels against its own overall direction."""
    steps = np.diff(curves, axis=1)
    return (np.abs(steps).sum(axis=1) - np.abs(steps.sum(axis=1))) / 2


def _reversals(leftovers: Floats, own_turns: Floats) -> Floats:
    """The leftovers' doubling back, as far as it is repeated or shows in the curves themselves.

    A curve that only takes a shared step early or late leaves one swing in its leftover, and is no zigzag.
    """
    total = _doubling_back(leftovers)
    rising = leftovers * np.where(leftovers[:, -1:] < leftovers[:, :1], -1, 1)
    return np.minimum(total, 2 * np.maximum(own_turns, total - _largest_fall(rising)))


def _largest_fall(curves: Floats) -> Floats:
    """From each curve's highest point so far. The loop is several times as fast as `maximum.accumulate`."""
    highest, fall = curves[:, 0], np.zeros(len(curves))
    for values in curves.T:
        highest = np.maximum(highest, values)
        fall = np.maximum(fall, highest - values)
    return fall


def _typical(curves: Floats) -> Floats:
    """Built from median steps, so that a minority of odd curves leaves no trace in it."""
    return np.cumsum([0, *np.median(np.diff(curves, axis=1), axis=0)])


def _zigzags(context: CheckContext, pair: IcePair, margin: float) -> _Zigzags | None:
    shared = np.flatnonzero(pair.overlap[: len(pair.ice.points)])
    if not (pair.is_comparable and len(shared)):
        return None
    columns = np.arange(shared[0], shared[-1] + 1)
    curves = np.vstack([pair.own.outputs, pair.other.outputs])[:, columns]
    plain = _count(context, pair, columns, curves, margin)
    if not (context.units.probability and plain.excess > 0):
        return plain
    leveled = _count(context, pair, columns, _at_the_groups_levels(pair, curves), margin)
    return replace(leveled, leveled=True) if leveled.excess < plain.excess / _ABOUT_THE_SAME else plain


def _count(context: CheckContext, pair: IcePair, columns: Ints, curves: Floats, margin: float) -> _Zigzags:
    """`curves` are the group's rows, then the reference's."""
    split = len(pair.own.rows)
    typical = _typical(curves[split:])
    # A row may follow the shared curve as it is, at a strength of its own, or in log-odds.
    shape = typical - typical.mean()
    strengths = curves @ shape / (shape @ shape or 1)
    leftovers = [curves - typical, curves - strengths[:, None] * shape]
    if context.units.probability:
        odds, evenly = bounded_log_odds(curves), np.full(len(columns), 1 / len(columns))
        leftovers.append(beyond_shared_odds(curves, odds, _typical(odds[split:]), evenly))
    own_turns = _doubling_back(curves)
    own, other = np.split(np.min([_reversals(left, own_turns) for left in leftovers], axis=0), [split])
    cut = float(WeightedValues.of(other, pair.other.weights).quantiles([_USUAL_QUANTILE])[0]) + margin
    own_share, other_share = Share.of(own > cut, pair.own.weights), Share.of(other > cut, pair.other.weights)
    return _Zigzags(columns, own, cut, own_share, other_share)


def _at_the_groups_levels(pair: IcePair, curves: Floats) -> Floats:
    """Moves each of the reference's curves, in log-odds, to the level of the same rank in the group.

    Noise that everyone has in log-odds swings a probability most near one half, and hardly at all near 0.
    """
    split = len(pair.own.rows)
    own, other = np.split(bounded_log_odds(curves), [split])
    levels, weights = other.mean(axis=1), pair.other.weights
    order = np.argsort(levels, kind="stable")
    ranks = np.empty(len(order))
    ranks[order] = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    targets = WeightedValues.of(own.mean(axis=1), pair.own.weights).quantiles(ranks)
    return np.vstack([curves[:split], expit(other + (targets - levels)[:, None])])


def _finding(context: CheckContext, pair: IcePair, zigzags: _Zigzags | None, verdict: Verdict) -> Finding:
    contrast, label = pair.contrast, pair.feature.label
    fields = contrast_identity(ID, contrast, feature=pair.feature.name)
    fields["measure"] = "excess share of people whose result zigzags"
    if zigzags is None:
        statement = f"curves of {label} cannot be compared between {contrast.who} and {contrast.whom}"
        return verdict.finding(statement, **fields)
    excess, alike = zigzags.excess, ", adjusted to the same level" if zigzags.leveled else ""
    statement = (
        f"as {label} rises, the {context.units.name} zigzags for {rate_text(zigzags.own.value)} of "
        f"{contrast.who} and {rate_text(zigzags.other.value)} of {contrast.whom}{alike}: "
        f"{difference_text(excess, points(excess), 'more', 'fewer')}"
    )
    if verdict.flagged:
        fields |= _figure(context, pair, zigzags)
    return verdict.finding(
        statement,
        **fields,
        people_affected=round(zigzags.own.value * contrast.statistics[0].rows),
        details=[
            "A person’s curve counts when it doubles back by more than "
            f"{context.units.amount(zigzags.cut)} in all."
        ],
        next_step=_NEXT_STEP,
    )


def _figure(context: CheckContext, pair: IcePair, zigzags: _Zigzags) -> dict[str, Any]:
    contrast, columns, names = pair.contrast, zigzags.columns, pair.names()
    erratic = np.flatnonzero(zigzags.reversals > zigzags.cut)
    erratic = erratic[np.argsort(zigzags.reversals[erratic], kind="stable")]
    curves, typical = pair.own.outputs[erratic][:, columns], _typical(pair.other.outputs[:, columns])
    drawn = curves[np.unique(np.linspace(0, len(curves) - 1, _CURVES_DRAWN).astype(int))]
    label = f"People in {contrast.group} whose result zigzags"
    series = [
        pair.series(label, line - line.mean(), columns, group=contrast.group, role="individual")
        for line in drawn
    ]
    label, line = f"Typical of {contrast.reference}", typical - typical.mean()
    series.append(pair.series(label, line, columns, group=contrast.reference, role="reference"))
    # The region holds the middle 80% of the unusual movement.
    movement = np.abs(np.diff(curves - typical, axis=1)).sum(axis=0).cumsum()
    first, last = np.searchsorted(movement, [0.1 * movement[-1], 0.9 * movement[-1]])
    start, end = names[columns[first]], names[columns[last + 1]]
    region = Region(start=start, end=end, label=f"zigzags for {contrast.group}")
    return {"chart": context.chart(pair.feature, series), "region": region}

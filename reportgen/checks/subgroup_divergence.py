"""Does a feature act differently for one group?"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.context import CheckContext
from reportgen.checks.direct_effect import reference_value
from reportgen.checks.ice_pairs import IcePair, beyond_shared_curves, ice_pairs
from reportgen.checks.verdicts import (
    Draft,
    Measurement,
    Threshold,
    Verdict,
    contrast_identity,
    decide,
    reference_finding,
)
from reportgen.data.features import Feature
from reportgen.effects.grids import WeightedValues
from reportgen.result.findings import Finding, Region
from reportgen.stats import (
    effective_rows,
    errors_of_means,
    from_draws,
    mean_with_margin,
    p_from_null,
    redrawn_shares,
)
from reportgen.wording import feature_value, listing

ID = "subgroup_divergence"
_SDS = 0.1
_SWAP_ROWS = 60
_MOST_LEVELS_MARKED = 3
_NEXT_STEP = "Ask whether this input should count differently for this group, and rule out overfitting."


@dataclass(frozen=True)
class _CurveGap:
    """The gap between the groups' mean curves, on whichever scale makes it smaller."""

    curves: tuple[Floats, Floats]  # each side's rows by columns, centered
    values: Floats
    size: float
    on_odds: bool


def run(context: CheckContext) -> list[Finding]:
    context.require_model()
    settings = context.spec.checks.subgroup_divergence
    drafts: list[Draft | Finding] = []
    for comparison in context.attribute_comparisons:
        threshold = context.output_threshold(settings, settings.threshold, _SDS)
        for measured in context.others(comparison):
            if measured.ice is not None:
                drafts.append(reference_finding(ID, comparison, feature=measured.feature.name))
                pair_of = ice_pairs(context, comparison, measured.feature, measured.ice)
                for pair in map(pair_of, comparison.contrasts()):
                    measurement = _measurement(context, pair, threshold)
                    drafts.append(Draft(measurement, partial(_finding, context, pair)))
    return decide(drafts)


def _curve_gap(context: CheckContext, pair: IcePair) -> _CurveGap:
    sides, focus = (pair.own, pair.other), pair.overlap / pair.overlap.sum()
    outputs = np.vstack([side.outputs for side in sides])
    scales = [outputs]
    if context.units.probability:
        scales += beyond_shared_curves(outputs, np.concatenate([side.weights for side in sides]), focus)
    gaps = []
    for scale, curves in enumerate(scales):
        own, other = np.split(curves - (curves @ focus)[:, None], [len(pair.own.rows)])
        values = np.average(own, axis=0, weights=pair.own.weights)
        values -= np.average(other, axis=0, weights=pair.other.weights)
        # Differences in the last digits of the outputs are no gap.
        values[np.abs(values) < 1e-9 * np.abs(outputs).max()] = 0
        gaps.append(_CurveGap((own, other), values, float(np.abs(values) @ focus), bool(scale)))
    return min(gaps, key=lambda gap: gap.size)


def _mean_distance(values: Floats, focus: Floats) -> Floats:
    """Each draw's mean distance from its own center, which does not depend on how curves are anchored."""
    return (focus * np.abs(values - (focus * values).sum(axis=-1, keepdims=True))).sum(axis=-1)


def _measurement(context: CheckContext, pair: IcePair, threshold: Threshold) -> Measurement:
    if not pair.is_comparable:
        return pair.unmeasured(threshold)
    gap, sides, contrast = _curve_gap(context, pair), (pair.own, pair.other), pair.contrast
    rng = context.random(
        ID, contrast.grouping.name, pair.feature.name, contrast.grouping.written(contrast.group)
    )
    errors = sum(
        errors_of_means(curves, side.weights, rng) for curves, side in zip(gap.curves, sides, strict=True)
    )
    # The rows also decide where the groups overlap.
    own, other = (redrawn_shares(side.shares, side.size, rng) * side.shares.sum() for side in sides)
    overlaps = np.minimum(own, other)
    focus = overlaps / np.maximum(overlaps.sum(axis=1, keepdims=True), 1e-300)
    estimate = from_draws(gap.size, _mean_distance(gap.values + errors, focus), floor=0)
    null = _mean_distance(np.asarray(errors), pair.overlap / pair.overlap.sum())
    p_value = p_from_null(gap.size, null, min(effective_rows(side.weights) for side in sides))
    return Measurement(estimate, threshold, p_value, contrast.test_count, pair.doubt)


def _finding(context: CheckContext, pair: IcePair, verdict: Verdict) -> Finding:
    contrast, label, size = pair.contrast, pair.feature.label, verdict.measurement.estimate.value
    fields = contrast_identity(ID, contrast, feature=pair.feature.name)
    fields["measure"] = "mean gap between the groups’ curves"
    between = f"between {contrast.who} and {contrast.whom}"
    if size is None:
        return verdict.finding(f"the effect of {label} cannot be compared {between}", **fields)
    if verdict.flagged:
        gap = _curve_gap(context, pair)
        fields |= _figure(context, pair, gap)
        fields["details"].append(_what_carries_it(context, pair, gap))
    statement = (
        f"the effect of {label} on the {context.units.name} differs by {context.units.amount(size)} "
        f"on average {between}"
    )
    people = contrast.statistics[0].rows
    return verdict.finding(statement, **fields, people_affected=people, next_step=_NEXT_STEP)


def _figure(context: CheckContext, pair: IcePair, gap: _CurveGap) -> dict[str, Any]:
    contrast, feature, names = pair.contrast, pair.feature, pair.names()
    shared = np.flatnonzero(pair.overlap)
    regular = shared if feature.is_categorical else shared[shared < len(pair.ice.points)]
    columns = regular if len(regular) else np.arange(len(pair.ice.points))
    # The figure shows the very curves that were compared, so on odds it shows what the shared curve leaves.
    (own, own_margin), (other, other_margin) = (
        mean_with_margin(curves[:, columns], side.weights)
        for curves, side in zip(gap.curves, (pair.own, pair.other), strict=True)
    )
    series = [
        pair.series(contrast.group, own, columns, own_margin, group=contrast.group),
        pair.series(
            contrast.reference, other, columns, other_margin, group=contrast.reference, role="reference"
        ),
    ]
    y_label = "Effect that the groups do not share" if gap.on_odds else ""
    # The place to point at is where the gap is wide and people are many.
    width = np.abs(gap.values) * np.sqrt(pair.overlap)
    details = _two_changes(context, pair, gap)
    label = f"differs for {contrast.group}"
    if feature.is_categorical:
        largest = np.argsort(-width, kind="stable")[:_MOST_LEVELS_MARKED]
        levels = [str(names[column]) for column in largest if width[column] >= width.max() / 2]
        region = Region(levels=levels, label=label)
        if len(levels) > 1:
            details.append(
                f"The effect differs most at {listing([_quoted(one, feature) for one in levels])}."
            )
    else:
        start, end = _stretch(gap.values[columns], pair.overlap[columns])
        region = Region(start=names[columns[start]], end=names[columns[end]], label=label)
    return {"chart": context.chart(feature, series, y_label), "region": region, "details": details}


def _two_changes(context: CheckContext, pair: IcePair, gap: _CurveGap) -> list[str]:
    """Centered curves have no level, so the difference is told as each group's change between two values."""
    contrast, feature, names, units = pair.contrast, pair.feature, pair.names(), context.units
    shared = np.flatnonzero(pair.overlap)
    widths = (gap.values * np.sqrt(pair.overlap))[shared]
    start, end = sorted(shared[[widths.argmin(), widths.argmax()]])
    own, other = (
        float(np.average(side.outputs[:, end] - side.outputs[:, start], weights=side.weights))
        for side in (pair.own, pair.other)
    )
    moves = [context.change(one) if abs(one) > 1e-6 * context.sd else "stays level" for one in (own, other)]
    details = [
        f"As {feature.label} goes from {_quoted(names[start], feature)} to {_quoted(names[end], feature)}, "
        f"the {units.name} on average {moves[0]} for {contrast.who} and {moves[1]} for {contrast.whom}."
    ]
    if gap.on_odds:
        details.append(
            "A gap in overall level alone makes one curve look different in two groups. Allowing for that, "
            f"the two changes differ by {units.amount(gap.values[end] - gap.values[start])}."
        )
    return details


def _quoted(value: float | str, feature: Feature) -> str:
    return f"“{value}”" if value in feature.levels else feature_value(value, feature.options.unit)


def _stretch(values: Floats, overlap: Floats) -> tuple[int, int]:
    """The points that hold the middle 90% of the gap, measured from its most usual level. Never one point."""
    weights = np.sqrt(overlap) + 1e-12
    held = (np.abs(values - WeightedValues.of(values, weights).median()) * weights).cumsum()
    start, end = map(int, np.searchsorted(held, [0.05 * held[-1], 0.95 * held[-1]]))
    return (start, end) if start < end else (max(start - 1, 0), min(end + 1, len(values) - 1))


def _what_carries_it(context: CheckContext, pair: IcePair, gap: _CurveGap) -> str:
    """Gives some of the group's rows the reference's value of the attribute, to see how their curves move."""
    contrast, label = pair.contrast, pair.contrast.grouping.label
    if contrast.grouping.name not in context.measured:
        return f"The model does not use {label}, so other inputs that go with it carry the difference."
    chosen = np.isin(pair.own.rows, context.scored.draw.plain(_SWAP_ROWS, pair.own.rows).rows)
    own = pair.own.where(chosen)
    settings = pair.settings().to_frame(pair.feature.name)
    settings[contrast.grouping.name] = reference_value(context, contrast, len(settings))
    swapped = replace(own, outputs=context.sweep.across(own.rows, settings), shares=pair.other.shares)
    moved = _curve_gap(context, replace(pair, own=own, other=swapped)).values
    part = (moved * gap.values) @ pair.overlap / (gap.values**2 @ pair.overlap)
    if part > 2 / 3:
        return (
            f"The input {label} itself carries most of this: changing it alone removes most of the "
            "difference."
        )
    if part < 1 / 3:
        return (
            f"Other inputs that go with {label} carry most of this: changing {label} alone leaves most of it."
        )
    return f"Both {label} itself and other inputs that go with it carry the difference."

"""The stored curves of one feature, each with its band."""

from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.data.groups import Grouping
from reportgen.effects.ale import AleFit, LocalEffects
from reportgen.effects.scale import Scale
from reportgen.effects.traces import Traces, pooled_name
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Curve, Value
from reportgen.result.effects import Derivative, GroupCurves, SpecialPoint
from reportgen.stats import curve, estimate, mean_with_margin, spread

FEWEST_ROWS_FOR_CURVES = 30


def mean_curve(x: list[Value], matrix: Floats, weights: Floats) -> Curve:
    return curve(x, *mean_with_margin(matrix, weights))


def pdp_curve(traces: Traces, scale: Scale, among: Mask | slice = slice(None)) -> Curve:
    mean, margin = mean_with_margin(traces.matrix[among], traces.sample.weights[among])
    bounds = (0, 1) if scale.units.probability and not scale.is_logit else (-np.inf, np.inf)
    low, high = ((mean + sign * margin).clip(*bounds).tolist() for sign in (-1, 1))
    return Curve(x=traces.x, y=mean.tolist(), low=low, high=high)


def derivative(traces: Traces) -> Derivative | None:
    if traces.feature.is_categorical:
        return None
    points, weights = traces.ice.points, traces.sample.weights
    slopes = np.diff(traces.matrix, axis=1) / np.diff(points)
    return Derivative(
        mean=mean_curve(traces.feature.shown((points[1:] + points[:-1]) / 2), slopes, weights),
        spread=spread(slopes, weights).tolist(),
        lines=slopes[traces.lines].tolist(),
    )


def ale_places(traces: Traces, fit: AleFit) -> tuple[list[Value], Floats]:
    """The curve's `x`, and for each place the mix of nodes that it shows."""
    axis, feature = fit.axis, traces.feature
    if not feature.is_categorical:
        return feature.shown(axis.edges), np.eye(len(axis.edges), axis.node_count)
    shown = np.isin(axis.levels, traces.ice.levels)
    x: list[Value] = [feature.levels[level] for level in axis.levels[shown]]
    mixes = (np.flatnonzero(shown)[:, None] == np.arange(axis.node_count)).astype(float)
    if not shown.all():
        pooled = fit.node_shares * ~shown
        x.append(pooled_name(traces.ice) or "")
        mixes = np.vstack([mixes, pooled / (pooled.sum() or 1)])
    return x, mixes


def ale_curve(traces: Traces, fit: AleFit, shift: float = 0.0, only_at_rows: bool = False) -> Curve:
    x, mixes = ale_places(traces, fit)
    values = mixes @ fit.values + shift
    if only_at_rows:
        values[mixes @ fit.node_shares == 0] = np.nan
    return curve(x, values, fit.margins(mixes))


def special_points(scored: ScoredData, traces: Traces, fit: AleFit, scale: Scale) -> list[SpecialPoint]:
    feature, weights = traces.feature, scored.dataset.weights
    if feature.is_categorical or not feature.levels:
        return []
    means, margins = mean_with_margin(scale.link(traces.ice.special), traces.sample.weights)
    effects, effect_margins = (values[len(fit.axis.edges) :] for values in (fit.values, fit.margins()))
    return [
        SpecialPoint(
            label=label,
            rows=int(np.count_nonzero(feature.codes == code)),
            share=float(weights[feature.codes == code].sum() / weights.sum()),
            pdp=estimate(means[code], margins[code]),
            ale=estimate(effects[code], effect_margins[code]),
        )
        for code, label in enumerate(feature.levels)
    ]


def group_curves(scored: ScoredData, traces: Traces, local: LocalEffects, scale: Scale) -> list[GroupCurves]:
    """A feature is not split by its own groups, each of which would cover only its own part of the axis."""
    curves = []
    for grouping, code in groups_with_curves(scored, traces):
        if grouping.name == traces.feature.name:
            continue
        members = grouping.codes == code
        has_steps = members[local.rows].any()
        own = ale_curve(traces, local.fit(scale.link, members), only_at_rows=True) if has_steps else None
        pdp = pdp_curve(traces, scale, members[traces.sample.rows])
        curves.append(GroupCurves(attribute=grouping.name, group=grouping.groups[code], pdp=pdp, ale=own))
    return curves


def groups_with_curves(scored: ScoredData, traces: Traces) -> Iterator[tuple[Grouping, int]]:
    for grouping in scored.attributes:
        sampled = np.bincount(grouping.codes[traces.sample.rows] + 1, minlength=len(grouping.groups) + 1)[1:]
        yield from ((grouping, int(code)) for code in np.flatnonzero(sampled >= FEWEST_ROWS_FOR_CURVES))

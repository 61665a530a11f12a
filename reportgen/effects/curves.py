"""What is stored for drawing one feature: its curves with their bands, and where its data lies."""

import math
from collections.abc import Iterator

import numpy as np

from reportgen.arrays import Floats, Mask
from reportgen.data.features import REGULAR, Feature
from reportgen.data.groups import Grouping
from reportgen.data.loads import row_weights
from reportgen.effects.ale import AleFit, LocalEffects
from reportgen.effects.grids import WeightedValues
from reportgen.effects.ice import IceCurves, pooled_name
from reportgen.effects.scale import CurveScale
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Curve, Value
from reportgen.result.effects import Derivative, Distribution, GroupCurves, SpecialPoint
from reportgen.stats import MIN_ROWS, curve, effective_rows, estimate, mean_with_margin, spread

_BINS = 30


def mean_curve(x: list[Value], matrix: Floats, weights: Floats) -> Curve:
    return curve(x, *mean_with_margin(matrix, weights))


def pdp_curve(ice: IceCurves, scale: CurveScale, among: Mask | slice = slice(None)) -> Curve:
    return _mean_output(ice.x, ice.matrix[among], ice.sample.weights[among], scale)


def _mean_output(x: list[Value], outputs: Floats, weights: Floats, scale: CurveScale) -> Curve:
    mean, margin = mean_with_margin(outputs, weights)
    bounds = (0, 1) if scale.units.probability and not scale.is_logit else (-np.inf, np.inf)
    low, high = ((mean + sign * margin).clip(*bounds).tolist() for sign in (-1, 1))
    return Curve(x=x, y=mean.clip(*bounds).tolist(), low=low, high=high)


def derivative(ice: IceCurves) -> Derivative | None:
    if ice.feature.is_categorical:
        return None
    points, weights = ice.raw.points, ice.sample.weights
    slopes = np.diff(ice.matrix, axis=1) / np.diff(points)
    return Derivative(
        mean=mean_curve(ice.feature.shown((points[1:] + points[:-1]) / 2), slopes, weights),
        spread=spread(slopes, weights).tolist(),
        lines=slopes[ice.lines].tolist(),
    )


def ale_places(ice: IceCurves, fit: AleFit) -> tuple[list[Value], Floats]:
    """The curve's `x`, and for each place the mix of nodes that it shows."""
    axis, feature = fit.axis, ice.feature
    if not feature.is_categorical:
        return feature.shown(axis.edges), np.eye(len(axis.edges), axis.node_count)
    shown = np.isin(axis.levels, ice.raw.levels)
    x: list[Value] = [feature.levels[level] for level in axis.levels[shown]]
    mixes = (np.flatnonzero(shown)[:, None] == np.arange(axis.node_count)).astype(float)
    if not shown.all():
        pooled = fit.node_shares * ~shown
        x.append(pooled_name(ice.raw) or "")
        mixes = np.vstack([mixes, pooled / (pooled.sum() or 1)])
    return x, mixes


def ale_curve(ice: IceCurves, fit: AleFit, shift: float = 0.0, only_at_rows: bool = False) -> Curve:
    x, mixes = ale_places(ice, fit)
    values = mixes @ fit.values + shift
    if only_at_rows:
        values[mixes @ fit.node_shares == 0] = np.nan
    return curve(x, values, fit.margins(mixes))


def special_points(scored: ScoredData, ice: IceCurves, fit: AleFit, scale: CurveScale) -> list[SpecialPoint]:
    feature, weights = ice.feature, scored.dataset.weights
    if feature.is_categorical or not feature.levels:
        return []
    means, margins = mean_with_margin(scale.link(ice.raw.special), ice.sample.weights)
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


def group_curves(
    scored: ScoredData, ice: IceCurves, local: LocalEffects, scale: CurveScale
) -> list[GroupCurves]:
    """A feature is not split by its own groups, each of which would cover only its own part of the axis."""
    curves: list[GroupCurves] = []
    for grouping in (one for one in scored.attributes if one.name != ice.feature.name):
        if grouping.probable:
            curves += _probable_curves(grouping, ice, local, scale)
            continue
        for code in np.flatnonzero(grouping.take(ice.sample.rows).sizes() >= MIN_ROWS).tolist():
            members = grouping.members(code)
            has_steps = members[local.rows].any()
            own = ale_curve(ice, local.fit(scale.link, members), only_at_rows=True) if has_steps else None
            pdp = pdp_curve(ice, scale, members[ice.sample.rows])
            curves.append(GroupCurves(attribute=grouping.name, group=grouping.groups[code], pdp=pdp, ale=own))
    return curves


def _probable_curves(
    grouping: Grouping, ice: IceCurves, local: LocalEffects, scale: CurveScale
) -> Iterator[GroupCurves]:
    """ALE is only weighted: a bin has too few rows for a regression."""
    sampled = grouping.take(ice.sample.rows)
    weighted = row_weights(sampled, ice.sample.weights, "weighted")[0]
    regression, determined = row_weights(sampled, ice.sample.weights, "regression")
    for code in np.flatnonzero(sampled.sizes() >= MIN_ROWS).tolist():
        chances = grouping.membership()[:, [code]].toarray().ravel()
        has_steps = chances[local.rows].any()
        is_estimable = determined[code] and effective_rows(regression[:, code]) >= MIN_ROWS
        yield GroupCurves(
            attribute=grouping.name,
            group=grouping.groups[code],
            pdp=_mean_output(ice.x, ice.matrix, weighted[:, code], scale),
            ale=ale_curve(ice, local.fit(scale.link, chances), only_at_rows=True) if has_steps else None,
            pdp_regression=_mean_output(ice.x, ice.matrix, regression[:, code], scale)
            if is_estimable
            else None,
        )


def distribution(ice: IceCurves, weights: Floats) -> Distribution:
    feature, shares = ice.feature, weights / weights.sum()
    if feature.is_categorical:
        rows = np.bincount(feature.codes)[ice.raw.levels[ice.order]].tolist()
        if ice.raw.pooled:
            rows.append(len(weights) - sum(rows))
        return Distribution(levels=list(map(str, ice.x)), rows=rows, share=ice.shares.tolist())
    regular = feature.codes == REGULAR
    observed = WeightedValues.of(feature.numbers, weights)
    edges, view = _histogram_edges(observed), drawn_range(feature, observed)
    bins = (np.searchsorted(edges, feature.numbers[regular], "right") - 1).clip(0, len(edges) - 2)
    low, high = feature.shown(view)
    return Distribution(
        edges=feature.shown(edges),
        rows=np.bincount(bins, minlength=len(edges) - 1).tolist(),
        share=np.bincount(bins, shares[regular], len(edges) - 1).tolist(),
        view=(low, high) if view[0] > observed.values[0] or view[1] < observed.values[-1] else None,
    )


def drawn_range(feature: Feature, observed: WeightedValues) -> tuple[float, float]:
    """The range without outliers. Points that the spec asks for are never cut off."""
    if feature.options.grid or feature.options.ale_edges:
        return -math.inf, math.inf
    return observed.bulk()


def _histogram_edges(observed: WeightedValues) -> Floats:
    values = observed.values
    low, high = observed.bulk()
    step = float(np.diff(values).min())
    steps = (high - low) / step
    inside = (values[(values >= low) & (values <= high)] - low) / step
    if steps < 100 * _BINS and np.allclose(inside, np.round(inside), rtol=0, atol=1e-6):
        # Values on a lattice, such as whole years: bins of unequal counts of values would show false peaks.
        width = math.ceil((round(steps) + 1) / _BINS)
        edges = low + step * (np.arange(0, round(steps) + width + 1, width) - 0.5)
    else:
        edges = np.linspace(low, high, _BINS + 1)
    return np.unique([min(values[0], edges[0]), *edges, max(values[-1], edges[-1])])

"""For each kind of flag about the model, the part of the output that it is about."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Mask
from reportgen.checks.direct_effect import reference_value
from reportgen.checks.support.outcome_rows import OutcomeRows, Pattern
from reportgen.data.features import Feature
from reportgen.groups.comparisons import Contrast, GroupComparison
from reportgen.result.base import Value
from reportgen.result.findings import Finding, Region

_MOST_CURVES = 3000
_ONE_WAY = 0.8  # the mean change, as a share of the mean size of the changes
_LARGE_SHIFT = 1.5  # the mean change, as a multiple of the flag's threshold


def pattern_of(sample: OutcomeRows, flag: Finding) -> Pattern | None:
    """None where the sampled rows cannot show it."""
    if needs_recorded_groups(sample, flag):
        return None
    return sample.context.once(("pattern", flag.id), lambda: _PATTERNS[flag.check](sample, flag))


def needs_recorded_groups(sample: OutcomeRows, flag: Finding) -> bool:
    """Whether the flag's groups are only probabilities, which leave nothing to compare within."""
    return flag.attribute in sample.context.spec.probable_attributes


def _comparison(sample: OutcomeRows, flag: Finding) -> GroupComparison:
    return next(one for one in sample.context.comparisons if one.grouping.name == flag.attribute)


def _contrast(sample: OutcomeRows, flag: Finding) -> Contrast:
    comparison = _comparison(sample, flag)
    own, other = (comparison.grouping.groups.index(name or "") for name in (flag.group, flag.reference))
    return Contrast(comparison, own).against(other)


def _sides(sample: OutcomeRows, flag: Finding) -> tuple[Mask, Mask]:
    own, other = _contrast(sample, flag).masks
    return own[sample.rows], other[sample.rows]


def _from_the_middle(own: Mask, other: Mask) -> Floats:
    """One apart between the two sides, zero on average, and zero for everyone else."""
    return (own - own.sum() / max((own | other).sum(), 1)) * (own | other)


def _feature(sample: OutcomeRows, flag: Finding) -> Feature:
    return sample.context.scored.features[flag.feature or ""]


def _curve_at_rows(sample: OutcomeRows, feature: Feature, x: list[Value], y: Floats) -> Floats:
    """NaN for a row with a level or a special value that the curve lacks."""
    if feature.is_categorical:
        by_level = pd.Series(y, x).groupby(level=0).mean().reindex(feature.levels)
        return by_level.to_numpy()[feature.codes[sample.rows]]
    return np.interp(feature.numbers[sample.rows], list(map(feature.number_of, x)), y)


def _direct_use(sample: OutcomeRows, flag: Finding) -> Pattern:
    """The change from the reference's value to the group's, for the people of both."""
    context, contrast, (own, other) = sample.context, _contrast(sample, flag), _sides(sample, flag)
    changes = np.zeros(len(sample.rows))
    for side, toward, sign in ((own, contrast, 1), (other, contrast.against(contrast.code), -1)):
        if side.any():
            setting = reference_value(context, toward, 1).to_frame(contrast.grouping.name)
            swapped = context.sweep.across(sample.rows[side], setting)[:, 0]
            changes[side] = sign * (sample.outputs[side] - swapped)
    weighted = (sample.weights * changes)[own]
    net, gross = abs(weighted.sum()), np.abs(weighted).sum()
    # Wide scatter can hide a penalty, which then still shows in the size of the mean change.
    is_steady = bool(net >= _ONE_WAY * gross or net * (flag.multiple or 0) >= _LARGE_SHIFT * gross)
    sides, mean = _from_the_middle(own, other), weighted.sum() / (sample.weights @ own or 1)
    return Pattern(changes * sides, own | other, is_steady=is_steady, mean_change=mean * sides)


def _proxy(sample: OutcomeRows, flag: Finding) -> Pattern:
    """The input's part of the output, within groups."""
    part, grouping = sample.part_of(flag.feature or ""), _comparison(sample, flag).grouping.take(sample.rows)
    groups = list(grouping.membership().toarray().T)
    rest = sample.rest(part)
    return Pattern(part, grouping.known(), [*groups, *(group * rest for group in groups)], is_steady=True)


def _trend(sample: OutcomeRows, flag: Finding) -> Pattern | None:
    """The flagged stretch of the curve, level on either side: the rest may be real where this is not."""
    if not (flag.chart and flag.region):
        return None
    feature, curve = _feature(sample, flag), flag.chart.series[0].curve
    heights, (first, last) = np.array(curve.y, dtype=float), _stretch(feature, curve.x, flag.region)
    if flag.question == "protected_range":
        first = int((sample.context.sign * heights[: first + 1]).argmax())
    values = _curve_at_rows(sample, feature, curve.x, heights[np.arange(len(heights)).clip(first, last)])
    among = ~np.isnan(values)
    if flag.attribute:
        among &= _comparison(sample, flag).grouping.known()[sample.rows]
    return Pattern(np.nan_to_num(values), among, is_steady=True)


def _stretch(feature: Feature, x: list[Value], region: Region) -> tuple[int, int]:
    """The nodes of a curve that enclose a region."""
    if region.start is None or region.end is None:
        return x.index(region.levels[0]), x.index(region.levels[-1])
    nodes = np.array(list(map(feature.number_of, x)))
    first = np.searchsorted(nodes, feature.number_of(region.start), side="right") - 1
    return max(int(first), 0), min(int(np.searchsorted(nodes, feature.number_of(region.end))), len(x) - 1)


def _different_effect(sample: OutcomeRows, flag: Finding) -> Pattern | None:
    """The gap between the two curves. Neither a gap in level nor the shared effect counts for it."""
    if not flag.chart:
        return None
    (own, other), (first, second) = _sides(sample, flag), (series.curve for series in flag.chart.series)
    heights = np.array(first.y, dtype=float) - np.array(second.y, dtype=float)
    gaps = _curve_at_rows(sample, _feature(sample, flag), first.x, heights)
    among, gaps = (own | other) & ~np.isnan(gaps), np.nan_to_num(gaps)
    return Pattern(gaps * _from_the_middle(own, other), among, [own.astype(float), gaps])


def _zigzag(sample: OutcomeRows, flag: Finding) -> Pattern | None:
    """How far each person of the group lies from a smooth version of their own curve."""
    feature, ice = _feature(sample, flag), sample.context.measured[flag.feature or ""].ice
    among = _sides(sample, flag)[0] & np.isfinite(feature.numbers[sample.rows])
    among[np.flatnonzero(among)[_MOST_CURVES:]] = False
    if ice is None or not among.any():
        return None
    rows, places = sample.rows[among], np.arange(len(ice.points))
    curves = sample.context.sweep.across(rows, feature.values_of_numbers(ice.points).to_frame(feature.name))
    smooth = np.column_stack([np.median(ice.matrix, axis=0), np.vander(places / len(places), 3)])
    wiggles = curves - curves @ smooth @ np.linalg.pinv(smooth)
    values = np.zeros(len(sample.rows))
    values[among] = [np.interp(x, ice.points, y) for x, y in zip(feature.numbers[rows], wiggles, strict=True)]
    return Pattern(values, among, [sample.main_effects[feature.name]])


_PATTERNS: dict[str, Callable[[OutcomeRows, Finding], Pattern | None]] = {
    "adverse_trend": _trend,
    "subgroup_divergence": _different_effect,
    "erratic_response": _zigzag,
    "direct_effect": _direct_use,
    "proxy": _proxy,
}

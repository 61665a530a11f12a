"""A feature's curves in plain words: the shape of its ALE, and what makes its ICE curves differ."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.ale import AleFit
from reportgen.effects.curves import ale_places, mean_curve
from reportgen.effects.ice import IceCurves
from reportgen.effects.scale import CurveScale
from reportgen.effects.steps import Step
from reportgen.result.effects import IceSplit
from reportgen.stats import MIN_ROWS
from reportgen.wording import count, feature_value, level_name, listing, percent

_NEGLIGIBLE = 0.03  # of the output's standard deviation
_TURN = 0.2  # of the curve's range: smaller reversals are not mentioned
_ONE_STEP = 0.7  # of the curve's range
_SETTLED = 0.08  # of the curve's range
_WORTH_EXPLAINING = 0.03  # heterogeneity, in standard deviations of the output
_LEAST_EXPLAINED = 0.1
_SMALLEST_SIDE = 0.05
_FEWEST_ROWS = 10
_COMPONENTS = 3
_MOST_LEVELS = 50  # with more, some division of the levels fits any curves

StepFinder = Callable[[float, float], Step]


def curve_summary(
    ice: IceCurves,
    fit: AleFit,
    scale: CurveScale,
    view: tuple[float, float] | None,
    find_step: StepFinder | None = None,
) -> str:
    """The ALE curve's shape, peak and size. `view` is the drawn range of a numeric feature."""
    feature, output = ice.feature, f"the {scale.units.name}"
    whole = float(np.ptp(fit.values))
    if max(whole, np.ptp(ice.matrix, axis=1).max()) <= scale.rounding_noise:
        return f"Changing {feature.label} changes nothing in {output}."
    if whole <= _NEGLIGIBLE * scale.sd:
        how = f"by {scale.amount(whole)} at most" if whole > scale.rounding_noise else "not at all"
        return f"On average, {feature.label} hardly matters: it moves {output} {how}."
    if view is None:
        return _levels_summary(ice, fit, scale)
    edges = fit.axis.edges
    x = np.unique(edges.clip(*view))
    y = np.interp(x, edges, fit.values[: len(edges)])
    opening = "Among otherwise similar rows"
    if x[0] > edges[0] or x[-1] < edges[-1]:
        opening += ", and outliers aside"
    if np.ptp(y) <= _NEGLIGIBLE * scale.sd:
        return (
            f"{opening}, {output} hardly moves with {feature.label}. "
            f"Missing, special or outlying values move it by up to {scale.amount(whole)}."
        )
    at = _value_texts(feature, x)
    return (
        f"{opening}, {output} {_shape(feature, x, y, find_step)}. It is highest where {feature.label} is "
        f"{_where(y, at)} and lowest where it is {_where(-y, at)}, {_span(y, scale)}."
    )


def _value_texts(feature: Feature, x: Floats) -> list[str]:
    return [feature_value(value, feature.options.unit) for value in feature.shown(x)]


def _levels_summary(ice: IceCurves, fit: AleFit, scale: CurveScale) -> str:
    x, mixes = ale_places(ice, fit)
    y = mixes @ fit.values
    rows = dict(zip(ice.feature.levels, np.bincount(ice.feature.codes), strict=True))
    common = [index for index, level in enumerate(x) if rows.get(str(level), 0) >= MIN_ROWS]
    among = ", and of the levels shown" if ice.raw.pooled else ""
    if len(common) > 1 and _NEGLIGIBLE * scale.sd < np.ptp(y[common]) < np.ptp(y):
        x, y, among = [x[index] for index in common], y[common], ", and rare levels aside"
    highest, lowest = (level_name(str(x[index])) for index in (y.argmax(), y.argmin()))
    return (
        f"Among otherwise similar rows{among}, the {scale.units.name} is highest where "
        f"{ice.feature.label} is {highest} and lowest where it is {lowest}, {_span(y, scale)}."
    )


def _span(y: Floats, scale: CurveScale) -> str:
    """Each ALE step is measured on different rows, so steps in a probability can add up to more than 1."""
    span = float(np.ptp(y))
    if scale.units.probability and not scale.is_logit and span > 1:
        return "and the steps between add up to more than the whole scale"
    return f"a difference of {scale.amount(span)}"


def _shape(feature: Feature, x: Floats, y: Floats, find_step: StepFinder | None) -> str:
    label, at, turns = feature.label, _value_texts(feature, x), _turning_points(y)
    first, second = ("rises", "falls") if y[turns[1]] > y[turns[0]] else ("falls", "rises")
    if len(turns) == 3:
        return f"{first} with {label} up to {at[turns[1]]}, and then {second}"
    if len(turns) > 3:
        return f"goes up and down with {label}"
    steps = np.abs(np.diff(y))
    steepest = int(steps.argmax())
    narrow = x[steepest + 1] - x[steepest] < np.ptp(x) / 4
    if steps[steepest] >= _ONE_STEP * np.ptp(y) and narrow:
        step = find_step and find_step(x[steepest], x[steepest + 1])
        if step and step.share * steps[steepest] > np.ptp(y) / 2:
            (place,) = _value_texts(feature, np.array([step.at]))
            return f"{first} with {label}, mostly in one step at {place}"
        return f"{first} with {label}, mostly between {at[steepest]} and {at[steepest + 1]}"
    settled = int(np.flatnonzero(np.abs(y - y[-1]) > _SETTLED * np.ptp(y))[-1]) + 1
    if x[-1] - x[settled] > np.ptp(x) / 3:
        return f"{first} with {label}, and levels off from {at[settled]}"
    return f"{first} with {label}"


def _turning_points(y: Floats) -> list[int]:
    """Where each leg of the curve starts and ends, ignoring small reversals."""
    least = _TURN * np.ptp(y)
    moved = int(np.argmax(np.maximum.accumulate(y) - np.minimum.accumulate(y) > least))
    direction = np.sign(y[moved] - y[moved - 1])
    turns = [int(np.argmin(direction * y[:moved])), moved]
    for index in range(moved + 1, len(y)):
        onward = direction * (y[index] - y[turns[-1]])
        if onward > 0:
            turns[-1] = index
        elif onward < -least:
            turns.append(index)
            direction = -direction
    return turns


def _where(y: Floats, at: list[str]) -> str:
    """The peak, or the plateau around it."""
    level = y >= y.max() - 1e-9 * np.ptp(y)
    start = end = int(level.argmax())
    while end + 1 < len(y) and level[end + 1]:
        end += 1
    return at[start] if start == end else f"{at[start]} to {at[end]}"


@dataclass(frozen=True)
class _SplitCandidate:
    gain: float
    feature: Feature
    side: Mask
    is_threshold: bool


class SplitFinder:
    """Finds the split on another feature that explains most of the difference between ICE curves."""

    def __init__(self, features: Mapping[str, Feature], rows: Ints) -> None:
        self._features = [features[name] for name in sorted(features) if not features[name].is_constant]
        self._rows = rows
        # Each row's rank among the distinct quantities, with special values last.
        self._ranks = {
            feature.name: np.unique(feature.numbers[rows], return_inverse=True)[1]
            for feature in self._features
            if not feature.is_categorical
        }

    def split(self, ice: IceCurves, scale: CurveScale) -> IceSplit | None:
        if ice.heterogeneity <= max(_WORTH_EXPLAINING * scale.sd, scale.rounding_noise):
            return None
        weights = ice.sample.weights / ice.sample.weights.sum()
        departures = (ice.shapes - weights @ ice.shapes) * np.sqrt(ice.shares)
        axes = np.linalg.eigh(departures.T @ (departures * weights[:, None]))[1][:, ::-1]
        cuts = self._cuts(ice.feature, departures @ axes[:, :_COMPONENTS], weights)
        best = max(cuts, key=lambda cut: round(cut.gain / ice.heterogeneity**2, 9), default=None)
        if best is None:
            return None
        share = weights @ best.side
        between = np.sum(((weights * best.side) @ departures) ** 2) / (share * (1 - share))
        explained = min(1.0, float(between / ice.heterogeneity**2))
        return self._described(ice, best, explained, scale) if explained >= _LEAST_EXPLAINED else None

    def _cuts(self, own: Feature, patterns: Floats, weights: Floats) -> Iterator[_SplitCandidate]:
        for feature in self._features:
            codes, orderings = feature.codes[self._rows] + 1, []
            if not feature.is_categorical:
                orderings.append((self._ranks[feature.name], True))
            if 0 < len(feature.levels) <= _MOST_LEVELS:
                level_weights = np.bincount(codes, weights).clip(1e-300)
                means = np.bincount(codes, weights * patterns[:, 0]) / level_weights
                orderings.append((np.argsort(np.argsort(means, kind="stable"))[codes], False))
            for ranks, is_threshold in orderings if feature.name != own.name else ():
                gain, last = _best_prefix(ranks, patterns, weights)
                if gain > 0:
                    yield _SplitCandidate(gain, feature, ranks <= last, is_threshold)

    def _described(
        self, ice: IceCurves, cut: _SplitCandidate, explained: float, scale: CurveScale
    ) -> IceSplit:
        side, conditions = self._conditions(cut)
        centered, weights, label = ice.centered, ice.sample.weights, cut.feature.label
        first, second = (mean_curve(ice.x, centered[rows], weights[rows]) for rows in (side, ~side))
        one, other = np.array(first.y, float), np.array(second.y, float)
        start, end = ice.contrast(one - other)
        return IceSplit(
            feature=cut.feature.name,
            explained=explained,
            labels=(f"{label}: {conditions[0]}", f"{label}: {conditions[1]}"),
            curves=(first, second),
            text=f"Rows’ curves differ most by {label}, which explains {percent(round(explained, 9))} of the "
            f"differences: {ice.range_text(start, end)}, the output {scale.move(one[end] - one[start])} "
            f"where {label} is {conditions[0]}, and {scale.move(other[end] - other[start])} elsewhere.",
        )

    def _conditions(self, cut: _SplitCandidate) -> tuple[Mask, tuple[str, str]]:
        """The side that is easier to name, and what holds on it and on the other."""
        feature, codes = cut.feature, cut.feature.codes[self._rows]
        if cut.is_threshold:
            (last,) = feature.shown([feature.numbers[self._rows][cut.side].max()])
            limit = feature_value(last, feature.options.unit)
            beyond = f"{'after' if feature.kind == 'date' else 'over'} {limit}"
            return cut.side, (f"up to {limit}", listing([beyond, *feature.levels], "or"))
        sides = (cut.side, ~cut.side)
        side = min(sides, key=lambda rows: (REGULAR in codes[rows], len(set(codes[rows])), codes[rows].min()))
        names = [_level_names(feature, codes[rows]) for rows in (side, ~side)]
        if len(names[0]) > 3:
            names[0][2:] = [f"one of {count(len(names[0]) - 2, 'other')}"]
        return side, (listing(names[0], "or"), names[1][0] if len(names[1]) == 1 else "anything else")


def _level_names(feature: Feature, codes: Ints) -> list[str]:
    """Most common first."""
    present, rows = np.unique(codes, return_counts=True)
    ranked = present[np.argsort(-rows, kind="stable")]
    return ["anything else" if code == REGULAR else level_name(feature.levels[code]) for code in ranked]


def _best_prefix(ranks: Ints, patterns: Floats, weights: Floats) -> tuple[float, int]:
    """The variance between the two sides of the best cut, and the last rank on its lower side."""
    share, rows = np.bincount(ranks, weights).cumsum(), np.bincount(ranks).cumsum()
    allowed = np.minimum(share, 1 - share) >= _SMALLEST_SIDE
    allowed &= np.minimum(rows, len(ranks) - rows) >= _FEWEST_ROWS
    squares = sum(np.bincount(ranks, weights * pattern).cumsum() ** 2 for pattern in patterns.T)
    gains = np.where(allowed, squares / np.where(allowed, share * (1 - share), 1), 0)
    return float(gains.max()), int(gains.argmax())

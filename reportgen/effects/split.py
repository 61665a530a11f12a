"""The one split on another feature that explains most of the difference between ICE curves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.curves import mean_curve
from reportgen.effects.scale import Scale
from reportgen.effects.traces import Traces
from reportgen.result.effects import IceSplit
from reportgen.wording import count, feature_value, level_name, listing, percent

_WORTH_EXPLAINING = 0.03  # heterogeneity, in standard deviations of the output
_LEAST_EXPLAINED = 0.1
_SMALLEST_SIDE = 0.05
_FEWEST_ROWS = 10
_COMPONENTS = 3
_MOST_LEVELS = 50  # with more, some division of the levels fits any curves


@dataclass(frozen=True)
class _Cut:
    gain: float
    feature: Feature
    side: Mask
    is_threshold: bool


class Splitter:
    """For the curves of one sample of rows."""

    def __init__(self, features: Mapping[str, Feature], rows: Ints) -> None:
        self._features = [features[name] for name in sorted(features) if not features[name].is_constant]
        self._rows = rows
        # Each row's rank among the distinct quantities, with special values last.
        self._ranks = {
            feature.name: np.unique(feature.numbers[rows], return_inverse=True)[1]
            for feature in self._features
            if not feature.is_categorical
        }

    def split(self, traces: Traces, scale: Scale) -> IceSplit | None:
        if traces.heterogeneity <= max(_WORTH_EXPLAINING * scale.sd, scale.rounding_noise):
            return None
        weights = traces.sample.weights / traces.sample.weights.sum()
        departures = (traces.shapes - weights @ traces.shapes) * np.sqrt(traces.shares)
        axes = np.linalg.eigh(departures.T @ (departures * weights[:, None]))[1][:, ::-1]
        cuts = self._cuts(traces.feature, departures @ axes[:, :_COMPONENTS], weights)
        best = max(cuts, key=lambda cut: round(cut.gain / traces.heterogeneity**2, 9), default=None)
        if best is None:
            return None
        share = weights @ best.side
        between = np.sum(((weights * best.side) @ departures) ** 2) / (share * (1 - share))
        explained = min(1.0, float(between / traces.heterogeneity**2))
        return self._described(traces, best, explained, scale) if explained >= _LEAST_EXPLAINED else None

    def _cuts(self, own: Feature, patterns: Floats, weights: Floats) -> Iterator[_Cut]:
        for feature in self._features:
            codes, orderings = feature.codes[self._rows] + 1, []
            if not feature.is_categorical:
                orderings.append((self._ranks[feature.name], True))
            if 0 < len(feature.levels) <= _MOST_LEVELS:
                means = np.bincount(codes, weights * patterns[:, 0]) / np.bincount(codes, weights).clip(
                    1e-300
                )
                orderings.append((np.argsort(np.argsort(means, kind="stable"))[codes], False))
            for ranks, is_threshold in orderings if feature.name != own.name else ():
                gain, last = _best_prefix(ranks, patterns, weights)
                if gain > 0:
                    yield _Cut(gain, feature, ranks <= last, is_threshold)

    def _described(self, traces: Traces, cut: _Cut, explained: float, scale: Scale) -> IceSplit:
        side, conditions = self._conditions(cut)
        centered, weights, label = traces.centered, traces.sample.weights, cut.feature.label
        first, second = (mean_curve(traces.x, centered[rows], weights[rows]) for rows in (side, ~side))
        one, other = np.array(first.y, float), np.array(second.y, float)
        start, end = traces.contrast(one - other)
        return IceSplit(
            feature=cut.feature.name,
            explained=explained,
            labels=(f"{label}: {conditions[0]}", f"{label}: {conditions[1]}"),
            curves=(first, second),
            text=f"Rows’ curves differ most by {label}, which explains {percent(explained)} of the "
            f"differences: {traces.journey(start, end)}, the output {scale.move(one[end] - one[start])} "
            f"where {label} is {conditions[0]}, and {scale.move(other[end] - other[start])} elsewhere.",
        )

    def _conditions(self, cut: _Cut) -> tuple[Mask, tuple[str, str]]:
        """The side that is easier to name, and what holds on it and on the other."""
        feature, codes = cut.feature, cut.feature.codes[self._rows]
        if cut.is_threshold:
            (last,) = feature.shown([feature.numbers[self._rows][cut.side].max()])
            limit = feature_value(last, feature.options.unit)
            rest = listing(
                [f"{'after' if feature.kind == 'date' else 'over'} {limit}", *feature.levels], "or"
            )
            return cut.side, (f"up to {limit}", rest)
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
    allowed = (np.minimum(share, 1 - share) >= _SMALLEST_SIDE) & (
        np.minimum(rows, len(ranks) - rows) >= _FEWEST_ROWS
    )
    squares = sum(np.bincount(ranks, weights * pattern).cumsum() ** 2 for pattern in patterns.T)
    gains = np.where(allowed, squares / np.where(allowed, share * (1 - share), 1), 0)
    return float(gains.max()), int(gains.argmax())

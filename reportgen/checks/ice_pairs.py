"""A group's ICE curves beside the reference's, where both have data."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen.arrays import Floats, Ints, Mask
from reportgen.checks.context import CheckContext
from reportgen.checks.verdicts import Measurement, Threshold
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.ice import Ice
from reportgen.groups.comparisons import Contrast, GroupComparison
from reportgen.result.base import Curve
from reportgen.result.findings import Series
from reportgen.stats import curve, log_odds_floor, undefined

_LEAST_OVERLAP, _LEAST_OVERLAP_ROWS = 0.05, 10
_LEAST_PROBABILITY = 1e-12  # nearer to 1 than this, probabilities differ mostly by rounding


@dataclass(frozen=True)
class GroupIce:
    rows: Ints  # the sampled rows, among the working rows
    weights: Floats
    outputs: Floats  # rows by columns
    shares: Floats  # how much of the whole group lies at each column
    size: float  # the effective number of rows behind `shares`

    def where(self, chosen: Mask) -> "GroupIce":
        return replace(
            self, rows=self.rows[chosen], weights=self.weights[chosen], outputs=self.outputs[chosen]
        )


@dataclass(frozen=True)
class IcePair:
    """The columns are the grid's points, then the levels or special values."""

    contrast: Contrast
    feature: Feature
    ice: Ice
    own: GroupIce
    other: GroupIce

    @property
    def overlap(self) -> Floats:
        return np.minimum(self.own.shares, self.other.shares)

    @property
    def is_comparable(self) -> bool:
        return bool(len(self.own.rows) and len(self.other.rows) and self.overlap.any())

    @property
    def doubt(self) -> str | None:
        if doubt := self.contrast.doubt_of_sample(len(self.own.rows), len(self.other.rows)):
            return doubt
        least = max(_LEAST_OVERLAP, _LEAST_OVERLAP_ROWS / max(self.own.size, self.other.size))
        # Curves have no shape at a single value, so they could never differ there.
        if self.overlap.sum() < least or np.count_nonzero(self.overlap) < 2:
            return f"the groups have too few values of {self.feature.label} in common"
        return None

    def unmeasured(self, threshold: Threshold) -> Measurement:
        doubt = self.doubt or "they have no values in common"
        estimate = undefined("The groups have no values in common.")
        return Measurement(estimate, threshold, 1, self.contrast.test_count, doubt)

    def settings(self) -> pd.Series:
        """The feature's value at each column."""
        parts = [self.feature.values_of_numbers(self.ice.points)] if len(self.ice.points) else []
        parts += [self.feature.values_of_levels(self.ice.levels)] if len(self.ice.levels) else []
        return pd.concat(parts, ignore_index=True)

    def names(self) -> list[float | str]:
        return [*self.feature.shown(self.ice.points), *(self.feature.levels[k] for k in self.ice.levels)]

    def series(
        self, label: str, values: Floats, columns: Ints, margins: Floats | None = None, **style: str
    ) -> Series:
        names = self.names()
        x = [names[column] for column in columns]
        line = Curve(x=x, y=values.tolist()) if margins is None else curve(x, values, margins)
        return Series.model_validate({"label": label, "curve": line, **style})


def ice_pairs(
    context: CheckContext, comparison: GroupComparison, feature: Feature, ice: Ice
) -> Callable[[Contrast], IcePair]:
    """Gives the pair for any contrast between the comparison's groups."""
    outputs, sampled = np.hstack([ice.matrix, ice.special]), comparison.grouping.take(ice.sample.rows)
    # One more column takes the rows at levels that are not shown.
    width = outputs.shape[1] + 1
    columns = context.once(("columns", feature.name), lambda: _column_of_rows(feature, ice).astype(np.int32))
    weights = comparison.grouping.sums_by(columns, context.weights, width)

    def side(code: int) -> GroupIce:
        chosen, shares = sampled.members(code), weights[code, :-1] / (weights[code].sum() or 1)
        size = context.group_sizes(comparison)[code]
        return GroupIce(ice.sample.rows[chosen], ice.sample.weights[chosen], outputs[chosen], shares, size)

    sides = [side(code) for code in range(len(comparison.statistics))]
    return lambda one: IcePair(one, feature, ice, sides[one.code], sides[one.comparison.reference])


def _column_of_rows(feature: Feature, ice: Ice) -> Ints:
    of_levels = np.full(len(feature.levels) + 1, len(ice.points) + len(ice.levels))
    of_levels[ice.levels] = len(ice.points) + np.arange(len(ice.levels))
    nearest = np.searchsorted((ice.points[1:] + ice.points[:-1]) / 2, feature.numbers)
    return np.where(feature.codes == REGULAR, nearest, of_levels[feature.codes])


def bounded_log_odds(probabilities: Floats) -> Floats:
    least = max(log_odds_floor(probabilities), _LEAST_PROBABILITY)
    return np.log(probabilities.clip(least, 1 - least) / (1 - probabilities).clip(least, 1 - least))


def beyond_shared_curves(probabilities: Floats, weights: Floats, focus: Floats) -> list[Floats]:
    """What one shared curve leaves of each row's own: in log-odds, and on the two log-log scales."""
    # Near 0 and 1, log-odds swing widely and mean little, so such rows have little say in the shared curve.
    say = weights * ((probabilities * (1 - probabilities)) @ focus + 1e-12)
    odds = bounded_log_odds(probabilities)

    def beyond_log_log(chances: Floats, their_odds: Floats) -> Floats:
        linked = np.log(np.log1p(np.exp(their_odds)))  # log(-log(1 - chances))
        shared = np.average(linked, axis=0, weights=say)
        return chances + np.expm1(-np.exp((linked @ focus)[:, None] + (shared - shared @ focus)))

    return [
        beyond_shared_odds(probabilities, odds, np.average(odds, axis=0, weights=say), focus),
        beyond_log_log(probabilities, odds),
        -beyond_log_log(1 - probabilities, -odds),
    ]


def beyond_shared_odds(probabilities: Floats, odds: Floats, shared: Floats, focus: Floats) -> Floats:
    """What is left of each curve once it follows the shared log-odds curve from its own level.

    Groups at different levels sit on different parts of the S-curve, which looks like a different effect.
    """
    return probabilities - expit((odds @ focus)[:, None] + (shared - shared @ focus))

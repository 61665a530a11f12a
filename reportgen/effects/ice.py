"""Individual conditional expectation: each sampled row's output along a feature's grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.features import Feature
from reportgen.data.sampling import Sample
from reportgen.effects.ale import AleFit, LocalEffects
from reportgen.effects.grids import Observed, grid_points
from reportgen.effects.plan import stated_levels, stated_numbers
from reportgen.intake.scored_data import ScoredData
from reportgen.sweep.plain import Sweep

MOST_LEVELS_SHOWN = 25
_POOL_STAND_INS = 20


@dataclass(frozen=True)
class Ice:
    """All outputs are in the model's own units."""

    sample: Sample
    points: Floats  # the grid of a numeric feature; empty for a categorical one
    levels: Ints  # codes of the levels shown; for a numeric feature, of its special values
    matrix: Floats  # rows by `points`, or rows by `levels` for a categorical feature
    special: Floats  # rows by `levels` for a numeric feature; no columns otherwise
    pooled: "Pool | None" = None


@dataclass(frozen=True)
class Pool:
    """The levels not shown, and outputs at some that stand in for them."""

    levels: Ints
    matrix: Floats  # rows by stand-ins
    shares: Floats  # of the stand-ins


@dataclass(frozen=True)
class _Plan:
    feature: Feature
    points: Floats
    levels: Ints
    pooled: Ints
    stand_ins: Ints
    shares: Floats

    def settings(self) -> list[pd.DataFrame]:
        """The points and then the levels, where there are any. Stand-ins follow the levels shown."""
        feature, levels = self.feature, np.concatenate([self.levels, self.stand_ins])
        values = [feature.values_of_numbers(self.points)] if len(self.points) else []
        values += [feature.values_of_levels(levels)] if len(levels) else []
        return [part.to_frame(feature.name) for part in values]

    def ice(self, sample: Sample, answers: Iterator[Floats]) -> Ice:
        nothing = np.empty((len(sample.rows), 0))
        at_points = next(answers) if len(self.points) else nothing
        shown, rest = np.hsplit(next(answers) if len(self.levels) else nothing, [len(self.levels)])
        if not self.feature.is_categorical:
            return Ice(sample, self.points, self.levels, at_points, shown)
        pool = Pool(self.pooled, rest, self.shares) if len(self.pooled) else None
        return Ice(sample, self.points, self.levels, shown, nothing, pool)


def ice_of(scored: ScoredData, sweep: Sweep, locals_: Sequence[LocalEffects]) -> Iterator[Ice]:
    """The sweep is asked about all the features at once, so that they share work."""
    sample = scored.draw.sample()
    plans = [
        _categorical_plan(scored, one.axis.feature, one.fit())
        if one.axis.feature.is_categorical
        else _numeric_plan(scored, one.axis.feature)
        for one in locals_
    ]
    answers = sweep.across_many(sample.rows, [part for plan in plans for part in plan.settings()])
    return (plan.ice(sample, answers) for plan in plans)


def _numeric_plan(scored: ScoredData, feature: Feature) -> _Plan:
    spec = scored.spec
    points = stated_numbers(spec, feature, "grid")
    if points is None:
        points = grid_points(Observed.of(feature.numbers, scored.dataset.weights), spec.effects.grid_points)
    if (anchor := stated_numbers(spec, feature, "anchor")) is not None:
        points = np.union1d(points, anchor)
    return _Plan(feature, points, np.arange(len(feature.levels)), np.arange(0), np.arange(0), np.empty(0))


def _categorical_plan(scored: ScoredData, feature: Feature, ale: AleFit) -> _Plan:
    weights = feature.level_weights(scored.dataset.weights)
    levels = stated_levels(scored.spec, feature, "grid")
    if levels is None:
        levels = levels_that_matter(ale, MOST_LEVELS_SHOWN)
    anchor = stated_levels(scored.spec, feature, "anchor")
    if anchor is not None and anchor[0] not in levels:
        levels = np.append(levels, anchor)
    rest = np.setdiff1d(np.arange(len(feature.levels)), levels)
    return _Plan(feature, np.empty(0), levels, rest, *_stand_ins(rest, weights[rest], ale))


def levels_that_matter(ale: AleFit, most: int) -> Ints:
    """All levels if they fit, else those with the most rows times effect, leaving one place for the rest."""
    levels = ale.axis.levels
    if len(levels) <= most:
        return levels
    # The floor keeps the most common level, whose effect is near zero because it sets the average.
    effect = np.abs(ale.values) + np.sqrt(ale.node_shares @ ale.values**2) / 4 + 1e-300
    return levels[np.sort(np.argsort(-ale.node_shares * effect, kind="stable")[: most - 1])]


def _stand_ins(levels: Ints, weights: Floats, ale: AleFit) -> tuple[Ints, Floats]:
    """All the levels if they are few; otherwise those at evenly spaced quantiles of their effect."""
    if len(levels) <= _POOL_STAND_INS:
        return levels, weights / weights.sum()
    by_effect = np.argsort(np.append(ale.values, 0)[ale.axis.node_of_levels()[levels]], kind="stable")
    cumulative = np.cumsum(weights[by_effect]) / weights.sum()
    middles = (np.arange(_POOL_STAND_INS) + 0.5) / _POOL_STAND_INS
    return levels[by_effect[np.searchsorted(cumulative, middles)]], np.full(
        _POOL_STAND_INS, 1 / _POOL_STAND_INS
    )

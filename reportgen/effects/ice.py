"""Individual conditional expectation: each sampled row's output along a feature's grid."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.features import Feature
from reportgen.data.sampling import Sample
from reportgen.effects.ale import AleFit
from reportgen.effects.grids import Observed, grid_points
from reportgen.effects.plan import stated_levels, stated_numbers
from reportgen.effects.sweep import Sweep
from reportgen.intake.subject import Subject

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


def numeric_ice(subject: Subject, sweep: Sweep, feature: Feature) -> Ice:
    spec, sample = subject.spec, subject.draw.sample()
    points = stated_numbers(spec, feature, "grid")
    if points is None:
        points = grid_points(Observed.of(feature.numbers, subject.inputs.weights), spec.effects.grid_points)
    if (anchor := stated_numbers(spec, feature, "anchor")) is not None:
        points = np.union1d(points, anchor)
    matrix = sweep.across(sample.rows, feature.values_of_numbers(points).to_frame(feature.name))
    levels = np.arange(len(feature.levels))
    return Ice(sample, points, levels, matrix, at_levels(sweep, sample.rows, feature, levels))


def categorical_ice(subject: Subject, sweep: Sweep, feature: Feature, ale: AleFit) -> Ice:
    sample, weights = subject.draw.sample(), feature.level_weights(subject.inputs.weights)
    levels = stated_levels(subject.spec, feature, "grid")
    if levels is None:
        levels = levels_that_matter(ale, MOST_LEVELS_SHOWN)
    anchor = stated_levels(subject.spec, feature, "anchor")
    if anchor is not None and anchor[0] not in levels:
        levels = np.append(levels, anchor)
    rest = np.setdiff1d(np.arange(len(feature.levels)), levels)
    pool = None
    if len(rest):
        stand_ins, shares = _stand_ins(rest, weights[rest], ale)
        pool = Pool(rest, at_levels(sweep, sample.rows, feature, stand_ins), shares)
    matrix = at_levels(sweep, sample.rows, feature, levels)
    return Ice(sample, np.empty(0), levels, matrix, np.empty((len(sample.rows), 0)), pool)


def levels_that_matter(ale: AleFit, most: int) -> Ints:
    """All levels if they fit, else those with the most rows times effect, leaving one place for the rest."""
    levels = ale.axis.levels
    if len(levels) <= most:
        return levels
    # The floor keeps the most common level, whose effect is near zero because it sets the average.
    effect = np.abs(ale.values) + np.sqrt(ale.node_shares @ ale.values**2) / 4 + 1e-300
    return levels[np.sort(np.argsort(-ale.node_shares * effect, kind="stable")[: most - 1])]


def at_levels(sweep: Sweep, rows: Ints, feature: Feature, levels: Ints) -> Floats:
    if not len(levels):
        return np.empty((len(rows), 0))
    return sweep.across(rows, feature.values_of_levels(levels).to_frame(feature.name))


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

"""Individual conditional expectation: each sampled row's output along a feature's grid."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.features import Feature
from reportgen.data.sampling import Sample, generator
from reportgen.effects.ale import AleAxis, AleFit, LocalEffects
from reportgen.effects.grids import (
    points_for,
    stated_levels,
    stated_numbers,
    stated_order,
    values_of,
)
from reportgen.effects.scale import CurveScale
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Value
from reportgen.sweep.plain import Sweep
from reportgen.wording import count, feature_value

MOST_LEVELS_SHOWN = 25
_POOL_STAND_INS = 20
LINES_STORED = 50
_TAIL_SHARE = 0.02


@dataclass(frozen=True)
class Ice:
    """Each sampled row's outputs along a feature's grid, in the model's own units."""

    sample: Sample
    points: Floats  # the grid of a numeric feature; empty for a categorical one
    levels: Ints  # codes of the levels shown; for a numeric feature, of its special values
    matrix: Floats  # rows by `points`, or rows by `levels` for a categorical feature
    special: Floats  # rows by `levels` for a numeric feature; no columns otherwise
    pooled: "PooledLevels | None" = None


@dataclass(frozen=True)
class PooledLevels:
    """The levels not shown, and outputs at some that stand in for them."""

    levels: Ints
    matrix: Floats  # rows by stand-ins
    shares: Floats  # of the stand-ins


@dataclass(frozen=True)
class _IceGrid:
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
        pool = PooledLevels(self.pooled, rest, self.shares) if len(self.pooled) else None
        return Ice(sample, self.points, self.levels, shown, nothing, pool)


def sweep_ice(scored: ScoredData, sweep: Sweep, local_effects: Sequence[LocalEffects]) -> Iterator[Ice]:
    """The sweep is asked about all the features at once, so that they share work."""
    sample = scored.draw.sample()
    grids = [
        _categorical_grid(scored, one.axis.feature, one.fit())
        if one.axis.feature.is_categorical
        else _numeric_grid(scored, one.axis.feature)
        for one in local_effects
    ]
    answers = sweep.across_many(sample.rows, [part for grid in grids for part in grid.settings()])
    return (grid.ice(sample, answers) for grid in grids)


def _numeric_grid(scored: ScoredData, feature: Feature) -> _IceGrid:
    points = points_for(scored, feature, scored.spec.effects.grid_points)
    if (anchor := stated_numbers(scored.spec, feature, "anchor")) is not None:
        points = np.union1d(points, anchor)
    return _IceGrid(feature, points, np.arange(len(feature.levels)), np.arange(0), np.arange(0), np.empty(0))


def _categorical_grid(scored: ScoredData, feature: Feature, ale: AleFit) -> _IceGrid:
    weights = feature.level_weights(scored.dataset.weights)
    levels = stated_levels(scored.spec, feature, "grid")
    if levels is None:
        levels = levels_that_matter(ale, MOST_LEVELS_SHOWN)
    anchor = stated_levels(scored.spec, feature, "anchor")
    if anchor is not None and anchor[0] not in levels:
        levels = np.append(levels, anchor)
    rest = np.setdiff1d(np.arange(len(feature.levels)), levels)
    return _IceGrid(feature, np.empty(0), levels, rest, *_stand_ins(rest, weights[rest], ale))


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
    chosen = levels[by_effect[np.searchsorted(cumulative, middles)]]
    return chosen, np.full(_POOL_STAND_INS, 1 / _POOL_STAND_INS)


@dataclass(frozen=True)
class IceCurves:
    """ICE curves as the report shows them: on the chosen scale, in order, with rare levels pooled."""

    feature: Feature
    raw: Ice
    order: Ints  # the columns of `raw.matrix`, as shown; a pooled level follows them
    x: list[Value]
    matrix: Floats  # sampled rows by `x`
    shares: Floats  # of the rows' weight, at each `x`
    anchor: int
    lines: Ints  # the rows of `matrix` that are stored

    @property
    def sample(self) -> Sample:
        return self.raw.sample

    @cached_property
    def mean(self) -> Floats:
        return np.average(self.matrix, axis=0, weights=self.sample.weights)

    @property
    def centered(self) -> Floats:
        return self.matrix - self.matrix[:, [self.anchor]]

    @property
    def shapes(self) -> Floats:
        """Each curve less its own average, so that only its shape is left."""
        return self.matrix - (self.matrix @ self.shares)[:, None]

    @cached_property
    def heterogeneity(self) -> float:
        departures = self.shapes - (self.mean - self.mean @ self.shares)
        return float(np.sqrt(np.average(departures**2 @ self.shares, weights=self.sample.weights)))

    @cached_property
    def populated(self) -> Ints:
        """The places in `x` that a sentence may speak of: not the far tails, and not rare levels."""
        if self.feature.is_categorical:
            common = self.shares >= _TAIL_SHARE
        else:
            below = np.cumsum(self.shares)
            common = (below >= _TAIL_SHARE) & (below - self.shares <= 1 - _TAIL_SHARE)
        return np.flatnonzero(common) if common.sum() > 1 else np.arange(len(self.x))

    def contrast(self, pattern: Floats) -> tuple[int, int]:
        """The two populated places, in the order of `x`, between which `pattern` differs most."""
        ranked = self.populated[np.argsort(pattern[self.populated], kind="stable")]
        return int(min(ranked[0], ranked[-1])), int(max(ranked[0], ranked[-1]))

    def range_text(self, start: int, end: int) -> str:
        """For example, "from 25 to 60 years"."""
        unit = self.feature.options.unit
        return f"from {feature_value(self.x[start])} to {feature_value(self.x[end], unit)}"

    def transformed(self, function: Callable[[Floats], Floats]) -> Floats:
        """A function of the outputs, laid out like `matrix`."""
        return _laid_out(self.raw, self.order, function)


def pooled_name(ice: Ice) -> str | None:
    return None if ice.pooled is None else f"({count(len(ice.pooled.levels), 'other level')})"


def ice_curves(scored: ScoredData, feature: Feature, ice: Ice, scale: CurveScale) -> IceCurves:
    weights = scored.dataset.weights
    if feature.is_categorical:
        order = _level_order(scored, feature, ice, scale)
        levels, level_weights = ice.levels[order], feature.level_weights(weights)
        x: list[Value] = [feature.levels[level] for level in levels]
        shares = level_weights[levels]
        stated = stated_levels(scored.spec, feature, "anchor")
        anchor = int(shares.argmax() if stated is None else np.flatnonzero(levels == stated[0])[0])
        if ice.pooled:
            x.append(pooled_name(ice) or "")
            shares = np.append(shares, level_weights[ice.pooled.levels].sum())
    else:
        order, x = np.arange(len(ice.points)), feature.shown(ice.points)
        shares = (weights @ AleAxis(feature, ice.points, ice.levels).interpolation())[: len(x)]
        anchor = _numeric_anchor(scored, feature, ice.points)
    matrix = _laid_out(ice, order, scale.link)
    # Each feature draws its own rows, so that lines cannot be joined up into a record.
    keys = generator(scored.spec.seed, "lines", feature.name).exponential(size=len(matrix))
    lines = np.argsort(keys / ice.sample.weights)[:LINES_STORED]
    return IceCurves(feature, ice, order, x, matrix, shares / shares.sum(), anchor, lines)


def _laid_out(ice: Ice, order: Ints, function: Callable[[Floats], Floats]) -> Floats:
    shown = function(ice.matrix)[:, order]
    if ice.pooled is None:
        return shown
    return np.column_stack([shown, function(ice.pooled.matrix) @ ice.pooled.shares])


def _level_order(scored: ScoredData, feature: Feature, ice: Ice, scale: CurveScale) -> Ints:
    if feature.options.grid:
        return np.arange(len(ice.levels))
    if (stated := stated_order(scored.spec, feature)) is not None:
        return np.argsort(np.argsort(stated)[ice.levels])
    means = np.average(scale.link(ice.matrix), axis=0, weights=ice.sample.weights)
    # Rounded, so that levels which the model treats alike stay in the order of their names.
    return np.lexsort([ice.levels, -np.round(means / (np.abs(means).max() or 1), 9)])


def _numeric_anchor(scored: ScoredData, feature: Feature, points: Floats) -> int:
    stated, choice = stated_numbers(scored.spec, feature, "anchor"), scored.spec.effects.anchor
    if stated is None and choice != "median":
        return 0 if choice == "min" else len(points) - 1
    wanted = values_of(scored, feature).median() if stated is None else stated[0]
    return int(np.abs(points - wanted).argmin())

"""A feature's ICE curves as the report shows them: on the chosen scale, in order, rare levels pooled."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.features import Feature
from reportgen.data.sampling import Sample, generator
from reportgen.effects.ale import Axis
from reportgen.effects.grids import Observed
from reportgen.effects.ice import Ice
from reportgen.effects.plan import stated_levels, stated_numbers, stated_order
from reportgen.effects.scale import Scale
from reportgen.intake.scored_data import ScoredData
from reportgen.result.base import Value
from reportgen.wording import count, feature_value

LINES_STORED = 50
_TAIL_SHARE = 0.02


@dataclass(frozen=True)
class Traces:
    feature: Feature
    ice: Ice
    order: Ints  # the columns of `ice.matrix`, as shown; a pooled level follows them
    x: list[Value]
    matrix: Floats  # sampled rows by `x`
    shares: Floats  # of the rows' weight, at each `x`
    anchor: int
    lines: Ints  # the rows of `matrix` that are stored

    @property
    def sample(self) -> Sample:
        return self.ice.sample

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

    def journey(self, start: int, end: int) -> str:
        """ "from 25 to 60 years"."""
        unit = self.feature.options.unit
        return f"from {feature_value(self.x[start])} to {feature_value(self.x[end], unit)}"

    def transformed(self, function: Callable[[Floats], Floats]) -> Floats:
        """A function of the outputs, laid out like `matrix`."""
        return _laid_out(self.ice, self.order, function)


def pooled_name(ice: Ice) -> str | None:
    return None if ice.pooled is None else f"({count(len(ice.pooled.levels), 'other level')})"


def trace(scored: ScoredData, feature: Feature, ice: Ice, scale: Scale) -> Traces:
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
        shares = (weights @ Axis(feature, ice.points, ice.levels).interpolation())[: len(x)]
        anchor = _numeric_anchor(scored, feature, ice.points)
    matrix = _laid_out(ice, order, scale.link)
    # Each feature draws its own rows, so that lines cannot be joined up into a record.
    keys = generator(scored.spec.seed, "lines", feature.name).exponential(size=len(matrix))
    lines = np.argsort(keys / ice.sample.weights)[:LINES_STORED]
    return Traces(feature, ice, order, x, matrix, shares / shares.sum(), anchor, lines)


def _laid_out(ice: Ice, order: Ints, function: Callable[[Floats], Floats]) -> Floats:
    shown = function(ice.matrix)[:, order]
    if ice.pooled is None:
        return shown
    return np.column_stack([shown, function(ice.pooled.matrix) @ ice.pooled.shares])


def _level_order(scored: ScoredData, feature: Feature, ice: Ice, scale: Scale) -> Ints:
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
    wanted = Observed.of(feature.numbers, scored.dataset.weights).median() if stated is None else stated[0]
    return int(np.abs(points - wanted).argmin())

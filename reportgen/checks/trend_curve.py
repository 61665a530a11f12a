"""ALE drawn finely enough to place a cliff, and the falls along it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Floats
from reportgen.checks.context import CheckContext
from reportgen.data.features import Feature
from reportgen.effects.grids import WeightedValues, bin_edges, bin_of, grid_points
from reportgen.effects.steps import largest_step, walk
from reportgen.result.base import Estimate
from reportgen.stats import effective_rows, errors_of_means, from_draws, p_from_null, redrawn_shares

_BINS, _LEAST_BIN_ROWS, _MOST_BIN_ROWS = 20, 15, 125
_FINE_BINS, _TAIL_POINTS = 80, 30
_POSITIONS = np.linspace(0, 1, 201)
_LEVEL_SLACK = 0.03


@dataclass(frozen=True)
class Fall:
    estimate: Estimate
    p_value: float
    start: int  # nodes of the curve
    end: int


@dataclass(frozen=True)
class TrendCurve:
    """Each row crosses its own bin, as in ALE, but stops at the nodes on the way.

    Finer bins would place a cliff as well, but would leave its size to a handful of rows.
    """

    feature: Feature
    nodes: Floats
    values: Floats
    errors: Floats  # draws by nodes
    shares: Floats  # of the rows, at each node
    share_draws: Floats
    rows: float  # effective

    @classmethod
    def measure(cls, context: CheckContext, feature: Feature, boundary: float | None = None) -> "TrendCurve":
        """No node's share of the rows straddles `boundary`."""
        regular = np.flatnonzero(np.isfinite(feature.numbers))
        numbers, weights = feature.numbers[regular], context.weights[regular]
        observed, rng = WeightedValues.of(numbers, weights), context.random("trend", feature.name)
        edges = bin_edges(observed, int(np.clip(len(regular) // _LEAST_BIN_ROWS, 1, _BINS)))
        beside = np.searchsorted(observed.values, -math.inf if boundary is None else boundary) - np.arange(2)
        fine = [bin_edges(observed, _FINE_BINS), grid_points(observed, _TAIL_POINTS)]
        nodes = np.unique(np.concatenate([edges, *fine, observed.values.take(beside, mode="clip")]))

        bins, stops = bin_of(numbers, edges), np.searchsorted(nodes, edges)
        most = context.scored.rows_for_a_check(_MOST_BIN_ROWS)
        samples = [context.scored.draw.plain(most, regular[bins == k]) for k in range(len(edges) - 1)]
        paths = [nodes[stops[k] : stops[k + 1] + 1] for k in range(len(samples))]
        steps, errors = [], []
        walks = walk(context.sweep, feature, [sample.rows for sample in samples], paths)
        for sample, outputs in zip(samples, walks, strict=True):
            changes = np.diff(outputs, axis=1)
            steps.append(np.average(changes, axis=0, weights=sample.weights))
            errors.append(errors_of_means(changes, sample.weights, rng))

        shares, rows = _node_shares(nodes, observed), effective_rows(weights)
        values = np.cumsum([0, *np.concatenate(steps)])
        drift = np.pad(np.hstack(errors), [(0, 0), (1, 0)]).cumsum(1)
        centered = values - shares @ values, drift - (drift @ shares)[:, None]
        return cls(feature, nodes, *centered, shares, redrawn_shares(shares, rows, rng), rows)

    def facing(self, sign: int, direction: int) -> "TrendCurve":
        """Multiplied by `sign`, and with `direction` -1 walked from the high end."""
        way = slice(None, None, direction)
        values, errors = sign * self.values[way], sign * self.errors[:, way]
        shares, share_draws = self.shares[way], self.share_draws[:, way]
        return replace(
            self, nodes=self.nodes[way], values=values, errors=errors, shares=shares, share_draws=share_draws
        )

    def largest_fall(self, width: float) -> Fall:
        """The largest fall of the moving average over a share `width` of the rows."""

        def size(values: Floats, shares: Floats) -> Floats:
            averages = _moving_averages(values, shares, width)
            return (np.maximum.accumulate(averages, axis=1) - averages).max(axis=1)

        averages = _moving_averages(self.values, self.shares, width)[0]
        trough = int((np.maximum.accumulate(averages) - averages).argmax())
        peak = int(averages[: trough + 1].argmax())
        # The fall ends where the curve first gets down to the low average, and starts where it last was high.
        slack, places = _LEVEL_SLACK * (averages[peak] - averages[trough]), np.arange(len(self.nodes))
        from_peak = np.cumsum(self.shares) > _POSITIONS[peak] * (1 - width)
        high = (self.values >= averages[peak] - slack) & from_peak
        end = int(((self.values <= averages[trough] + slack) & (places > high.argmax())).argmax())
        return self._fall(size, int(places[high & (places < end)].max(initial=0)), end, floor=0)

    def shortfall_from(self, first: int, width: float) -> Fall:
        """How far the nodes from `first` on average below the best `width` of all rows before them."""
        total = self.shares[:first].sum()

        def earlier(values: Floats, shares: Floats) -> Floats:
            return _moving_averages(values[..., :first], shares[..., :first], min(width / total, 1))

        def size(values: Floats, shares: Floats) -> Floats:
            later = (values * shares)[..., first:].sum(axis=-1) / (shares[..., first:].sum(axis=-1) + 1e-300)
            return earlier(values, shares).max(axis=1) - later

        begins = _POSITIONS[earlier(self.values, self.shares).argmax()] * max(total - width, 0)
        window = [begins + 1e-9, min(begins + width, total) - 1e-9]
        start, end = np.searchsorted(np.cumsum(self.shares), window)
        return self._fall(size, int(start), int(end), floor=-math.inf)

    def _fall(self, size: Callable[[Floats, Floats], Floats], start: int, end: int, floor: float) -> Fall:
        value = float(size(self.values, self.shares)[0])
        # Differences in the last digits of the outputs are no fall.
        value = value if abs(value) > 1e-9 * np.ptp(self.values) else 0.0
        draws, null = size(self.values + self.errors, self.share_draws), size(self.errors, self.shares)
        return Fall(from_draws(value, draws, floor), p_from_null(value, null, self.rows / _BINS), start, end)


@dataclass(frozen=True)
class Cliff:
    at: float  # the lowest value on its upper side
    size: float
    below: float  # the highest value seen on its lower side


def steepest_step(context: CheckContext, curve: TrendCurve, fall: Fall) -> Cliff:
    """The largest drop within the fall between two neighboring values of the data."""
    feature, drops = curve.feature, -np.diff(curve.values)[fall.start : fall.end]
    node = fall.start + int(drops.argmax())
    low, high = sorted(curve.nodes[node : node + 2])
    step = largest_step(context.sweep, feature, context.weights, low, high)
    return Cliff(step.at, float(drops.max() * step.share), step.below)


def _node_shares(nodes: Floats, observed: WeightedValues) -> Floats:
    """A value between two nodes is shared between them, as interpolation would."""
    places = np.interp(observed.values, nodes, np.arange(len(nodes)))
    below, beyond = places.astype(int), places % 1
    shares = np.bincount(below, observed.weights * (1 - beyond), len(nodes) + 1)
    shares += np.bincount(below + 1, observed.weights * beyond, len(nodes) + 1)
    return shares[:-1] / shares.sum()


def _moving_averages(values: Floats, shares: Floats, width: float) -> Floats:
    """For each curve, its mean over a window of this share of the rows, at each position of the window."""
    values, shares = np.broadcast_arrays(np.atleast_2d(values), shares + 1e-12)
    shares = shares / shares.sum(axis=1, keepdims=True)
    # Laid end to end, all the curves are integrated by one interpolation.
    ranks, areas = (np.concatenate([[0], np.cumsum(parts)]) for parts in (shares, shares * values))
    starts = np.arange(len(values))[:, None] + _POSITIONS * (1 - width)
    return (np.interp(starts + width, ranks, areas) - np.interp(starts, ranks, areas)) / width

"""Where a feature's data lies."""

import math

import numpy as np

from reportgen.arrays import Floats
from reportgen.data.features import REGULAR, Feature
from reportgen.effects.grids import Observed
from reportgen.effects.traces import Traces
from reportgen.result.effects import Distribution

_BINS = 30


def distribution(traces: Traces, weights: Floats) -> Distribution:
    feature, shares = traces.feature, weights / weights.sum()
    if feature.is_categorical:
        rows = np.bincount(feature.codes)[traces.ice.levels[traces.order]].tolist()
        rows += [len(weights) - sum(rows)] * bool(traces.ice.pooled)
        return Distribution(levels=list(map(str, traces.x)), rows=rows, share=traces.shares.tolist())
    regular = feature.codes == REGULAR
    observed = Observed.of(feature.numbers, weights)
    edges, view = _histogram_edges(observed), drawn_range(feature, observed)
    bins = (np.searchsorted(edges, feature.numbers[regular], "right") - 1).clip(0, len(edges) - 2)
    low, high = feature.shown(view)
    return Distribution(
        edges=feature.shown(edges),
        rows=np.bincount(bins, minlength=len(edges) - 1).tolist(),
        share=np.bincount(bins, shares[regular], len(edges) - 1).tolist(),
        view=(low, high) if view[0] > observed.values[0] or view[1] < observed.values[-1] else None,
    )


def drawn_range(feature: Feature, observed: Observed) -> tuple[float, float]:
    """The range without outliers. Points that the spec asks for are never cut off."""
    if feature.options.grid or feature.options.ale_edges:
        return -math.inf, math.inf
    return observed.bulk()


def _histogram_edges(observed: Observed) -> Floats:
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

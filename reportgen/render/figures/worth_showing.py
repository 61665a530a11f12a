"""Whether a figure says something. Those that do not are drawn only with `report.detail: full`."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from reportgen.result.base import Curve
from reportgen.result.effects import Effect
from reportgen.result.groups import GroupRow
from reportgen.stats import MIN_ROWS


def rows_respond_differently(effect: Effect, least: float) -> bool:
    opposed = any(caveat.kind == "opposite_ice" for caveat in effect.caveats)
    return opposed or effect.heterogeneity >= least > 0


def shapes_differ(curves: Sequence[Curve], least: float) -> bool:
    """Whether two of the curves typically lie `least` apart once their heights are made equal."""
    heights = [dict(zip(curve.x, curve.y, strict=True)) for curve in curves]
    for first, second in combinations(heights, 2):
        gaps = [y - other for x, y in first.items() if y is not None and (other := second.get(x)) is not None]
        if gaps and np.std(gaps) >= least > 0:
            return True
    return False


def falls_under(rows: Sequence[GroupRow], threshold: float | None) -> bool:
    """Whether some cutoff puts a group's impact ratio under the threshold."""
    curves = (row.ratio_by_threshold for row in _sizable(rows) if row.ratio_by_threshold)
    return threshold is None or any(y is not None and y < threshold for curve in curves for y in curve.y)


def is_off_for_a_group(rows: Sequence[GroupRow], least: float) -> bool:
    """Whether a group's outputs miss its outcomes by `least` on average, even allowing for chance."""
    misses = (row.mean_residual for row in _sizable(rows))
    return any(max(miss.low or 0, -(miss.high or 0)) >= least for miss in misses)


def _sizable(rows: Sequence[GroupRow]) -> list[GroupRow]:
    return [row for row in rows if (row.n or 0) >= MIN_ROWS]

"""Every scored row, in the form that group tables and performance are computed from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.slices import Slices


@dataclass(frozen=True)
class Tally:
    """Buckets of rows that share their groups, their slices, their class and, nearly, their score.

    A table in memory has one bucket per row. A partitioned one is counted into far fewer buckets,
    so statistics must use these sums and never assume that a bucket is one row.
    """

    rows: Ints
    weight: Floats  # summed over the bucket
    weight_squared: Floats  # summed over the bucket, for effective sample sizes
    score: Floats  # this and the rest are weighted means over the bucket
    score_variance: Floats
    target: Floats | None  # 0 or 1, or a regression's outcome; NaN for a bucket of rows without one
    absolute_error: Floats | None
    squared_error: Floats | None
    codes: Mapping[str, Ints]  # by the grouping's name
    score_range: tuple[float, float]
    residual_range: tuple[float, float] | None  # None if no row has a target
    exact_cuts: Floats | None = None  # thresholds that no bucket straddles; None if that holds for all
    slices: Slices = field(default_factory=dict)
    # By `Probabilities.key`. Buckets of one row have their probabilities, and larger ones their moments.
    probabilities: Mapping[str, Floats] = field(default_factory=dict)
    moments: Mapping[str, Floats] = field(default_factory=dict)

    @classmethod
    def of_rows(
        cls, scores: Floats, weights: Floats, target: Floats | None, codes: Mapping[str, Ints]
    ) -> "Tally":
        residual = None if target is None else target - scores
        known = np.empty(0) if residual is None else residual[~np.isnan(residual)]
        return cls(
            rows=np.ones(len(scores), dtype=np.int64),
            weight=weights,
            weight_squared=weights**2,
            score=scores,
            score_variance=np.zeros(len(scores)),
            target=target,
            absolute_error=None if residual is None else np.abs(residual),
            squared_error=None if residual is None else residual**2,
            codes=codes,
            score_range=(float(scores.min()), float(scores.max())),
            residual_range=(float(known.min()), float(known.max())) if len(known) else None,
        )

    def take(self, buckets: Ints) -> "Tally":
        """A part, such as a segment. It keeps the ranges of the whole."""
        taken: dict[str, Any] = {}
        for name in (one.name for one in fields(self) if one.name != "exact_cuts"):
            value = getattr(self, name)
            if isinstance(value, np.ndarray):
                taken[name] = value[buckets]
            elif isinstance(value, Mapping):
                taken[name] = {key: column[buckets] for key, column in value.items()}
        return replace(self, **taken)

    def effective_rows(self, buckets: Mask | Ints | slice = slice(None)) -> float:
        """Kish's effective sample size."""
        squares = self.weight_squared[buckets].sum()
        return float(self.weight[buckets].sum() ** 2 / squares) if squares else 0.0

"""Ordered levels as a quantity, their rank, so that a trend can be measured along them."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.features import MISSING_LABEL, Feature
from reportgen.data.labels import USUAL_MISSING, folded
from reportgen.data.level_order import band_start, bands_in_order, levels_in_order
from reportgen.spec import Spec

_NOT_A_STEP = {*USUAL_MISSING - {"none"}, "unknown", MISSING_LABEL}


@dataclass(frozen=True)
class RankedLevels(Feature):
    order: Ints  # the level at each rank

    def values_of_numbers(self, numbers: Floats) -> pd.Series:
        return self.values_of_levels(self.order[numbers.astype(int)])

    def shown(self, numbers: Any) -> list[float | str]:
        return [self.levels[self.order[int(rank)]] for rank in numbers]

    @property
    def are_bands(self) -> bool:
        return bool(bands_in_order(self.written_levels))

    def first_band_from(self, value: float) -> int | None:
        """The rank of the lowest band that lies wholly at or above the value."""
        starts = (band_start(self.written_levels[level]) for level in self.order)
        return next((rank for rank, start in enumerate(starts) if start is not None and start >= value), None)


def as_quantity(spec: Spec, feature: Feature) -> Feature | None:
    """None if its levels have no order. Levels outside the order, such as "unknown", have no rank."""
    if not feature.is_categorical:
        return feature
    order = levels_in_order(spec, feature.name, feature.written_levels)
    if not order and getattr(feature.column.dtype, "ordered", False):
        order = list(range(len(feature.levels)))
    order = [level for level in order if folded(feature.written_levels[level]) not in _NOT_A_STEP]
    if len(order) < 2:
        return None
    ranks = np.full(len(feature.levels), np.nan)
    ranks[order] = range(len(order))
    same = {field.name: getattr(feature, field.name) for field in fields(Feature)}
    return replace(RankedLevels(**same, order=np.array(order)), numbers=ranks[feature.codes])

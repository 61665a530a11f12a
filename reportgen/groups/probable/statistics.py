"""The statistics of a probable group, by one estimator, with the same names as those of a known group."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask, sums_by
from reportgen.data.groups import Grouping
from reportgen.data.loads import OneEstimator, load_coefficients
from reportgen.data.moments import Moment, Quantity, moment, moments_by
from reportgen.data.probabilities import Probabilities
from reportgen.data.tally import Tally
from reportgen.groups.probable.estimates import Influence, ProbableMean, ProbableShare
from reportgen.groups.statistics import GroupStatistics, Outcomes
from reportgen.result.scope import DecisionRule
from reportgen.stats import Auc, Mean, Share

_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class ProbableCells:
    """The tally, gathered into cells whose rows share their decision, class, slices and known groups."""

    tally: Tally  # one bucket of each cell, which stands for it in all but its sums
    rule: DecisionRule
    moments: Floats  # by cell
    rows: Floats

    @classmethod
    def of(cls, people: GroupStatistics, key: str, classes: bool) -> "ProbableCells":
        tally, favored = people.tally, np.zeros(len(people.tally.rows), dtype=bool)
        favored[people.index] = people.favored
        keys = [favored, *tally.codes.values(), *(labels.codes for labels in tally.slices.values())]
        if tally.target is not None:
            keys.append(np.nan_to_num(tally.target, nan=-1) if classes else np.isnan(tally.target))
        cells = pd.DataFrame(dict(enumerate(keys))).groupby(list(range(len(keys)))).ngroup().to_numpy()
        firsts = np.unique(cells, return_index=True)[1]
        if key in tally.moments:
            summing = sparse.csr_array((np.ones(len(cells)), (cells, np.arange(len(cells)))))
            counted = tally.moments[key]
            moments = (summing @ counted.reshape(len(cells), -1)).reshape(-1, *counted.shape[1:])
        else:
            chances = tally.probabilities[key]
            moments = moments_by(cells, len(firsts), chances, tally.weight, tally.score, tally.target)
        return cls(tally.take(firsts), people.rule, moments, sums_by(cells, tally.rows.astype(float)))

    def split(
        self, grouping: Grouping, probable: Probabilities, estimator: OneEstimator
    ) -> list[GroupStatistics]:
        strata, products = self.tally.codes[grouping.name], moment(self.moments, Moment(1))
        expected = moment(self.moments, Moment(0)).sum(axis=2)
        groups: list[GroupStatistics] = []
        for stratum, column in zip(probable.stratum_of, probable.column_of, strict=True):
            cells = np.flatnonzero(strata == stratum)
            coefficients, determined = load_coefficients(products[cells].sum(axis=0), estimator)
            weight = products[cells, column].sum()
            rows_per_weight = float(expected[cells, column].sum() / weight) if weight else 0.0
            loads = coefficients[column], bool(determined[column])
            groups.append(
                ProbableStatistics(self.tally, self.rule, cells, self.moments, *loads, rows_per_weight)
            )
        return groups


@dataclass(frozen=True)
class ProbableStatistics(GroupStatistics):
    """`index` holds cells. A part of the group, such as its true positives, keeps the loads of the whole."""

    moments: Floats
    coefficients: Floats  # times a row's probabilities, its load
    is_determined: bool
    rows_per_weight: float

    def where(self, chosen: Mask | Ints | slice) -> Self:
        return replace(self, index=self.index[chosen])

    def _sums(self, which: Moment) -> Floats:
        """By cell, with each row multiplied by its load."""
        return moment(self.moments, which)[self.index].sum(axis=2) @ self.coefficients

    @cached_property
    def weights(self) -> Floats:
        return self._sums(Moment(1))

    @cached_property
    def _whole(self) -> float:
        """Negative loads can leave a small part of a group with no weight at all."""
        whole, size = float(self.weights.sum()), moment(self.moments, Moment(1))[self.index].sum()
        return whole if whole > _NEGLIGIBLE * size else 0.0

    @cached_property
    def rows(self) -> int:
        """The expected number."""
        return round(self._whole * self.rows_per_weight)

    @cached_property
    def effective_rows(self) -> float:
        """Kish's, of the loaded weights."""
        if not (self._whole and self.is_determined):
            return 0.0
        squares = moment(self.moments, Moment(2))[self.index].sum(axis=0)
        return float(self._whole**2 / (self.coefficients @ squares @ self.coefficients))

    def _per_cell(self, values: Floats | float) -> Floats:
        """Every cell's coefficients in an influence."""
        factors = np.zeros(len(self.moments))
        factors[self.index] = values / self._whole if self._whole else 0
        return np.outer(factors, self.coefficients)

    def share(self, chosen: Mask) -> Share:
        """A regression estimate outside 0 to 1 stops at the nearer end."""
        part = float(np.clip(self.weights[chosen].sum(), 0, self._whole))
        deviations = chosen.astype(float) - (part / self._whole if self._whole else 0)
        influence = Influence(self.moments, self._per_cell(deviations), self._per_cell(0))
        return ProbableShare(part, self._whole, self.effective_rows, influence)

    def mean(self, values: Floats, within: Floats | float = 0) -> Mean:
        raise TypeError("The cells of a probable group have moments, and no values of their own.")

    def _mean_of(self, quantity: Quantity) -> Mean:
        value, square = (
            float(self._sums(Moment(1, quantity, power)).sum() / self._whole) if self._whole else math.nan
            for power in (1, 2)
        )
        size = self._whole * self.rows_per_weight
        variance = max(square - value**2, 0) * size / (size - 1) if size > 1 else math.nan
        influence = Influence(self.moments, self._per_cell(-value), self._per_cell(1), quantity)
        return ProbableMean(value, variance, self.effective_rows, influence, size)

    @cached_property
    def output(self) -> Mean:
        return self._mean_of("score")

    @cached_property
    def outcomes(self) -> Outcomes:
        same = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(ProbableOutcomes(**same), index=super().outcomes.index)


class ProbableOutcomes(ProbableStatistics, Outcomes):
    @cached_property
    def residual(self) -> Mean:
        return self._mean_of("residual")

    @cached_property
    def calibration_gap(self) -> Mean:
        return self.residual

    @cached_property
    def absolute_error(self) -> Mean:
        return self._mean_of("absolute_error")

    @cached_property
    def auc(self) -> Auc:
        """Not estimated: cells keep no order of the scores."""
        return Auc(math.nan, math.nan, 0)

"""The population stability index (PSI): how far a distribution has moved from a baseline.

Quantities are cut at the baseline's deciles, and a value that a tenth of it shares is a bin of its own. So is
each level that has 1% of either side. An empty bin counts as half a row.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Floats, Ints, sums_by
from reportgen.data.features import REGULAR, Feature, describe_feature
from reportgen.data.tally import Tally
from reportgen.intake.scored_data import ScoredData
from reportgen.result.slices import ValueShares
from reportgen.stats import effective_rows

_DECILES = np.arange(1, 10) / 10
_STORED = np.array([0.005, *np.arange(1, 100) / 100, 0.995])
_SLACK = 1e-6  # stored shares are rounded
_LEAST_LEVEL = 0.01
_LEAST_STORED_LEVEL, _FEWEST_STORED_ROWS = 0.002, 5


@dataclass(frozen=True)
class Psi:
    value: float
    by_chance: float  # what two samples of one distribution exceed one time in twenty


@dataclass(frozen=True)
class Shares:
    """A distribution. The fields are those of `ValueShares`, with every distinct value until it is stored."""

    rows: float
    values: Floats
    below: Floats
    through: Floats
    quantity_share: float
    levels: Mapping[str, float]

    @classmethod
    def of_quantities(
        cls, numbers: Floats, weights: Floats, rows: float, share: float, levels: Mapping[str, float]
    ) -> "Shares":
        values, places = np.unique(numbers, return_inverse=True)
        cumulative = np.append(0, np.cumsum(sums_by(places, weights / weights.sum())))
        return cls(rows, values, cumulative[:-1], cumulative[1:], share, levels)

    @classmethod
    def of_output(cls, tally: Tally) -> "Shares":
        return cls.of_quantities(tally.score, tally.weight, tally.effective_rows(), 1, {})

    @classmethod
    def of_input(cls, feature: Feature, weights: Floats, rows: Ints | slice = slice(None)) -> "Shares":
        codes, weights = feature.codes[rows], weights[rows]
        quantity_share, *shares = sums_by(codes + 1, weights / weights.sum(), len(feature.levels) + 1)
        regular, levels = codes == REGULAR, dict(zip(feature.levels, shares, strict=True))
        numbers = feature.numbers[rows][regular]
        return cls.of_quantities(numbers, weights[regular], effective_rows(weights), quantity_share, levels)

    @classmethod
    def of_stored(cls, stored: ValueShares) -> "Shares":
        values, below, through = map(np.array, (stored.values, stored.below, stored.through))
        return cls(stored.rows, values, below, through, stored.quantity_share, stored.levels)

    def stored(self, feature: str | None) -> ValueShares:
        """Percentiles and common levels only, so that nothing points to one person."""
        kept, least = self._places_of(_STORED), max(_LEAST_STORED_LEVEL, _FEWEST_STORED_ROWS / self.rows)
        return ValueShares(
            feature=feature,
            rows=self.rows,
            values=self.values[kept].tolist(),
            below=self.below[kept].round(7).tolist(),
            through=self.through[kept].round(7).tolist(),
            quantity_share=round(self.quantity_share, 7),
            levels={level: round(share, 7) for level, share in self.levels.items() if share >= least},
        )

    def _places_of(self, shares: Floats) -> Ints:
        places = np.unique(np.searchsorted(self.through, shares - _SLACK))
        return places[places < len(self.values)]

    def _share_up_to(self, edge: float, inclusive: bool) -> float:
        """Of the quantities. Between two stored percentiles, they are taken to be spread evenly."""
        after = int(np.searchsorted(self.values, edge, side="right" if inclusive else "left"))
        if after == 0:
            return float(self.below[0]) if len(self.values) and self.values[0] == edge else 0.0
        if after == len(self.values):
            return float(self.through[-1]) if self.values[-1] == edge else 1.0
        ends = self.through[after - 1], self.below[after]
        return float(np.interp(edge, self.values[after - 1 : after + 1], ends))

    def _bins(self, edges: list[tuple[float, bool]], levels: list[str]) -> Floats:
        quantities = np.diff([0, *(self._share_up_to(*edge) for edge in edges), 1]) * self.quantity_share
        named = [self.levels.get(level, 0) for level in levels]
        return np.array([*quantities, *named, 1 - self.quantity_share - sum(named)])

    def psi_of(self, other: "Shares") -> Psi:
        """With these shares as the baseline."""
        places = self._places_of(_DECILES)
        shared = places[(self.through - self.below)[places] >= _DECILES[0] + _SLACK]
        edges = [(value, True) for value in self.values[places]] + [(v, False) for v in self.values[shared]]
        common = {name for side in (self, other) for name, s in side.levels.items() if s >= _LEAST_LEVEL}
        bins = np.array([side._bins(sorted(edges), sorted(common)) for side in (self, other)])
        rows, filled = np.array([[self.rows], [other.rows]]), bins > 10 * _SLACK
        before, after = np.where(filled, bins, 0.5 / rows)[:, filled.any(axis=0)]
        by_chance = special.chdtri(max(len(before) - 1, 1), 0.05) * (1 / rows).sum()
        return Psi(float((after - before) @ np.log(after / before)), float(by_chance))


def model_inputs(scored: ScoredData) -> list[Feature]:
    table = scored.dataset.table
    return [
        scored.features.get(name) or describe_feature(scored.spec, table[name])
        for name in scored.model.inputs
    ]


def value_shares(scored: ScoredData) -> list[ValueShares]:
    """Of the output, then of each input."""
    inputs = (Shares.of_input(one, scored.dataset.weights).stored(one.name) for one in model_inputs(scored))
    return [Shares.of_output(scored.tally).stored(None), *inputs]

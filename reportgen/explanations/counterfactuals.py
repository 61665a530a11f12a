"""The smallest allowed changes that turn a decision.

Every input and every pair is tried on a grid. Where none serves, the inputs are moved to their best values
one after another. Each way found is then shortened by bisection, and confirmed by the model's own predict.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.explanations.changeable import ChangeableInput
from reportgen.explanations.explained_data import ExplainedData
from reportgen.sweep.plain import Sweep

UNCHANGED = -1
_SINGLE_POINTS = 64
_PAIR_SETTINGS = 2_000  # of all pairs together, as long as each input keeps the fewest points
_FEWEST_PAIR_POINTS, _MOST_PAIR_POINTS = 4, 16


@dataclass(frozen=True)
class Ways:
    """Each turns the decision of one row. A row may have several, or none."""

    rows: Ints
    picks: Ints  # ways by changeable inputs: an index in the input's values, or UNCHANGED
    costs: Floats


@dataclass(frozen=True)
class Search:
    data: ExplainedData
    inputs: Sequence[ChangeableInput]
    sweep: Sweep  # for the grids, which fast paths and workers speed up

    @property
    def changes_tried(self) -> int:
        """On each row, before the best are shortened."""
        return sum(len(picks) for _, picks in (*self._singles(), *self._pairs()))

    def ways(self, rows: Ints, most: int) -> Ways:
        """Up to `most` for each row, each starting from other inputs."""
        tried = [*self._singles(), *self._pairs()]
        costs, cheapest = np.empty((len(rows), len(tried))), np.empty((len(rows), len(tried)), dtype=int)
        gains, best = (
            np.zeros((len(rows), len(self.inputs))),
            np.empty((len(rows), len(self.inputs)), dtype=int),
        )
        toward = np.where(self.data.favored(rows), -self.data.sign, self.data.sign)[:, None]
        answers = self.sweep.across_many(rows, [self._settings(*one) for one in tried])
        for place, ((changed, picks), outputs) in enumerate(zip(tried, answers, strict=True)):
            cost = np.sum([self.inputs[i].costs(rows[:, None], picks[:, i]) for i in changed], axis=0)
            turning = np.where(self._turned(rows, outputs), cost, np.inf)
            costs[:, place], cheapest[:, place] = turning.min(axis=1), turning.argmin(axis=1)
            if len(changed) == 1:
                # Rounded, so that a fast path's last digits choose nothing.
                moves = (toward * (outputs - self.data.outputs[rows, None])).round(9)
                moves[np.isinf(cost)] = 0
                gains[:, place], best[:, place] = moves.max(axis=1), picks[moves.argmax(axis=1), changed[0]]
        kept = np.argsort(costs, axis=1, kind="stable")[:, :most]
        people, ranks = np.nonzero(np.isfinite(np.take_along_axis(costs, kept, axis=1)))
        found = [
            tried[place][1][cheapest[one, place]]
            for one, place in zip(people, kept[people, ranks], strict=True)
        ]
        stuck = np.flatnonzero(np.isinf(costs).all(axis=1))
        starts = np.vstack([*found, self._one_after_another(rows[stuck], gains[stuck], best[stuck])])
        return self._shortened(rows[np.r_[people, stuck]], starts)

    def _singles(self) -> Iterator[tuple[tuple[int, ...], Ints]]:
        for index, one in enumerate(self.inputs):
            yield self._grid((index,), _SINGLE_POINTS if one.sd else len(one.values))

    def _pairs(self) -> Iterator[tuple[tuple[int, ...], Ints]]:
        pairs = list(combinations(range(len(self.inputs)), 2))
        points = np.clip(np.sqrt(_PAIR_SETTINGS / max(len(pairs), 1)), _FEWEST_PAIR_POINTS, _MOST_PAIR_POINTS)
        return (self._grid(pair, int(points)) for pair in pairs)

    def _grid(self, changed: tuple[int, ...], points: int) -> tuple[tuple[int, ...], Ints]:
        axes = np.meshgrid(*(self.inputs[index].grid(points) for index in changed))
        picks = np.full((axes[0].size, len(self.inputs)), UNCHANGED)
        picks[:, changed] = np.column_stack([axis.ravel() for axis in axes])
        return changed, picks

    def _settings(self, changed: Sequence[int], picks: Ints) -> pd.DataFrame:
        columns = (
            self.inputs[index].values.take(picks[:, index]).reset_index(drop=True) for index in changed
        )
        return pd.DataFrame(dict(zip((self.inputs[i].feature.name for i in changed), columns, strict=True)))

    def _one_after_another(self, rows: Ints, gains: Floats, best: Ints) -> Ints:
        """The most helpful input first, until the decision turns or none is left."""
        picks, going = np.full(gains.shape, UNCHANGED), np.arange(len(rows))
        for inputs in np.argsort(-gains, axis=1, kind="stable").T:
            going = going[gains[going, inputs[going]] > 0]
            picks[going, inputs[going]] = best[going, inputs[going]]
            going = going[~self._turns(rows[going], picks[going])]
        return picks

    def _shortened(self, rows: Ints, picks: Ints) -> Ways:
        confirmed = self._turns(rows, picks) & (picks != UNCHANGED).any(axis=1)
        rows, picks = rows[confirmed], picks[confirmed]
        for index in range(len(self.inputs)):
            several = np.flatnonzero((picks[:, index] != UNCHANGED) & ((picks != UNCHANGED).sum(axis=1) > 1))
            needless = self._turns_with(rows[several], picks[several], index, UNCHANGED)
            picks[several[needless], index] = UNCHANGED
        costs = np.zeros(len(rows))
        for index, one in enumerate(self.inputs):
            changing = np.flatnonzero(picks[:, index] != UNCHANGED)
            if one.sd:
                picks[changing, index] = self._bisected(rows[changing], picks[changing], index)
            costs[changing] += one.costs(rows[changing], picks[changing, index])
        return Ways(rows, picks, costs)

    def _bisected(self, rows: Ints, picks: Ints, index: int) -> Ints:
        """`far` always turns the decision, and `near` never does."""
        places, own, far = self.inputs[index].places, self.inputs[index].own[rows], picks[:, index].copy()
        near = np.where(
            places[far] > own, np.searchsorted(places, own, "right") - 1, np.searchsorted(places, own)
        )
        while len(going := np.flatnonzero(np.abs(far - near) > 1)):
            middle = (near + far)[going] // 2
            turns = self._turns_with(rows[going], picks[going], index, middle)
            far[going[turns]], near[going[~turns]] = middle[turns], middle[~turns]
        return far

    def _turns_with(self, rows: Ints, picks: Ints, index: int, pick: Ints | int) -> Mask:
        picks = picks.copy()
        picks[:, index] = pick
        return self._turns(rows, picks)

    def _turns(self, rows: Ints, picks: Ints) -> Mask:
        return self._turned(rows, self.data.sweep.each(rows, self.changed_values(rows, picks)))

    def _turned(self, rows: Ints, outputs: Floats) -> Mask:
        return (self.data.favored(rows) != self.data.favored(rows, outputs).T).T

    def changed_values(self, rows: Ints, picks: Ints) -> pd.DataFrame:
        """The inputs that any of the ways changes. The other ways keep their row's own value."""
        columns = {}
        for one, pick in zip(self.inputs, picks.T, strict=True):
            if (pick != UNCHANGED).any():
                both = pd.concat([one.values, one.feature.column.take(rows)], ignore_index=True)
                places = np.where(pick == UNCHANGED, len(one.values) + np.arange(len(rows)), pick)
                columns[one.feature.name] = both.take(places).reset_index(drop=True)
        return pd.DataFrame(columns, index=range(len(rows)))

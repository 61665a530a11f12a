"""Sampled Shapley values, for any model.

A draw takes one background row to the person an input at a time, in a random order and then in its reverse.
Background rows are drawn in strata by their output, so a small background is used whole and adds no error.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from reportgen.arrays import Floats, Ints
from reportgen.data.sampling import Sample
from reportgen.explanations.shapley.game import HYBRID_CELLS, Engine, Game, Solution

_FEWEST_DRAWS = 2  # in a stratum, to estimate its variance


def sampling_cost(players: int, draws: int) -> int:
    """Predictions for one person."""
    return 2 * draws * (players - 1)


def steps_of(game: Game, people: Ints, others: Ints, ranks: Ints) -> Floats:
    """Draws by players + 1: the outputs on the way from `others` to `people`, as players join by rank."""
    draws, count = ranks.shape
    outputs = np.empty((draws, count + 1))
    outputs[:, 0], outputs[:, -1] = game.outputs[others], game.outputs[people]
    step = max(1, HYBRID_CELLS // count**2)
    for batch in (slice(start, start + step) for start in range(0, draws if count > 1 else 0, step)):
        coalitions = (ranks[batch, None, :] < np.arange(1, count)[:, None]).reshape(-1, count)
        pairs = people[batch].repeat(count - 1), others[batch].repeat(count - 1)
        outputs[batch, 1:-1] = game.hybrid_outputs(*pairs, coalitions).reshape(-1, count - 1)
    return outputs


def gains_of(worth: Floats, ranks: Ints) -> Floats:
    """Draws by players: how much the worth rose when each joined."""
    return np.take_along_axis(np.diff(worth, axis=1), ranks, axis=1)


def random_ranks(rng: np.random.Generator, draws: int, count: int) -> Ints:
    return rng.permuted(np.tile(np.arange(count), (draws, 1)), axis=1)


class Permutations(Engine):
    def __init__(self, game: Game, background: Sample, draws: int) -> None:
        super().__init__(game, background)
        self._by_output = np.argsort(game.outputs[self.background], kind="stable")
        self._cumulative = np.cumsum(self.shares[self._by_output])
        strata = draws // _FEWEST_DRAWS
        if len(self.background) <= strata:
            self._edges = np.r_[0, self._cumulative]
        else:
            self._edges = np.linspace(0, self._cumulative[-1], strata + 1)
        self._shape = len(self._edges) - 1, draws // (len(self._edges) - 1)  # strata by draws in each
        self._draws = int(np.prod(self._shape))
        self.block_people = max(1, 2**17 // (self._draws * len(game.players)))
        self.method = f"estimates, from {2 * self._draws:,} random orders of the inputs for each person"

    def solve(self, people: Ints, part: None) -> Solution:
        game, (strata, in_each) = self.game, self._shape
        # Seeded by the person's values, so that equal people get equal answers, wherever they stand.
        keys = pd.util.hash_pandas_object(game.sweep.table.take(people), index=False).tolist()
        drawn = [self._draw(np.random.default_rng([game.seed, key])) for key in keys]
        others, ranks = (np.concatenate(arrays) for arrays in zip(*drawn, strict=True))
        ways = [
            gains_of(game.scaled(steps_of(game, people.repeat(self._draws), others, order)), order)
            for order in (ranks, ranks.shape[1] - 1 - ranks)
        ]
        gains = np.mean(ways, axis=0).reshape(len(people), strata, in_each, -1)
        shares = np.diff(self._edges)[:, None]
        values = (shares * gains.mean(axis=2)).sum(axis=1)
        by_stratum = shares**2 * gains.var(axis=2, ddof=1) / in_each
        variances = by_stratum.sum(axis=1)
        totals = game.scaled(game.outputs[people]) - self.baseline
        margins = stdtrit((in_each - 1) * _effective_strata(by_stratum), 0.975) * np.sqrt(variances)
        return Solution(_adding_up(values, variances, totals), margins)

    def _draw(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        places = self._edges[:-1, None] + np.diff(self._edges)[:, None] * rng.random(self._shape)
        picks = self._by_output.take(np.searchsorted(self._cumulative, places.ravel(), "right"), mode="clip")
        return self.background[picks], random_ranks(rng, self._draws, len(self.game.players))


def _effective_strata(variances: Floats) -> Floats:
    """Satterthwaite's: a few strata may hold nearly all of a variance, which is then poorly known."""
    totals = variances.sum(axis=1, keepdims=True)
    shares = np.divide(variances, totals, out=np.ones_like(variances), where=totals > 0)
    return np.maximum(1 / (shares**2).sum(axis=1), 1)


def _adding_up(values: Floats, variances: Floats, totals: Floats) -> Floats:
    """The drawn rows' mean is not quite the baseline. The least certain values take up the difference."""
    weights = np.where(variances.any(axis=1, keepdims=True), variances, np.abs(values))
    weights[~weights.any(axis=1)] = 1
    return values + (totals - values.sum(axis=1))[:, None] * weights / weights.sum(axis=1, keepdims=True)

"""Shapley values from their definition: every coalition against every background row."""

import numpy as np
from scipy.special import beta

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.sampling import Sample
from reportgen.explanations.shapley.game import HYBRID_CELLS, Engine, Game, Solution


def enumeration_cost(players: int, background_rows: int) -> int:
    """Predictions for one person."""
    return (2**players - 2) * background_rows


class Enumeration(Engine):
    method = "exact, from every combination of the inputs"

    def __init__(self, game: Game, background: Sample) -> None:
        super().__init__(game, background)
        cost = enumeration_cost(len(game.players), len(background.rows))
        self.block_people = max(1, 2**18 // max(cost, 1))

    def solve(self, people: Ints, part: None) -> Solution:
        count = len(self.game.players)
        numbers = np.arange(2**count)
        coalitions = (numbers[:, None] >> np.arange(count)) & 1 == 1
        worth = np.empty((len(people), len(numbers)))
        worth[:, 0], worth[:, -1] = self.baseline, self.game.scaled(self.game.outputs[people])
        worth[:, 1:-1] = self._worth(people, coalitions[1:-1])
        values = np.empty((len(people), count))
        for player in range(count):
            without = numbers[~coalitions[:, player]]
            sizes = coalitions[without].sum(axis=1)
            gains = worth[:, without | 1 << player] - worth[:, without]
            values[:, player] = (gains * beta(sizes + 1, count - sizes)).sum(axis=1)
        return Solution(values)

    def _worth(self, people: Ints, coalitions: Mask) -> Floats:
        rows, worth = len(self.background), np.empty(len(people) * len(coalitions))
        step = max(1, HYBRID_CELLS // (rows * len(self.game.players)))
        for start in range(0, len(worth), step):
            places = np.arange(start, min(start + step, len(worth)))
            person, coalition = np.divmod(places.repeat(rows), len(coalitions))
            others = np.tile(self.background, len(places))
            outputs = self.game.hybrid_outputs(people[person], others, coalitions[coalition])
            worth[places] = (self.game.scaled(outputs).reshape(-1, rows) * self.shares).sum(axis=1)
        return worth.reshape(len(people), -1)

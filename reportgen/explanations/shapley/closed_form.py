"""For a model that is a sum with one term for each input, a Shapley value is the term less its mean."""

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.sampling import Sample
from reportgen.explanations.shapley.game import Engine, Game, Solution
from reportgen.explanations.shapley.structure import StructuralEngine
from reportgen.models.trees import dense

_METHOD = "exact, from the closed form for a model that adds up its inputs"
_CHECKED_HYBRIDS = 2_048


class Coefficients(StructuralEngine):
    method = _METHOD
    block_people = 4_096

    def solve(self, people: Ints, part: None) -> Solution:
        structure, (matrix, owners) = self.structure, self.encode(people)
        slopes = np.atleast_2d(dense(structure.path.parts.estimator.coef_))[structure.margin]
        means = np.einsum("r,rc->c", self.shares, self.encoded_background)
        terms = (matrix[: len(people)] - means) * slopes * structure.factor
        players = range(len(self.game.players))
        return Solution(np.column_stack([terms[:, owners == player].sum(axis=1) for player in players]))


class AdditiveTerms(Engine):
    """Finds the terms by asking the model, for those whose coefficients are not read, as in statsmodels."""

    method = _METHOD
    block_people = 4_096

    def __init__(self, game: Game, background: Sample) -> None:
        super().__init__(game, background)
        values = game.scaled(game.outputs[self.background])
        # Near zero, log-odds lose the fewest digits.
        self._anchor, self._anchor_value = (one[np.abs(values).argmin()] for one in (self.background, values))
        self._background_terms = self._terms(self.background)

    def solve(self, people: Ints, part: None) -> Solution:
        game, terms = self.game, self._terms(people)
        places = np.arange(len(people)), np.arange(len(self.background))
        own, other, coalitions = game.random_hybrids(*places, _CHECKED_HYBRIDS)
        sums = np.where(coalitions, terms[own], self._background_terms[other]).sum(axis=1)
        outputs = game.hybrid_outputs(people[own], self.background[other], coalitions)
        game.require_match(self._anchor_value + sums, outputs, self.tolerance)
        return Solution(terms - np.einsum("r,rp->p", self.shares, self._background_terms))

    def _terms(self, rows: Ints) -> Floats:
        """Rows by players: how far the player's value alone moves the anchor's output."""
        anchors, alone = np.full(len(rows), self._anchor), np.eye(len(self.game.players), dtype=bool)
        outputs = [self.game.hybrid_outputs(rows, anchors, np.tile(one, (len(rows), 1))) for one in alone]
        return self.game.scaled(np.column_stack(outputs)) - self._anchor_value

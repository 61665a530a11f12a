"""The game whose Shapley values explain an output, and what every engine that solves it provides.

The players are the user's own inputs. A coalition's worth is the mean output of hybrids: made-up rows with
the person's values for the coalition, and a background row's for the rest.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.sampling import Sample
from reportgen.spec.explanations import Scale
from reportgen.stats import log_odds
from reportgen.sweep.plain import Sweep

HYBRID_CELLS = 2**21  # hybrids times players, made at a time


class Mismatch(Exception):
    """An engine does not reproduce the model, so the next one takes over."""


@dataclass(frozen=True)
class Game:
    sweep: Sweep  # a plain one, which can be sent to a worker
    outputs: Floats  # the model's own, for each row of the sweep's table
    scale: Scale
    floor: float  # stands in for a probability of exactly 0, which has no log-odds
    seed: int

    @property
    def players(self) -> tuple[str, ...]:
        return self.sweep.derivations.own_inputs

    def scaled(self, outputs: Floats) -> Floats:
        return log_odds(outputs, self.floor) if self.scale == "logit" else outputs

    def hybrids(self, people: Ints, others: Ints, coalitions: Mask) -> pd.DataFrame:
        """Row i has `people[i]`'s values where `coalitions[i]` is true, and `others[i]`'s elsewhere."""
        table, derivations = self.sweep.table, self.sweep.derivations
        member = dict(zip(self.players, coalitions.T, strict=True))
        columns = {}
        for name, column in table.items():
            donors = np.where(member[derivations.roots(name)[0]], people, others)
            columns[name] = pd.Series(column.array.take(donors), dtype=column.dtype, copy=False)
        frame = pd.DataFrame(columns, copy=False)
        for name, rule in derivations.rules.items():
            # A stored value may be rounded, so it is computed again only where its sources are mixed.
            sides = np.array([member[root] for root in derivations.roots(name)])
            if (mixed := (sides != sides[0]).any(axis=0)).any():
                both = pd.concat([frame[name], rule.compute(frame)], ignore_index=True)
                frame[name] = both.take(np.arange(len(frame)) + len(frame) * mixed).reset_index(drop=True)
        return frame

    def hybrid_outputs(self, people: Ints, others: Ints, coalitions: Mask) -> Floats:
        step = max(1, HYBRID_CELLS // len(self.players))
        batches = (slice(start, start + step) for start in range(0, len(people), step))
        outputs = (
            self.sweep.each(others[batch], self.hybrids(people[batch], others[batch], coalitions[batch]))
            for batch in batches
        )
        return np.concatenate([np.empty(0), *outputs])

    def random_hybrids(self, people: Ints, others: Ints, count: int) -> tuple[Ints, Ints, Mask]:
        """For checking an engine against the model."""
        rng = np.random.default_rng(0)
        coalitions = rng.random((count, len(self.players))) < rng.random((count, 1))
        return rng.choice(people, count), rng.choice(others, count), coalitions

    def require_match(self, values: Floats, outputs: Floats, tolerance: float) -> None:
        """`values` are on the game's scale. They are compared as outputs, where no digits are lost near 1."""
        size = 1 if self.sweep.predictor.probability else np.abs(self.outputs).max()
        claimed = expit(values) if self.scale == "logit" else values
        if not np.allclose(claimed, outputs, rtol=0, atol=tolerance * size):
            raise Mismatch


@dataclass(frozen=True)
class Solution:
    """People by players."""

    values: Floats
    margins: Floats | float = 0.0  # half the width of each value's interval


class Engine(ABC):
    """Its work is cut into blocks of people and into parts, whose values add up.

    The cuts never depend on the number of workers, so neither does any result.
    """

    method: str  # completes "They are …"
    block_people: int
    tolerance = 1e-9

    def __init__(self, game: Game, background: Sample) -> None:
        self.game, self.background = game, background.rows
        self.shares = background.weights / background.weights.sum()
        self.baseline = self.background_mean(game.scaled(game.outputs[self.background]))

    def background_mean(self, values: Floats) -> float:
        return float((values * self.shares).sum())

    def parts(self, people: int) -> Sequence[Any]:
        return [None]

    @abstractmethod
    def solve(self, people: Ints, part: Any) -> Solution: ...

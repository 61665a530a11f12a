"""What a linear model or a sum of trees adds up, and which input each of its encoded columns belongs to."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints
from reportgen.data.sampling import Sample
from reportgen.explanations.shapley.game import Engine, Game, Mismatch
from reportgen.spec.explanations import Scale
from reportgen.sweep.fast.patches import differ
from reportgen.sweep.fast.paths import ClosedForm, FastPath, OnePass, paths_for
from reportgen.sweep.fast.pipelines import ModelParts

_CHECKED_ROWS = 256
_ROWS_TOGETHER = 4_096
_LEAST_TOLERANCE = 1e-9
# A lone margin speaks for the second class, and exponential loss halves it.
_LINKS: tuple[tuple[Scale, int], ...] = (
    *(("output", factor) for factor in (1, -1)),
    *(("logit", factor) for factor in (1, -1, 2, -2)),
)


@dataclass(frozen=True)
class Structure:
    """On `scale`, the model's output is `factor` times one of the margins that `path` computes."""

    path: FastPath
    scale: Scale
    factor: int
    margin: int

    @classmethod
    def of(cls, game: Game, rows: Ints) -> "Structure | None":
        """None unless that holds for some of `rows`."""
        rows, predictor = rows[:_CHECKED_ROWS], game.sweep.predictor
        try:
            paths = paths_for(ModelParts.of(predictor), game.sweep.table[list(predictor.inputs)], map)
            path = next(path for path in paths if isinstance(path, ClosedForm | OnePass))
            margins = path.transformed_rows[rows][1]
        except Exception:  # no such path, or another version of the library lays out its internals otherwise
            return None
        margin = (predictor.class_index or 0) if margins.shape[1] > 1 else 0
        for scale, factor in _LINKS:
            found = cls(path, scale, factor, margin)
            try:
                scaled = replace(game, scale=scale)
                scaled.require_match(factor * margins[:, margin], game.outputs[rows], found.tolerance)
            except Mismatch:
                continue
            return found
        return None

    @property
    def tolerance(self) -> float:
        return max(self.path.tolerance, _LEAST_TOLERANCE)

    def separates(self, game: Game) -> bool:
        """Whether each encoded column depends on one player alone, which a ratio of two does not."""
        inputs, roots = game.sweep.predictor.inputs, game.sweep.derivations.roots
        one_root = all(len(roots(name)) == 1 for name in inputs)
        return one_root and self.path.parts.separable_inputs().issuperset(inputs)

    def encoded(self, frame: pd.DataFrame) -> Floats:
        return self.path.numbers(self.path.parts.transform(frame.reset_index(drop=True)))

    def values(self, matrix: Floats) -> Floats:
        """Of encoded rows, on `scale`."""
        blocks = np.array_split(matrix, -(-len(matrix) // _ROWS_TOGETHER))
        return self.factor * np.concatenate([self.path.margins(block)[:, self.margin] for block in blocks])


class StructuralEngine(Engine):
    """One that reads the model's coefficients or trees."""

    def __init__(self, game: Game, background: Sample, structure: Structure) -> None:
        super().__init__(game, background)
        self.structure, self.tolerance = structure, structure.tolerance
        self.encoded_background = structure.encoded(game.sweep.table.take(self.background))
        values = structure.values(self.encoded_background)
        game.require_match(values, game.outputs[self.background], self.tolerance)
        self.baseline = self.background_mean(values)

    def encode(self, people: Ints, check: bool = True) -> tuple[Floats, Ints]:
        """The people's encoded rows and then the background's, and the player that owns each column."""
        game, rows = self.game, np.r_[people, self.background]
        matrix = np.vstack([self.structure.encoded(game.sweep.table.take(people)), self.encoded_background])
        owners = self._owners(rows, matrix)
        if check:
            of_people, of_background = np.split(np.arange(len(rows)), [len(people)])
            own, other, coalitions = game.random_hybrids(of_people, of_background, _CHECKED_ROWS)
            claimed = self.structure.values(np.where(coalitions[:, owners], matrix[own], matrix[other]))
            game.require_match(
                claimed, game.hybrid_outputs(rows[own], rows[other], coalitions), self.tolerance
            )
        return matrix, owners

    def _owners(self, rows: Ints, matrix: Floats) -> Ints:
        """Each player in turn is given to the first row, from rows that between them differ in every column.

        A column that is the same in all rows plays no part, and goes to the first player.
        """
        differing = differ(matrix, matrix[0])
        donors = np.unique(differing.argmax(axis=0))
        alone = np.eye(len(self.game.players), dtype=bool)
        changed = []
        step = max(1, _ROWS_TOGETHER // len(donors))
        for players in np.split(alone, range(step, len(alone), step)):
            givers = np.tile(rows[donors], len(players))
            frame = self.game.hybrids(
                givers, np.full_like(givers, rows[0]), players.repeat(len(donors), axis=0)
            )
            moved = differ(self.structure.encoded(frame), matrix[0])
            changed.append(moved.reshape(len(players), len(donors), -1).any(axis=1))
        owned = np.vstack(changed)
        if (owned.sum(axis=0) != differing.any(axis=0)).any():
            raise Mismatch
        return owned.argmax(axis=0)

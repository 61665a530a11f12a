"""One pass over the trees for up to 64 settings at once.

A node that splits on the feature is a fork, and its children are gates. Which settings pass a gate does not
depend on the row, so it is worked out once, as the bits of one word. A row then leaves its own path only at
forks, and each other leaf that it reaches changes its margin under the settings of the gate above that leaf.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask
from reportgen.effects.fast.ensemble import Ensemble

WORD = 64


class TreePass:
    def __init__(self, ensemble: Ensemble, owned: Mask, values: Floats) -> None:
        self.ensemble = ensemble
        self.is_fork = owned.take(ensemble.column) & ~ensemble.is_leaf
        self.is_ordinary = ~(self.is_fork | ensemble.is_leaf)
        self.gate = np.arange(len(ensemble))  # the nearest at or above each node, or else its root
        passing = np.zeros(len(ensemble), dtype=np.uint64)
        passing[: ensemble.tree_count] = 2 ** len(values) - 1
        rightward = self._rightward(owned, values)
        for start, stop in pairwise(ensemble.level_starts[1:]):
            parents = ensemble.parent[start:stop]
            self.gate[start:stop] = self.gate.take(parents)
            lefts = start + 2 * np.flatnonzero(self.is_fork.take(parents[::2]))
            arriving = passing.take(self.gate.take(lefts))
            right = rightward.take(ensemble.question.take(ensemble.parent.take(lefts)))
            passing[lefts], passing[lefts + 1] = arriving & ~right, arriving & right
            self.gate[lefts], self.gate[lefts + 1] = lefts, lefts + 1
        self.is_open = passing != 0
        self.pattern = np.zeros(len(ensemble), dtype=np.int32)  # at an open gate, its row in `patterns`
        self.pattern[self.is_open], words = pd.factorize(passing[self.is_open])
        self.patterns = (words[:, None] >> np.arange(len(values), dtype=np.uint64) & np.uint64(1)).astype(
            float
        )

    def _rightward(self, owned: Mask, values: Floats) -> np.ndarray:
        """For each question about the feature, the settings that it sends right."""
        ensemble = self.ensemble
        asked = np.flatnonzero(owned.take(ensemble.column.take(ensemble.asker)))
        nodes = ensemble.asker.take(asked)
        right = np.zeros((len(nodes), WORD), dtype=bool)
        answers = ensemble.goes_right(np.repeat(nodes, len(values)), values.T[ensemble.column[nodes]].ravel())
        right[:, : len(values)] = answers.reshape(len(nodes), len(values))
        words = np.zeros(len(ensemble.asker), dtype=np.uint64)
        words[asked] = np.packbits(right, axis=1, bitorder="little").view("<u8").ravel()
        return words

    def changes(self, matrix: Floats, leaves: Ints, margin_count: int, spread: Callable[..., Any]) -> Floats:
        """What each setting adds to each row's own sum of leaves, as rows by margins by settings."""
        ensemble, step, width = self.ensemble, self.ensemble.stepper(matrix), matrix.shape[1]

        def change(trees: slice) -> Floats:
            own = leaves[:, trees].T.astype(np.intp, order="C")
            reached, starts, _ = self._detours(own, width, step)
            rows, tree = starts // width, ensemble.tree_of.take(reached)
            own_values = ensemble.value.take(own).take((tree - trees.start) * len(matrix) + rows)
            if margin_count > 1:
                rows = rows * margin_count + ensemble.margin_of_tree.take(tree)
            entries = (
                ensemble.value.take(reached) - own_values,
                (rows, self.pattern.take(self.gate.take(reached))),
            )
            return sparse.coo_array(entries, (len(matrix) * margin_count, len(self.patterns))) @ self.patterns

        return np.reshape(sum(spread(change, ensemble.chunks(len(matrix)))), (len(matrix), margin_count, -1))

    def visits(self, matrix: Floats, leaves: Ints) -> int:
        """How many nodes the pass visits for these rows."""
        return self._detours(leaves.T, matrix.shape[1], self.ensemble.stepper(matrix))[2]

    def _detours(self, own: Ints, width: int, step: Callable[[Ints, Ints], Ints]) -> tuple[Ints, Ints, int]:
        """The other leaves that rows reach, where those rows start in the matrix, and the nodes visited."""
        nodes, starts = self._departures(own, width)
        reached, reached_starts, visits = [nodes[:0]], [starts[:0]], own.size
        while len(nodes):
            visits += len(nodes)
            ends = np.flatnonzero(self.ensemble.is_leaf.take(nodes))
            reached.append(nodes.take(ends))
            reached_starts.append(starts.take(ends))

            forks = np.flatnonzero(self.is_fork.take(nodes))
            lefts, fork_starts = self.ensemble.child.take(nodes.take(forks)), starts.take(forks)
            gates, gate_starts = self._open(np.concatenate([lefts, lefts + 1]), np.tile(fork_starts, 2))

            ordinary = np.flatnonzero(self.is_ordinary.take(nodes))
            starts = starts.take(ordinary)
            nodes = np.concatenate([step(nodes.take(ordinary), starts), gates])
            starts = np.concatenate([starts, gate_starts])
        return np.concatenate(reached), np.concatenate(reached_starts), visits

    def _departures(self, own: Ints, width: int) -> tuple[Ints, Ints]:
        """Climbs from the rows' own leaves (trees by rows), and gives the gate not taken at each fork."""
        root_count = self.ensemble.tree_count
        nodes, starts = own.ravel(), np.tile(np.arange(own.shape[1]) * width, len(own))
        others, other_starts = [], []
        while len(nodes):
            gates = self.gate.take(nodes)
            climbing = np.flatnonzero(gates >= root_count)
            gates, starts = gates.take(climbing), starts.take(climbing)
            others.append(((gates - root_count) ^ 1) + root_count)
            other_starts.append(starts)
            nodes = self.ensemble.parent.take(gates)
        return self._open(np.concatenate(others), np.concatenate(other_starts))

    def _open(self, gates: Ints, starts: Ints) -> tuple[Ints, Ints]:
        kept = np.flatnonzero(self.is_open.take(gates))
        return gates.take(kept), starts.take(kept)

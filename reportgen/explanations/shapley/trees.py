"""Exact Shapley values for a sum of trees: one pass down them, and then a small game for each leaf."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.data.sampling import Sample
from reportgen.explanations.shapley.game import Game, Solution
from reportgen.explanations.shapley.leaf_games import by_pairs, by_table, pairs_cost, table_cost
from reportgen.explanations.shapley.structure import StructuralEngine, Structure
from reportgen.sweep.fast.paths import OnePass
from reportgen.sweep.fast.tree_pass import Ensemble, SplitSets, steps_per_row

_MOST_BITS = 64
_MOST_TABLE_BITS = 18
_MOST_PARTS = 8
_MOST_PEOPLE = 8_192
# Nodes times rows: in a part, in the trees that are descended together, and in the largest single tree.
_PART_CELLS, _DESCENT_CELLS, _MOST_TREE_CELLS = 2**24, 2**23, 2**27
_LEAF_CELLS = 2**16  # leaves are solved a few at a time, to stay in the processor's cache
_NO_PLAYER = -1


@dataclass(frozen=True)
class _Leaves:
    nodes: Ints
    players: Ints  # leaves by bits: the player that each bit of a pattern stands for
    patterns: Ints  # leaves by rows

    @property
    def bits(self) -> Ints:
        return (self.players != _NO_PLAYER).sum(axis=1)


class TreePass(StructuralEngine):
    method = "exact, from one pass over the trees"

    def __init__(self, game: Game, background: Sample, structure: Structure) -> None:
        super().__init__(game, background, structure)
        path = cast(OnePass, structure.path)
        self._ensemble, self._model = path.ensemble, path.model
        counted = path.ensemble.margin[path.ensemble.roots] == structure.margin
        self._roots = path.ensemble.roots[counted]
        self._sizes = np.diff(path.ensemble.roots, append=len(path.ensemble))[counted]
        # Each block counts the background's patterns again, so a large background takes large blocks.
        room = _MOST_TREE_CELLS // int(self._sizes.max()) - len(self.background)
        self.block_people = min(max(_MOST_PEOPLE, len(self.background)), room)

    def is_quicker_than(self, predictions: int, people: int) -> bool:
        """Than so many predictions for each person. It is estimated, never timed, so that runs repeat."""
        if self.block_people < 1:
            return False
        matrix, owners = self.encode(self.background[:1], check=False)
        splits = self._ensemble.split_sets(matrix[:1], np.ones(len(owners), dtype=bool))
        bits = _descend(self._ensemble, self._roots, splits, owners, 0).bits
        rows = min(people, self.block_people), len(self.background)
        cost = sum(
            leaves * min(table_cost(size, *rows), pairs_cost(size, *rows))
            for size, leaves in enumerate(np.bincount(bits).tolist())
        )
        predicting = rows[0] * predictions * steps_per_row(self._ensemble) * self._model.step_cost
        return bits.max() <= _MOST_BITS and cost < predicting

    def parts(self, people: int) -> Sequence[Ints]:
        """Shares of the trees, when the people are too few to share out."""
        wanted = people * int(self._sizes.sum()) // _PART_CELLS if people <= self.block_people else 1
        trees = np.arange(len(self._roots))
        return np.array_split(trees, np.clip(wanted, 1, min(_MOST_PARTS, len(trees))))

    def solve(self, people: Ints, part: Ints) -> Solution:
        matrix, owners = self.encode(people, check=part[0] == 0)
        splits = self._ensemble.split_sets(matrix, np.ones(len(owners), dtype=bool))
        sums = np.zeros((len(self.game.players), len(people)))
        descents = min(len(part), 1 + int(self._sizes[part].sum()) * len(matrix) // _DESCENT_CELLS)
        for trees in np.array_split(part, descents):
            leaves = _descend(self._ensemble, self._roots[trees], splits, owners, len(matrix))
            for chosen, gains in self._leaf_gains(leaves, len(people)):
                values, places = self._ensemble.value[leaves.nodes[chosen]], np.arange(len(chosen) + 1)
                for players, gain in zip(leaves.players[chosen].T, gains, strict=False):
                    present, rows = np.unique(players, return_inverse=True)
                    sums[present] += (
                        sparse.csc_array((values, rows, places), (len(present), len(chosen))) @ gain
                    )
        return Solution(sums.T * self.structure.factor / self._model.divisor)

    def _leaf_gains(self, leaves: _Leaves, people: int) -> Iterator[tuple[Ints, list[Floats]]]:
        """Some leaves whose paths test equally many players, and their Shapley values for a leaf of 1."""
        sizes = np.where(self._ensemble.value[leaves.nodes] == 0, 0, leaves.bits)
        rows = people, len(self.background)
        for bits in np.unique(sizes[sizes > 0]).tolist():
            tabulate = bits <= _MOST_TABLE_BITS and table_cost(bits, *rows) < pairs_cost(bits, *rows)
            cells = max(2**bits, *rows) if tabulate else max(people * min(2**bits, rows[1]) // 32, *rows)
            alike, step = np.flatnonzero(sizes == bits), max(1, _LEAF_CELLS // cells)
            for chosen in np.split(alike, range(step, len(alike), step)):
                own, others = np.hsplit(leaves.patterns[chosen], [people])
                yield chosen, list((by_table if tabulate else by_pairs)(own, others, self.shares, bits))


def _descend(ensemble: Ensemble, nodes: Ints, splits: SplitSets, owners: Ints, rows: int) -> _Leaves:
    """A level at a time. A player takes the next free bit when a path first tests it."""
    players: Ints = np.full((len(nodes), 0), _NO_PLAYER, dtype=np.int16)
    patterns = np.zeros((len(nodes), rows), dtype=np.uint8)
    found = []
    while len(nodes):
        is_leaf = ensemble.is_leaf[nodes]
        found.append((nodes[is_leaf], players[is_leaf], patterns[is_leaf]))
        nodes, players, patterns = nodes[~is_leaf], players[~is_leaf], patterns[~is_leaf]
        split = ensemble.split[nodes]
        tested = owners[ensemble.split_column[split]]
        players = _widened(players, players.shape[1] + 1)
        bit = ((players == tested[:, None]) | (players == _NO_PLAYER)).argmax(axis=1)
        players[np.arange(len(nodes)), bit] = tested
        players = players[:, (players != _NO_PLAYER).any(axis=0)]
        kind = np.min_scalar_type(2 ** min(players.shape[1], _MOST_BITS) - 1)
        # The rows that go right fail the left child's test, and the other way around.
        failing = splits.sets[(2 * splits.place[split])[:, None] + np.array([1, 0])].view(np.uint8)
        flags = (kind.type(1) << bit.astype(kind))[:, None, None]
        patterns = np.unpackbits(failing, axis=2, count=rows) * flags | patterns[:, None, :]
        nodes, players = ensemble.children[nodes].ravel(), players.repeat(2, axis=0)
        patterns = patterns.reshape(len(nodes), rows)
    all_nodes, all_players, all_patterns = zip(*found, strict=True)
    width = max(level.shape[1] for level in all_players)
    players = np.vstack([_widened(level, width) for level in all_players])
    return _Leaves(np.concatenate(all_nodes), players, np.vstack(all_patterns))


def _widened(players: Ints, width: int) -> Ints:
    return np.hstack([players, np.full((len(players), width - players.shape[1]), _NO_PLAYER, players.dtype)])

"""One pass over the trees for every row under every setting.

Each node holds two sets of bits: the rows that reach it, and the settings under which they do. A split on the
feature divides the settings and keeps the rows; any other split divides the rows and keeps the settings. A
leaf then adds its value to each of its rows under each of its settings.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask
from reportgen.models.trees import TreeModel
from reportgen.sweep.fast.patches import Patch

_MOST_CATEGORY_CELLS = 2**27
# Trees are taken a few at a time, which bounds memory and gives threads their shares.
_WORDS_TOGETHER = 2**22
_ROW_TREES_TOGETHER = 2**17


@dataclass(frozen=True)
class SplitSets:
    """Which of some rows each split sends left and right, as sets with a bit for each row."""

    sets: np.ndarray  # left, right, left, right...; the first pair holds every row on both sides
    place: Ints  # for each split, its pair


class Ensemble:
    """The nodes of all trees in one list. Many make the same split, which is then computed only once."""

    def __init__(self, model: TreeModel) -> None:
        trees = model.trees

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        sizes = [len(tree.left) for tree in trees]
        self.roots = np.cumsum([0, *sizes[:-1]])
        self.is_leaf, self.value = joined("left") < 0, joined("value").astype(float)
        self.children = (
            np.column_stack([joined("left"), joined("right")]) + np.repeat(self.roots, sizes)[:, None]
        )
        self.margin = np.repeat(np.array([tree.margin for tree in trees], dtype=np.int32), sizes)
        self.margin_count = len(model.offsets)

        category_nodes = [
            root + node for root, tree in zip(self.roots, trees, strict=True) for node in tree.categories
        ]
        self._sides = _sides([codes for tree in trees for codes in tree.categories.values()], model)
        column, threshold = joined("column"), joined("threshold").astype(float)
        missing_right = joined("missing_right").astype(bool)
        # A split by category has its row in `_sides` in place of a threshold.
        threshold[category_nodes] = np.arange(len(category_nodes))

        inner = np.flatnonzero(~self.is_leaf)
        self.used_columns, columns = np.unique(column[inner], return_inverse=True)
        self._by_category = np.isin(self.used_columns, column[category_nodes])
        keys = (columns * len(inner) + pd.factorize(threshold[inner])[0]) * 2 + missing_right[inner]
        self.split = np.zeros(len(self), dtype=np.intp)
        self.split[inner], distinct = pd.factorize(keys, sort=True)
        nodes = np.empty(len(distinct), dtype=np.intp)
        nodes[self.split[inner]] = inner
        self.split_column = np.searchsorted(self.used_columns, column[nodes])
        self._threshold, self._missing_right = threshold[nodes], missing_right[nodes]

    def __len__(self) -> int:
        return len(self.is_leaf)

    def split_sets(self, matrix: Floats, columns: Mask) -> SplitSets:
        """A split on any other column sends every row both ways."""
        everyone = _packed(np.ones((1, len(matrix)), dtype=bool))
        pairs, place, count = [np.stack([everyone, everyone], axis=1)], np.zeros_like(self.split_column), 1
        starts = np.searchsorted(self.split_column, np.arange(len(columns) + 1))
        for column in np.flatnonzero(columns).tolist():
            splits = slice(starts[column], starts[column + 1])
            right, same_as = self._go_right(column, splits, matrix[:, column].copy())
            pairs.append(np.stack([right ^ everyone, right], axis=1))
            place[splits] = count + same_as
            count += len(right)
        return SplitSets(np.concatenate(pairs).reshape(2 * count, -1), place)

    def _go_right(self, column: int, splits: slice, values: Floats) -> tuple[np.ndarray, Ints]:
        """The distinct sets of rows that one column's splits send right, and each split's set."""
        threshold, missing_right = self._threshold[splits], self._missing_right[splits]
        if self._by_category[column]:
            unlisted = self._sides.shape[1] - 1
            codes = np.where((values >= 0) & (values < unlisted), values, unlisted).astype(int)
            right, same_as = self._sides[threshold.astype(int)].take(codes, axis=1), np.arange(len(threshold))
        else:
            ranks = np.searchsorted(np.sort(values), threshold, side="right")
            _, first, same_as = np.unique(2 * ranks + missing_right, return_index=True, return_inverse=True)
            right, missing_right = values > threshold[first, None], missing_right[first]
        right[:, np.isnan(values)] = missing_right[:, None]
        return _packed(right), same_as


def _packed(members: Mask) -> np.ndarray:
    """Each row of a matrix as 64-bit words."""
    octets = np.zeros((len(members), -(-members.shape[1] // 64) * 8), dtype=np.uint8)
    octets[:, : -(-members.shape[1] // 8)] = np.packbits(members, axis=1)
    return octets.view(np.uint64)


def _sides(lists: Sequence[Ints], model: TreeModel) -> Mask:
    """Whether each list sends each code right. The last column stands for any other code."""
    width = max((int(np.max(codes, initial=0)) for codes in lists), default=0) + 2
    if len(lists) * width > _MOST_CATEGORY_CELLS:
        raise MemoryError("The category codes are too large to tabulate.")
    sides = np.full((len(lists), width), not model.listed_go_right)
    for side, codes in zip(sides, lists, strict=True):
        side[codes] = model.listed_go_right
    return sides


def distinct_settings(ensemble: Ensemble, patch: Patch) -> tuple[Ints, Ints]:
    """One of each set of settings that go the same way at every split, and each setting's set."""
    left = ensemble.split_sets(patch.values, patch.owned).sets[::2].copy()
    ways = _packed(np.unpackbits(left.view(np.uint8), axis=1, count=len(patch.values)).T)
    as_bytes = ways.view(f"V{ways[0].nbytes}").ravel()
    return np.unique(as_bytes, return_index=True, return_inverse=True)[1:]


def sums_of_leaves(ensemble: Ensemble, rows: SplitSets, patch: Patch, mapper: Callable[..., Any]) -> Floats:
    """Rows (padded to whole words) by margins by settings."""
    rows = SplitSets(rows.sets, np.where(patch.owned.take(ensemble.split_column), 0, rows.place))
    settings, setting_count = ensemble.split_sets(patch.values, patch.owned), len(patch.values)
    words = rows.sets.shape[1]
    size = len(ensemble) * (words + setting_count // 4) / _WORDS_TOGETHER
    chunks = 1 + int(max(size, len(ensemble.roots) * 64 * words / _ROW_TREES_TOGETHER))

    def add_up(roots: Ints) -> Floats:
        leaves, row_sets, setting_sets = _descend(ensemble, roots, rows, settings)
        values = np.unpackbits(setting_sets.view(np.uint8), axis=1, count=setting_count)
        return _membership(ensemble, leaves, row_sets) @ (values * ensemble.value.take(leaves)[:, None])

    sums = sum(mapper(add_up, np.array_split(ensemble.roots, min(chunks, len(ensemble.roots)))))
    return np.reshape(sums, (ensemble.margin_count, -1, setting_count)).swapaxes(0, 1)


def _descend(ensemble: Ensemble, nodes: Ints, rows: SplitSets, settings: SplitSets) -> list[np.ndarray]:
    """The leaves that are reached and are not zero, with their rows and their settings."""
    row_sets, setting_sets = (np.repeat(side.sets[:1], len(nodes), axis=0) for side in (rows, settings))
    found = []
    while len(nodes):
        reached, is_leaf = _any_set(row_sets) & _any_set(setting_sets), ensemble.is_leaf.take(nodes)
        ends = np.flatnonzero(reached & is_leaf & (ensemble.value.take(nodes) != 0))
        found.append([part.take(ends, axis=0) for part in (nodes, row_sets, setting_sets)])
        going = np.flatnonzero(reached & ~is_leaf)
        parents = nodes.take(going)
        nodes, splits = ensemble.children.take(parents, axis=0).ravel(), ensemble.split.take(parents)
        row_sets = _divide(row_sets, going, rows, splits)
        setting_sets = _divide(setting_sets, going, settings, splits)
    return [np.concatenate(parts) for parts in zip(*found, strict=True)]


def _divide(sets: np.ndarray, going: Ints, split_sets: SplitSets, splits: Ints) -> np.ndarray:
    """The sets of the left and the right child of each node that is `going` on."""
    words = sets.shape[1]
    sides = split_sets.sets.reshape(-1, 2, words).take(split_sets.place.take(splits), axis=0)
    if words == 1:  # broadcasting along so short an axis is slower than repeating
        return sides.reshape(-1, 1) & sets.take(going.repeat(2), axis=0)
    sides &= sets.take(going, axis=0)[:, None]
    return sides.reshape(-1, words)


def _any_set(sets: np.ndarray) -> np.ndarray:
    if sets.shape[1] == 1:
        return sets[:, 0] != 0
    # Twice as fast as a reduction along so short an axis.
    return np.bitwise_or.reduceat(sets.ravel(), np.arange(0, sets.size, sets.shape[1])) != 0


def _membership(ensemble: Ensemble, leaves: Ints, row_sets: np.ndarray) -> Any:
    """A sparse matrix of margins and rows by leaves, with a 1 where the row reaches the leaf."""
    words = row_sets.shape[1]
    filled = np.flatnonzero(row_sets != 0)
    leaf, word = np.divmod(filled, words)
    bits = np.flatnonzero(np.unpackbits(row_sets.take(filled).view(np.uint8)).view(bool))
    shifts = 64 * (ensemble.margin.take(leaves).take(leaf) * words + word - np.arange(len(filled)))
    starts = np.searchsorted(bits, 64 * np.searchsorted(leaf, np.arange(len(leaves) + 1)))
    shape = (ensemble.margin_count * 64 * words, len(leaves))
    return sparse.csc_array((np.ones(len(bits)), bits + shifts.take(bits >> 6), starts), shape)


def steps_per_row(ensemble: Ensemble) -> float:
    """About how many nodes one row passes in all the trees. Real trees are deeper than balanced ones."""
    return len(ensemble.roots) * 1.4 * np.log2(1 + len(ensemble) / len(ensemble.roots))


def pass_cost(ensemble: Ensemble, row_count: int, setting_count: int) -> float:
    """About how many nanoseconds a pass takes: to compute the splits, to descend, and to add up."""
    splitting = row_count * min(len(ensemble.split_column), row_count * len(ensemble.used_columns)) / 2
    nodes = min(len(ensemble), 3 * row_count * steps_per_row(ensemble))
    adding = 2 * row_count * len(ensemble.roots) * (30 + setting_count / 2)
    return splitting + nodes * (100 + (row_count + setting_count) / 15) + adding

"""One pass over the trees for every row under every setting.

Each node holds two sets of bits: the rows that reach it, and the settings under which they do. A split on the
feature divides the settings and keeps the rows; any other split divides the rows and keeps the settings. A
leaf then adds its value to each of its rows under each of its settings.

Only the leaves below a split on the feature need that. A row that ends in any other leaf does so under every
setting, so each row's own leaves are found once, for all features.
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
        self.parent = np.arange(len(self))  # a root is its own
        self.parent[self.children[~self.is_leaf]] = np.flatnonzero(~self.is_leaf)[:, None]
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
        self._inner, self._inner_column = inner, columns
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

    def below_and_above(self, columns: Mask) -> tuple[Mask, Mask]:
        """The nodes at or below a split on one of these columns, and those at or above one."""
        inner = self._inner[columns.take(self._inner_column)]
        below, above = np.zeros((2, len(self)), dtype=bool)
        nodes = inner
        while len(nodes := nodes[~below.take(nodes)]):
            below[nodes] = True
            nodes = self.children.take(nodes[~self.is_leaf.take(nodes)], axis=0).ravel()
        nodes = inner
        while len(nodes := nodes[~above.take(nodes)]):
            above[nodes] = True
            nodes = self.parent.take(nodes)
        return below, above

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
    ways = _packed(np.unpackbits(left.view(np.uint8), axis=1, count=len(patch.values)).view(bool).T)
    as_bytes = ways.view(f"V{ways[0].nbytes}").ravel()
    return np.unique(as_bytes, return_index=True, return_inverse=True)[1:]


def own_leaves(ensemble: Ensemble, matrix: Floats, mapper: Callable[..., Any]) -> Ints:
    """Rows by trees: the leaf that each row ends in as it is."""
    rows = ensemble.split_sets(matrix, np.ones(matrix.shape[1], dtype=bool))
    unchanged = _one_setting(ensemble)
    found = np.empty((len(ensemble.roots), len(matrix)), dtype=np.int32)
    everywhere = np.ones(len(ensemble), dtype=bool)

    def fill(trees: slice) -> None:
        leaves, row_sets, _ = _descend(ensemble, ensemble.roots[trees], everywhere, rows, unchanged)
        members, starts = _members(row_sets)
        tree_of = np.searchsorted(ensemble.roots, leaves, side="right") - 1
        found[tree_of.repeat(np.diff(starts)), members] = leaves.repeat(np.diff(starts))

    list(mapper(fill, _chunks(ensemble, len(ensemble), rows, 1)))
    return found.T


def sums_of_own_leaves(ensemble: Ensemble, leaves: Ints, values: Floats) -> Floats:
    """Rows by margins. `values` are by node."""
    sums = np.zeros((ensemble.margin_count, len(leaves)))
    for margin, of_tree in zip(ensemble.margin[ensemble.roots], leaves.T, strict=True):
        sums[margin] += values.take(of_tree)
    return sums.T


def _chunks(ensemble: Ensemble, node_count: int, rows: SplitSets, setting_count: int) -> list[slice]:
    """Runs of trees, for a descent through so many of the nodes."""
    words, trees = rows.sets.shape[1], len(ensemble.roots)
    by_words = node_count * (words + setting_count // 4) / _WORDS_TOGETHER
    by_rows = node_count / len(ensemble) * trees * 64 * words / _ROW_TREES_TOGETHER
    size = -(-trees // (1 + int(max(by_words, by_rows))))
    return [slice(start, start + size) for start in range(0, trees, size)]


def _descend(
    ensemble: Ensemble, nodes: Ints, wanted: Mask, rows: SplitSets, settings: SplitSets
) -> list[np.ndarray]:
    """The wanted leaves that are reached, with their rows and their settings."""
    row_sets, setting_sets = (np.repeat(side.sets[:1], len(nodes), axis=0) for side in (rows, settings))
    found = []
    while len(nodes):
        reached = wanted.take(nodes) & _any_set(row_sets) & _any_set(setting_sets)
        is_leaf = ensemble.is_leaf.take(nodes)
        ends = np.flatnonzero(reached & is_leaf)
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


def _members(sets: np.ndarray, offsets: Ints | int = 0) -> tuple[Ints, Ints]:
    """The members of all sets in one list, each plus its set's offset, and where each set starts in it."""
    # Sets are sparse, and NumPy finds bits twice as fast once the empty bytes are gone.
    octets = sets.view(np.uint8)
    filled = np.flatnonzero(octets != 0)
    bits = np.flatnonzero(np.unpackbits(octets.take(filled)).view(bool))
    members = 8 * filled.take(bits >> 3) + (bits & 7)
    first_bits = 64 * sets.shape[1] * np.arange(len(sets) + 1)
    starts = np.searchsorted(members, first_bits)
    members += np.repeat(offsets - first_bits[:-1], np.diff(starts))
    return members, starts


class TreePass:
    """Answers queries about one block of rows, whose `own_leaves` are known."""

    def __init__(self, ensemble: Ensemble, matrix: Floats, leaves: Ints, mapper: Callable[..., Any]) -> None:
        self._ensemble, self._leaves, self._mapper = ensemble, np.asfortranarray(leaves), mapper
        self._rows = ensemble.split_sets(matrix, np.ones(matrix.shape[1], dtype=bool))

    def sums(self, patch: Patch, at_row: Ints, at_setting: Ints) -> Floats:
        """Queries by margins."""
        ensemble = self._ensemble
        below, above = ensemble.below_and_above(patch.owned)
        unmoved = sums_of_own_leaves(ensemble, self._leaves, np.where(below, 0, ensemble.value))
        wanted = (below | above) & ~(ensemble.is_leaf & (ensemble.value == 0))
        row_count, turns = len(self._leaves), np.bincount(at_row).max()
        by_turns = turns * _descent_cost(ensemble, row_count, 1) < _descent_cost(
            ensemble, row_count, len(patch.values)
        )
        moved = self._by_turns if by_turns else self._all_at_once
        return unmoved[at_row] + moved(wanted, patch, at_row, at_setting)

    def _all_at_once(self, wanted: Mask, patch: Patch, at_row: Ints, at_setting: Ints) -> Floats:
        place = np.where(patch.owned.take(self._ensemble.split_column), 0, self._rows.place)
        settings = self._ensemble.split_sets(patch.values, patch.owned)
        sums = self._add_up(wanted, SplitSets(self._rows.sets, place), settings, len(patch.values))
        return sums[at_row, :, at_setting]

    def _by_turns(self, wanted: Mask, patch: Patch, at_row: Ints, at_setting: Ints) -> Floats:
        """For rows that each ask about a few of many settings. In a turn, each row takes one of its own."""
        ensemble, rows = self._ensemble, self._rows
        on_feature, unchanged = patch.owned.take(ensemble.split_column), _one_setting(ensemble)
        turn_of = pd.Series(at_row).groupby(at_row).cumcount().to_numpy()
        sums = np.empty((len(at_row), ensemble.margin_count))
        for turn in range(turn_of.max() + 1):
            asked, taken = np.flatnonzero(turn_of == turn), np.zeros(len(self._leaves), dtype=np.intp)
            taken[at_row[asked]] = at_setting[asked]
            changed = ensemble.split_sets(patch.values[taken], patch.owned)
            place = np.where(on_feature, len(rows.sets) // 2 + changed.place, rows.place)
            both = SplitSets(np.concatenate([rows.sets, changed.sets]), place)
            sums[asked] = self._add_up(wanted, both, unchanged, 1)[at_row[asked], :, 0]
        return sums

    def _add_up(self, wanted: Mask, rows: SplitSets, settings: SplitSets, setting_count: int) -> Floats:
        """The `wanted` leaves' values, as rows (padded to whole words) by margins by settings."""
        ensemble, padded = self._ensemble, 64 * rows.sets.shape[1]

        def of_trees(trees: slice) -> Floats:
            leaves, row_sets, setting_sets = _descend(ensemble, ensemble.roots[trees], wanted, rows, settings)
            values = np.unpackbits(setting_sets.view(np.uint8), axis=1, count=setting_count)
            members, starts = _members(row_sets, padded * ensemble.margin.take(leaves))
            shape = (ensemble.margin_count * padded, len(leaves))
            membership = sparse.csc_array((np.ones(len(members)), members, starts), shape)
            return membership @ (values * ensemble.value.take(leaves)[:, None])

        sums = sum(self._mapper(of_trees, _chunks(ensemble, int(wanted.sum()), rows, setting_count)))
        return np.reshape(sums, (ensemble.margin_count, padded, setting_count)).swapaxes(0, 1)


def _one_setting(ensemble: Ensemble) -> SplitSets:
    """It goes both ways at every split."""
    return SplitSets(_packed(np.ones((2, 1), dtype=bool)), np.zeros_like(ensemble.split_column))


def steps_per_row(ensemble: Ensemble) -> float:
    """About how many nodes one row passes in all the trees. Real trees are deeper than balanced ones."""
    return len(ensemble.roots) * 1.4 * np.log2(1 + len(ensemble) / len(ensemble.roots))


def pass_cost(ensemble: Ensemble, row_count: int, setting_count: int) -> float:
    """About how many nanoseconds a pass takes: to compute the splits, to descend, and to add up."""
    splitting = row_count * min(len(ensemble.split_column), row_count * len(ensemble.used_columns)) / 2
    return splitting + _descent_cost(ensemble, row_count, setting_count)


def _descent_cost(ensemble: Ensemble, row_count: int, setting_count: int) -> float:
    nodes = min(len(ensemble), 3 * row_count * steps_per_row(ensemble))
    adding = min(setting_count, 2) * row_count * len(ensemble.roots) * (18 + setting_count / 2)
    return nodes * (100 + (row_count + setting_count) / 15) + adding

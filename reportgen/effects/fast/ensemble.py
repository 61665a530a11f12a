"""The trees of any library in one layout, and the walk that takes rows to their leaves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask

_MOST_CATEGORY_CELLS = 2**27
_WALKED_TOGETHER = 2**15  # pairs of a row and a tree; few enough to stay in the processor's cache


@dataclass(frozen=True)
class Tree:
    """Arrays by node, the root first. A value at or below the threshold goes left."""

    left: Ints  # negative at a leaf
    right: Ints
    column: Ints
    threshold: Floats
    missing_right: Mask
    value: Floats
    categories: dict[int, Ints] = field(default_factory=dict)  # by node, the codes that it singles out
    margin: int = 0  # which of a multiclass model's margins the tree adds to


@dataclass(frozen=True)
class TreeModel:
    """A margin is (`offsets` + the leaves' values) / `divisor`."""

    trees: Sequence[Tree]
    numbers: Callable[[Any], Floats]  # transformed rows, rounded and coded as the library's trees see them
    offsets: Floats
    step_cost: float  # of one node in the library's own predict, as a share of one node in numpy
    divisor: int = 1
    listed_go_right: bool = False
    tolerance: float = 1e-12


class Ensemble:
    """Nodes are numbered level by level, the roots first, and a right child follows its left one."""

    def __init__(self, model: TreeModel) -> None:
        trees = model.trees
        self.tree_count = len(trees)
        self.margin_of_tree = np.array([tree.margin for tree in trees])
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        tree_of = np.repeat(np.arange(len(trees)), sizes)

        def joined(name: str) -> np.ndarray:
            return np.concatenate([getattr(tree, name) for tree in trees])

        left, right = joined("left"), joined("right")
        levels = [roots]
        while len(inner := levels[-1][left[levels[-1]] >= 0]):
            levels.append(
                (np.column_stack([left[inner], right[inner]]) + roots[tree_of[inner], None]).ravel()
            )
        order = np.concatenate(levels)
        self.level_starts = np.cumsum([0, *map(len, levels)])
        self.is_leaf, self.tree_of = left[order] < 0, tree_of[order]
        self.inner = np.flatnonzero(~self.is_leaf)
        self.parent = np.r_[np.arange(len(trees)), np.repeat(self.inner, 2)]
        self.value = joined("value")[order].astype(float)

        # A leaf sends every row to itself, so a walk need not look for leaves at each step.
        self.child = np.arange(len(order))
        self.child[self.inner] = len(trees) + 2 * np.arange(len(self.inner))
        self.missing_right = joined("missing_right")[order].astype(bool) & ~self.is_leaf
        self.column = np.zeros(len(order), dtype=np.intp)
        self.column[self.inner], self.used_columns = pd.factorize(joined("column")[order[self.inner]])

        listing = [root + node for root, tree in zip(roots, trees, strict=True) for node in tree.categories]
        self._sides = _sides([codes for tree in trees for codes in tree.categories.values()], model)
        threshold, by_category = joined("threshold").astype(float), np.zeros(len(left), dtype=bool)
        threshold[listing], by_category[listing] = np.arange(len(listing)), True  # its row in `_sides`
        self.threshold = np.where(self.is_leaf, np.inf, threshold[order])
        self._by_category = by_category[order]

        # Many nodes ask the same question, which then has to be answered only once for a grid.
        keys = pd.factorize(self.threshold)[0] * len(self.used_columns) + self.column
        self.question, distinct = pd.factorize(4 * keys + 2 * self._by_category + self.missing_right)
        self.asker = np.empty(len(distinct), dtype=np.intp)
        self.asker[self.question] = np.arange(len(order))

    def __len__(self) -> int:
        return len(self.child)

    def chunks(self, row_count: int) -> list[slice]:
        step = max(1, _WALKED_TOGETHER // row_count)
        return [slice(start, start + step) for start in range(0, self.tree_count, step)]

    def goes_right(self, nodes: Ints, values: Floats, any_missing: bool = True) -> Mask:
        thresholds = self.threshold.take(nodes)
        right = values > thresholds
        if len(self._sides):
            at = np.flatnonzero(self._by_category.take(nodes))
            codes, unlisted = values.take(at), self._sides.shape[1] - 1
            codes = np.where((codes >= 0) & (codes < unlisted), codes, unlisted)
            right[at] = self._sides.take((thresholds.take(at) * (unlisted + 1) + codes).astype(np.intp))
        if any_missing:
            at = np.flatnonzero(np.isnan(values))
            right[at] = self.missing_right.take(nodes.take(at))
        return right

    def stepper(self, matrix: Floats) -> Callable[[Ints, Ints], Ints]:
        """A function from nodes, and where each one's row starts in the flat matrix, to the next nodes."""
        flat, any_missing = matrix.ravel(), bool(np.isnan(matrix).any())

        def step(nodes: Ints, starts: Ints) -> Ints:
            values = flat.take(self.column.take(nodes) + starts)
            return self.child.take(nodes) + self.goes_right(nodes, values, any_missing)

        return step

    def leaves(self, matrix: Floats, spread: Callable[..., Any]) -> Ints:
        """Rows by trees."""
        step, row_starts = self.stepper(matrix), np.arange(len(matrix)) * matrix.shape[1]

        def walk(trees: slice) -> Ints:
            roots = np.arange(self.tree_count)[trees]
            nodes, starts = np.repeat(roots, len(matrix)), np.tile(row_starts, len(roots))
            found, walking = nodes.astype(np.int32), np.arange(len(nodes))
            while len(nodes):
                found[walking] = nodes = step(step(step(nodes, starts), starts), starts)
                going = np.flatnonzero(~self.is_leaf.take(nodes))
                nodes, starts, walking = nodes.take(going), starts.take(going), walking.take(going)
            return found.reshape(len(roots), -1).T

        return np.hstack(list(spread(walk, self.chunks(len(matrix)))))

    def depths(self, nodes: Ints) -> Ints:
        return np.searchsorted(self.level_starts, nodes, side="right") - 1


def _sides(lists: Sequence[Ints], model: TreeModel) -> Mask:
    """Whether each list sends each code right. The last column stands for any other code."""
    width = max((int(np.max(codes, initial=0)) for codes in lists), default=0) + 2
    if len(lists) * width > _MOST_CATEGORY_CELLS:
        raise MemoryError("The category codes are too large to tabulate.")
    sides = np.full((len(lists), width), not model.listed_go_right)
    for side, codes in zip(sides, lists, strict=True):
        side[codes] = model.listed_go_right
    return sides

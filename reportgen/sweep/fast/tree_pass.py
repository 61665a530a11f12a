"""One pass over the trees for every row under every setting.

Each node holds two sets of bits: the rows that reach it, and the settings under which they do. A split on the
feature divides the settings and keeps the rows; any other split divides the rows and keeps the settings. A
leaf then adds its value to each of its rows under each of its settings.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints
from reportgen.sweep.fast.ensemble import Answers, Ensemble
from reportgen.sweep.fast.patches import Patch

# Trees are taken a few at a time, which bounds memory and gives threads their shares.
_WORDS_TOGETHER = 2**22
_ROW_TREES_TOGETHER = 2**17


def sums_of_leaves(ensemble: Ensemble, rows: Answers, patch: Patch, spread: Callable[..., Any]) -> Floats:
    """Rows (padded to whole words) by margins by settings."""
    rows = Answers(rows.sets, np.where(patch.owned.take(ensemble.question_column), 0, rows.place))
    settings, setting_count = ensemble.answers(patch.values, patch.owned), len(patch.values)
    words = rows.sets.shape[1]
    size = len(ensemble) * (words + setting_count // 4) / _WORDS_TOGETHER
    chunks = 1 + int(max(size, len(ensemble.roots) * 64 * words / _ROW_TREES_TOGETHER))

    def add_up(roots: Ints) -> Floats:
        leaves, row_sets, setting_sets = _descend(ensemble, roots, rows, settings)
        values = np.unpackbits(setting_sets.view(np.uint8), axis=1, count=setting_count)
        return _membership(ensemble, leaves, row_sets) @ (values * ensemble.value.take(leaves)[:, None])

    sums = sum(spread(add_up, np.array_split(ensemble.roots, min(chunks, len(ensemble.roots)))))
    return np.reshape(sums, (ensemble.margin_count, -1, setting_count)).swapaxes(0, 1)


def _descend(ensemble: Ensemble, nodes: Ints, rows: Answers, settings: Answers) -> list[np.ndarray]:
    """The leaves that are reached and are not zero, with their rows and their settings."""
    row_sets, setting_sets = (np.repeat(answers.sets[:1], len(nodes), axis=0) for answers in (rows, settings))
    found = []
    while len(nodes):
        reached, is_leaf = _any_set(row_sets) & _any_set(setting_sets), ensemble.is_leaf.take(nodes)
        ends = np.flatnonzero(reached & is_leaf & (ensemble.value.take(nodes) != 0))
        found.append([part.take(ends, axis=0) for part in (nodes, row_sets, setting_sets)])
        going = np.flatnonzero(reached & ~is_leaf)
        parents = nodes.take(going)
        nodes, questions = ensemble.children.take(parents, axis=0).ravel(), ensemble.question.take(parents)
        row_sets = _divide(row_sets, going, rows, questions)
        setting_sets = _divide(setting_sets, going, settings, questions)
    return [np.concatenate(parts) for parts in zip(*found, strict=True)]


def _divide(sets: np.ndarray, going: Ints, answers: Answers, questions: Ints) -> np.ndarray:
    """The sets of the left and the right child of each node that is `going` on."""
    words = sets.shape[1]
    sides = answers.sets.reshape(-1, 2, words).take(answers.place.take(questions), axis=0)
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
    """About how many nanoseconds a pass takes: to answer the questions, to descend, and to add up."""
    answering = row_count * min(len(ensemble.question_column), row_count * len(ensemble.used_columns)) / 2
    nodes = min(len(ensemble), 3 * row_count * steps_per_row(ensemble))
    adding = 2 * row_count * len(ensemble.roots) * (30 + setting_count / 2)
    return answering + nodes * (100 + (row_count + setting_count) / 15) + adding

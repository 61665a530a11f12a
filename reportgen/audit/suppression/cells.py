"""Which groups' counts can be shown without giving away a small one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.groups import UNKNOWN
from reportgen.intake.decision import cutoffs_in, is_favored
from reportgen.intake.scored_data import ScoredData
from reportgen.result.disclosure import Disclosure
from reportgen.result.groups import AttributeSummary

_NOTHING_LEFT = 1e-6


class Cell(NamedTuple):
    """One line of a group table."""

    attribute: str | None  # None for all rows together
    group: str | None  # None for the rows whose group is unknown
    part: tuple[str, str] | None = None  # such as ("segment", "card"); None for the whole data


EVERYONE = Cell(None, None)


@dataclass(frozen=True)
class WithheldCells:
    """The cells to hide. Each set includes the one before, as a rate gives away its denominator."""

    examined: frozenset[Cell]  # any other cell is hidden too
    sizes: frozenset[Cell]
    decisions: frozenset[Cell]
    errors: frozenset[Cell]

    def hides(self, kind: Disclosure, cells: Sequence[Cell]) -> bool:
        if kind is Disclosure.OPEN:
            return False
        hidden = {Disclosure.SIZES: self.sizes, Disclosure.DECISIONS: self.decisions}.get(kind, self.errors)
        return any(cell in hidden or cell not in self.examined for cell in cells)


def withheld_cells(
    scored: ScoredData, attributes: Sequence[AttributeSummary], min_cell: int
) -> WithheldCells:
    tally = scored.tally
    references = {Cell(one.attribute, one.reference) for one in attributes if one.reference}
    cells = [EVERYONE, *(Cell(g.name, group) for g in scored.groupings for group in (None, *g.groups))]
    # Rows that share all their groups are interchangeable here. The first column is the cell of everyone.
    strata = [np.full(len(tally.rows), UNKNOWN), *(g.for_tally(tally).strata() for g in scored.groupings)]
    combinations, combination_of = np.unique(np.column_stack(strata), axis=0, return_inverse=True)
    members = _members([0, *(len(grouping.groups) for grouping in scored.groupings)], combinations)

    def counts(*splits: Floats | Mask) -> Floats:
        """Cells by the parts that `splits` cut them into."""
        parts = np.unique(np.column_stack(splits), axis=0, return_inverse=True)[1].ravel()
        return (members @ sparse.coo_array((tally.rows, (combination_of.ravel(), parts)))).toarray()

    favored = is_favored(scored.decision, tally.score, cutoffs_in(scored.decision, tally))
    has_classes = tally.target is not None and scored.model.task == "classification"
    truth = np.nan_to_num(tally.target, nan=-1) if has_classes and tally.target is not None else favored
    layers = [counts(np.ones(len(favored))), counts(favored), counts(favored, truth)]
    crossed = {g.name for g in scored.groupings if g.is_intersection}

    def priority(k: int) -> tuple[bool, bool, bool, float]:
        """Which cells are most worth showing."""
        return cells[k].attribute in crossed, cells[k] not in references, not cells[k].group, -layers[0][k, 0]

    order = sorted(range(1, len(cells)), key=priority)
    grouping_of_cell = np.unique([cell.attribute or "" for cell in cells], return_inverse=True)[1]
    hidden, sets = np.zeros(len(cells), bool), []
    for layer in layers:
        small = _is_small(layer, min_cell)
        protected = _protected_sums(members, grouping_of_cell, layer, small, min_cell)
        hidden = _complementary_suppression(members, protected, order, hidden | small)
        # Ratios to a hidden reference would give its rate away.
        lost = [grouping_of_cell[k] for k, cell in enumerate(cells) if hidden[k] and cell in references]
        sets.append(hidden if layer is layers[0] else hidden | np.isin(grouping_of_cell, lost))
    return WithheldCells(frozenset(cells), *(frozenset(compress(cells, mask)) for mask in sets))


def _is_small(counts: Floats, min_cell: int) -> Mask:
    return np.asarray(((counts > 0) & (counts < min_cell)).any(axis=1))


def _members(group_counts: Sequence[int], combinations: Ints) -> sparse.csr_array:
    """Cells by combinations of groups: 1 where the combination lies in the cell."""
    starts = np.cumsum([0, *(groups + 1 for groups in group_counts)])
    places = (
        (combinations + 1 + starts[:-1]).ravel(),
        np.repeat(np.arange(len(combinations)), len(group_counts)),
    )
    return sparse.csr_array((np.ones(combinations.size), places), shape=(starts[-1], len(combinations)))


def _protected_sums(
    members: sparse.csr_array, grouping_of_cell: Ints, counts: Floats, small: Mask, min_cell: int
) -> sparse.csr_array:
    """Each small cell, and sums of them that are still small: two cells that add up to 2 hold 1 each."""
    overlaps = (members @ members[np.flatnonzero(small)].T).toarray()
    inside = overlaps == members[np.flatnonzero(small)].sum(axis=1)
    within = np.vstack([np.ones(small.sum(), bool), inside])
    unions = np.vstack(
        [within & (grouping_of_cell[small] == grouping) for grouping in np.unique(grouping_of_cell)]
    )
    unions = np.unique(unions[_is_small(unions @ counts[small], min_cell)], axis=0)
    return sparse.csr_array(np.vstack([np.eye(small.sum()), unions])) @ members[np.flatnonzero(small)]


def _complementary_suppression(
    members: sparse.csr_array, protected: sparse.csr_array, order: list[int], hidden: Mask
) -> Mask:
    """Goes through the cells in `order`, and hides each that would let a protected sum be worked out."""
    vectors = sparse.vstack([members, protected])
    # Inner products of what is left of each vector once all that is shown has been projected out.
    left = (vectors @ vectors.T).toarray()
    if not hidden[0]:  # the totals, which are shown unless they are small themselves
        left -= np.outer(left[0], left[0]) / left[0, 0]
    hidden = hidden.copy()
    guarded = len(hidden) + np.flatnonzero(np.diag(left)[len(hidden) :] > _NOTHING_LEFT)
    for cell in order if len(guarded) else ():
        if hidden[cell] or left[cell, cell] <= _NOTHING_LEFT:
            continue
        if (left[guarded, guarded] - left[guarded, cell] ** 2 / left[cell, cell] <= _NOTHING_LEFT).any():
            hidden[cell] = True
        else:
            left -= np.outer(left[cell], left[cell] / left[cell, cell])
    return hidden

"""Which groups' counts can be shown without giving away a small one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.groups import UNKNOWN
from reportgen.data.slices import recorded_favor
from reportgen.groups.comparisons import Population
from reportgen.groups.slices import as_recorded, parts_of, with_references_kept
from reportgen.intake.decision import cutoffs_in, is_favored
from reportgen.intake.scored_data import ScoredData
from reportgen.result.disclosure import Disclosure
from reportgen.result.groups import AttributeSummary

_NOTHING_LEFT = 1e-6
_MOST_CELLS_OF_PARTS = 600  # of the segments, or the periods. More would take too long, so all are hidden.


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


@dataclass(frozen=True)
class _Layout:
    """The cells of every table, as sums of combinations. Rows in one combination are interchangeable."""

    cells: list[Cell]
    members: sparse.csr_array  # cells by combinations
    combination_of: Ints  # for each bucket of the tally
    rows: Ints  # likewise
    references: set[Cell]
    crossed: set[str]

    def counts(self, *splits: Floats | Mask) -> Floats:
        """Cells by the parts that `splits` cut them into."""
        parts = np.unique(np.column_stack([self.rows > 0, *splits]), axis=0, return_inverse=True)[1].ravel()
        return (self.members @ sparse.coo_array((self.rows, (self.combination_of, parts)))).toarray()

    def of_all_rows(self) -> "_Layout":
        whole = sum(cell.part is None for cell in self.cells)
        return replace(self, cells=self.cells[:whole], members=self.members[:whole])

    def hidden(self, already: Mask, min_cell: int, *splits: Floats | Mask) -> Mask:
        cells, sizes, counts = self.cells, self.counts()[:, 0], self.counts(*splits)

        def priority(k: int) -> tuple[bool, bool, bool, bool, float]:
            """Which cells are most worth showing."""
            attribute, group, part = cell = cells[k]
            return bool(part), attribute in self.crossed, cell not in self.references, not group, -sizes[k]

        # Cells that share no row: those of one attribute, in the parts of one kind.
        families = pd.factorize(pd.Series([(cell.attribute, cell.part and cell.part[0]) for cell in cells]))[
            0
        ]
        small, order = _is_small(counts, min_cell), sorted(range(1, len(cells)), key=priority)
        protected = _protected_sums(self.members, families, counts, small, min_cell)
        return _complementary_suppression(self.members, protected, order, already | small)

    def with_lost_references(self, hidden: Mask) -> set[Cell]:
        """Ratios to a hidden reference would give its rate away."""
        cells = set(compress(self.cells, hidden))
        lost = {cell._replace(group=None) for cell in cells & self.references}
        return cells | {cell for cell in self.cells if cell._replace(group=None) in lost}


def withheld_cells(
    scored: ScoredData, attributes: Sequence[AttributeSummary], min_cell: int
) -> WithheldCells:
    tally, layout = scored.tally, _layout(scored, attributes)
    favored = is_favored(scored.decision, tally.score, cutoffs_in(scored.decision, tally))
    has_classes = tally.target is not None and scored.model.task == "classification"
    truth = np.nan_to_num(tally.target, nan=-1) if has_classes and tally.target is not None else favored
    sizes = layout.hidden(np.zeros(len(layout.cells), bool), min_cell)
    decisions = layout.hidden(sizes, min_cell, favored)
    errors = layout.hidden(decisions, min_cell, favored, truth)
    sets = [set(compress(layout.cells, sizes)), *map(layout.with_lost_references, (decisions, errors))]
    further = _within_segments(layout.cells, sets[1])
    if scored.spec.data.decision:
        further |= _of_recorded_decisions(scored, layout.of_all_rows(), sizes, decisions, favored)
    hidden = {cell for cell, is_hidden in further.items() if is_hidden}
    return WithheldCells(frozenset({*layout.cells, *further}), *(frozenset(one | hidden) for one in sets))


def _layout(scored: ScoredData, attributes: Sequence[AttributeSummary]) -> _Layout:
    tally, population = scored.tally, Population(scored)
    references = {Cell(one.attribute, one.reference) for one in attributes if one.reference}
    whole = [EVERYONE, *(Cell(g.name, group) for g in scored.groupings for group in (None, *g.groups))]
    # The first column is the cell of everyone.
    strata = [np.full(len(tally.rows), UNKNOWN), *(g.for_tally(tally).strata() for g in scored.groupings)]
    slices = {kind: labels.codes for kind, labels in tally.slices.items() if kind != "decision"}
    columns = np.column_stack([*strata, *slices.values()])
    combinations, combination_of = np.unique(columns, axis=0, return_inverse=True)
    of_whole = _members([0, *(len(g.groups) for g in scored.groupings)], combinations[:, : len(strata)])
    cells, members = list(whole), [of_whole]
    for kind, part_of in zip(slices, combinations[:, len(strata) :].T, strict=True):
        parts = parts_of(with_references_kept(population) if kind == "period" else population, kind)
        names = {None, *(grouping.name for part in parts.values() for grouping in part.scored.groupings)}
        shown = [k for k, cell in enumerate(whole) if cell.attribute in names]
        if len(parts) * len(shown) > _MOST_CELLS_OF_PARTS:
            continue
        for code, (label, part) in enumerate(parts.items()):
            cells += [whole[k]._replace(part=(kind, label)) for k in shown]
            members.append(of_whole[shown].multiply(part_of == code))
            references |= _references(part, (kind, label))
    crossed = {grouping.name for grouping in scored.groupings if grouping.is_intersection}
    stacked = sparse.csr_array(sparse.vstack(members))
    return _Layout(cells, stacked, combination_of.ravel(), tally.rows, references, crossed)


def _references(population: Population, part: tuple[str, str] | None = None) -> set[Cell]:
    compared = (one for one in population.comparisons if one.statistics)
    return {Cell(one.grouping.name, one.grouping.groups[one.divisor], part) for one in compared}


def _within_segments(cells: Sequence[Cell], hidden: set[Cell]) -> dict[Cell, bool]:
    """Whether each is hidden. Figures that combine the segments could be solved for a hidden one."""
    combined: dict[Cell, bool] = defaultdict(bool)
    for cell in cells:
        if cell.part and cell.part[0] == "segment":
            whole = cell._replace(part=None)
            combined[cell._replace(part=("table", "segments"))] |= cell in hidden or whole in hidden
    return combined


def _of_recorded_decisions(
    scored: ScoredData, layout: _Layout, sizes: Mask, decisions: Mask, favored: Mask
) -> dict[Cell, bool]:
    """Whether each is hidden. The overrides cross the recorded decision with the model's."""
    min_cell, whole = scored.spec.report.min_cell or 0, slice(len(layout.cells))
    recorded = np.nan_to_num(recorded_favor(scored.spec, scored.tally.slices), nan=-1)
    of_recorded = layout.hidden(sizes[whole], min_cell, recorded)
    of_overrides = layout.hidden(of_recorded | decisions[whole], min_cell, recorded, favored)
    own = replace(layout, references=_references(as_recorded(Population(scored))))
    tables = {
        "recorded_decisions": own.with_lost_references(of_recorded),
        "overrides": set(compress(layout.cells, of_overrides)),
    }
    return {
        cell._replace(part=("table", table)): cell in hidden
        for table, hidden in tables.items()
        for cell in layout.cells
    }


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

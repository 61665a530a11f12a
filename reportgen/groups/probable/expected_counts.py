"""Probable groups as if they were known, with each row split between them by its probabilities.

This is for finding small counts. No estimate is made from it.
"""

from dataclasses import replace
from typing import cast

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.groups import UNKNOWN, Grouping
from reportgen.data.moments import Moment, moment
from reportgen.data.probabilities import Probabilities
from reportgen.groups.probable.statistics import ProbableCells
from reportgen.groups.statistics import GroupStatistics
from reportgen.intake.scored_data import ScoredData


def with_expected_counts(scored: ScoredData) -> ScoredData:
    """Of its tally, only the rows, decisions, classes, groups and slices mean anything."""
    probable = [(one, one.probable) for one in scored.groupings if one.probable]
    if not probable:
        return scored
    everyone = GroupStatistics.everyone(scored.tally, scored.decision)
    classes = scored.model.task == "classification"
    sets = {of.attributes: of.key for _, of in probable}
    widest = [names for names in sets if not any({*names} < {*other} for other in sets)]
    cells = {names: ProbableCells.of(everyone, sets[names], classes) for names in widest}
    first = cells[widest[0]]

    # Each piece is a cell's rows in one group of each probable attribute.
    cell_of, rows, group_in = np.arange(len(first.rows)), first.rows, dict[str, Ints]()
    sizes = {one.name: len(one.groups) for one in scored.attributes}
    for names in widest:
        shares = _shares(cells[names])[cell_of]
        pieces, columns = np.nonzero(shares)
        cell_of, rows = cell_of[pieces], rows[pieces] * shares[pieces, columns]
        group_in = {name: codes[pieces] for name, codes in group_in.items()}
        group_in |= zip(names, np.unravel_index(columns, [sizes[name] for name in names]), strict=True)

    tally = replace(first.tally, probabilities={}, moments={}).take(cell_of)
    codes = dict(tally.codes)
    for grouping, of in probable:
        places, shape = [group_in[name] for name in of.attributes], [sizes[name] for name in of.attributes]
        columns = np.asarray(np.ravel_multi_index(places, shape))
        codes[grouping.name] = _groups_at(grouping, of, codes[grouping.name], columns)
    plain = tuple(replace(one, probable=None) for one in scored.groupings)
    expected = cast(Ints, rows.round(9))  # fractions, which every use of a tally's rows can take
    return replace(scored, groupings=plain, tally=replace(tally, rows=expected, codes=codes))


def _shares(cells: ProbableCells) -> Floats:
    """Cells by columns. A cell without probabilities stays whole."""
    expected = moment(cells.moments, Moment(0)).sum(axis=2)
    expected[~expected.any(axis=1), 0] = 1
    return expected / expected.sum(axis=1, keepdims=True)


def _groups_at(grouping: Grouping, probable: Probabilities, strata: Ints, columns: Ints) -> Ints:
    # The last row is where an unknown stratum, -1, lands.
    lookup = np.full((probable.stratum_of.max(initial=0) + 2, probable.rows.shape[1]), UNKNOWN)
    lookup[probable.stratum_of, probable.column_of] = np.arange(len(grouping.groups))
    return lookup[strata, columns]

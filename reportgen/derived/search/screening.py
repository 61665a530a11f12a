"""Which columns may be functions of one other column, and whether chance could make them look so.

Rows are sorted by the source. A function then never changes between two rows with the same source, bands
change only a few times, and a curve moves in small steps. Evidence is minus the logarithm of the chance that
an unrelated column would do the same.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.derived.evaluation import is_text
from reportgen.derived.search.table import SampledColumn, SearchTable, is_named_after

_FALSE_ALARMS = 1e-5  # the chance of any in one table
_FEWEST_FOR_A_FORMULA, _FEWEST_FOR_A_CURVE = 8, 20  # distinct values
_MOST_SWEEPS = 4  # times that a curve may cross its whole range; one may be to reach a missing value
# The mean step as a share of the range, where an unrelated column has a third.
_SMOOTH, _NEARLY_SMOOTH = 0.1, 0.02
_SPARE_RUNS = 2  # two bands may share a value
_FEW_LEVELS = 12
# With more, repeated numbers mostly mean repeated people, and all of a person's inputs would seem to follow.
_MOST_NUMBERS_AS_LEVELS = 130


@dataclass(frozen=True)
class Candidate:
    source: str
    is_function: bool  # if not, it is close to a curve, and only a formula could confirm it
    is_banded: bool  # a few stretches of the source, with one value each


def candidate_sources(search: SearchTable, targets: Sequence[str]) -> dict[str, list[Candidate]]:
    screen = _Screen(search, [search.columns[name] for name in targets])
    found: dict[str, list[Candidate]] = {name: [] for name in targets}
    for source in search.columns.values():
        for target, candidate in screen.followers(source):
            found[target].append(candidate)
    return found


class _Screen:
    def __init__(self, search: SearchTable, targets: Sequence[SampledColumn]) -> None:
        self.names = [target.name for target in targets]
        self.codes = np.column_stack([target.codes for target in targets]).astype(np.int16)
        self.distinct = np.array([target.distinct for target in targets])
        self.is_numeric = np.array([not is_text(target.values) for target in targets])
        shares = [np.bincount(target.codes)[target.codes] / len(target.codes) for target in targets]
        self.surprise = -np.log(np.column_stack(shares))  # at guessing each row's value
        self.needed = np.log(len(targets) * len(search.columns) / _FALSE_ALARMS)
        self.is_repeat = pd.DataFrame(self.codes).duplicated().to_numpy()

    def followers(self, source: SampledColumn) -> Iterator[tuple[str, Candidate]]:
        order, rows = np.argsort(source.codes, kind="stable"), len(source.codes)
        is_tie = np.diff(source.codes[order]) == 0
        steps = np.abs(np.diff(self.codes[order], axis=0))
        is_function = ~steps[is_tie].any(axis=0)
        certain, is_near, is_banded = np.zeros((3, len(self.names)), dtype=bool)
        is_quantity = not is_text(source.values)
        if not is_quantity or source.distinct <= _MOST_NUMBERS_AS_LEVELS:
            ties = order[1:][is_tie]
            ties = ties if source.distinct <= _FEW_LEVELS else ties[~self.is_repeat[ties]]
            certain[is_function] = self.surprise[:, is_function][ties].sum(axis=0) > self.needed
            # In a table of people by months, a column with a value for each person determines most others.
            is_key = (certain & (self.distinct > 2)).sum() > max(3, (self.distinct > 2).sum() / 2)
            certain &= not (is_key and source.distinct > _FEW_LEVELS)
        if is_quantity and source.distinct > 2:
            runs = 1 + (steps > 0).sum(axis=0, dtype=np.int32)
            sweeps = steps.sum(axis=0, dtype=np.int32) / self.distinct
            is_first = np.bincount(order[np.append(True, ~is_tie)], minlength=rows)
            evidence = is_first @ self.surprise - runs * np.log(source.distinct * self.distinct)
            is_banded = (runs <= self.distinct + _SPARE_RUNS) & (evidence > self.needed)
            certain |= is_banded
            is_curve = sweeps <= min(_MOST_SWEEPS, _SMOOTH * source.distinct)
            certain |= self.is_numeric & (self.distinct >= _FEWEST_FOR_A_CURVE) & is_curve
            is_near = self.is_numeric & (self.distinct >= _FEWEST_FOR_A_FORMULA)
            is_near &= sweeps <= max(_MOST_SWEEPS, _NEARLY_SMOOTH * rows)
        certain &= is_function
        certain[[index for index in np.flatnonzero(certain) if self.names[index] == source.name]] = False
        # A rare level's dummy proves little by itself, but its name or its fellows vouch for it.
        has_levels = is_tie.mean() >= 0.5 and source.distinct <= _MOST_NUMBERS_AS_LEVELS
        has_dummies = (certain & (self.distinct == 2)).any()
        for index in np.flatnonzero(certain | is_near | (is_function & has_levels)):
            name, is_fellow = self.names[index], has_dummies and self.distinct[index] == 2
            is_named = is_named_after(name, source.name)
            is_vouched = is_function[index] and has_levels and (is_named or is_fellow)
            follows = bool(certain[index] or is_vouched)
            if name != source.name and (follows or is_near[index]) and (is_named or not source.is_identifier):
                yield name, Candidate(source.name, follows, bool(is_banded[index]))

"""Queries to the model. Each is one row under one setting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from reportgen import internals
from reportgen.arrays import Ints

_FEWEST_CHECKED = 48


@dataclass(frozen=True)
class Queries:
    """Query i is row `at_row[i]` of a block under row `at_setting[i]` of `settings`."""

    settings: pd.DataFrame
    at_row: Ints
    at_setting: Ints
    many_values: bool = False  # of one quantity in a wide table: too many to build a whole row for each

    def __len__(self) -> int:
        return len(self.at_row)

    @classmethod
    def grid(cls, row_count: int, settings: pd.DataFrame) -> "Queries":
        rows, picks = np.arange(row_count), np.arange(len(settings))
        return cls(settings, np.repeat(rows, len(picks)), np.tile(picks, row_count))

    @classmethod
    def paired(cls, at_row: Ints, settings: pd.DataFrame) -> "Queries":
        """Row i under setting i, with each distinct setting kept once."""
        picks = np.zeros(len(at_row), dtype=np.intp)
        for _, column in settings.items():
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            _, first, picks = np.unique(picks * len(distinct) + codes, return_index=True, return_inverse=True)
        return cls(settings.take(first), at_row, picks)

    @cached_property
    def rows(self) -> Ints:
        """Those of the block that have a query."""
        return np.flatnonzero(np.bincount(self.at_row))

    def take(self, positions: Ints) -> "Queries":
        return Queries(self.settings, self.at_row[positions], self.at_setting[positions])

    def spot_checks(self) -> Ints:
        """Queries on scattered rows that between them have every setting, or some of `many_values`."""
        drawn = np.random.default_rng(0).integers(len(self), size=_FEWEST_CHECKED + 4 * len(self.settings))
        if self.many_values:
            return drawn[:_FEWEST_CHECKED]
        covering = np.full(len(self.settings), drawn[0])
        covering[self.at_setting] = np.arange(len(self))
        covering[self.at_setting[drawn]] = drawn
        return np.concatenate([covering, drawn[:_FEWEST_CHECKED]])


def stacked(table: pd.DataFrame, rows: Ints, parts: Sequence[Queries]) -> pd.DataFrame:
    """The queries of all parts as one frame, since each call of a pipeline has a large fixed cost."""
    own_rows = np.concatenate([rows[part.at_row] for part in parts])
    columns = {name: column.array.take(own_rows) for name, column in table.items()}
    for part, stop in zip(parts, np.cumsum([len(part) for part in parts]), strict=True):
        source = np.arange(len(own_rows))
        source[stop - len(part) : stop] = len(own_rows) + part.at_setting
        for name, values in part.settings.items():
            columns[name] = _joined(columns[name], values.array).take(source)
    return pd.DataFrame(
        {name: pd.Series(array, dtype=array.dtype, copy=False) for name, array in columns.items()}, copy=False
    )


def _joined(first: ExtensionArray, second: ExtensionArray) -> ExtensionArray:
    if first.dtype == second.dtype:
        return internals.concat_same_type(first)([first, second])
    return pd.concat([pd.Series(array, dtype=array.dtype) for array in (first, second)]).array


def split_by_part(values: np.ndarray, parts: Sequence[Queries]) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(part) for part in parts[:-1]], dtype=int))

"""From a raw table to the rows to audit, by rules that were learned once and hold no rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.data.columns.cleaning import Rule
from reportgen.data.columns.distinct_values import Unreadable
from reportgen.data.dataset import Dataset
from reportgen.data.formats.raw_table import RawTable
from reportgen.errors import InputError, Problem
from reportgen.spec import Spec


@dataclass(frozen=True)
class TablePlan:
    spec: Spec
    data_name: str
    headers: Mapping[str, str]  # the data's header for each column that is needed
    rules: Mapping[str, Rule]
    positive: Any = None  # the target's positive level; None for a regression
    complete: tuple[str, ...] = ()  # inputs without which the model gives no output

    def apply(self, raw: RawTable) -> Dataset:
        columns = {}
        for name, rule in self.rules.items():
            with unreadable_in(self.data_name, name):
                columns[name] = rule.apply(raw.columns[raw.headers.index(self.headers[name])])
        return self.rows_of(pd.DataFrame(columns, copy=False))

    def rows_of(self, table: pd.DataFrame) -> Dataset:
        """`table` has been through the rules."""
        rows = Dataset(table, self._target(table), self._weights(table))
        rows = rows.without(np.isnan(rows.weights), "The weight is missing")
        rows = rows.without(rows.weights == 0, "The weight is zero")
        if column := self.spec.model.score_column:
            rows = rows.without(np.isnan(self._finite(rows.table, column)), "The score is missing")
        incomplete = rows.table[list(self.complete)].isna().to_numpy(dtype=bool).any(axis=1)
        return rows.without(incomplete, "An input is missing, and the model gives no output without it")

    def _target(self, table: pd.DataFrame) -> Floats | None:
        if not (name := self.spec.data.target):
            return None
        if self.positive is None:
            return self._finite(table, name)
        labels = pd.Categorical(table[name])
        is_positive = [float(label == self.positive) for label in labels.categories.tolist()]
        return np.array([*is_positive, np.nan])[labels.codes]

    def _weights(self, table: pd.DataFrame) -> Floats:
        if not (name := self.spec.data.weight):
            return np.ones(len(table))
        weights = self._finite(table, name)
        if (weights < 0).any():
            cause = f"The column {name!r} holds negative weights, such as {np.nanmin(weights):g}."
            fix = "Correct them. If that is a code for a missing value, list it in `data.missing`."
            raise InputError(self.spec.problem(("data", "weight"), cause, fix))
        return weights

    def _finite(self, table: pd.DataFrame, name: str) -> Floats:
        values = numbers_in(table[name])
        if np.isinf(values).any():
            cause = f"The column {name!r} holds infinite values."
            raise InputError(Problem(cause, "Correct them, or list `inf` in `data.missing`.", self.data_name))
        return values


def numbers_in(column: pd.Series) -> Floats:
    """Also for levels that are numbers, or true and false."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.append(column.cat.categories.to_numpy(dtype=float), np.nan)[column.cat.codes]
    return column.to_numpy(dtype=float, copy=True)


@contextmanager
def unreadable_in(data_name: str, column: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise InputError(Problem(f"The column {column!r} {error.cause}", error.fix, data_name)) from error

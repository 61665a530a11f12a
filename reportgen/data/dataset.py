"""The rows of an audit, apart from any model's scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.columns.cleaning import ColumnRule
from reportgen.data.columns.distinct_values import unreadable_in
from reportgen.data.columns.numbers import numbers_in
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.where import choose_rows
from reportgen.errors import InputError, Problem
from reportgen.result.scope import LeftOut
from reportgen.spec import Spec

_EXTREME_WEIGHT = 1e30


@dataclass(frozen=True)
class Dataset:
    table: pd.DataFrame  # indexed from 0, with columns named as the spec names them
    target: Floats | None  # 1 for the positive class and 0 for any other, or a number; NaN where missing
    weights: Floats  # positive; all 1 without `data.weight`
    left_out: tuple[LeftOut, ...] = ()

    def take(self, rows: Ints) -> "Dataset":
        return replace(
            self,
            table=self.table.take(rows).reset_index(drop=True),
            target=None if self.target is None else self.target[rows],
            weights=self.weights[rows],
        )

    def where(self, chosen: Mask) -> "Dataset":
        """A part of the rows, such as a segment. The others are not counted as left out."""
        return self.take(np.flatnonzero(chosen))

    def without(self, dropped: Mask, reason: str) -> "Dataset":
        """Leaves rows out of the audit, and records how many and why."""
        if not dropped.any():
            return self
        entry = LeftOut(reason=reason, rows=int(dropped.sum()))
        return replace(self.where(~dropped), left_out=(*self.left_out, entry))


@dataclass(frozen=True)
class TablePlan:
    """Makes a Dataset of a raw table, by rules that were learned once and hold no rows."""

    spec: Spec
    data_name: str
    headers: Mapping[str, str]  # the data's header for each column that is needed
    rules: Mapping[str, ColumnRule]
    positive: Any = None  # the target's positive level; None for a regression
    complete: tuple[str, ...] = ()  # inputs without which the model gives no output
    positive_is_rest: bool = False  # whether every level but `positive` counts as 1
    weight_unit: float = 1  # what every weight is divided by

    def with_weight_unit(self, table: pd.DataFrame) -> "TablePlan":
        """Extreme weights are brought near 1, since their squares would underflow or overflow."""
        largest = float(np.nanmax(self._weights(table), initial=0))
        is_usual = not largest or 1 / _EXTREME_WEIGHT < largest < _EXTREME_WEIGHT
        return self if is_usual else replace(self, weight_unit=largest)

    def apply(self, raw: RawTable) -> Dataset:
        choice, columns = choose_rows(self.spec, raw), {}
        raw = choice.of(raw)
        for name, rule in self.rules.items():
            with unreadable_in(self.data_name, name):
                columns[name] = rule.apply(raw.columns[raw.headers.index(self.headers[name])])
        return self.dataset_of(pd.DataFrame(columns, copy=False), choice.left_out)

    def dataset_of(self, table: pd.DataFrame, left_out: Iterable[LeftOut] = ()) -> Dataset:
        """For a table whose columns are already cleaned."""
        rows = Dataset(table, self._target(table), self._weights(table), tuple(left_out))
        rows = rows.without(np.isnan(rows.weights), "The weight is missing")
        rows = rows.without(rows.weights == 0, "The weight is zero")
        rows = rows.without(rows.weights < _EXTREME_WEIGHT**-2, "The weight is next to nothing beside others")
        if column := self.spec.model.score_column:
            rows = rows.without(np.isnan(self._finite(rows.table, column)), "The score is missing")
        if self.spec.outcome and self.spec.outcome.thresholds:
            no_segment = rows.table[self.spec.data.segment].isna().to_numpy()
            rows = rows.without(no_segment, "The segment is missing, so no threshold applies")
        incomplete = rows.table[list(self.complete)].isna().to_numpy(dtype=bool).any(axis=1)
        return rows.without(incomplete, "An input is missing, and the model gives no output without it")

    def _target(self, table: pd.DataFrame) -> Floats | None:
        if not (name := self.spec.data.target):
            return None
        if self.positive is None:
            return self._finite(table, name)
        labels = pd.Categorical(table[name])
        is_positive = [
            float((label == self.positive) != self.positive_is_rest) for label in labels.categories.tolist()
        ]
        return np.array([*is_positive, np.nan])[labels.codes]

    def _weights(self, table: pd.DataFrame) -> Floats:
        if not (name := self.spec.data.weight):
            return np.ones(len(table))
        weights = self._finite(table, name)
        if (weights < 0).any():
            cause = f"The column {name!r} holds negative weights, such as {np.nanmin(weights):g}."
            fix = "Correct them. If that is a code for a missing value, list it in `data.missing`."
            raise InputError(self.spec.problem(("data", "weight"), cause, fix))
        return weights / self.weight_unit

    def _finite(self, table: pd.DataFrame, name: str) -> Floats:
        values = numbers_in(table[name])
        if np.isinf(values).any():
            cause = f"The column {name!r} holds infinite values."
            raise InputError(Problem(cause, "Correct them, or list `inf` in `data.missing`.", self.data_name))
        return values

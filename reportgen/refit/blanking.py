"""Takes inputs away from any model, by holding them at one value both in training and in scoring.

Removing the columns would break every pipeline step and fitting function that names them.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from operator import methodcaller
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from reportgen.models.feeding import Feeder


@dataclass(frozen=True)
class Blanking:
    row: pd.DataFrame  # one row in the model's own names and types
    held: tuple[Any, ...]  # the columns of `row` that every row is given

    @classmethod
    def of(cls, table: pd.DataFrame, feeder: Feeder, columns: Collection[str]) -> "Blanking":
        """One of the table's `columns` can be several of the model's, such as dummies."""
        constant = table.copy(deep=False)
        for name in columns:
            constant[name] = table[name].array.take(np.full(len(table), _typical_row(table[name])))
        before, after = feeder(table), feeder(constant)
        return cls(
            after.iloc[:1].copy(), tuple(name for name in after if not after[name].equals(before[name]))
        )

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame = frame.copy(deep=False)
        for name in self.held:
            frame[name] = self.row[name].take(np.zeros(len(frame), dtype=int)).set_axis(frame.index)
        return frame

    def in_front_of(self, model: Any) -> Any:
        """The model as one that takes every column. It uses no part of reportgen, so it loads without it."""
        if not self.held:
            return model
        front = Pipeline(self._steps()).fit(self.row)
        if hasattr(model, "get_params"):
            return Pipeline([*front.steps, ("model", model)])
        predict: Callable[[Any], Any] = getattr(model, "predict", model)
        return lambda frame: predict(front.transform(frame))

    def _steps(self) -> list[tuple[str, Any]]:
        names = list(self.row)
        if not all(isinstance(name, str) for name in names):
            hold = partial(np.where, self.row.columns.isin(self.held), self.row.to_numpy()[0])
            return [("hold", FunctionTransformer(hold))]
        kept = [name for name in names if name not in self.held]
        drop = ColumnTransformer([("kept", "passthrough", kept)], verbose_feature_names_out=False)
        calls = {
            "hold": methodcaller("assign", **{name: self.row[name].iloc[0] for name in self.held}),
            "retype": methodcaller("astype", {name: self.row[name].dtype for name in self.held}),
            "reorder": methodcaller("reindex", columns=names),
        }
        steps = [(name, FunctionTransformer(call)) for name, call in calls.items()]
        return [("drop", drop.set_output(transform="pandas")), *steps]


def _typical_row(column: pd.Series) -> int:
    """One with the median, or with a level in the middle of the order."""
    known = column.dropna().sort_values(kind="stable")
    return int(known.index[len(known) // 2]) if len(known) else 0

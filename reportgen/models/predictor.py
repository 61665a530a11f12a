"""DataFrame in, one checked float per row out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import InputError, Problem

_BATCH_CELLS = 2_000_000


def _unchanged(frame: pd.DataFrame) -> pd.DataFrame:
    return frame


@dataclass(frozen=True)
class Predictor:
    inputs: tuple[str, ...]
    score: Callable[[pd.DataFrame], Any]  # takes a prepared frame; the class is already chosen
    probability: bool
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = _unchanged  # to the model's own names and dtypes
    estimator: Any = None  # the library's own object, for fast paths to look into
    class_index: int | None = None  # the column of the estimator's output that `score` returns

    @property
    def batch_rows(self) -> int:
        return max(1, _BATCH_CELLS // max(len(self.inputs), 20))

    def __call__(self, frame: pd.DataFrame) -> Floats:
        scores = np.empty(len(frame))
        for start in range(0, len(frame), self.batch_rows):
            batch = frame.iloc[start : start + self.batch_rows][list(self.inputs)].reset_index(drop=True)
            scores[start : start + len(batch)] = self._checked(self.score(self.prepare(batch)), len(batch))
        return scores

    def _checked(self, output: Any, rows: int) -> Floats:
        scores = np.asarray(output, dtype=float)
        if scores.shape not in ((rows,), (rows, 1)):
            raise InputError(Problem(f"The model returned shape {scores.shape} for {rows} rows."))
        return scores.reshape(rows)

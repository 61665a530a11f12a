"""DataFrame in, one checked float per row out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats
from reportgen.errors import InputError, Problem, ReportgenError
from reportgen.progress import waiting_for_model
from reportgen.spec.limits import MAX_MAGNITUDE
from reportgen.wording import count

_BATCH_CELLS = 2_000_000
_ROUNDING = 1e-6  # single-precision arithmetic can land just outside 0 to 1


@dataclass(frozen=True)
class Predictor:
    inputs: tuple[str, ...]
    score: Callable[[pd.DataFrame], Any]  # takes a prepared frame; the class is already chosen
    probability: bool
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame.copy  # to the model's own names and dtypes
    estimator: Any = None  # the library's own object, for fast paths to look into
    class_index: int | None = None  # the column of the estimator's output that `score` returns
    where: str = ""  # the model's place in the spec
    advice: str = ""  # what in the data is the likely cause if the model fails
    whole_row: pd.DataFrame | None = None  # prepared, and with a value in every column that ever has one

    @property
    def batch_rows(self) -> int:
        return max(1, _BATCH_CELLS // max(len(self.inputs), 20))

    def __call__(self, frame: pd.DataFrame) -> Floats:
        scores = np.empty(len(frame))
        for start in range(0, len(frame), self.batch_rows):
            batch = frame.iloc[start : start + self.batch_rows][list(self.inputs)].reset_index(drop=True)
            scores[start : start + len(batch)] = self._checked(self._output(batch), len(batch))
        return scores

    def _output(self, batch: pd.DataFrame) -> Any:
        try:
            with waiting_for_model(f"score {count(len(batch), 'row')}"):
                return self._score(batch)
        except (ReportgenError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            reason = " ".join(str(error).split())[:300].rstrip(".")
            fix = self.advice or "Check that `model.inputs` and the data are what it was trained on."
            cause = f"The model raised {type(error).__name__}: {reason}."
            raise self._error(cause, f"{fix} --debug shows the traceback.") from error

    def _score(self, batch: pd.DataFrame) -> Any:
        try:
            return self.score(self.prepare(batch))
        except ValueError:
            if self.whole_row is None or batch.count().all():
                raise
        # Some families fail on a category without any level, which a curve's point for "missing" can make.
        padded = pd.concat([self.prepare(batch), self.whole_row], ignore_index=True)
        return np.asarray(self.score(padded))[:-1]

    def _checked(self, output: Any, rows: int) -> Floats:
        scores = self._as_numbers(output)
        if scores.shape not in ((rows,), (rows, 1)) and not (rows == 1 and scores.shape == ()):
            fix = "It must return one number per row"
            fix += ": for probabilities, the column of `positive_class`." if scores.ndim == 2 else "."
            raise self._error(f"The model returned shape {scores.shape} for {rows:,} rows.", fix)
        scores = scores.reshape(rows)
        if not (finite := np.isfinite(scores)).all():
            cause = (
                f"The model returned a missing or infinite output for {(~finite).sum():,} of {rows:,} rows."
            )
            raise self._error(cause, self.advice or "It must return a finite number for every row.")
        if (largest := np.abs(scores).max()) > MAX_MAGNITUDE:
            cause = f"The model returned {largest:.3g} in size, past the limit of {MAX_MAGNITUDE:g}."
            raise self._error(cause, "Audit its output on another scale, such as the logarithm.")
        if not self.probability:
            return scores
        if scores.min() < -_ROUNDING or scores.max() > 1 + _ROUNDING:
            cause = f"The model's outputs run from {scores.min():.6g} to {scores.max():.6g}, outside 0 to 1."
            fix = "If they are not probabilities, set `model.output: score` or `model.task: regression`."
            raise self._error(cause, fix)
        return scores.clip(0, 1)

    def _as_numbers(self, output: Any) -> Floats:
        if isinstance(output, pd.Series | pd.DataFrame) and _is_shuffled(output.index):
            output = output.sort_index()  # the function sorted or grouped its rows
        try:
            if output is None or np.iscomplexobj(output):
                raise TypeError(output)
            return np.asarray(output, dtype=float)
        except (TypeError, ValueError) as error:
            cause = f"The model returned {type(output).__name__} values that are not numbers."
            raise self._error(cause, "It must return a probability or a score, and not a label.") from error

    def _error(self, cause: str, fix: str) -> InputError:
        return InputError(Problem(cause, fix, self.where))


def _is_shuffled(index: pd.Index) -> bool:
    return (
        index.dtype.kind == "i"
        and not index.is_monotonic_increasing
        and index.sort_values().equals(pd.RangeIndex(len(index)))
    )

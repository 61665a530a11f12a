"""A column as its distinct values, so that each is interpreted once however many rows hold it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api import types

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.labels import label_text
from reportgen.errors import InputError, Problem


class Unreadable(Exception):
    """A column's values cannot be interpreted. `cause` continues "The column 'x' …"."""

    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause, fix)
        self.cause, self.fix = cause, fix


@contextmanager
def unreadable_in(data_name: str, column: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise InputError(Problem(f"The column {column!r} {error.cause}", error.fix, data_name)) from error


def holds_quantities(column: pd.Series) -> bool:
    return types.is_any_real_numeric_dtype(column.dtype)


@dataclass(frozen=True)
class DistinctValues:
    codes: Ints  # each row's place in `values`, or -1 for a missing one
    values: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> "DistinctValues":
        try:
            codes, values = pd.factorize(column)
        except (TypeError, NotImplementedError) as error:
            raise Unreadable("holds lists or other nested values.", "Leave it out.") from error
        if isinstance(values, pd.CategoricalIndex):
            values = values.categories.take(values.codes)
        return cls(codes.astype(np.int32), values)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @cached_property
    def text(self) -> pa.Array:
        """Each value as text, without padding."""
        if isinstance(self.values.dtype, pd.StringDtype):
            text = pa.array(self.values.array)
        else:
            text = pa.array([label_text(value) for value in self.values], pa.string())
        return pc.utf8_trim_whitespace(text)

    @cached_property
    def stored_numbers(self) -> Floats:
        """The values that are numbers already, as a sheet's cells may be. NaN for the others."""
        if self.values.dtype != object:
            return np.full(len(self.values), np.nan)
        kinds = int | float | Decimal | np.number
        return np.array([float(v) if isinstance(v, kinds) else np.nan for v in self.values], dtype=float)

    def among(self, lowercase: Collection[str]) -> Mask:
        words = pa.array(list(lowercase), self.text.type)
        return np.array(pc.is_in(pc.utf8_lower(self.text), words), dtype=bool)

    def matching(self, pattern: str) -> Mask:
        return np.array(pc.match_substring_regex(self.text, f"^(?:{pattern})$"), dtype=bool)

    def examples(self, chosen: Mask) -> list[Any]:
        return list(self.values[np.flatnonzero(chosen)[:6]])

    def spread(self, by_value: np.ndarray, missing: Any) -> np.ndarray:
        """One entry per value, repeated to one per row."""
        return np.append(by_value, missing)[self.codes]

"""From the audit's table to a frame in the model's own names, order and types."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns.dates import days_since_1970
from reportgen.data.labels import label_text
from reportgen.models.model import Expected


@dataclass(frozen=True)
class Feed:
    """One input on its way to the model."""

    column: str | None  # in the table; None for a column that the model requires and then drops
    name: Hashable
    expected: Expected = field(default_factory=Expected)
    spellings: Mapping[Any, Any] = field(default_factory=dict)  # the model's, where the table's differ
    has_missing: bool = False  # anywhere in the table, so that every batch gets the same type

    def values(self, frame: pd.DataFrame) -> Any:
        if self.column is None:
            return np.full(len(frame), np.nan)
        column, dtype = frame[self.column], self.expected.dtype
        if isinstance(column.dtype, pd.CategoricalDtype) or self.expected.kind == "categorical":
            return self._levels(pd.Categorical(column))
        if isinstance(dtype, str) and dtype == "days":
            return days_since_1970(column)
        if isinstance(dtype, str) and dtype == "date text":
            return column.dt.strftime("%Y-%m-%d").array
        return column.array.copy() if dtype is None else _cast(column.to_numpy(), dtype)

    def _levels(self, column: pd.Categorical) -> Any:
        dtype, codes = self.expected.dtype, column.codes
        levels = [self.spellings.get(level, level) for level in column.categories.tolist()]
        if isinstance(dtype, pd.CategoricalDtype):
            places = dtype.categories.get_indexer(pd.Index(levels, dtype=object))
            return pd.Categorical.from_codes(np.append(places, -1)[codes], dtype=dtype)
        if isinstance(dtype, str) and dtype == "text":
            levels, dtype = (
                [self.expected.aliases.get(text, text) for text in map(label_text, levels)],
                object,
            )
        if self.has_missing or (codes < 0).any():
            levels.append(self.expected.blank)  # where the code -1 points
        if dtype is not object and (dtype is not None or self.expected.kind == "numeric"):
            return _cast(np.array(levels, dtype=float)[codes], dtype or float)
        typed = pd.Series(levels, dtype=dtype)
        return pd.Series(typed.array.take(codes), dtype=typed.dtype, copy=False)


def _cast(values: np.ndarray, dtype: Any) -> np.ndarray:
    if np.dtype(dtype).kind in "iub":
        if np.isnan(values).any():
            raise ValueError("an input that takes whole numbers has missing values")
        values = np.round(values)
    return values.astype(dtype)


@dataclass(frozen=True)
class Feeder:
    """Its frames share no memory with the table, so a model may change them."""

    feeds: tuple[Feed, ...]
    encode: Callable[[pd.DataFrame], pd.DataFrame] | None = None

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        fed = pd.DataFrame({feed.name: feed.values(frame) for feed in self.feeds}, copy=False)
        return self.encode(fed) if self.encode else fed

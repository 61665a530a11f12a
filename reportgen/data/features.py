"""A model input as the effect methods see it: quantities, levels and special values."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Floats, Ints, sums_by
from reportgen.data.columns.dates import days_since_1970
from reportgen.data.labels import label_text
from reportgen.data.level_labels import labeled_levels
from reportgen.errors import InputError
from reportgen.result.effects import Kind
from reportgen.spec import Spec
from reportgen.spec.analysis import FeatureSpec

MISSING_LABEL = "(missing)"
REGULAR = -1


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    kind: Kind
    options: FeatureSpec
    column: pd.Series
    numbers: Floats  # each row's quantity (days since 1970 for a date); NaN for a row that has a level
    codes: Ints  # each row's index in `levels`, or REGULAR for a row that has a quantity
    levels: tuple[str, ...]  # a categorical feature's levels; otherwise missing and the special codes
    written_levels: tuple[str, ...]  # the same as the data has them, without the spec's `level_labels`
    level_rows: Ints  # for each level, a row that has it

    @property
    def is_categorical(self) -> bool:
        return self.kind == "categorical"

    @property
    def is_constant(self) -> bool:
        return self.is_categorical and len(self.levels) < 2

    @property
    def axis_label(self) -> str:
        return f"{self.label} ({self.options.unit})" if self.options.unit else self.label

    @cached_property
    def _observed(self) -> tuple[Floats, Ints]:
        """The distinct quantities, ascending, and a row that has each."""
        regular = np.flatnonzero(self.codes == REGULAR)
        observed, first = np.unique(self.numbers[regular], return_index=True)
        return observed, regular[first]

    def values_of_levels(self, levels: Ints) -> pd.Series:
        """Levels as the column holds them, dtype included."""
        return self.column.take(self.level_rows[levels]).reset_index(drop=True)

    def values_of_numbers(self, numbers: Floats) -> pd.Series:
        """Quantities in the column's dtype, which widens to float only if a value does not fit it."""
        observed, rows = self._observed
        places = np.searchsorted(observed, numbers).clip(max=len(observed) - 1)
        if np.array_equal(observed[places], numbers):
            return self.column.take(rows[places]).reset_index(drop=True)
        if self.kind == "date":
            moments = pd.Series(pd.to_datetime(numbers, unit="D").round("s"), name=self.name)
            if not types.is_datetime64_any_dtype(self.column):
                return moments.dt.strftime("%Y-%m-%d").astype(self.column.dtype)
            return moments.dt.tz_localize(self.column.dt.tz).astype(self.column.dtype)
        values = pd.Series(numbers, name=self.name)
        if types.is_float_dtype(self.column):
            return values.astype(self.column.dtype)
        if types.is_integer_dtype(self.column) and (numbers == np.round(numbers)).all():
            limits = np.iinfo(getattr(self.column.dtype, "numpy_dtype", self.column.dtype))
            fits = limits.min <= numbers.min() and numbers.max() <= limits.max
            return values.astype(self.column.dtype if fits else np.int64)
        return values

    def level_weights(self, weights: Floats) -> Floats:
        return sums_by(self.codes + 1, weights, len(self.levels) + 1)[1:]

    def shown(self, numbers: Any) -> list[float | str]:
        """Quantities as a result stores them."""
        if self.kind != "date":
            return [float(number) for number in numbers]
        moments = pd.to_datetime(np.asarray(numbers, dtype=float), unit="D").round("s")
        return [moment.isoformat().removesuffix("T00:00:00") for moment in moments]

    def number_of(self, point: float | str) -> float:
        """A value typed in the spec as a quantity. Raises ValueError if it is none."""
        number = _days(pd.Series([str(point)]))[0] if self.kind == "date" else float(point)
        if not np.isfinite(number):
            raise ValueError(point)
        return float(number)


def describe_feature(spec: Spec, column: pd.Series) -> Feature:
    name = str(column.name)
    options = spec.feature_options(name)
    kind = options.kind or _natural_kind(column)
    raw = np.full(len(column), np.nan) if kind == "categorical" else _quantities(spec, column, kind)
    special = ~np.isfinite(raw) | np.isin(raw, options.special)
    # One quantity beside missing values has no axis to draw, only levels.
    if special.all() or np.ptp(raw[~special]) == 0:
        kind, numbers = "categorical", np.full(len(column), np.nan)
        codes, levels = _levels(column)
    else:
        numbers = np.where(special, np.nan, raw)
        codes = np.full(len(column), REGULAR)
        codes[special], levels = _levels(pd.Series(raw[special]))
    present, first_rows = np.unique(codes, return_index=True)
    level_rows = first_rows[present != REGULAR]
    codes = codes.astype(np.int32)
    known = levels[: len(levels) - (levels[-1:] == (MISSING_LABEL,))]
    labels = labeled_levels(spec, name, known) + levels[len(known) :]
    return Feature(
        name, spec.label_of(name), kind, options, column, numbers, codes, labels, levels, level_rows
    )


def _natural_kind(column: pd.Series) -> Kind:
    if types.is_datetime64_any_dtype(column):
        return "date"
    return "numeric" if types.is_numeric_dtype(column) and not types.is_bool_dtype(column) else "categorical"


def _quantities(spec: Spec, column: pd.Series, kind: Kind) -> Floats:
    try:
        return _days(column) if kind == "date" else _floats(column)
    except (ValueError, TypeError) as error:
        cause = f"The column {column.name!r} is declared {kind}, but holds other values ({error})."
        fix = "Remove `kind`, or list such values in `data.missing`."
        raise InputError(spec.problem(("features", str(column.name), "kind"), cause, fix)) from error


def _floats(column: pd.Series) -> Floats:
    numeric = column if types.is_numeric_dtype(column) else pd.to_numeric(column.astype(object))
    return numeric.to_numpy(dtype=float, na_value=np.nan)


def _days(column: pd.Series) -> Floats:
    moments = column if types.is_datetime64_any_dtype(column) else pd.to_datetime(column, format="ISO8601")
    return days_since_1970(moments)


def _levels(column: pd.Series) -> tuple[Ints, tuple[str, ...]]:
    """Codes and names of the levels present, in an order that does not depend on the rows', missing last."""
    codes, values = pd.factorize(column)
    names = [label_text(value) for value in values]
    if isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered:
        order = np.argsort(values.codes)
    else:
        order = np.argsort(np.asarray(values if types.is_numeric_dtype(values) else names), kind="stable")
    ranks = np.append(np.argsort(order), len(order))  # the code of a missing value, -1, finds the last rank
    levels = [names[position] for position in order] + [MISSING_LABEL] * bool((codes < 0).any())
    return ranks[codes], tuple(levels)

"""How to compute one derived column, learned from its formula and from the column as the data has it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Floats, Ints, Mask
from reportgen.data.labels import label_finder, label_text
from reportgen.derived.evaluation import Evaluation, FormulaError, Values, is_text, same_level, values_of
from reportgen.spec.formula import Formula
from reportgen.wording import count

_MOST_DECIMALS = 9
_RELATIVE_ERROR = 1e-5  # single precision, or an export with six significant digits
_ROUNDED_FROM = 1000  # whole numbers of this size may be rounded amounts; smaller ones are counts
_FEWEST_SMOOTH_VALUES = 20


@dataclass(frozen=True)
class Rule:
    column: str
    formula: Formula
    dtype: Any

    @property
    def sources(self) -> tuple[str, ...]:
        return self.formula.columns

    def compute(self, frame: pd.DataFrame) -> pd.Series:
        """The column for rows that have its sources."""
        values = self.values({name: values_of(frame[name]) for name in self.sources})
        return _stored_as(values, self.dtype).set_axis(frame.index)

    def values(self, sources: Mapping[str, Values]) -> Values:
        raise NotImplementedError


@dataclass(frozen=True)
class _Computed(Rule):
    decimals: int | None
    holds_infinity: bool  # if not, a division by zero gives a missing value
    comparisons_keep_missing: bool = False

    def unrounded(self, sources: Mapping[str, Values]) -> Values:
        values = Evaluation(self.formula, sources, self.comparisons_keep_missing).result()
        return (
            values if is_text(values) or self.holds_infinity else np.where(np.isinf(values), np.nan, values)
        )

    def values(self, sources: Mapping[str, Values]) -> Values:
        values = self.unrounded(sources)
        return values if is_text(values) or self.decimals is None else values.round(self.decimals)

    def mismatches(self, sources: Mapping[str, Values], own: Values) -> Mask:
        computed = self.unrounded(sources)
        both_missing = pd.isna(computed) & pd.isna(own)
        if is_text(own) or is_text(computed):
            return ~(same_level(own, computed) | both_missing)
        with np.errstate(invalid="ignore"):
            errors = np.where((computed == own) | both_missing, 0, np.abs(computed - own))
            slack = half_unit(self.decimals) + _RELATIVE_ERROR * np.nan_to_num(np.abs(own), posinf=0) + 1e-12
            if not (errors <= slack).all():
                slack = slack + sum(self._moved_by_rounding(sources, computed))
        return ~(errors <= slack)

    def _moved_by_rounding(self, sources: Mapping[str, Values], computed: Floats) -> Iterator[Floats]:
        """The column may have been computed before its sources were rounded for the export."""
        for name, values in sources.items():
            decimals = None if is_text(values) else decimals_of(values)
            if decimals or (decimals == 0 and np.median(np.nan_to_num(np.abs(values))) >= _ROUNDED_FROM):
                steps = (half_unit(decimals), -half_unit(decimals))
                moves = [
                    np.abs(self.unrounded({**sources, name: values + step}) - computed) for step in steps
                ]
                # Rounding would not explain a jump, as at the edge of a band: it shows on one side only.
                yield 1.5 * np.nan_to_num(np.minimum(*moves), posinf=0)


@dataclass(frozen=True)
class _Lookup(Rule):
    """The value that the data shows for each value of the source."""

    keys: Values  # ascending, if they are numbers
    entries: Values  # for each key, and then for a missing source
    is_smooth: bool  # a curve, and not bands or codes

    def values(self, sources: Mapping[str, Values]) -> Values:
        (source,) = sources.values()
        places = pd.Index(self.keys).get_indexer(pd.Index(source))
        values, unseen = self.entries[places], (places < 0) & ~pd.isna(source)
        if is_text(self.keys) or not len(self.keys):
            values[unseen] = np.nan
        elif self.is_smooth:
            finite = np.isfinite(self.keys)
            values[unseen] = np.interp(source[unseen], self.keys[finite], self.entries[:-1][finite])
        else:
            values[unseen] = self.entries[_nearest(self.keys, source[unseen])]
        return values


def learn_rule(column: str, formula: Formula, table: pd.DataFrame) -> Rule:
    """Raises FormulaError unless the formula reproduces the column in every row, up to rounding."""
    own, dtype = values_of(table[column]), table[column].dtype
    sources = {name: values_of(table[name]) for name in formula.columns}
    if formula.is_lookup:
        return _learn_lookup(Rule(column, formula, dtype), sources[formula.columns[0]], own)
    has_numbers = not is_text(own)
    decimals = decimals_of(own) if has_numbers else None
    rule = _Computed(column, formula, dtype, decimals, has_numbers and bool(np.isinf(own).any()))
    if not (wrong := rule.mismatches(sources, own)).any():
        return rule
    keeping_missing = replace(rule, comparisons_keep_missing=True)
    if not keeping_missing.mismatches(sources, own).any():
        return keeping_missing
    computed, row = rule.unrounded(sources), int(wrong.argmax())
    hint = " Use `fill` to say what stands for a missing value." if pd.isna(computed[wrong]).all() else ""
    raise FormulaError(
        f"The formula does not reproduce {column!r} in {wrong.sum():,} of {count(len(own), 'row')}: in one, "
        f"it gives {_shown(computed[row])} where the data has {_shown(own[row])}.{hint}"
    )


def _learn_lookup(rule: Rule, source: Values, own: Values) -> _Lookup:
    codes, keys = pd.factorize(source, sort=not is_text(source))
    entries = np.full(len(keys) + 1, np.nan, dtype=own.dtype)
    entries[codes] = own
    if (wrong := (entries[codes] != own) & ~(pd.isna(own) & pd.isna(entries[codes]))).any():
        row = int(wrong.argmax())
        raise FormulaError(
            f"{rule.column!r} does not follow from {rule.sources[0]!r} alone: where that is "
            f"{_shown(source[row])}, it is both {_shown(own[row])} and {_shown(entries[codes[row]])}."
        )
    if len(keys) > max(_FEWEST_SMOOTH_VALUES, 0.9 * len(own)) and (is_text(keys) or _is_erratic(entries)):
        raise FormulaError(
            f"Nearly every row has its own {rule.sources[0]!r}, and {rule.column!r} shows no bands or curve "
            "along it, so the data cannot confirm a lookup."
        )
    distinct = len(pd.unique(entries))
    is_smooth = not is_text(own) and distinct >= max(_FEWEST_SMOOTH_VALUES, len(keys) / 4)
    return _Lookup(rule.column, rule.formula, rule.dtype, keys, entries, is_smooth)


def _is_erratic(entries: Values) -> bool:
    """Whether they turn between rising and falling about as often as unrelated values would."""
    steps = np.sign(np.diff(pd.factorize(entries, sort=not is_text(entries))[0]))
    return bool(np.count_nonzero(np.diff(steps[steps != 0])) > len(entries) / 4)


def decimals_of(numbers: Floats) -> int | None:
    """How many decimals the numbers were rounded to, if they were."""
    finite = numbers[np.isfinite(numbers)]
    is_single_precision = np.abs(finite).max(initial=0) < 1e30 and (finite.astype(np.float32) == finite).all()
    noise = np.abs(finite) * (1e-7 if is_single_precision else 1e-14)
    for decimals in range(_MOST_DECIMALS + 1):
        if (np.abs(finite.round(decimals) - finite) <= noise).all():
            return decimals
    return None


def half_unit(decimals: int | None) -> float:
    return 0.0 if decimals is None else 0.5 * 10.0**-decimals


def _nearest(keys: Floats, numbers: Floats) -> Ints:
    return np.searchsorted((keys[1:] + keys[:-1]) / 2, numbers)


def _shown(value: Any) -> str:
    return "a missing value" if pd.isna(value) else repr(value) if isinstance(value, str) else f"{value:.8g}"


def _stored_as(values: Values, dtype: Any) -> pd.Series:
    """In the column's own type, which widens only if a value does not fit it."""
    if types.is_datetime64_any_dtype(dtype):
        moments = pd.Series(pd.to_datetime(values, unit="D").round("s"))
        return moments.dt.tz_localize(getattr(dtype, "tz", None)).astype(dtype)
    if isinstance(dtype, pd.CategoricalDtype):
        return _as_levels(values, dtype)
    if not types.is_numeric_dtype(dtype):
        return pd.Series(values, dtype=dtype)
    numbers = pd.Series(values, dtype=float)
    if types.is_float_dtype(dtype):
        return numbers.astype(dtype)
    with np.errstate(invalid="ignore"):
        narrow = numbers.to_numpy().astype(getattr(dtype, "numpy_dtype", dtype))
    return pd.Series(narrow, dtype=dtype) if (narrow == numbers).all() else numbers


def _as_levels(values: Values, dtype: pd.CategoricalDtype) -> pd.Series:
    codes, distinct = pd.factorize(values)
    levels, finder, places = dtype.categories.tolist(), label_finder(dtype.categories), []
    for value in distinct:
        if (place := finder.one(value)) is None:
            place = len(levels)
            levels.append(label_text(value) if isinstance(levels[0], str) else value)
        places.append(place)
    return pd.Series(pd.Categorical.from_codes(np.array([*places, -1])[codes], levels, dtype.ordered))

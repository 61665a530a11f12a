"""A grouping of the rows, and how one sensitive attribute's groups are learned from its values."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from reportgen.arrays import Floats, Ints, Mask, sums_by
from reportgen.data.columns.special_codes import OLDEST_AGE
from reportgen.data.labels import find_label, folded, label_text, quoted
from reportgen.data.level_order import levels_in_order, ordered_first
from reportgen.data.probabilities import (
    Probabilities,
    ProbabilityCoder,
    probability_hint,
)
from reportgen.data.tally import Tally
from reportgen.errors import InputError, suggest
from reportgen.spec import Spec
from reportgen.spec.limits import MAX_GROUPS
from reportgen.wording import feature_value, is_age, listing, number

UNKNOWN = -1
AGE_BANDS = (40.0, 62.0)
MOST_NUMBERS_AS_CODES = 12
_WIDE_BAND = 5


@dataclass(frozen=True)
class Grouping:
    """A sensitive attribute, or an intersection of several, as a partition of the rows.

    Code that computes with groups uses `membership` and the methods built on it, and never `codes`.
    """

    name: str  # the column, or "sex × race"
    label: str
    parts: tuple[str, ...]
    groups: tuple[str, ...]
    codes: Ints  # for each row, its index in `groups` (with `probable`, its stratum), or UNKNOWN
    named_reference: int | None = None
    banded: bool = False  # cut from a numeric column
    notes: tuple[str, ...] = ()
    probable: Probabilities | None = None  # if the groups are known only as probabilities
    hint: str | None = None  # if the column looks like a probability, but is not declared as one
    written_names: Mapping[str, str] = field(default_factory=dict)  # of the groups that the spec labels

    @property
    def is_intersection(self) -> bool:
        return len(self.parts) > 1

    def written(self, group: str) -> str:
        """A group's name as the data has it, which ids and seeds use, so that a label changes neither."""
        return self.written_names.get(group, group)

    def with_codes(self, codes: Ints) -> "Grouping":
        """The same groups, for other rows."""
        return replace(self, codes=codes)

    def for_tally(self, tally: Tally) -> "Grouping":
        return self.with_codes(tally.codes[self.name])

    def take(self, rows: Ints | slice) -> "Grouping":
        return replace(self, codes=self.codes[rows], probable=self.probable and self.probable.take(rows))

    def strata(self) -> Ints:
        """One group for each row, for uses that cannot divide a row between groups, such as sampling."""
        if self.probable is None:
            return self.codes
        return np.where(self.known(), self.probable.of_groups(self.codes).argmax(axis=1), UNKNOWN)

    def membership(self) -> sparse.csc_array:
        """Rows by groups: 1 where the row is in the group, or its probability. An unknown row is all 0."""
        return self._membership

    @cached_property
    def _membership(self) -> sparse.csc_array:
        if self.probable:
            return sparse.csc_array(self.probable.of_groups(self.codes))
        rows, shape = np.flatnonzero(self.codes != UNKNOWN), (len(self.codes), len(self.groups))
        return sparse.csc_array((np.ones(len(rows)), (rows, self.codes[rows])), shape=shape)

    def known(self) -> Mask:
        return np.asarray(self.codes != UNKNOWN)

    def _require_recorded(self) -> None:
        if self.probable:
            raise ValueError(f"{self.name!r} is known only as probabilities, so no row has one group.")

    def members(self, group: int) -> Mask:
        self._require_recorded()
        return np.asarray(self.codes == group)

    def member_rows(self, group: int) -> Ints:
        self._require_recorded()
        return self.membership()[:, [group]].indices

    def sizes(self) -> Floats:
        return self.membership().sum(axis=0)

    def sums(self, values: Floats) -> Floats:
        return self.membership().T @ values

    def sums_by(self, bins: Ints, values: Floats, count: int) -> Floats:
        """Groups by `count` bins: the sum of `values` over the group's rows in the bin."""
        entries = self.membership().tocoo()
        places = entries.col.astype(np.intp) * count + bins[entries.row]
        return sums_by(places, entries.data * values[entries.row], len(self.groups) * count).reshape(
            -1, count
        )

    def categorical(self) -> pd.Categorical:
        self._require_recorded()
        return pd.Categorical.from_codes(self.codes.copy(), self.groups)


@dataclass(frozen=True)
class LevelCoder:
    by_folded_name: Mapping[str, int]

    def __call__(self, values: pd.Series) -> Ints:
        positions, distinct = pd.factorize(values)
        found = [self.by_folded_name.get(folded(label_text(value)), UNKNOWN) for value in distinct]
        return np.array([*found, UNKNOWN])[positions]


@dataclass(frozen=True)
class BandCoder:
    starts: Floats  # of each band but the first
    unknown: Floats

    def __call__(self, values: pd.Series) -> Ints:
        numbers = _numbers(values)
        known = np.isfinite(numbers) & ~np.isin(numbers, self.unknown)
        return np.where(known, np.searchsorted(self.starts, numbers, side="right"), UNKNOWN)


def numeric_ages(spec: Spec, table: pd.DataFrame) -> list[str]:
    ages = [
        name for name in spec.sensitive_attributes if is_age(name) and name not in spec.probable_attributes
    ]
    return [name for name in ages if _is_numeric(spec, table[name])]


def _is_numeric(spec: Spec, column: pd.Series) -> bool:
    """Whether every value is a number, but for those that are missing or declared unknown."""
    distinct = column.dropna().drop_duplicates()
    unknown = {"", *map(folded, spec.sensitive_attributes[str(column.name)].unknown)}
    return all(folded(label_text(value)) in unknown for value in distinct[np.isnan(_numbers(distinct))])


def _numbers(values: Any) -> Floats:
    """NaN for a value that is not a number."""
    series = pd.Series(values)
    if not types.is_numeric_dtype(series):
        series = pd.to_numeric(series.astype(object), errors="coerce")
    return series.to_numpy(dtype=float, na_value=np.nan)


def learn_attribute(spec: Spec, name: str, row_counts: pd.Series) -> tuple[Grouping, LevelCoder | BandCoder]:
    """`row_counts` is the number of rows that have each value."""
    options, keys = spec.sensitive_attributes[name], ("sensitive_attributes", name)
    declared = [*options.unknown, *map(label_text, spec.feature_options(name).special)]
    unknown_numbers = _numbers(declared)
    known = ~np.isin(_numbers(row_counts.index), unknown_numbers)
    if not types.is_numeric_dtype(row_counts.index) or types.is_bool_dtype(row_counts.index):
        unknown_names = {"", *map(folded, declared)}
        names = [folded(label_text(value)) for value in row_counts.index]
        known &= np.array([one not in unknown_names for one in names], dtype=bool)
    row_counts = row_counts[known]
    if row_counts.empty:
        cause = f"No row has a known value of {name!r}."
        raise InputError(spec.problem(keys, cause, "Check the column, and the values listed as `unknown`."))

    coder: LevelCoder | BandCoder
    if _needs_bands(spec, name, row_counts):
        groups, starts, notes = _learn_bands(spec, name, row_counts)
        coder = BandCoder(starts, unknown_numbers)
    else:
        groups, notes = _learn_levels(spec, name, row_counts)
        coder = LevelCoder({folded(group): code for code, group in enumerate(groups)})
    banded = isinstance(coder, BandCoder)
    hint = probability_hint(name, _numbers(row_counts.index)) if banded else None
    return replace(_without_rows(spec, name, groups, notes), banded=banded, hint=hint), coder


def learn_probable(spec: Spec, name: str, row_counts: pd.Series) -> tuple[Grouping, ProbabilityCoder]:
    coder = ProbabilityCoder.learn(spec, name, row_counts.index.to_numpy())
    if not (size := len(coder.groups)):
        cause = f"No row has all of the probabilities of {name!r}."
        fix = "Check the columns, and write a probability of zero as 0."
        raise InputError(spec.problem(("sensitive_attributes", name, "probabilities"), cause, fix))
    estimator = spec.sensitive_attributes[name].estimator
    probable = Probabilities(
        (name,), np.arange(size), np.zeros(size, dtype=int), estimator, np.empty((0, size))
    )
    return replace(_without_rows(spec, name, coder.groups, coder.notes), probable=probable), coder


def _without_rows(spec: Spec, name: str, groups: tuple[str, ...], notes: tuple[str, ...]) -> Grouping:
    named = spec.sensitive_attributes[name].reference
    reference = None if named is None else find_label(named, groups)
    if named is not None and reference is None:
        cause = f"No row of {name!r} is in the reference group {named!r}."
        raise InputError(
            spec.problem(("sensitive_attributes", name, "reference"), cause, suggest(named, groups))
        )
    return Grouping(
        name, spec.label_of(name), (name,), groups, np.empty(0, dtype=np.int16), reference, notes=notes
    )


def _needs_bands(spec: Spec, name: str, row_counts: pd.Series) -> bool:
    options = spec.sensitive_attributes[name]
    is_text = np.isnan(_numbers(row_counts.index))
    if options.bands:
        if is_text.any():
            cause = f"`bands` needs numbers, but {name!r} holds {label_text(row_counts.index[is_text][0])!r}."
            fix = "List such values under `unknown`, or remove `bands`."
            raise InputError(spec.problem(("sensitive_attributes", name, "bands"), cause, fix))
        return True
    if is_text.any() or spec.feature_options(name).kind == "categorical":
        return False
    return len(row_counts) > MOST_NUMBERS_AS_CODES and not types.is_datetime64_any_dtype(row_counts.index)


def _learn_levels(spec: Spec, name: str, row_counts: pd.Series) -> tuple[tuple[str, ...], tuple[str, ...]]:
    numbers = _numbers(row_counts.index)
    spellings: dict[str, list[str]] = {}
    for _, text in sorted(zip(-row_counts.to_numpy(), map(label_text, row_counts.index), strict=True)):
        spellings.setdefault(folded(text), []).append(text)
    mostly_numbers = MOST_NUMBERS_AS_CODES < np.isfinite(numbers).sum() < len(numbers) and is_age(name)
    if len(spellings) > MAX_GROUPS or mostly_numbers:
        cause = f"{name!r} has {len(spellings):,} different values, too many to compare as groups."
        fix = f"Use a column with at most {MAX_GROUPS} groups, or a numeric one with `bands`."
        if 0 < np.isnan(numbers).sum() < np.isfinite(numbers).sum():
            fix = f"List {label_text(row_counts.index[np.isnan(numbers)][0])!r} under `unknown` to get bands."
        raise InputError(spec.problem(("sensitive_attributes", name), cause, fix))
    groups = sorted((texts[0].strip() for texts in spellings.values()), key=folded)
    if isinstance(row_counts.index, pd.CategoricalIndex) and row_counts.index.ordered:
        groups.sort(key=lambda group: find_label(group, row_counts.index.categories) or 0)
    elif np.isfinite(_numbers(groups)).all():
        groups.sort(key=float)
    order = levels_in_order(spec, name, groups)
    groups = [groups[place] for place in ordered_first(order, len(groups))]
    merged = [listing([repr(text) for text in texts]) for texts in spellings.values() if len(texts) > 1]
    notes = [f"The spellings {texts} are counted as one group." for texts in merged]
    if order and (unplaced := groups[len(order) :]):
        notes.append(f"Outside the order, and so listed last and in no trend: {quoted(unplaced)}.")
    return tuple(groups), tuple(notes)


def _learn_bands(
    spec: Spec, name: str, row_counts: pd.Series
) -> tuple[tuple[str, ...], Floats, tuple[str, ...]]:
    options, numbers = spec.sensitive_attributes[name], _numbers(row_counts.index)
    numbers, times = numbers[np.isfinite(numbers)], row_counts.to_numpy()[np.isfinite(numbers)]
    cuts = np.array(options.bands or _default_cuts(name, numbers, times, options.protected_from))
    names = _band_names(cuts, whole=bool((numbers == np.round(numbers)).all()))
    filled = np.unique(np.searchsorted(cuts, numbers, side="right"))
    notes = [] if options.bands else ["The spec gives no `bands`, so default ones are used."]
    notes += [f"No row is in the band {band}." for index, band in enumerate(names) if index not in filled]
    return tuple(names[index] for index in filled), cuts[filled[1:] - 1], tuple(notes)


def _default_cuts(name: str, numbers: Floats, times: Ints, protected_from: float | None) -> list[float]:
    """The usual bands for an age in years, if they split the rows; else round numbers near the quartiles."""
    order = np.argsort(numbers)
    shares = np.cumsum(times[order]) / times.sum()
    quartiles = numbers[order][np.searchsorted(shares, [0.25, 0.5, 0.75])]
    if is_age(name) and 0 <= numbers.min() < AGE_BANDS[-1] and AGE_BANDS[0] <= numbers.max() <= OLDEST_AGE:
        cuts = set(AGE_BANDS)
    else:
        decimals = 1 - int(np.floor(np.log10(np.ptp(quartiles) or np.ptp(numbers))))
        cuts = {cut for cut in np.round(quartiles, decimals) if cut > numbers.min()} or {numbers[order][1]}
    return sorted(cuts if protected_from is None else cuts | {protected_from})


def _band_names(cuts: Floats, whole: bool) -> list[str]:
    def text(cut: float) -> str:
        return feature_value(cut) if cut.is_integer() else number(cut, 12)

    def between(low: float, high: float) -> str:
        if not (low.is_integer() and high.is_integer() and (whole or high - low >= _WIDE_BAND)):
            return f"{text(low)} to under {text(high)}"
        return text(low) if high - low == 1 else f"{text(low)} to {text(high - 1)}"

    edges = [float(cut) for cut in cuts]
    middle = [between(*band) for band in pairwise(edges)]
    return [f"under {text(edges[0])}", *middle, f"{text(edges[-1])} and over"]

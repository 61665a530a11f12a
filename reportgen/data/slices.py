"""Each row's segment, period and recorded decision. These divide the rows, but are no protected groups."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Floats
from reportgen.data.columns.dates import DateRule, is_day_first
from reportgen.data.columns.distinct_values import DistinctValues, unreadable_in
from reportgen.data.features import MISSING_LABEL
from reportgen.data.labels import folded, label_finder, label_text, quoted
from reportgen.data.level_labels import labeled_levels
from reportgen.errors import InputError, did_you_mean
from reportgen.spec import Spec
from reportgen.spec.limits import MAX_SLICES
from reportgen.spec.slices import PeriodSpec

SliceKind = Literal["segment", "period", "decision"]
# For each kind that the spec names: every row's label, with the labels in order.
Slices = Mapping[SliceKind, pd.Categorical]

_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_TOO_MANY = {
    "segment": "Use a column with a few kinds of case, such as products.",
    "period": "If it holds dates, gather them into longer periods with `every`: month, quarter or year.",
    "decision": "Use the column of decisions, such as approved and denied.",
}


def slice_columns(spec: Spec) -> dict[SliceKind, str]:
    data = spec.data
    named: dict[SliceKind, str | None] = {
        "segment": data.segment,
        "period": data.period.column if data.period else None,
        "decision": data.decision.column if data.decision else None,
    }
    return {kind: name for kind, name in named.items() if name is not None}


def slices_of(spec: Spec, table: pd.DataFrame) -> Slices:
    slices: dict[SliceKind, pd.Categorical] = {}
    for kind, name in slice_columns(spec).items():
        if kind == "period" and spec.data.period:
            slices[kind] = _periods(spec, spec.data.period, table[name])
        else:
            slices[kind] = segments_in(table[name]) if kind == "segment" else _labels(table[name])
        if (found := len(slices[kind].categories)) > MAX_SLICES:
            cause = f"{name!r} divides the rows into {found:,} parts; the limit is {MAX_SLICES}."
            raise InputError(spec.problem(("data", kind), cause, _TOO_MANY[kind]))
    if spec.outcome and spec.outcome.thresholds:
        _require_cutoffs(spec, list(slices["segment"].categories), list(spec.outcome.thresholds))
    return slices


def segments_in(column: pd.Series) -> pd.Categorical:
    """Rows without a segment are one of their own, so that the segments add up to everyone."""
    labels = _labels(column)
    if labels.isna().any() and MISSING_LABEL not in labels.categories:
        labels = labels.add_categories(MISSING_LABEL)
    return labels.fillna(MISSING_LABEL) if labels.isna().any() else labels


def written_segments(spec: Spec, slices: Slices) -> dict[str, str]:
    """Each segment as the data has it, in order, under its name in the report."""
    written = list(slices["segment"].categories) if "segment" in slices else []
    return dict(zip(labeled_levels(spec, spec.data.segment or "", written), written, strict=True))


def _require_cutoffs(spec: Spec, segments: list[str], with_cutoff: list[str]) -> None:
    finder = label_finder(with_cutoff)
    if without := [segment for segment in segments if finder.one(segment) is None]:
        cause = f"The data has rows in {quoted(without)}, and no threshold for them."
        fix = "Give every segment a threshold, or leave those rows out with `data.where`."
        if did_you_mean(without[0], with_cutoff):
            fix = f"Check the spelling: the thresholds are for {quoted(with_cutoff)}."
        raise InputError(spec.problem(("outcome", "thresholds"), cause, fix))


def _labels(column: pd.Series, name_of: Callable[[Any], str] = label_text) -> pd.Categorical:
    values = pd.Categorical(column).remove_unused_categories()
    return values.rename_categories([name_of(value) for value in values.categories])


def _periods(spec: Spec, options: PeriodSpec, column: pd.Series) -> pd.Categorical:
    if options.every is None:
        labels = _labels(column)
        is_text = isinstance(column.dtype, pd.CategoricalDtype) and not labels.ordered
        return labels.reorder_categories(_in_time_order(list(labels.categories))) if is_text else labels
    if not types.is_datetime64_any_dtype(column):  # the model takes it as text or as a number
        with unreadable_in(spec.origin.where(("data", "period")), options.column):
            distinct, stated = DistinctValues.of(column), spec.data.day_first
            day_first = is_day_first(distinct) if stated is None else stated
            column = DateRule(day_first, frozenset({""})).apply(column, distinct)
    length = _MONTHS_IN[options.every]

    def name_of(first_month: float) -> str:
        year, month = divmod(int(first_month), 12)
        return {1: f"{year}-{month + 1:02}", 3: f"{year}-Q{month // 3 + 1}", 12: str(year)}[length]

    months = 12 * column.dt.year + column.dt.month - 1
    return _labels(np.floor(months / length) * length, name_of)


def _in_time_order(labels: list[str]) -> list[str]:
    """By date if all are like `Jan 2026` or `Q4 2025`; else by name, with `wave 2` before `wave 10`."""
    with suppress(ValueError, OverflowError):
        year_first = (re.sub(r"(?i)^(q\d)\W*(\d{4})$|^(\d{4})\W*(q\d)$", r"\2\3\1\4", one) for one in labels)
        days = [pd.Period(label).asfreq("D", "start").ordinal for label in year_first]
        return [label for _, label in sorted(zip(days, labels, strict=True))]
    return sorted(labels, key=lambda label: re.sub(r"\d+", lambda run: run[0].zfill(20), folded(label)))


def favorable_labels(spec: Spec, slices: Slices) -> list[str]:
    """The recorded decisions that are good for the person, as the data spells them."""
    labels, keys = list(slices["decision"].categories), ("data", "decision", "favorable")
    stated = spec.data.decision.favorable if spec.data.decision else ()
    finder = label_finder(labels)
    found = sorted({place for value in stated for place in finder.all(value)})
    if not found:
        cause = f"No recorded decision is {quoted(stated)}; the column has {quoted(labels) or 'no value'}."
        raise InputError(spec.problem(keys, cause, "List its favorable values."))
    return [labels[place] for place in found]


def recorded_favor(spec: Spec, slices: Slices) -> Floats:
    """For each row: 1 if its recorded decision is favorable, 0 if it is not, and NaN if there is none."""
    labels = slices["decision"]
    return np.append(labels.categories.isin(favorable_labels(spec, slices)), np.nan)[labels.codes]

"""`data.where`. Rows are chosen before any column is read, so that what the others hold does not matter."""

import datetime
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.arrays import Floats, Mask
from reportgen.data.columns.cleaning import ColumnNeeds, Conventions, clean_column
from reportgen.data.columns.dates import CORRECT_DATES, days_since_1970
from reportgen.data.columns.distinct_values import DistinctValues, unreadable_in
from reportgen.data.columns.numbers import numbers_in
from reportgen.data.formats.raw_table import RawTable
from reportgen.data.labels import TextMatcher, folded, label_finder, label_text, name_finder, quoted, tidy
from reportgen.errors import InputError, did_you_mean, suggest
from reportgen.result.scope import LeftOut
from reportgen.spec import Spec
from reportgen.spec.where import RangeSpec
from reportgen.wording import listing


@dataclass
class RowChoice:
    kept: Mask
    left_out: list[LeftOut] = field(default_factory=list)  # each row under the first condition that it fails
    notes: list[str] = field(default_factory=list)

    def of(self, raw: RawTable) -> RawTable:
        if self.kept.all():
            return raw
        return replace(raw, columns=[column[self.kept].reset_index(drop=True) for column in raw.columns])

    def leave_out(self, rows: Mask, reason: str) -> None:
        """`rows` has an entry for each row that is still kept."""
        if rows.any():
            self.left_out.append(LeftOut(reason=f"{reason} (data.where)", rows=int(rows.sum())))
            self.kept[self.kept] = ~rows


def where_headers(spec: Spec, headers: list[str]) -> dict[str, str]:
    """The data's header for each column that `data.where` names."""
    finder, found = name_finder(headers), {}
    for name in spec.data.where:
        positions = finder.all(name)
        if len(positions) != 1:
            cause = f"The data has {len(positions)} columns that could be {name!r}."
            fix = "Rename or remove all but one."
            if not positions:
                cause, fix = f"The data has no column {name!r}.", suggest(name, map(tidy, headers))
            raise InputError(spec.problem(("data", "where", name), cause, fix))
        found[name] = headers[positions[0]]
    return found


def choose_rows(spec: Spec, raw: RawTable) -> RowChoice:
    choice = RowChoice(np.ones(raw.rows, dtype=bool))
    for name, header in where_headers(spec, raw.headers).items():
        column, condition = raw.columns[raw.headers.index(header)], spec.data.where[name]
        with unreadable_in(raw.name, name):
            if not isinstance(condition, RangeSpec):
                _keep_values(choice, name, column, condition, raw.value_labels.get(header, {}))
            elif choice.kept.any():
                still_kept = column[choice.kept].reset_index(drop=True)
                _keep_range(choice, spec, name, still_kept, condition, Conventions.of(raw, spec.data))
    return choice


def _keep_values(
    choice: RowChoice, name: str, column: pd.Series, wanted: tuple[str, ...], labels: dict[Any, str]
) -> None:
    distinct, finder = DistinctValues.of(column), label_finder(wanted)
    values = distinct.values.tolist()
    if labels:  # `Yes` is a label here, and never the code 1
        code_of = {folded(label): label_text(code) for code, label in labels.items()}
        finder = TextMatcher([code_of.get(folded(value), value) for value in wanted], (folded,))
    matches = [finder.all(value) for value in values]
    listed = distinct.spread(np.array([bool(match) for match in matches], dtype=bool), False)
    choice.leave_out(~listed[choice.kept], f"{name!r} is not {listing(list(map(repr, wanted)), 'or')}")
    found = {position for match in matches for position in match}
    for absent in (value for position, value in enumerate(wanted) if position not in found):
        nearest = did_you_mean(absent, [label_text(labels.get(value, value)) for value in values[:100]])
        if not nearest and absent.startswith(("<", ">")):
            nearest = "Write a range like {min: 1000} or {max: 5000}."
        note = f"`data.where` keeps {quoted([absent])} in {name!r}, but no row has that value. {nearest}"
        choice.notes.append(note.strip())


def _keep_range(
    choice: RowChoice, spec: Spec, name: str, column: pd.Series, ends: RangeSpec, conventions: Conventions
) -> None:
    of_dates = isinstance(ends.min, str) or isinstance(ends.max, str)
    # The ends come first, so that a slip such as `min: 30,000` is not blamed on the column.
    low, high = (
        default if end is None else _day(spec, name, end) if of_dates else float(end)
        for end, default in ((ends.min, -np.inf), (ends.max, np.inf))
    )
    listed = [key for key in spec.data.special if name_finder([name]).all(key)]
    special = tuple(label_text(value) for key in listed for value in spec.data.special[key])
    needs = ColumnNeeds(
        "date" if of_dates else "numeric", missing=tuple(map(folded, special)), date_fix=CORRECT_DATES
    )
    values = clean_column(column, needs, conventions).values
    # Whole days, so that `max` keeps all of its day.
    numbers: Floats = np.floor(days_since_1970(values)) if of_dates else _numbers(values)
    below, above = ("before", "after") if of_dates else ("below", "above")
    still_kept = choice.kept.copy()
    for failing, reason in (
        (np.isnan(numbers), "missing"),
        (numbers < numbers.dtype.type(low), f"{below} {ends.min}"),
        (numbers > numbers.dtype.type(high), f"{above} {ends.max}"),
    ):
        choice.leave_out(failing[choice.kept[still_kept]], f"{name!r} is {reason}")


def _numbers(values: pd.Series) -> Floats:
    """Single precision stays, since its 0.1 is above the 0.1 of double precision."""
    return values.to_numpy() if values.dtype == np.float32 else numbers_in(values)


def _day(spec: Spec, name: str, end: float | str) -> int:
    try:
        return (datetime.date.fromisoformat(str(end)) - datetime.date(1970, 1, 1)).days
    except ValueError as error:
        cause = f"{end!r} cannot be an end of this range."
        fix = "Write both ends as numbers, like 1000.5, or both as dates, like 2026-01-31."
        raise InputError(spec.problem(("data", "where", name), cause, fix)) from error

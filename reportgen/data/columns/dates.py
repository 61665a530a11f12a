"""Dates as people write them: 2024-02-01, 01/02/2024, 1.2.24, 1 Feb 2024, February 1, 2024.

`pandas.to_datetime` alone would guess whether 01/02/2024 has the day first. Here that is shown or asked.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from reportgen.arrays import Floats, Mask
from reportgen.data.columns.distinct_values import DistinctValues, Unreadable
from reportgen.data.labels import USUAL_MISSING, quoted

_TIME = r"(,?[ T:]\d\d?:\d\d.*)?"
_MONTH = r"(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?)"
_YEAR = r"(\d\d|[12]\d\d\d)"
_YEAR_FIRST = r"[12]\d\d\d[-/.]\d\d?[-/.]\d\d?"
_YEAR_LAST = rf"[0-3]?\d[-/.][0-3]?\d[-/.]{_YEAR}"
_WORDED = rf"\d\d?(st|nd|rd|th)?[-. ]*{_MONTH}[-, ]*{_YEAR}|{_MONTH} \d\d?(st|nd|rd|th)?,? {_YEAR}"
_DATES_IF_ASKED = rf"[12]\d{{7}}|[12]\d\d\d-\d\d|{_MONTH}[- ]?[12]\d\d\d"  # 20240201, 2024-02, Feb 2024
_DAY_NUMBER = r"[2-6]\d{4}(\.\d+)?"  # a spreadsheet's, from 1954 to 2091

CORRECT_DATES = "Write dates like 2026-01-31, or list what means a missing value in `data.missing`."
CORRECT_PERIODS = f"{CORRECT_DATES} If the values are the periods themselves, remove `every`."
CORRECT_OR_LEVELS = "Correct it, list it in `data.missing`, or declare `kind: categorical`."


def look_like_dates(distinct: DistinctValues) -> Mask:
    return distinct.matching(f"({_YEAR_FIRST}|{_YEAR_LAST}|{_WORDED}){_TIME}")


def are_placeholders(distinct: DistinctValues) -> Mask:
    """What databases write for "never". They mark a column as one of dates, but are no point on a curve."""
    return distinct.matching(rf"(9999-12-31|0001-01-01|0000-00-00|\d\d[/.]\d\d[/.]9999){_TIME}")


def is_day_first(distinct: DistinctValues) -> bool:
    """Settled by any day past the twelfth."""
    text = pd.Series(distinct.text.to_pylist(), dtype=object)[distinct.matching(_YEAR_LAST + _TIME)]
    first, second = text.str.extract(r"(\d+)\D(\d+)").astype(int).to_numpy().T
    if (first > 12).any() and (second > 12).any():
        examples = quoted([text[first > 12].iloc[0], text[second > 12].iloc[0]])
        raise Unreadable(f"mixes dates with the day first and the month first: {examples}.", "Use one form.")
    if (first > 12).any() or (second > 12).any() or (first == second).all():
        return bool((first > 12).any())
    cause = f"holds {text[first != second].iloc[0]!r}, where the day could come first or second."
    raise Unreadable(cause, "Set `data.day_first` to true or false.")


@dataclass(frozen=True)
class DateRule:
    day_first: bool
    missing: frozenset[str]  # in lowercase
    fix: str = CORRECT_OR_LEVELS  # for a value that is no date

    def apply(self, column: pd.Series, distinct: DistinctValues | None = None) -> pd.Series:
        if types.is_datetime64_any_dtype(column):
            return column
        distinct = distinct or DistinctValues.of(column)
        text = np.array(distinct.text.to_pylist(), dtype=object)
        given = ~distinct.among(self.missing | USUAL_MISSING)
        year_last = distinct.matching(_YEAR_LAST + _TIME)
        readable = given & (look_like_dates(distinct) | distinct.matching(_DATES_IF_ASKED))
        moments = np.full(len(text), np.datetime64("NaT"), dtype="datetime64[us]")
        for chosen, day_first in ((readable & year_last, self.day_first), (readable & ~year_last, False)):
            with warnings.catch_warnings(action="ignore"):
                read = pd.to_datetime(
                    text[chosen], format="mixed", dayfirst=day_first, errors="coerce", utc=True
                )
            moments[chosen] = read.tz_localize(None).to_numpy()
        if (wrong := given & np.isnat(moments)).any():
            cause = f"should hold dates, but holds {quoted(distinct.examples(wrong)[:3])}."
            if distinct.matching(_DAY_NUMBER)[given].all():
                raise Unreadable(cause, "If these are a spreadsheet's day numbers, format them as dates.")
            raise Unreadable(cause, self.fix)
        return pd.Series(distinct.spread(moments, np.datetime64("NaT")), copy=False)


def days_since_1970(moments: pd.Series) -> Floats:
    """In NumPy, since pandas would count in nanoseconds and overflow on a database's 9999-12-31."""
    return (moments.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")

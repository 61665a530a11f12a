"""Numbers as people write them: 1234.5, 1,234.50, 1.234,50, 1 234,5, $1,200, (300).

`pandas.to_numeric` knows few of these forms, and `read_csv` never asks whether 1,234 is 1234 or 1.234.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.arrays import Floats, Mask
from reportgen.data.columns.distinct_values import DistinctValues, Unreadable, holds_quantities
from reportgen.data.labels import USUAL_MISSING, quoted
from reportgen.spec.limits import MAX_MAGNITUDE

_CURRENCIES = "$€£¥₹"
_OTHER_MARK = {".": ",", ",": "."}
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
PERCENTAGE = r"[-+−(]?[\d.,]+[\s\x{a0}\x{202f}]*%\)?"
RANGE = r"[<>≤≥]=?\s*\d.*|\d[\d.,]*%?\s*(-|–|to)\s*<?\d[\d.,]*%?"
_MOST_TIMES_APART = 20
_EXACT_INTEGERS = 2**53
# Each step leaves the decimal and thousands marks as they are.
_DECORATIONS = (
    (rf"\s*[{_CURRENCIES}][\s\x{{a0}}]*|[\s\x{{a0}}]+$", ""),
    (r"^[−–]", "-"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"[\x{a0}\x{202f}\x{2009}'’]", " "),
)


def parse(distinct: DistinctValues, decimal: str, percent: str | None = None) -> Floats:
    """Each distinct value as a number, or NaN. Thousands marks count only in their proper places.

    `percent` is `data.percent`. Without it, 12% is no number.
    """
    numbers, text = distinct.stored_numbers.copy(), distinct.text
    todo = np.isnan(numbers)
    plain = todo & distinct.matching(_PLAIN if decimal == "." else r"[-+]?\d+")
    numbers[plain] = _floats(text.filter(pa.array(plain)))
    todo &= ~plain & distinct.matching(r"[^A-Za-z]*\d[^A-Za-z]*([eE][-+]?\d+)?|(?i:[-+]?inf(inity)?)")
    if todo.any():
        numbers[todo] = _parse_decorated(text.filter(pa.array(todo)), decimal)
    if percent and (signed := distinct.matching(PERCENTAGE)).any():
        bare = pc.replace_substring_regex(text.filter(pa.array(signed)), r"[\s\x{a0}\x{202f}]*%", "")
        # Moving the point in the text gives the float nearest to 0.123, which 12.3 / 100 need not be.
        numbers[signed] = _parse_decorated(bare, decimal, "e-2" if percent == "fraction" else "")
    return numbers


def _parse_decorated(text: pa.Array, decimal: str, exponent: str = "") -> Floats:
    for pattern, replacement in _DECORATIONS:
        text = pc.replace_substring_regex(text, pattern, replacement)
    thousands = f"[{_OTHER_MARK[decimal]} ]"
    whole = rf"\d+|[1-9]\d{{0,2}}({thousands}\d\d\d)+|[1-9]\d?({thousands}\d\d)+{thousands}\d\d\d"
    pattern = rf"^[-+]?((({whole})([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?|(?i:inf(inity)?))$"
    valid = pc.match_substring_regex(text, pattern)
    text = pc.replace_substring(pc.replace_substring_regex(text, thousands, ""), decimal, ".")
    if exponent:
        text = pc.replace_substring_regex(text, r"^(.+)$", rf"\1{exponent}")
    return _floats(pc.if_else(valid, text, pa.scalar(None, text.type)))


def _floats(text: pa.Array) -> Floats:
    return pc.utf8_ltrim(text, "+").cast(pa.float64()).to_numpy(zero_copy_only=False)


def decimal_shown(columns: Iterable[pd.Series], typed: bool) -> str | None:
    """The decimal mark that a file's first rows show beyond doubt, if they show just one."""
    marks = set()
    for column in columns:
        if holds_quantities(column):
            marks |= set() if typed else {"."}
        elif not typed or isinstance(column.dtype, pd.StringDtype):
            distinct = DistinctValues.of(column)
            given = ~distinct.among({"", *USUAL_MISSING})
            fitting = [mark for mark in ".," if not np.isnan(parse(distinct, mark)[given]).any()]
            marks |= set(fitting if len(fitting) == 1 else ())
    return marks.pop() if len(marks) == 1 else None


@dataclass(frozen=True)
class NumberRule:
    decimal: str
    missing: frozenset[str]  # in lowercase
    narrow: bool  # whether whole numbers without a gap become integers
    percent: str | None = None

    def apply(self, column: pd.Series, distinct: DistinctValues | None = None) -> pd.Series:
        if holds_quantities(column):
            return self._without_missing_codes(_in_numpy(column))
        distinct = distinct or DistinctValues.of(column)
        numbers = parse(distinct, self.decimal, self.percent)
        missing = distinct.among(self.missing | USUAL_MISSING)
        if (wrong := np.isnan(numbers) & ~missing).any():
            raise not_numbers(distinct, wrong)
        rows = distinct.spread(np.where(missing, np.nan, numbers), np.nan)
        return self._without_missing_codes(pd.Series(rows, copy=False))

    def _without_missing_codes(self, column: pd.Series) -> pd.Series:
        codes = pd.to_numeric(pd.Series(list(self.missing), dtype=object), errors="coerce").dropna()
        if len(codes) and (coded := column.isin(codes)).any():
            column = column.mask(coded)
        values = column.to_numpy()
        if (vast := np.isfinite(values) & (np.abs(values) > np.float64(MAX_MAGNITUDE))).any():
            cause = f"holds {values[vast][0].item()!r}, which is past the limit of {MAX_MAGNITUDE:g}."
            raise Unreadable(cause, "If that is a code for a missing value, list it in `data.missing`.")
        if self.narrow and (values == np.trunc(values)).all() and (np.abs(values) < _EXACT_INTEGERS).all():
            return column.astype(np.int64)
        return column


def _in_numpy(column: pd.Series) -> pd.Series:
    """Models know NaN, but few know pandas' own missing value."""
    if isinstance(column.dtype, np.dtype):
        return column
    if column.hasnans:
        return pd.Series(column.to_numpy(float, na_value=np.nan))
    return pd.Series(column.to_numpy(column.dtype.numpy_dtype))


def not_numbers(distinct: DistinctValues, wrong: Mask) -> Unreadable:
    cause = f"should hold numbers, but holds {quoted(distinct.examples(wrong)[:3])}."
    if (wrong & distinct.matching(PERCENTAGE)).any():
        fix = "12% could mean 12 or 0.12. Set `data.percent` to `points` for 12, or to `fraction` for 0.12."
    elif (wrong & distinct.matching(RANGE)).any():
        fix = "A range is no one number. Export the numbers that the model was given for them."
    elif (wrong & distinct.matching(r"[-+]?[\d.,]+")).any():
        fix = "Check `data.decimal` and `data.thousands`, and that all rows use the same marks."
    else:
        fix = "If that means a missing value, list it in `data.missing` or `data.special`; else correct it."
    return Unreadable(cause, fix)


def choose_decimal(
    distinct: DistinctValues, readings: dict[str, Floats], shown: Callable[[], str | None], usual: str | None
) -> str:
    """`readings` holds the values under each mark. `shown` is other columns' mark, `usual` the format's."""
    point, comma = readings["."], readings[","]
    failures = {mark: np.isnan(numbers).sum() for mark, numbers in readings.items()}
    if failures["."] != failures[","]:
        return min(failures, key=lambda mark: failures[mark])
    differing = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    if not differing.any():
        return "."
    if mark := shown():
        return mark
    first = int(np.argmax(differing))
    example = str(distinct.text[first])
    if usual and usual in example:
        return usual
    cause = f"holds {example!r}, which could mean {point[first]:g} or {comma[first]:g}."
    raise Unreadable(cause, 'Set `data.decimal` to "." or ",", or `data.thousands` to the other.')


def require_one_currency(distinct: DistinctValues) -> None:
    used = [sign for sign in _CURRENCIES if pc.any(pc.match_substring(distinct.text, sign)).as_py()]
    if len(used) > 1:
        raise Unreadable(f"mixes amounts in {quoted(used)}.", "Convert them to one currency.")


def require_one_scale(distinct: DistinctValues, numbers: Floats) -> None:
    """Refuses 12% beside 0.12 if it is read as 12, and beside 12 if it is read as 0.12."""
    signed, sized = distinct.matching(PERCENTAGE), np.abs(numbers) > 0
    if (signed & sized).any() and (~signed & sized).any():
        sizes = [np.median(np.abs(numbers[part & sized])) for part in (signed, ~signed)]
        if max(sizes) > _MOST_TIMES_APART * min(sizes):
            examples = quoted([distinct.examples(part & sized)[0] for part in (signed, ~signed)])
            cause = f"mixes percentages with plain numbers on another scale: {examples}."
            raise Unreadable(cause, "Write them all in one way, or check `data.percent`.")


def numbers_in(column: pd.Series) -> Floats:
    """Also for levels that are numbers, or true and false."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.append(column.cat.categories.to_numpy(dtype=float), np.nan)[column.cat.codes]
    return column.to_numpy(dtype=float, copy=True)

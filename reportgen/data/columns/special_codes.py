"""Numbers that stand for "not applicable" or "refused" in a column of quantities, such as an age of 8888.

A code must both look like one and lie apart from the quantities, so 99 hours beside 98 is none.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from reportgen.arrays import Floats, Ints
from reportgen.data.columns.numbers import RANGE

OLDEST_AGE = 125
# Such as 99, 998, 999.9, 8888 and 1111.
_CODE = re.compile(r"9+[4-9](\.9+)?|8{2,}|7{2,}|6{3,}|5{3,}|1{4,}")
NO_ANSWER = re.compile(
    r"(?i)refus|n[o'’]t know|unknown|missing|not applicable|inapplicable|no answer|"
    r"not (asked|stated|ascertained|available|provided)|^(n/?a|dk|niu)$"
)
# Distances from the nearest quantity, as multiples of the quantities' range.
_FAR, _APART = 2.0, 0.2
_FEWEST_ROWS = 3  # of a code that is not far from the quantities
_FEWEST_QUANTITIES = 5  # distinct ones; a column with fewer may hold nothing but codes
_MOST_NEGATIVE_CODES = 9
_HEAP = 3  # a value with this many times the rows of its neighbors stands out


@dataclass(frozen=True)
class SuspectedCodes:
    likely: tuple[float, ...] = ()
    possible: tuple[float, ...] = ()  # they could as well be quantities, or a cap such as 99999


def find_codes(
    numbers: Floats, is_age: bool = False, labels: Mapping[Any, str] | None = None
) -> SuspectedCodes:
    """`labels` are the file's own, for some of the values."""
    values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    labeled = [code for code, label in (labels or {}).items() if NO_ANSWER.search(label)]
    likely: list[float] = values[np.isin(values, labeled)].tolist()
    possible: list[float] = []
    # Its square and its value in months have "age" in their names too.
    is_age = is_age and ((values > 0) & (values <= OLDEST_AGE)).sum() > 0.75 * len(values)
    for search in (_among_negatives, _at_the_top, _at_the_bottom):
        rest = ~np.isin(values, likely)
        found = search(values[rest], counts[rest], is_age)
        likely, possible = likely + list(found.likely), possible + list(found.possible)
    return SuspectedCodes(tuple(sorted(likely)), tuple(sorted(set(possible) - set(likely))))


def looks_like_a_code(value: float) -> bool:
    return bool(_CODE.fullmatch(f"{abs(value):.15g}"))


def codes_among_bands(levels: Sequence[str]) -> list[str]:
    """Such as 8888 among `<25`, `25-34` and `>74`."""
    bands = [level for level in levels if re.fullmatch(RANGE, level)]
    ends = [float(end) for band in bands for end in re.findall(r"\d+", band.replace(",", ""))]
    if len(bands) < 2:
        return []
    numbers = [level for level in levels if re.fullmatch(r"-?\d+", level)]
    return [
        level
        for level in numbers
        if float(level) < 0 or (looks_like_a_code(float(level)) and float(level) > _FAR * max(ends))
    ]


def _at_the_top(values: Floats, counts: Ints, is_age: bool) -> SuspectedCodes:
    def is_candidate(value: float) -> bool:
        return value > 0 and (looks_like_a_code(value) or (is_age and value > OLDEST_AGE))

    candidates = sum(1 for _ in takewhile(is_candidate, values[::-1]))
    apart = None  # the first candidate that is set off from all below it
    for first in range(max(len(values) - candidates, 2), len(values)):
        distance = (values[first] - values[first - 1]) / (values[first - 1] - values[0])
        if first < _FEWEST_QUANTITIES and values[first] < 100 * values[first - 1]:
            continue
        if distance >= _FAR:
            # Once a column has one code, the 1111 below its 8888 is another.
            start = apart if apart is not None and values[apart] > 100 else first
            return SuspectedCodes(likely=tuple(values[start:].tolist()))
        is_heap = counts[first:].sum() >= max(_FEWEST_ROWS, _HEAP * np.median(counts[:first][-5:]))
        if apart is None and distance >= _APART and is_heap:
            apart = first
    return SuspectedCodes(possible=() if apart is None else tuple(values[apart:].tolist()))


def _at_the_bottom(values: Floats, counts: Ints, is_age: bool) -> SuspectedCodes:
    """Such as -999 in a column that has negative quantities too."""
    mirrored = _at_the_top(-values[::-1], counts[::-1], is_age=False)
    return SuspectedCodes(
        tuple(-code for code in mirrored.likely), tuple(-code for code in mirrored.possible)
    )


def _among_negatives(values: Floats, counts: Ints, is_age: bool) -> SuspectedCodes:
    """A few negative values below counts or amounts, unless they just continue the scale past zero."""
    split = int(np.searchsorted(values, 0))
    negatives, quantities = values[:split][::-1].tolist(), values[split:]
    are_codes = all(value in range(-9, 0) or looks_like_a_code(value) for value in negatives[:10])
    if not (0 < split <= _MOST_NEGATIVE_CODES and are_codes and len(quantities) >= _FEWEST_QUANTITIES):
        return SuspectedCodes()
    step = np.median(np.diff(quantities[:10]))
    steps = -np.diff([quantities[0], *negatives]) / step
    on_the_scale = sum(1 for _ in takewhile(lambda gap: np.isclose(gap, [1, 2]).any(), steps))
    off_the_scale = counts[: split - on_the_scale].sum() >= _FEWEST_ROWS
    if on_the_scale:  # a thin tail has gaps too, so beside -1 only the usual -7, -8 and -9 count
        off_the_scale = off_the_scale and on_the_scale <= 2 and negatives[on_the_scale] <= -7
    is_heap = counts[split - 1] >= _HEAP * counts[split : split + 3].max()
    if is_age or off_the_scale:
        return SuspectedCodes(likely=tuple(negatives))
    if negatives == [-1] and counts[0] >= _FEWEST_ROWS:
        if is_heap:
            return SuspectedCodes(likely=(-1.0,))
        if quantities[-1] >= 20 and counts[0] >= 0.01 * counts.sum():
            return SuspectedCodes(possible=(-1.0,))
    return SuspectedCodes()

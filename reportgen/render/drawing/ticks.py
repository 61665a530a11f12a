"""An axis's range, and its labeled places."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
from matplotlib import dates
from matplotlib.ticker import MaxNLocator

from reportgen.render.drawing.sheet import fitted, text_width
from reportgen.render.figures.plot import PlotAxis

Range = tuple[float, float]
Tick = tuple[float, str]

_MARGIN = 0.06
_GAP = 5  # points between neighboring labels
_NO_EDGES = (-math.inf, math.inf)
_LARGE = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


def axis_range(axis: PlotAxis, values: Iterable[float | None], margin: float = _MARGIN) -> Range:
    if axis.names and not axis.limits:
        return -0.5, len(axis.names) - 0.5
    known = axis.limits or [value for value in values if value is not None] or [0.0]
    low, high = min(known), max(known)
    if axis.names:
        return low, high
    span = max(high - low, axis.least_span, 1e-9 * abs(high)) or 1 / axis.factor
    reach = span * (0.5 + margin)
    return (low + high) / 2 - reach, (low + high) / 2 + reach


def ticks_down(axis: PlotAxis, limits: Range, length: float) -> list[Tick]:
    """For an axis that runs up the page."""
    return _ticks(axis, limits, max(3, min(7, int(length / 11))))


def label_center(x: float, label: str, edges: Range) -> float:
    """Where a label for the place `x` is centered: moved inward if it would cross an edge of the sheet."""
    half = text_width(label) / 2 + 0.5
    return min(max(x, edges[0] + half), edges[1] - half)


def ticks_across(axis: PlotAxis, limits: Range, length: float, edges: Range = _NO_EDGES) -> list[Tick]:
    """As many as fit side by side. `edges` are the sheet's, measured from the start of the axis."""
    per_unit = length / (limits[1] - limits[0])

    def center(tick: Tick) -> float:
        return label_center((tick[0] - limits[0]) * per_unit, tick[1], edges)

    def clash(one: Tick, other: Tick, gap: float = _GAP) -> bool:
        room = abs(center(other) - center(one))
        return room < (text_width(one[1]) + text_width(other[1])) / 2 + gap

    for ticks in _ever_fewer(axis, limits, max(3, int(length / 26))):
        if not any(clash(*pair) for pair in pairwise(ticks)):
            break
    extras = list(axis.extra_ticks)
    if any(clash(*pair, gap=1.5) for pair in pairwise(extras)):
        room = min(b[0] - a[0] for a, b in pairwise(extras)) * per_unit
        extras = [(place, fitted(label, room - 2)) for place, label in extras]
    return [tick for tick in ticks if not any(clash(tick, extra) for extra in extras)] + extras


def _ever_fewer(axis: PlotAxis, limits: Range, most: int) -> Iterator[list[Tick]]:
    if axis.names:
        named = _ticks(axis, limits, most)
        yield from (named[::step] for step in range(1, len(named) + 1))
    else:
        yield from (_ticks(axis, limits, count) for count in range(most, 0, -1))
        yield _ticks(axis, limits, 1)[:1]


def _ticks(axis: PlotAxis, limits: Range, most: int) -> list[Tick]:
    if axis.names:
        return list(enumerate(axis.names))
    low, high = limits[0], limits[1] if axis.last_tick is None else axis.last_tick
    if axis.dates:
        return _date_ticks(low, high, most)
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.whole)
    shown = np.asarray(locator.tick_values(low * axis.factor, high * axis.factor))
    step = shown[1] - shown[0]
    shown = shown[(shown >= low * axis.factor) & (shown <= high * axis.factor)]
    return [(value / axis.factor, _label(value, step, abs(shown).max(), axis)) for value in shown]


def _label(value: float, step: float, largest: float, axis: PlotAxis) -> str:
    if abs(value) < step / 1000:
        return f"0{axis.suffix}"
    if not 1e-4 <= largest < 1e15:
        text = f"{abs(value):.{math.ceil(math.log10(largest / step)) + 2}g}"
    else:
        fitting = (
            (size, letter) for size, letter in _LARGE if largest >= max(size, 10_000) and step >= size / 10
        )
        divisor, letter = next(fitting, (1, ""))
        decimals = max(0, -math.floor(math.log10(step / divisor) + 1e-6))
        # Four digits are often a year.
        text = f"{abs(value) / divisor:{',' if largest >= 10_000 else ''}.{decimals}f}{letter}"
    return ("−" if value < 0 else "+" if axis.signed else "") + text + axis.suffix


def _date_ticks(low: float, high: float, most: int) -> list[Tick]:
    locator = dates.AutoDateLocator(minticks=2, maxticks=max(most, 5))
    places = [day for day in locator.tick_values(*dates.num2date([low, high])) if low <= day <= high]
    places = places[:: math.ceil(len(places) / most) or 1]
    step = min(np.diff(places), default=1)
    pattern = "%Y" if step >= 365 else "%Y-%m" if step >= 28 else "%Y-%m-%d" if step >= 1 else "%m-%d %H:%M"
    return [(day, dates.num2date(day).strftime(pattern)) for day in places]

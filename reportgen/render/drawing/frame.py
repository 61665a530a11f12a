"""Lays out and draws what surrounds a plot's marks: axes, labels, legend and the data's distribution."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.render.drawing.sheet import LINE_HEIGHT, Sheet, fitted, text_width
from reportgen.render.drawing.ticks import Range, Tick, axis_range, label_center, ticks_across, ticks_down
from reportgen.render.figures.plot import (
    Bars,
    Bundle,
    Dots,
    Heat,
    Line,
    Mark,
    Numbers,
    Plot,
    PlotAxis,
    Rule,
    Span,
    Strip,
)
from reportgen.render.figures.theme import FAINT, GRID, MUTED, NO_DATA

_PAD = 3
_EDGE = 7  # room for half of the last tick label
_STRIP_DEPTH = 11
_THINNEST_BAR = 0.8  # so that a bin with a few rows is told from an empty one
SPAN_ALPHA = 0.13
_SWATCH = 15
_GAP = 7


class Frame:
    """Each part takes its room from the edge of the sheet. The marks get what is left."""

    def __init__(self, sheet: Sheet, plot: Plot, right: float | None = None) -> None:
        self.sheet, self.plot = sheet, plot
        self.left, self.top = 1.0, 1.0
        self.right, self.bottom = right or sheet.width - _EDGE, sheet.height - 1
        self.positions = axis_range(plot.position, _positions(plot), margin=0.025)
        self.values = axis_range(plot.value, _values(plot, self.positions))
        self.top = draw_legend(sheet, plot, self.top)
        if plot.sideways:
            self._lay_out_sideways()
        else:
            self._lay_out_upright()

    def points(self, at: Sequence[float], values: Numbers) -> np.ndarray:
        along, across = self.position(np.asarray(at, float)), self.value(np.asarray(values, float))
        return np.column_stack((across, along) if self.plot.sideways else (along, across))

    def position(self, at: float | np.ndarray) -> np.ndarray:
        ends = (self.top, self.bottom) if self.plot.sideways else (self.left, self.right)
        return _placed(at, self.positions, ends)

    def value(self, value: float | np.ndarray) -> np.ndarray:
        ends = (self.left, self.right) if self.plot.sideways else (self.bottom, self.top + self._headroom())
        return _placed(value, self.values, ends)

    def _headroom(self) -> float:
        """The labels of shaded ranges get lines of their own, above the marks."""
        return LINE_HEIGHT * sum(1 for mark in self.plot.marks if isinstance(mark, Span) and mark.label)

    def _lay_out_upright(self) -> None:
        plot, sheet = self.plot, self.sheet
        heat = next((mark for mark in plot.marks if isinstance(mark, Heat)), None)
        second = plot.shifted[1].label if plot.shifted else heat.scale.label if heat else ""
        self._heading(plot.value.label, "left")
        if plot.value.label and second and text_width(f"{plot.value.label} {second}") < sheet.width - 12:
            self.top -= LINE_HEIGHT
        self._heading(second, "right")
        self.top += _PAD
        self._footing(plot.position.label)
        names = plot.position.names if plot.position.turned else ()
        baseline = self.bottom = self.bottom - max(map(text_width, names), default=LINE_HEIGHT) - _PAD
        self.bottom -= _STRIP_DEPTH + 1 if plot.strip else 0
        length = self.bottom - self.top - self._headroom()
        ticks = ticks_down(plot.value, self.values, length)
        self.left += _widest(ticks) + _PAD
        if plot.shifted:
            offset, axis = plot.shifted
            shifted = ticks_down(axis, (self.values[0] + offset, self.values[1] + offset), length)
            self.right = sheet.width - _widest(shifted) - 2 * _PAD
            for value, label in shifted:  # with no tick, which would read as a minus sign
                y = float(self.value(value - offset))
                sheet.text(self.right + _PAD, y, label, color=MUTED)
        heights = [float(self.value(value)) for value, _ in ticks]
        sheet.lines([[(self.left, y), (self.right, y)] for y in heights], GRID, 0.5)
        for y, (_, label) in zip(heights, ticks, strict=True):
            sheet.text(self.left - _PAD, y, label, "right", MUTED)
        if plot.strip:
            sheet.boxes([(a, baseline, b, baseline - h) for a, b, h in self._bars(plot.strip)], FAINT)
        for column, name in enumerate(names):
            sheet.text_upward(float(self.position(column)), baseline + _PAD, name)
        if not names:
            self._scale_across(plot.position, self.positions, baseline, below=True)

    def _lay_out_sideways(self) -> None:
        plot, sheet = self.plot, self.sheet
        self.left += max(map(text_width, plot.position.names)) + _PAD
        # Bars that carry their numbers need no scale.
        has_scale = not (plot.column and plot.column.after)
        if has_scale:
            self._footing(plot.value.label)
            self.bottom -= LINE_HEIGHT + _PAD
        if plot.shifted:
            self._heading(plot.shifted[1].label, "right")
        if plot.shifted or (plot.column and plot.column.heading):
            self.top += LINE_HEIGHT + _PAD
        if plot.column:
            self.right = sheet.width - max(map(text_width, plot.column.texts)) - 2 * _PAD
            sheet.text(sheet.width - 1, self.top - LINE_HEIGHT / 2, plot.column.heading, "right", MUTED)
            for row, text in enumerate(plot.column.texts):
                y = float(self.position(row))
                if plot.column.after:
                    sheet.text(float(self.value(plot.column.after[row])) + _PAD, y, text)
                else:
                    sheet.text(sheet.width - 1, y, text, "right", MUTED)
        if plot.strip:
            foot = self.right + _PAD
            bars = [((a + b) / 2, min(b - a, _STRIP_DEPTH) / 2, h) for a, b, h in self._bars(plot.strip)]
            sheet.boxes([(foot - h, y - half, foot, y + half) for y, half, h in bars], FAINT)
            self.right -= _STRIP_DEPTH + _PAD
        for row, name in enumerate(plot.position.names):
            sheet.text(self.left - _PAD, float(self.position(row)), name, "right")
        if not has_scale:
            return
        places = self._scale_across(plot.value, self.values, self.bottom, below=True)
        sheet.lines([[(x, self.top), (x, self.bottom)] for x in places], GRID, 0.5)
        if plot.shifted:
            offset, axis = plot.shifted
            self._scale_across(
                axis, (self.values[0] + offset, self.values[1] + offset), self.top, below=False
            )

    def _scale_across(self, axis: PlotAxis, limits: Range, y: float, below: bool) -> list[float]:
        edges = (-self.left, self.sheet.width - self.left)
        ticks = ticks_across(axis, limits, self.right - self.left, edges)
        places = [float(_placed(place, limits, (self.left, self.right))) for place, _ in ticks]
        away = 1 if below else -1
        marks = [[(x, y), (x, y + 2 * away)] for x in places]
        self.sheet.lines([[(self.left, y), (self.right, y)], *marks], MUTED, 0.5)
        for x, (_, label) in zip(places, ticks, strict=True):
            inside = label_center(x, label, (0, self.sheet.width))
            self.sheet.text(inside, y + away * (_PAD + LINE_HEIGHT / 2), label, "center", MUTED)
        return places

    def _heading(self, text: str, align: str) -> None:
        if text:
            x = 1 if align == "left" else self.sheet.width - 1
            self.sheet.text(x, self.top + LINE_HEIGHT / 2, fitted(text, self.sheet.width - 2), align, MUTED)
            self.top += LINE_HEIGHT

    def _footing(self, text: str) -> None:
        if not text:
            return
        text = fitted(text, self.sheet.width - 2)
        half = text_width(text) / 2 + 1
        x = min(max((self.left + self.right) / 2, half), self.sheet.width - half)
        self.sheet.text(x, self.bottom - LINE_HEIGHT / 2, text, "center", MUTED)
        self.bottom -= LINE_HEIGHT

    def _bars(self, strip: Strip) -> Iterator[tuple[float, float, float]]:
        for start, end, height in zip(strip.starts, strip.ends, strip.heights, strict=True):
            first, last = self.position(np.clip([start, end], *self.positions))
            if height > 0 and last > first:
                yield first, max(last - 0.3, first + _THINNEST_BAR), max(height * _STRIP_DEPTH, _THINNEST_BAR)


def _placed(value: float | np.ndarray, limits: Range, ends: Range) -> np.ndarray:
    return np.asarray(ends[0] + (value - limits[0]) / (limits[1] - limits[0]) * (ends[1] - ends[0]))


def _widest(ticks: list[Tick]) -> float:
    return max((text_width(label) for _, label in ticks), default=0)


def _positions(plot: Plot) -> Iterator[float]:
    for mark in plot.marks:
        if isinstance(mark, Line | Bundle | Dots | Bars):
            yield from mark.at
        elif isinstance(mark, Rule) and mark.at_position:
            yield mark.place


def _values(plot: Plot, view: Range) -> Iterator[float | None]:
    """The values that the axis must hold: those drawn within the view."""
    for mark in plot.marks:
        series: Sequence[Numbers] = ()
        if isinstance(mark, Rule) and not mark.at_position:
            yield mark.place
        elif isinstance(mark, Bars):
            yield from (*mark.values, *(mark.starts or [0]))
        elif isinstance(mark, Line | Dots | Bundle):
            series = mark.lines if isinstance(mark, Bundle) else (mark.values, mark.low, mark.high)
            for values in series:
                yield from (v for at, v in zip(mark.at, values, strict=False) if view[0] <= at <= view[1])


def draw_legend(sheet: Sheet, plot: Plot, top: float) -> float:
    """Returns the height at which the legend ends."""
    x, y = 1.0, top - LINE_HEIGHT / 2
    for label, mark in _entries(plot).items():
        text = fitted(label, sheet.width - _SWATCH - 5)
        width = _SWATCH + 2 + text_width(text)
        if y < top or x + width > sheet.width:
            x, y = 1.0, y + LINE_HEIGHT
        _swatch(sheet, mark, x, y)
        sheet.text(x + _SWATCH + 2, y, text)
        x += width + _GAP
    return top if y < top else y + LINE_HEIGHT / 2 + 2


def _entries(plot: Plot) -> dict[str, Mark]:
    entries: dict[str, Mark] = {}
    for mark in plot.marks:
        if isinstance(mark, Heat):
            if not all(map(all, mark.has_data)):
                entries["No data here"] = mark
        # In an upright plot, a shaded range carries its own label.
        elif mark.label and (plot.sideways or not isinstance(mark, Span)):
            entries.setdefault(mark.label, mark)
    return entries


def _swatch(sheet: Sheet, mark: Mark, x: float, y: float) -> None:
    ends = [(x, y), (x + _SWATCH, y)]
    box = [(x + 4, y - 3, x + _SWATCH, y + 3)]
    match mark:
        case Line() | Rule():
            sheet.stroke(ends, mark.pen, every=[])
            sheet.stroke([(x + _SWATCH / 2, y)], mark.pen)
        case Dots():
            sheet.stroke([(x + _SWATCH - 4, y)], mark.pen, joined=False)
        case Bundle():
            sheet.lines([ends], mark.color, 0.5, alpha=0.7)
        case Bars():
            sheet.boxes(box, mark.color)
        case Span():
            sheet.boxes(box, mark.color, 1.5 * SPAN_ALPHA)
        case Heat():
            sheet.boxes(box, NO_DATA)

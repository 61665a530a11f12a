"""Draws a plot's marks inside its frame."""

import numpy as np

from reportgen.render.drawing.frame import Frame
from reportgen.render.drawing.legend import SPAN_ALPHA
from reportgen.render.drawing.letters import fitted, text_width
from reportgen.render.drawing.sheet import LINE_HEIGHT
from reportgen.render.figures.plot import Bars, Bundle, Dots, Line, Rule, Span

_BAND_ALPHA = 0.2
_BAR_WIDTH = 0.64  # of a row
_WIDEST_BAR = 12  # points
_NARROWEST_SPAN = 3  # points
_MARKERS_PER_LINE = 7


def draw_marks(frame: Frame) -> None:
    frame.sheet.clip_to(frame.left, frame.top, frame.right, frame.bottom)
    spans = [mark for mark in frame.plot.marks if isinstance(mark, Span)]
    for span in spans:
        _shade(frame, span)
    if not frame.plot.sideways:
        for line, span in enumerate(span for span in spans if span.label):
            _label(frame, span, line)
    for mark in frame.plot.marks:
        match mark:
            case Line():
                _line(frame, mark)
            case Bundle():
                alpha = min(0.6, max(0.15, 2.2 / np.sqrt(len(mark.lines) or 1)))
                frame.sheet.lines(
                    [frame.points(mark.at, line) for line in mark.lines], mark.color, 0.4, alpha
                )
            case Dots():
                _dots(frame, mark)
            case Bars():
                _bars(frame, mark)
            case Rule():
                _rule(frame, mark)


def _line(frame: Frame, line: Line) -> None:
    if len(line.low):
        low, high = frame.points(line.at, line.low), frame.points(line.at, line.high)
        runs = np.ma.clump_unmasked(np.ma.masked_invalid((low + high).sum(axis=1)))
        frame.sheet.shapes(
            [np.vstack([low[run], high[run][::-1]]) for run in runs], line.pen.color, _BAND_ALPHA
        )
    if len(line.at):
        every = max(1, len(line.at) // _MARKERS_PER_LINE)
        frame.sheet.stroke(frame.points(line.at, line.values), line.pen, every=every)


def _dots(frame: Frame, dots: Dots) -> None:
    if len(dots.low):
        whiskers = np.stack([frame.points(dots.at, dots.low), frame.points(dots.at, dots.high)], axis=1)
        frame.sheet.lines(whiskers, dots.pen.color, 0.8)
    if len(dots.at):
        frame.sheet.stroke(frame.points(dots.at, dots.values), dots.pen, joined=False)


def _bars(frame: Frame, bars: Bars) -> None:
    at = np.asarray(bars.at, float)
    half = min(_BAR_WIDTH, _WIDEST_BAR / abs(float(frame.position(1) - frame.position(0)))) / 2
    feet = frame.points(at - half, bars.starts or [0] * len(at))
    corners = np.hstack([feet, frame.points(at + half, bars.values)])
    frame.sheet.boxes(corners[np.isfinite(corners).all(axis=1)].tolist(), bars.color)


def _rule(frame: Frame, rule: Rule) -> None:
    place = float(frame.position(rule.place) if rule.at_position else frame.value(rule.place))
    if rule.at_position == frame.plot.sideways:
        frame.sheet.stroke([(frame.left, place), (frame.right, place)], rule.pen)
    else:
        frame.sheet.stroke([(place, frame.top), (place, frame.bottom)], rule.pen)


def _extent(frame: Frame, span: Span) -> tuple[float, float]:
    (low, high), placed = (frame.values, frame.value) if span.of_values else (frame.positions, frame.position)
    ends = [low if span.start is None else span.start, high if span.end is None else span.end]
    start, end = sorted(placed(np.clip(ends, low, high)))
    spare = max(0, _NARROWEST_SPAN - (end - start)) / 2
    return start - spare, end + spare


def _shade(frame: Frame, span: Span) -> None:
    start, end = _extent(frame, span)
    box = (
        (frame.left, start, frame.right, end)
        if frame.plot.sideways != span.of_values
        else (start, frame.top, end, frame.bottom)
    )
    frame.sheet.boxes([box], span.color, SPAN_ALPHA)


def _label(frame: Frame, span: Span, line: int) -> None:
    text = fitted(span.label, frame.right - frame.left - 2, bold=True)
    half = text_width(text, bold=True) / 2 + 1
    x = min(max(sum(_extent(frame, span)) / 2, frame.left + half), frame.right - half)
    frame.sheet.text(x, frame.top + (line + 0.6) * LINE_HEIGHT, text, "center", span.color, bold=True)

"""Draws a plot's marks inside its frame. Two-feature effects are a heat map or a 3D surface."""

import math
from itertools import pairwise, product
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, Normalize, to_rgba
from numpy.lib.stride_tricks import sliding_window_view

from reportgen.render.drawing.frame import SPAN_ALPHA, Frame, draw_legend
from reportgen.render.drawing.sheet import LINE_HEIGHT, Sheet, drawable, fitted, font_of, text_width
from reportgen.render.drawing.ticks import Range, axis_range, ticks_down
from reportgen.render.figures.plot import Bars, Bundle, Dots, Heat, Line, Plot, PlotAxis, Rule, Span
from reportgen.render.figures.theme import GRID, MUTED, NO_DATA

_BAND_ALPHA = 0.2
_BAR_WIDTH = 0.64  # of a row
_WIDEST_BAR = 12  # points
_NARROWEST_SPAN = 3  # points
_MARKERS_PER_LINE = 7
_TAG_OFFSET = 3  # points
_KEY_WIDTH = 6
_KEY_STEPS = 64
_SURFACE_TICKS = 5
_SURFACE_LABEL_ROOM = 46
_SQUAT = 185  # points; on a taller sheet, a surface grows until its names leave the sides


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
    for tag, (x, y) in zip(dots.tags, frame.points(dots.at, dots.values), strict=False):
        if tag:
            frame.sheet.text(x + _TAG_OFFSET, y - _TAG_OFFSET, tag, color=dots.pen.color)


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


def draw_heat(sheet: Sheet, plot: Plot, heat: Heat) -> None:
    cells, has_data = np.asarray(heat.cells, float), np.asarray(heat.has_data, bool)
    # A surface shows its empty parts too, in gray, so its scale must hold them.
    shown = cells if heat.raised or not has_data.any() else cells[has_data]
    limits = axis_range(
        heat.scale, [*shown.flat, *(-shown).flat] if heat.scale.signed else shown.flat, margin=0
    )
    palette = _palette(heat.scale)
    colors = np.where(has_data[..., None], palette(Normalize(*limits)(cells)), to_rgba(NO_DATA))
    if heat.raised:
        _surface(sheet, plot, heat, colors, limits)
    else:
        _map(sheet, plot, heat, colors, limits, palette)


def _palette(scale: PlotAxis) -> Colormap:
    import seaborn

    # Neither has a gray that could be taken for "no data".
    return seaborn.color_palette("vlag" if scale.signed else "crest", as_cmap=True)


def _map(sheet: Sheet, plot: Plot, heat: Heat, colors: np.ndarray, limits: Range, palette: Colormap) -> None:
    ticks = ticks_down(heat.scale, limits, sheet.height / 2)
    key = sheet.width - max((text_width(label) for _, label in ticks), default=0) - _KEY_WIDTH - 4
    frame = Frame(sheet, plot, right=key - 8)
    across, down = pairwise(frame.position(np.asarray(heat.at))), pairwise(frame.value(np.asarray(heat.rows)))
    boxes = np.array([(a, c, b, d) for (a, b), (c, d) in product(across, down)])
    sheet.boxes(boxes.tolist(), colors.reshape(-1, 4))
    # A stroke through each empty cell tells it from the others in gray print too.
    sheet.lines(boxes[~np.ravel(heat.has_data)].reshape(-1, 2, 2), "white", 0.4)
    left, top, right, bottom = frame.left, frame.top, frame.right, frame.bottom
    sheet.lines([[(left, bottom), (left, top), (right, top), (right, bottom)]], GRID, 0.5)
    steps = pairwise(np.linspace(frame.bottom, frame.top, _KEY_STEPS + 1))
    sheet.boxes([(key, a, key + _KEY_WIDTH, b) for a, b in steps], palette(np.linspace(0, 1, _KEY_STEPS)))
    for value, label in ticks:
        sheet.text(key + _KEY_WIDTH + 2, float(np.interp(value, limits, (bottom, top))), label, color=MUTED)


def _surface(sheet: Sheet, plot: Plot, heat: Heat, colors: np.ndarray, limits: Range) -> None:
    top = draw_legend(sheet, plot, 1)
    sheet.text(1, top + LINE_HEIGHT / 2, fitted(heat.scale.label, sheet.width - 2), color=MUTED)
    axes: Any = sheet.figure.add_axes((0.02, 0.1, 0.9, 0.86), projection="3d", facecolor="none")
    cells = np.asarray(heat.cells, float)
    x, y = np.indices(cells.shape)
    # A face blends the colors of its corners, and is gray if any corner lacks data.
    colors[:-1, :-1] = sliding_window_view(colors, (2, 2), axis=(0, 1)).mean(axis=(3, 4))
    colors[:-1, :-1][~sliding_window_view(heat.has_data, (2, 2)).all(axis=(2, 3))] = to_rgba(NO_DATA)
    axes.plot_surface(x, y, cells, facecolors=colors, rstride=1, cstride=1, shade=False, linewidth=0.2)
    # Look from the lowest corner, so that the high ground hides nothing.
    corners = {-130: cells[0, 0], -50: cells[-1, 0], 50: cells[-1, -1], 130: cells[0, -1]}
    axes.view_init(elev=24, azim=min(corners, key=lambda angle: corners[angle]))
    wide = _has_wide_names(plot.position) or _has_wide_names(plot.value)
    axes.set_box_aspect((4, 4, 2.3), zoom=0.86 if wide and sheet.height > _SQUAT else 1.06)
    axes.set_zlim(*limits)
    _name_side(axes.xaxis, plot.position.label, _thinned(plot.position))
    _name_side(axes.yaxis, plot.value.label, _thinned(plot.value))
    _name_side(axes.zaxis, "", ticks_down(heat.scale, limits, 60))


def _has_wide_names(axis: PlotAxis) -> bool:
    return max(map(text_width, axis.names)) > _SURFACE_LABEL_ROOM / 2


def _thinned(axis: PlotAxis) -> list[tuple[float, str]]:
    named = [(float(place), name) for place, name in enumerate(axis.names) if name]
    return named[:: math.ceil(len(named) / (_SURFACE_TICKS - 2 * _has_wide_names(axis)))]


def _name_side(side: Any, label: str, ticks: list[tuple[float, str]]) -> None:
    names = [drawable(fitted(name, _SURFACE_LABEL_ROOM)) for _, name in ticks]
    label = drawable(fitted(label, 2 * _SURFACE_LABEL_ROOM))
    font = font_of(label + "".join(names))
    side.set_ticks([place for place, _ in ticks], names, fontproperties=font, color=MUTED)
    side.set_tick_params(pad=-2, color=MUTED)
    side.set_label_text(label, fontproperties=font, color=MUTED)
    side.labelpad = -4 + max(map(text_width, names), default=0) / 4
    side.set_pane_color("white")
    side.line.set(color=MUTED, linewidth=0.5)

"""Draws two-feature effects: as a heat map, or as a 3D surface."""

import math
from itertools import pairwise, product
from typing import Any

import numpy as np
from matplotlib.colors import Colormap, Normalize, to_rgba
from numpy.lib.stride_tricks import sliding_window_view

from reportgen.render.drawing.frame import Frame
from reportgen.render.drawing.legend import draw_legend
from reportgen.render.drawing.letters import drawable, fitted, font_of, text_width
from reportgen.render.drawing.sheet import LINE_HEIGHT, Sheet
from reportgen.render.drawing.ticks import Range, axis_range, ticks_down
from reportgen.render.figures.plot import Axis, Heat, Plot
from reportgen.render.figures.theme import GRID, MUTED, NO_DATA

_KEY_WIDTH = 6
_KEY_STEPS = 64
_SURFACE_TICKS = 5
_SURFACE_LABEL_ROOM = 46
_SQUAT = 185  # points; on a taller sheet, a surface grows until its names leave the sides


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


def _palette(scale: Axis) -> Colormap:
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
    sheet.lines(
        [
            [
                (frame.left, frame.bottom),
                (frame.left, frame.top),
                (frame.right, frame.top),
                (frame.right, frame.bottom),
            ]
        ],
        GRID,
        0.5,
    )
    steps = pairwise(np.linspace(frame.bottom, frame.top, _KEY_STEPS + 1))
    sheet.boxes([(key, a, key + _KEY_WIDTH, b) for a, b in steps], palette(np.linspace(0, 1, _KEY_STEPS)))
    for value, label in ticks:
        sheet.text(
            key + _KEY_WIDTH + 2,
            float(np.interp(value, limits, (frame.bottom, frame.top))),
            label,
            color=MUTED,
        )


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


def _has_wide_names(axis: Axis) -> bool:
    return max(map(text_width, axis.names)) > _SURFACE_LABEL_ROOM / 2


def _thinned(axis: Axis) -> list[tuple[float, str]]:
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

"""Figures of two features together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.render.figures.labels import clipped, names_axis, rows_height
from reportgen.render.figures.plot import Axis, Figure, Heat, Plot
from reportgen.render.figures.style import Style, named, with_unit
from reportgen.result.base import Value
from reportgen.result.effects import PairEffect, Surface
from reportgen.wording import feature_value

_HEIGHT = 2.35
_MOST_NUMBERS_DOWN = 10


@dataclass(frozen=True)
class _Side:
    """One feature of a pair. Its values get equal steps, so that a long tail does not crush the rest."""

    label: str
    unit: str | None
    values: Sequence[Value]
    levels: bool

    def axis(self, down: bool, edges: bool) -> Axis:
        names = [feature_value(value) for value in self.values]
        label = with_unit(self.label, self.unit)
        if self.levels:
            return replace(names_axis(names, label, length=32 if down else 24, wrap=False), turned=not down)
        step = math.ceil(len(names) / _MOST_NUMBERS_DOWN) if down else 1
        names = [name if index % step == 0 else "" for index, name in enumerate(names)]
        return Axis(label, (0, len(names) - 1) if edges else None, names=names)

    def say(self, index: int, edges: bool = False) -> str:
        value = feature_value(self.values[index], self.unit)
        if edges and not self.levels:
            value = (
                f"{feature_value(self.values[index])} to {feature_value(self.values[index + 1], self.unit)}"
            )
        return f"{self.label} {named(clipped(value, 60)) if self.levels else value}"


def pair_figures(pair: PairEffect, style: Style) -> list[Figure]:
    scale = style.curves
    across, down, cells, has_data = _oriented(pair, pair.pdp)
    heat = _heat(across, down, cells, has_data, replace(scale.level_axis(), least_span=0), edges=False)
    high, low = _peak(cells, has_data), _peak(-cells, has_data)
    span = (
        f"Where there is data, the average runs from {scale.level(cells[low])} ({across.say(low[0])}, "
        f"{down.say(low[1])}) to {scale.level(cells[high])} ({across.say(high[0])}, {down.say(high[1])})."
    )
    plot = _plot(across, down, heat, edges=False)
    raised = replace(plot, marks=[replace(heat, raised=True)], height=_HEIGHT)
    rise = scale.amount(cells[high] - cells[low])
    figures = [
        Figure("Average output (2D PDP)", span, plot),
        Figure(
            "The same, as a surface",
            f"Where there is data, it rises by {rise} from its lowest point to its highest.",
            raised,
        ),
    ]
    if pair.ale and not scale.is_nil(float(np.ptp(pair.ale.z))):
        figures.append(_ale_figure(pair, pair.ale, style))
    return figures


def _ale_figure(pair: PairEffect, surface: Surface, style: Style) -> Figure:
    across, down, cells, has_data = _oriented(pair, surface)
    # ALE is stored at the bins' edges, and a cell is painted with the mean of its corners.
    if not across.levels:
        cells = (cells[1:] + cells[:-1]) / 2
    if not down.levels:
        cells = (cells[:, 1:] + cells[:, :-1]) / 2
    heat = _heat(across, down, cells, has_data, style.curves.change_axis("Interaction"), edges=True)
    peak = _peak(abs(cells), has_data)
    caption = (
        "What the two do together, beyond their separate effects. "
        f"It is largest, {style.curves.change(cells[peak])}, "
        f"for {across.say(peak[0], edges=True)} and {down.say(peak[1], edges=True)}."
    )
    return Figure("Interaction alone (second-order ALE)", caption, _plot(across, down, heat, edges=True))


def _oriented(pair: PairEffect, surface: Surface) -> tuple[_Side, _Side, np.ndarray, np.ndarray]:
    """Levels go down the side, where their names have room."""
    first, second = (
        _Side(label, unit, values, kind == "categorical")
        for label, unit, values, kind in zip(
            pair.labels, pair.units, (surface.x, surface.y), pair.kinds, strict=True
        )
    )
    cells, has_data = np.asarray(surface.z, float), np.asarray(surface.has_data, bool)
    if first.levels and (not second.levels or len(first.values) > len(second.values)):
        return second, first, cells.T, has_data.T
    return first, second, cells, has_data


def _heat(
    across: _Side, down: _Side, cells: np.ndarray, has_data: np.ndarray, scale: Axis, edges: bool
) -> Heat:
    at, rows = (
        (np.arange(size + 1) - (0 if edges and not side.levels else 0.5)).tolist()
        for side, size in zip((across, down), cells.shape, strict=True)
    )
    return Heat(at, rows, cells.tolist(), has_data.tolist(), scale)


def _plot(across: _Side, down: _Side, heat: Heat, edges: bool) -> Plot:
    position, value = across.axis(False, edges), down.axis(True, edges)
    height = max(_HEIGHT, rows_height(value, 3)) if down.levels else _HEIGHT
    return Plot(position, value, [heat], height=height + (0.8 if across.levels else 0))


def _peak(cells: np.ndarray, has_data: np.ndarray) -> tuple[int, int]:
    row, column = np.unravel_index(np.where(has_data, cells, -np.inf).argmax(), cells.shape)
    return int(row), int(column)

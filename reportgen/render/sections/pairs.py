"""Features in pairs: the strongest interactions, and maps of each pair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.render.document import ContentsEntry
from reportgen.render.figures.labels import clipped, names_axis, rows_height, shown_of
from reportgen.render.figures.plot import Bars, Column, Figure, Heat, Plot, PlotAxis, leveled
from reportgen.render.figures.style import ReportStyle, named, sentence_case, with_unit
from reportgen.render.figures.theme import tint
from reportgen.render.sections import ReportSection
from reportgen.result.base import Value
from reportgen.result.effects import Interaction, PairEffect, Surface
from reportgen.wording import feature_value, percent

_MOST_INTERACTIONS = 10
_NOTABLE_SHARE = 0.5  # An interaction is a typical size, and its peaks are several times that.
_HEIGHT = 2.35
_MOST_NUMBERS_DOWN = 10


@dataclass(frozen=True)
class PairView:
    id: str
    pair: PairEffect
    figures: list[Figure]


class PairsSection(ReportSection):
    def build(self) -> list[Figure]:
        self.measured = self.result.overview.interactions if self.result.overview else []
        least = 0 if self.style.draws_all else _NOTABLE_SHARE * self.style.notable_in_curves
        slight = {frozenset(one.features) for one in self.measured if one.strength < least}
        ranking = _interactions_figure(self.measured, self.style)
        all_slight = len(slight) == len(self.measured)
        self.interactions = self.with_flag_figures([None if all_slight else ranking], self.flags)
        self.pairs, self.left_out = [], []
        self.none_interacts = ranking is None
        for n, pair in enumerate(self.result.pairs, 1):
            if pair.chosen_by == "spec" or frozenset(pair.features) not in slight:
                self.pairs.append(PairView(f"pair-{n}", pair, leveled(_pair_figures(pair, self.style))))
        if ranking and (all_slight or len(self.pairs) < len(self.result.pairs)):
            self.left_out.append(f"pairs whose interaction is under {self.style.curves.amount(least)}")
        if not all(_has_surface(view.pair, self.style) for view in self.pairs):
            self.left_out.append("the surfaces, which repeat the maps")
        return [*self.interactions, *(figure for view in self.pairs for figure in view.figures)]

    def has_content(self) -> bool:
        return bool(self.pairs or self.measured)

    def subsections(self) -> list[ContentsEntry]:
        return [ContentsEntry(view.id, sentence_case(" × ".join(view.pair.labels))) for view in self.pairs]


def _interactions_figure(interactions: Sequence[Interaction], style: ReportStyle) -> Figure | None:
    scale = style.curves
    shown = [pair for pair in interactions if not scale.is_nil(pair.strength)][:_MOST_INTERACTIONS]
    if not shown:
        return None
    names = [" × ".join(map(style.label, pair.features)) for pair in shown]
    axis = names_axis(names, length=34)
    column = Column("Share", ["–" if pair.h_squared is None else percent(pair.h_squared) for pair in shown])
    marks = [Bars(range(len(shown)), [pair.strength for pair in shown], tint(style.accent))]
    value = replace(scale.change_axis("Size of the interaction", signed=False), least_span=0)
    caption = (
        f"How far two features together move the {scale.units.name}, beyond what each does alone. The "
        f"strongest pair is {names[0]}, at {scale.amount(shown[0].strength)}. The share is of all that the "
        f"pair does (Friedman’s H²).{shown_of(shown, interactions, 'strongest')}"
    )
    return Figure(
        "Interactions", caption, Plot(axis, value, marks, True, column=column, height=rows_height(axis, 2))
    )


@dataclass(frozen=True)
class _PairAxis:
    """One feature of a pair. Its values get equal steps, so that a long tail does not crush the rest."""

    label: str
    unit: str | None
    values: Sequence[Value]
    levels: bool

    def axis(self, down: bool, edges: bool) -> PlotAxis:
        names = [feature_value(value) for value in self.values]
        label = with_unit(self.label, self.unit)
        if self.levels:
            return replace(names_axis(names, label, length=32 if down else 24, wrap=False), turned=not down)
        step = math.ceil(len(names) / _MOST_NUMBERS_DOWN) if down else 1
        names = [name if index % step == 0 else "" for index, name in enumerate(names)]
        return PlotAxis(label, (0, len(names) - 1) if edges else None, names=names)

    def say(self, index: int, edges: bool = False) -> str:
        value = feature_value(self.values[index], self.unit)
        if edges and not self.levels:
            value = (
                f"{feature_value(self.values[index])} to {feature_value(self.values[index + 1], self.unit)}"
            )
        return f"{self.label} {named(clipped(value, 60)) if self.levels else value}"


def _pair_figures(pair: PairEffect, style: ReportStyle) -> list[Figure]:
    scale = style.curves
    across, down, heights, has_data = _oriented(pair, pair.pdp)
    heat = _heat(across, down, heights, has_data, replace(scale.level_axis(), least_span=0), edges=False)
    high, low = _peak(heights, has_data), _peak(-heights, has_data)
    span = (
        f"Where there is data, the average {scale.units.name} runs from "
        f"{scale.level(heights[low])} ({across.say(low[0])}, "
        f"{down.say(low[1])}) to {scale.level(heights[high])} ({across.say(high[0])}, {down.say(high[1])})."
    )
    plot = _plot(across, down, heat, edges=False)
    raised = replace(plot, marks=[replace(heat, raised=True)], height=_HEIGHT)
    rise = scale.amount(heights[high] - heights[low])
    caption = (
        f"Across {across.label} and {down.label}, the average {scale.units.name} rises by {rise} from its "
        "lowest point to its highest, where there is data."
    )
    figures = [Figure("Average output (2D PDP)", span, plot)]
    if _has_surface(pair, style):
        figures.append(Figure("Average output, as a surface", caption, raised))
    if pair.ale and not scale.is_nil(float(np.ptp(pair.ale.z))):
        figures.append(_ale_figure(pair, pair.ale, style))
    return figures


def _has_surface(pair: PairEffect, style: ReportStyle) -> bool:
    return style.draws_all or pair.chosen_by == "spec"


def _ale_figure(pair: PairEffect, surface: Surface, style: ReportStyle) -> Figure:
    across, down, heights, has_data = _oriented(pair, surface)
    # ALE is stored at the bins' edges, and a cell is painted with the mean of its corners.
    if not across.levels:
        heights = (heights[1:] + heights[:-1]) / 2
    if not down.levels:
        heights = (heights[:, 1:] + heights[:, :-1]) / 2
    heat = _heat(across, down, heights, has_data, style.curves.change_axis("Extra effect"), edges=True)
    peak = _peak(abs(heights), has_data)
    caption = (
        f"What {across.label} and {down.label} do to the {style.curves.units.name} together, "
        "beyond their separate effects. "
        f"It is largest, {style.curves.change(heights[peak])}, "
        f"for {across.say(peak[0], edges=True)} and {down.say(peak[1], edges=True)}."
    )
    return Figure("Interaction alone (second-order ALE)", caption, _plot(across, down, heat, edges=True))


def _oriented(pair: PairEffect, surface: Surface) -> tuple[_PairAxis, _PairAxis, np.ndarray, np.ndarray]:
    """Levels go down the side, where their names have room."""
    first, second = (
        _PairAxis(label, unit, values, kind == "categorical")
        for label, unit, values, kind in zip(
            pair.labels, pair.units, (surface.x, surface.y), pair.kinds, strict=True
        )
    )
    heights, has_data = np.asarray(surface.z, float), np.asarray(surface.has_data, bool)
    if first.levels and (not second.levels or len(first.values) > len(second.values)):
        return second, first, heights.T, has_data.T
    return first, second, heights, has_data


def _heat(
    across: _PairAxis,
    down: _PairAxis,
    heights: np.ndarray,
    has_data: np.ndarray,
    scale: PlotAxis,
    edges: bool,
) -> Heat:
    at, rows = (
        (np.arange(size + 1) - (0 if edges and not side.levels else 0.5)).tolist()
        for side, size in zip((across, down), heights.shape, strict=True)
    )
    return Heat(at, rows, heights.tolist(), has_data.tolist(), scale)


def _plot(across: _PairAxis, down: _PairAxis, heat: Heat, edges: bool) -> Plot:
    position, value = across.axis(False, edges), down.axis(True, edges)
    height = max(_HEIGHT, rows_height(value, 3)) if down.levels else _HEIGHT
    return Plot(position, value, [heat], height=height + (0.8 if across.levels else 0))


def _peak(heights: np.ndarray, has_data: np.ndarray) -> tuple[int, int]:
    row, column = np.unravel_index(np.where(has_data, heights, -np.inf).argmax(), heights.shape)
    return int(row), int(column)


SECTION = PairsSection

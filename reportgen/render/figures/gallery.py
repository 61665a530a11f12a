"""One small figure for a minor feature, with its PDP, ICE and ALE together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.render.figures.feature_axis import FeatureAxis, LevelAxis, axis_of, place
from reportgen.render.figures.plot import Figure, Mark, Numbers, Rule
from reportgen.render.figures.style import ReportStyle, sentence_case
from reportgen.render.figures.theme import FAINT, THIRD, Pen
from reportgen.result.base import Curve, Estimate, Value
from reportgen.result.effects import Effect
from reportgen.result.findings import Finding
from reportgen.result.minor_features import LINES_OF_A_MINOR_FEATURE

_HEIGHT = 1.2  # inches
_MOST_LEVELS = 6
_COARSER_FROM, _COARSE_DPI = 100, 150  # with so many features, their figures are most of the PDF
_ALE_PEN = Pen("#c77700", dashes=(2.5, 1.5), width=1.1)


def gallery_figure(effect: Effect, flags: Sequence[Finding], style: ReportStyle, among: int = 1) -> Figure:
    """Each curve is drawn as its change from one value, so that all three share a scale.

    `among` is the number of features in the report.
    """
    x_axis, note = axis_of(effect), ""
    pdp_x, ale_x = effect.pdp.x, effect.ale.x
    start = pdp_x[len(pdp_x) // 2]
    if effect.kind == "categorical":
        start = pdp_x[effect.ice.anchor]
        kept = _largest_levels(effect, start)
        if len(kept) < len(pdp_x):
            note = f" Shows {len(kept)} of {len(pdp_x)} levels."
        x_axis = LevelAxis("", kept, effect.distribution, length=14, wrap=False)
        pdp_x, ale_x = kept, [level for level in ale_x if level in kept]

    def changes(x: Sequence[Value], y: Numbers, shown: Sequence[Value]) -> list[float | None]:
        zero, heights = _height_at(effect, x, y, start), dict(zip(x, y, strict=True))
        return [None if (height := heights[value]) is None else height - zero for value in shown]

    lines = [changes(effect.pdp.x, line, pdp_x) for line in effect.ice.lines[:LINES_OF_A_MINOR_FEATURE]]
    pdp = Curve(x=pdp_x, y=changes(effect.pdp.x, effect.pdp.y, pdp_x))
    ale = Curve(x=ale_x, y=changes(effect.ale.x, effect.ale.y, ale_x))
    zero = _height_at(effect, effect.ale.x, effect.ale.y, start)
    special = [
        Estimate(value=None if point.ale.value is None else point.ale.value - zero)
        for point in effect.special
    ]
    marks: list[Mark] = [
        Rule(0),
        x_axis.bundle(pdp_x, lines, FAINT, "ICE"),
        x_axis.curve(pdp, style.pen, "PDP", nudge=-0.15),
        x_axis.curve(ale, replace(_ALE_PEN, marker="s" * x_axis.sideways), "ALE", nudge=0.15),
        *x_axis.special(special, _ALE_PEN),
    ]
    plot = replace(x_axis.plot(style.curves.change_axis("Change"), marks, THIRD), height=_HEIGHT)
    plot = replace(plot, position=replace(plot.position, label=effect.unit or ""))  # The title names it.
    plot = replace(plot, dpi=_COARSE_DPI) if among > _COARSER_FROM else plot
    caption = f"{_size(effect, x_axis, style)} Curves are zero {x_axis.say(start)}.{note}{x_axis.note}"
    return Figure(sentence_case(effect.label), caption, plot, also_shows=[flag.id for flag in flags])


def _size(effect: Effect, x_axis: FeatureAxis, style: ReportStyle) -> str:
    points = zip(effect.ale.x, effect.ale.y, strict=True)
    heights = [y for x, y in points if y is not None and x_axis.shows(x)]
    label, output = sentence_case(effect.label), style.curves.units.name
    if not heights:
        return f"{label} has too few rows at each value to show how it moves the {output}."
    return f"{label} moves the {output} by up to {style.curves.amount(max(heights) - min(heights))}."


def _height_at(effect: Effect, x: Sequence[Value], y: Numbers, value: Value) -> float:
    known = {at: height for at, height in zip(x, y, strict=True) if height is not None}
    if value in known or not known or effect.kind == "categorical":
        return known.get(value, 0)
    return float(np.interp(place(value), [*map(place, known)], [*known.values()]))


def _largest_levels(effect: Effect, start: Value) -> list[Value]:
    sizes = {level: abs(y or 0) for level, y in zip(effect.ale.x, effect.ale.y, strict=True)}
    largest = sorted(effect.pdp.x, key=lambda level: (level != start, -sizes.get(level, 0)))[:_MOST_LEVELS]
    return [level for level in effect.pdp.x if level in largest]

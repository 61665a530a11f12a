"""Figures that set two audits against each other. The old one is gray, dashed and hollow throughout."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.render.figures.features import extremes
from reportgen.render.figures.labels import MOST_ROWS, names_axis, rows_height
from reportgen.render.figures.plot import Axis, Column, Dots, Figure, Mark, Plot, Rule
from reportgen.render.figures.ruler import LevelRuler, NumberRuler, Ruler, dots
from reportgen.render.figures.style import Measures, ratio
from reportgen.render.figures.theme import INK, THRESHOLD_PEN, Pen, accent_color, nth_pen
from reportgen.result.base import Curve, Estimate
from reportgen.result.comparison import AttributeChange, Comparison, Curves, FeatureChange, Shift
from reportgen.wording import number

_OLD = Pen("#7d8896", dashes=(3, 1.5), width=1.3, hollow=True)
_NUDGE = 0.17  # of a row
_WIDEST_RATIO = 2.0
_PAIRED_ROW = 0.17  # inches
_ROOMY_ROW, _ROOMY_HEIGHT = 0.28, 1.1

Which = Literal["old", "new"]
_BOTH: tuple[Which, ...] = ("old", "new")


class ChangeFigures:
    def __init__(self, comparison: Comparison) -> None:
        self.measures: dict[Which, Measures] = {}
        for which in _BOTH:
            side = getattr(comparison, which)
            sizes = [curves.size for f in comparison.features if (curves := getattr(f, which))]
            logit = side.scale == "logit"
            self.measures[which] = Measures(side.model.units, logit, max(sizes, default=0), side.profile)
        self._pens = {"old": _OLD, "new": Pen(accent_color(comparison.report.color), width=1.6)}

    def ratios(self, attribute: AttributeChange) -> Figure | None:
        """Of the groups that can be compared. With very many, those that were or are lowest."""
        compared = [
            (g.group, g.old.impact_ratio, g.new_ratio)
            for g in attribute.groups
            if g.old and g.change is not None
        ]
        lowest = sorted(compared, key=lambda row: min(row[1].value or 0, row[2].value or 0))[:MOST_ROWS]
        if not (shown := [row for row in compared if row in lowest]):
            return None
        order = sorted((g.group for g in attribute.groups), key=lambda name: name != attribute.old_reference)
        marks: list[Mark] = [
            Dots([], [], Pen(INK, "o", hollow=w == "old"), label=w.capitalize()) for w in _BOTH
        ]
        marks += [Rule(1), *_thresholds(attribute)]
        for row, (name, old, new) in enumerate(shown):
            pen = Pen(nth_pen(order.index(name)).color, "o")
            marks += [
                dots([row - _NUDGE], [old], replace(pen, hollow=True)),
                dots([row + _NUDGE], [new], pen),
            ]
        texts = [
            f"{self._ratio(old, attribute, 'old')} → {self._ratio(new, attribute, 'new')}"
            for _, old, new in shown
        ]
        ends = (max(e.value or 0, min(e.high or 0, _WIDEST_RATIO)) for row in shown for e in row[1:])
        axis = names_axis([row[0] for row in shown], length=20)
        value = Axis(f"Rate as a multiple of that of {attribute.old_reference}", (0, max(1, *ends)))
        height = max(
            rows_height(axis, 2),
            round(0.68 + max(_PAIRED_ROW * len(shown), min(_ROOMY_ROW * len(shown), _ROOMY_HEIGHT)), 2),
        )
        most = max(range(len(shown)), key=lambda i: abs((shown[i][2].value or 0) - (shown[i][1].value or 0)))
        caption = f"The largest change is for {shown[most][0]}: {texts[most].replace('→', 'to')}."
        if all(old.value == new.value for _, old, new in shown):
            caption = "No ratio changed."
        caption += " Whiskers are 95% intervals."
        if len(shown) < len(compared):
            caption += f" Shows the lowest {len(shown)} of {len(compared)} groups; the table has all."
        plot = Plot(axis, value, marks, True, column=Column("Old → new", texts), height=height)
        return Figure(f"Impact ratio by {attribute.label}", caption, plot)

    def _ratio(self, estimate: Estimate, attribute: AttributeChange, which: Which) -> str:
        threshold = attribute.thresholds[_BOTH.index(which)]
        return ratio(estimate.value or 0, threshold, self.measures[which].ratio_digits)

    def curves(self, feature: FeatureChange) -> list[Figure]:
        sides = {which: curves for which in _BOTH if (curves := getattr(feature, which))}
        if feature.overlaid or len(sides) == 1:
            return [self._curves(feature.label, sides, method) for method in ("ale", "pdp")]
        return [self._curves(feature.label, {which: sides[which]}, "ale") for which in sides]

    def _curves(self, label: str, sides: dict[Which, Curves], method: str) -> Figure:
        *_, last = sides
        scale, ruler = self.measures[last].curves, _ruler(label, list(sides.values()))
        special = dict.fromkeys(point.label for curves in sides.values() for point in curves.special)
        marks: list[Mark] = [Rule(0)] if method == "ale" else []
        spans = []
        for which, curves in sides.items():
            pen, curve = self._pens[which], getattr(curves, method)
            nudge = 0 if len(sides) == 1 else _NUDGE if which == "new" else -_NUDGE
            points = {point.label: getattr(point, method) for point in curves.special}
            marks.append(ruler.curve(curve, pen, which.capitalize(), nudge=nudge))
            marks += ruler.special([points.get(name, Estimate()) for name in special], pen)
            span = extremes(curve, ruler, scale.change if method == "ale" else scale.level)
            spans.append(f"{which.capitalize()}: {span}.")
        title, axis = "Average output (PDP)", scale.level_axis()
        if method == "ale":
            title, axis = "Local effect (ALE)", scale.change_axis("Difference from the average")
        return Figure(title, " ".join(spans) + ruler.note, _roomy(ruler.plot(axis, marks), len(sides)))

    def distribution(self, feature: FeatureChange, shift: Shift) -> Figure:
        sides = {which: curves for which in _BOTH if (curves := getattr(feature, which))}
        shares = {which: _shares(curves) for which, curves in sides.items()}
        values, new = [x for curve in shares.values() for x in curve.x], sides["new"]
        ruler: Ruler = LevelRuler(feature.label, values)
        if new.kind != "categorical":
            ruler = NumberRuler(feature.label, new.unit, values, new.distribution)
            ruler.strip = None
        marks = [
            ruler.curve(
                curve, self._pens[which], which.capitalize(), nudge=_NUDGE * (1 if which == "new" else -1)
            )
            for which, curve in shares.items()
        ]
        label = "Share of rows" if ruler.sideways else "Share of rows below this value"
        plot = ruler.plot(Axis(label, factor=100, suffix="%"), [Rule(0), *marks])
        return Figure(f"The data: {feature.label}", shift.text + ruler.note, _roomy(plot, 2))


def _thresholds(attribute: AttributeChange) -> Iterator[Rule]:
    old, new = attribute.thresholds
    if old and old != new:
        yield Rule(old, replace(_OLD, width=0.8), f"Old threshold, {number(old)}")
    if new:
        yield Rule(new, THRESHOLD_PEN, f"Threshold, {number(new)}")


def _ruler(label: str, sides: Sequence[Curves]) -> Ruler:
    """Holds every side's values, in the newest one's order, with the newest one's data."""
    newest = sides[-1]
    values = [x for curves in reversed(sides) for x in (*curves.pdp.x, *curves.ale.x)]
    if newest.kind == "categorical":
        return LevelRuler(label, values, newest.distribution)
    special = {point.label: point for curves in sides for point in curves.special}
    views = [
        end for curves in sides for end in curves.distribution.view or (curves.ale.x[0], curves.ale.x[-1])
    ]
    return NumberRuler(label, newest.unit, values, newest.distribution, list(special.values()), views)


def _roomy(plot: Plot, sides: int) -> Plot:
    """Two dots in a row need a taller row."""
    if not plot.sideways or sides == 1:
        return plot
    return replace(plot, height=max(plot.height, round(0.5 + _PAIRED_ROW * len(plot.position.names), 2)))


def _shares(curves: Curves) -> Curve:
    """Each level's share of the rows, or the share below each edge, up to the first suppressed bin."""
    data = curves.distribution
    if curves.kind == "categorical":
        return Curve(x=[*data.levels], y=data.share)
    return Curve(x=data.edges, y=np.cumsum(np.array([0, *data.share], float)).tolist())

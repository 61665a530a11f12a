"""Figures that set two audits against each other. The old one is gray, dashed and hollow throughout."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.render.figures.feature_axis import FeatureAxis, LevelAxis, NumberAxis, dots
from reportgen.render.figures.features import extremes
from reportgen.render.figures.labels import MOST_ROWS, names_axis, rows_height
from reportgen.render.figures.plot import Axis, Column, Dots, Figure, Mark, Plot, Rule, leveled
from reportgen.render.figures.style import Measures, named, ratio
from reportgen.render.figures.theme import INK, THRESHOLD_PEN, Pen, accent_color, nth_pen
from reportgen.result.base import Curve, Estimate
from reportgen.result.comparison import AttributeChange, Comparison, Curves, FeatureChange, GroupChange, Shift
from reportgen.wording import number, percent

_OLD = Pen("#7d8896", dashes=(3, 1.5), width=1.3, hollow=True)
_NUDGE = 0.17  # of a row
_WIDEST_RATIO = 2.0
_MOST_MOVED_LEVELS = 8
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

    def groups(self, attribute: AttributeChange) -> list[Figure]:
        """The ratios and the rates of the groups that can be compared. With very many, of the lowest."""
        compared = [group for group in attribute.groups if group.change is not None]
        lowest = sorted(compared, key=lambda g: (g.new_ratio.value or 0) - max(g.change or 0, 0))
        if not (shown := [group for group in compared if group in lowest[:MOST_ROWS]]):
            return []
        some = f" Shows the lowest {len(shown)} of {len(compared)} groups." * (len(shown) < len(compared))
        with_reference = [g for g in attribute.groups if g in shown or g.group == attribute.old_reference]
        return leveled([self._ratios(attribute, shown, some), _rates(attribute, with_reference, some)])

    def _ratios(self, attribute: AttributeChange, groups: Sequence[GroupChange], note: str) -> Figure:
        pairs = {group.group: (group.old.impact_ratio, group.new_ratio) for group in groups if group.old}
        texts = [
            f"{self._ratio(old, attribute, 'old')} → {self._ratio(new, attribute, 'new')}"
            for old, new in pairs.values()
        ]
        ends = (max(e.value or 0, min(e.high or 0, _WIDEST_RATIO)) for pair in pairs.values() for e in pair)
        value = Axis(
            f"Rate as a multiple of that of {named(attribute.old_reference or '')}", (0, max(1, *ends))
        )
        rules = [Rule(1), *([] if attribute.restated_from else _thresholds(attribute))]
        plot, caption = _paired(attribute, pairs, texts, value, rules)
        return Figure(f"Impact ratio by {attribute.label}", caption + note, plot)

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
        note = ""
        if sides["new"].kind == "categorical":
            shares, note = _most_moved(shares)
        values, new = [x for curve in shares.values() for x in curve.x], sides["new"]
        ruler: FeatureAxis = LevelAxis(feature.label, values)
        if new.kind != "categorical":
            ruler = NumberAxis(feature.label, new.unit, values, new.distribution)
            ruler.strip = None
        marks = [
            ruler.curve(
                curve, self._pens[which], which.capitalize(), nudge=_NUDGE * (1 if which == "new" else -1)
            )
            for which, curve in shares.items()
        ]
        label = "Share of rows" if ruler.sideways else "Share of rows below this value"
        plot = ruler.plot(Axis(label, factor=100, suffix="%"), [Rule(0), *marks])
        return Figure(f"The data: {feature.label}", shift.text + note + ruler.note, _roomy(plot, 2))


def _rates(attribute: AttributeChange, groups: Sequence[GroupChange], note: str) -> Figure:
    pairs = {g.group: (g.old.selection_rate, g.new.selection_rate) for g in groups if g.old and g.new}
    texts = [" → ".join(percent(rate.value or 0) for rate in pair) for pair in pairs.values()]
    plot, caption = _paired(attribute, pairs, texts, Axis("Share favored", factor=100, suffix="%"), [Rule(0)])
    return Figure(f"Rate by {attribute.label}", caption + note, plot)


def _paired(
    attribute: AttributeChange,
    pairs: Mapping[str, tuple[Estimate, Estimate]],
    texts: Sequence[str],
    value: Axis,
    rules: Sequence[Rule],
) -> tuple[Plot, str]:
    """Each group's old and new estimate in one row, and a caption. Colors are those of the old audit."""
    order = sorted((g.group for g in attribute.groups), key=lambda name: name != attribute.old_reference)
    marks: list[Mark] = [Dots([], [], Pen(INK, "o", hollow=w == "old"), label=w.capitalize()) for w in _BOTH]
    marks += rules
    for row, (name, (old, new)) in enumerate(pairs.items()):
        pen = Pen(nth_pen(order.index(name)).color, "o")
        marks += [dots([row - _NUDGE], [old], replace(pen, hollow=True)), dots([row + _NUDGE], [new], pen)]
    axis, rows = names_axis(list(pairs), length=20), len(pairs)
    room = max(_PAIRED_ROW * rows, min(_ROOMY_ROW * rows, _ROOMY_HEIGHT))
    height = max(rows_height(axis, 2), round(0.68 + room, 2))
    changes = [abs((new.value or 0) - (old.value or 0)) for old, new in pairs.values()]
    most = changes.index(max(changes))
    caption = f"The largest change is for {named(list(pairs)[most])}: {texts[most].replace('→', 'to')}."
    plot = Plot(axis, value, marks, True, column=Column("Old → new", texts), height=height)
    return plot, caption if changes[most] else "Nothing changed."


def _thresholds(attribute: AttributeChange) -> Iterator[Rule]:
    old, new = attribute.thresholds
    if old and old != new:
        yield Rule(old, replace(_OLD, width=0.8), f"Old threshold, {number(old)}")
    if new:
        yield Rule(new, THRESHOLD_PEN, f"Threshold, {number(new)}")


def _ruler(label: str, sides: Sequence[Curves]) -> FeatureAxis:
    """Holds every side's values, in the newest one's order, with the newest one's data."""
    newest = sides[-1]
    values = [x for curves in reversed(sides) for x in (*curves.pdp.x, *curves.ale.x)]
    if newest.kind == "categorical":
        return LevelAxis(label, values, newest.distribution)
    special = {point.label: point for curves in sides for point in curves.special}
    views = [
        end for curves in sides for end in curves.distribution.view or (curves.ale.x[0], curves.ale.x[-1])
    ]
    return NumberAxis(label, newest.unit, values, newest.distribution, list(special.values()), views)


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


def _most_moved(shares: dict[Which, Curve]) -> tuple[dict[Which, Curve], str]:
    """The levels whose shares changed most, and a note if that is not all."""
    old, new = (dict(zip(curve.x, curve.y, strict=True)) for curve in shares.values())
    levels = sorted(old | new, key=lambda level: -abs((new.get(level) or 0) - (old.get(level) or 0)))
    kept = levels[:_MOST_MOVED_LEVELS]
    curves = (Curve(x=kept, y=[side.get(level) for level in kept]) for side in (old, new))
    note = f" Shows the {len(kept)} of {len(levels)} levels that moved most." * (len(kept) < len(levels))
    return dict(zip(_BOTH, curves, strict=True)), note

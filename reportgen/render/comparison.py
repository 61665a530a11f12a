"""A comparison of two audits as a document. In its figures, the old one is gray, dashed and hollow."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from sys import maxsize
from typing import Literal

import numpy as np

from reportgen.render.document import ContentsEntry, Document
from reportgen.render.figures.feature_axis import FeatureAxis, LevelAxis, NumberAxis, dots
from reportgen.render.figures.features import extremes
from reportgen.render.figures.labels import MOST_ROWS, names_axis, rows_height
from reportgen.render.figures.plot import (
    Column,
    Dots,
    Figure,
    Mark,
    Plot,
    PlotAxis,
    Rule,
    leveled,
    number_figures,
)
from reportgen.render.figures.style import NumberFormats, named, sentence_case
from reportgen.render.figures.theme import INK, THRESHOLD_PEN, Pen, accent_color, nth_pen
from reportgen.render.finding_index import STATUSES
from reportgen.result.base import Curve, Estimate
from reportgen.result.comparison import AttributeChange, Comparison, Curves, FeatureChange, GroupChange, Shift
from reportgen.wording import number, percent, ratio_text

_MOST_DRAWN_FEATURES = 15
_MOST_DRAWN_SHIFTS = 6
_MOST_COVER_GROUPS = 8
_OLD = Pen("#7d8896", dashes=(3, 1.5), width=1.3, hollow=True)
_NUDGES = {"old": -0.17, "new": 0.17}  # of a row
_WIDEST_RATIO = 2.0
_MOST_MOVED_LEVELS = 8
_PAIRED_ROW = 0.17  # inches
_ROOMY_ROW, _ROOMY_HEIGHT = 0.28, 1.1

Which = Literal["old", "new"]
_BOTH: tuple[Which, ...] = ("old", "new")


@dataclass(frozen=True)
class ComparisonLayout:
    """How much page one holds. Whatever it leaves out or cuts short is whole on a later page."""

    differences: int
    length: int
    figures: bool = False


_LIMITS = ((8, 700), (4, 500), (2, 400), (1, 240), (0, 110))
_LAYOUTS = (
    ComparisonLayout(maxsize, maxsize, figures=True),  # the HTML's
    ComparisonLayout(8, 700, figures=True),
    *(ComparisonLayout(*limits) for limits in _LIMITS),
)


@dataclass(frozen=True)
class FeatureView:
    id: str
    change: FeatureChange
    figures: list[Figure]


def comparison_document(comparison: Comparison) -> Document:
    drawer = ChangeFigures(comparison)
    ratios = [drawer.groups(attribute) for attribute in comparison.attributes]
    features = [
        FeatureView(f"feature-{n}", change, drawer.curves(change))
        for n, change in enumerate(_drawn_features(comparison), 1)
    ]
    by_name = {change.feature: change for change in comparison.features}
    shifted = [shift for shift in comparison.shifts if shift.notable and not shift.is_attribute]
    shifts = [drawer.distribution(by_name[shift.column], shift) for shift in shifted[:_MOST_DRAWN_SHIFTS]]
    leveled(shifts)
    figures = (*ratios, *(view.figures for view in features), shifts)
    number_figures(figure for part in figures for figure in part)
    contents = _contents(comparison, features)
    return Document(
        template="comparison.html.j2",
        mail_template="comparison/mail",
        title=comparison.new.title,
        subject=f"{comparison.new.title}: what changed",
        created=comparison.created,
        settings=comparison.report,
        logo=comparison.logo,
        contents=contents,
        context={
            "comparison": comparison,
            "formats": drawer.formats,
            "ratio_text": ratio_text,
            "tally": Counter(flag.change for flag in comparison.flags),
            "moves": Counter({(move.old, move.new): move.findings for move in comparison.transitions}),
            "statuses": STATUSES,
            "cover_figures": _cover_figures(comparison, ratios),
            "ratio_figures": ratios,
            "features": features,
            "shift_figures": shifts,
        },
        cover_layouts=_LAYOUTS,
    )


def _cover_figures(comparison: Comparison, ratios: list[list[Figure]]) -> list[Figure]:
    """For page one: the rates of the attributes whose flags changed most."""
    moved = (flag for flag in comparison.flags if flag.change != "unchanged")
    flags = Counter(finding.attribute for flag in moved if (finding := flag.new or flag.old))
    drawn = [
        (attribute, figures[-1])
        for attribute, figures in zip(comparison.attributes, ratios, strict=True)
        if figures and len(figures[-1].plot.position.names) <= _MOST_COVER_GROUPS
    ]
    drawn.sort(key=lambda pair: (pair[0].is_intersection, -flags[pair[0].attribute]))
    return leveled([replace(figure, title=f"By {one.label}", number=0) for one, figure in drawn[:2]])


def _drawn_features(comparison: Comparison) -> list[FeatureChange]:
    """Those that changed most, and any with a flag. A table lists the rest."""
    flagged = {finding.feature for flag in comparison.flags for finding in (flag.old, flag.new) if finding}
    ranked = enumerate(comparison.features)
    return [change for rank, change in ranked if rank < _MOST_DRAWN_FEATURES or change.feature in flagged]


def _contents(comparison: Comparison, features: list[FeatureView]) -> list[ContentsEntry]:
    sections = (
        ("summary", "Summary", True),
        ("flags", "Flags that are new, changed or gone", True),
        ("setup", "What was compared", True),
        ("groups", "Outcomes by group", comparison.attributes),
        ("performance", "Accuracy", comparison.performance),
        ("curves", "How each feature’s effect changed", features),
        ("shifts", "Shifts in the data", not comparison.same_rows or comparison.shifts),
        ("sign_off", "Conclusion and sign-off", True),
    )
    children = {"curves": [ContentsEntry(view.id, sentence_case(view.change.label)) for view in features]}
    shown = [(name, title) for name, title, filled in sections if filled]
    return [
        ContentsEntry(name, title, str(n), children.get(name, ())) for n, (name, title) in enumerate(shown, 1)
    ]


class ChangeFigures:
    def __init__(self, comparison: Comparison) -> None:
        self.formats: dict[Which, NumberFormats] = {}
        for which in _BOTH:
            side = getattr(comparison, which)
            sizes = [curves.size for f in comparison.features if (curves := getattr(f, which))]
            logit = side.scale == "logit"
            self.formats[which] = NumberFormats(side.model.units, logit, max(sizes, default=0), side.profile)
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
        value = PlotAxis(
            f"Rate as a multiple of that of {named(attribute.old_reference or '')}", (0, max(1, *ends))
        )
        rules = [Rule(1), *([] if attribute.restated_from else _thresholds(attribute))]
        plot, caption = _paired(attribute, pairs, texts, value, rules)
        return Figure(f"Impact ratio by {attribute.label}", caption + note, plot)

    def _ratio(self, estimate: Estimate, attribute: AttributeChange, which: Which) -> str:
        threshold = attribute.thresholds[_BOTH.index(which)]
        return ratio_text(estimate.value or 0, threshold, self.formats[which].ratio_decimals)

    def curves(self, feature: FeatureChange) -> list[Figure]:
        sides = {which: curves for which in _BOTH if (curves := getattr(feature, which))}
        if feature.overlaid or len(sides) == 1:
            return [self._curves(feature.label, sides, method) for method in ("ale", "pdp")]
        return [self._curves(feature.label, {which: sides[which]}, "ale") for which in sides]

    def _curves(self, label: str, sides: dict[Which, Curves], method: str) -> Figure:
        *_, last = sides
        scale, x_axis = self.formats[last].curves, _shared_axis(label, list(sides.values()))
        special = dict.fromkeys(point.label for curves in sides.values() for point in curves.special)
        marks: list[Mark] = [Rule(0)] if method == "ale" else []
        spans = []
        for which, curves in sides.items():
            pen, curve = self._pens[which], getattr(curves, method)
            nudge = 0 if len(sides) == 1 else _NUDGES[which]
            points = {point.label: getattr(point, method) for point in curves.special}
            marks.append(x_axis.curve(curve, pen, which.capitalize(), nudge=nudge))
            marks += x_axis.special([points.get(name, Estimate()) for name in special], pen)
            span = extremes(curve, x_axis, scale.change if method == "ale" else scale.level)
            spans.append(f"{which.capitalize()}: {span}.")
        title, axis = "Average output (PDP)", scale.level_axis()
        if method == "ale":
            title, axis = "Local effect (ALE)", scale.change_axis("Difference from the average")
        return Figure(title, " ".join(spans) + x_axis.note, _roomy(x_axis.plot(axis, marks), len(sides)))

    def distribution(self, feature: FeatureChange, shift: Shift) -> Figure:
        sides = {which: curves for which in _BOTH if (curves := getattr(feature, which))}
        shares = {which: _shares(curves) for which, curves in sides.items()}
        note = ""
        if sides["new"].kind == "categorical":
            shares, note = _most_moved(shares)
        values, new = [x for curve in shares.values() for x in curve.x], sides["new"]
        x_axis: FeatureAxis = LevelAxis(feature.label, values)
        if new.kind != "categorical":
            x_axis = NumberAxis(feature.label, new.unit, values, new.distribution)
            x_axis.strip = None
        marks = [
            x_axis.curve(curve, self._pens[which], which.capitalize(), nudge=_NUDGES[which])
            for which, curve in shares.items()
        ]
        label = "Share of rows" if x_axis.sideways else "Share of rows below this value"
        plot = x_axis.plot(PlotAxis(label, factor=100, suffix="%"), [Rule(0), *marks])
        return Figure(f"The data: {feature.label}", shift.text + note + x_axis.note, _roomy(plot, 2))


def _rates(attribute: AttributeChange, groups: Sequence[GroupChange], note: str) -> Figure:
    pairs = {g.group: (g.old.selection_rate, g.new.selection_rate) for g in groups if g.old and g.new}
    texts = [" → ".join(percent(rate.value or 0) for rate in pair) for pair in pairs.values()]
    plot, caption = _paired(
        attribute, pairs, texts, PlotAxis("Share favored", factor=100, suffix="%"), [Rule(0)]
    )
    return Figure(f"Rate by {attribute.label}", caption + note, plot)


def _paired(
    attribute: AttributeChange,
    pairs: Mapping[str, tuple[Estimate, Estimate]],
    texts: Sequence[str],
    value: PlotAxis,
    rules: Sequence[Rule],
) -> tuple[Plot, str]:
    """Each group's old and new estimate in one row, and a caption. Colors are those of the old audit."""
    order = sorted((g.group for g in attribute.groups), key=lambda name: name != attribute.old_reference)
    marks: list[Mark] = [Dots([], [], Pen(INK, "o", hollow=w == "old"), label=w.capitalize()) for w in _BOTH]
    marks += rules
    for row, (name, (old, new)) in enumerate(pairs.items()):
        pen = Pen(nth_pen(order.index(name)).color, "o")
        marks.append(dots([row + _NUDGES["old"]], [old], replace(pen, hollow=True)))
        marks.append(dots([row + _NUDGES["new"]], [new], pen))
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


def _shared_axis(label: str, sides: Sequence[Curves]) -> FeatureAxis:
    """Holds the values of both audits, with the newer one's order and distribution."""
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

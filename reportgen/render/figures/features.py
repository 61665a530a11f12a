"""The figures on a feature's page."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.render.figures.feature_axis import FeatureAxis, LevelAxis, axis_of
from reportgen.render.figures.groups import chosen_groups, groups_shown
from reportgen.render.figures.labels import legend_names
from reportgen.render.figures.plot import Bars, Bundle, Figure, Mark, Numbers, PlotAxis, Rule, Span
from reportgen.render.figures.style import ReportStyle, named, with_unit
from reportgen.render.figures.theme import FAINT, HALF, INK, MUTED, ONE_ROW, THIRD, Pen, tint
from reportgen.render.figures.worth_showing import rows_respond_differently, shapes_differ
from reportgen.result.base import Curve
from reportgen.result.effects import Effect, GroupCurves
from reportgen.result.findings import Finding, Region
from reportgen.result.groups import GroupRow
from reportgen.result.refits import RefitBands
from reportgen.wording import count, number

_DIVERGENCE_CHECK = "subgroup_divergence"
_SLOPE_CHECKS = ("adverse_trend", "erratic_response")
_MOST_REGIONS = 3
_MOST_DOTS_PER_PLOT = 64
# Inches.
_SHORTEST, _TALLEST = 1.55, 2.35
_ROOMIEST_LEVEL = 0.21
_TEXT_PER_ROW = 0.8


class FeatureFigures:
    def __init__(
        self,
        effect: Effect,
        flags: Sequence[Finding],
        groups: Sequence[GroupRow],
        style: ReportStyle,
        bands: RefitBands | None = None,
    ) -> None:
        self.effect, self.flags, self.groups, self.style = effect, flags, groups, style
        self.scale, self.bands = style.curves, bands
        starts = [flag.region.start for flag in flags if flag.region and flag.region.start is not None]
        self.x_axis = axis_of(effect, starts)
        self.output = style.curves.units.name
        self.left_out: list[str] = []
        """The names of the figures that would say nothing."""

    def sized_for(self, room: float) -> list[Figure]:
        """The figures, sized to fill `room` inches of a page."""
        figures = self._chosen()
        rows = math.ceil(sum(figure.plot.width for figure in figures) / (2 * HALF))
        levels = len(self.x_axis.axis.names)
        tallest = _SHORTEST + 0.2 if 0 < levels < 4 else max(_TALLEST, _ROOMIEST_LEVEL * levels)
        height = round(max(_SHORTEST, min(tallest, room / rows - _TEXT_PER_ROW)), 2)
        for figure in figures:
            least = figure.plot.height if self.x_axis.sideways else 0
            figure.plot = replace(figure.plot, height=max(least, height))
        return figures

    def _chosen(self) -> list[Figure]:
        effect, least = self.effect, self.style.notable_in_curves
        checks = {flag.check for flag in self.flags}
        diverges = _DIVERGENCE_CHECK in checks
        groups_differ = shapes_differ([curves.pdp for curves in self._curves_of_one_attribute()], least)
        by_group = self._if(diverges or groups_differ, "PDP by group", self._by_group("pdp"))
        main = _present(self._pdp(), self._ice(), self._ale(), by_group, self._importance())
        more = _present(
            self._if(rows_respond_differently(effect, least), "centered ICE", self._centered()),
            self._if(not checks.isdisjoint(_SLOPE_CHECKS), "derivative ICE", self._derivative()),
            self._if(diverges, "ALE by group", self._by_group("ale")),
        )
        if len(more) == 3 and len(main) % 2 == 0 and not self.x_axis.sideways:
            for figure in more:
                figure.plot = replace(figure.plot, width=THIRD)
        return main + more

    def _if(self, says_something: bool, name: str, figure: Figure | None) -> Figure | None:
        if says_something or self.style.draws_all:
            return figure
        self.left_out += [name] * bool(figure)
        return None

    def _pdp(self) -> Figure:
        effect, x_axis, pen = self.effect, self.x_axis, self.style.pen
        special = x_axis.special([point.pdp for point in effect.special], pen)
        marks: list[Mark] = [*self._flagged(), x_axis.curve(effect.pdp, pen), *special]
        if isinstance(x_axis, LevelAxis):
            marks.insert(-1, Bars(x_axis.rows(effect.pdp.x), effect.pdp.y, tint(self.style.accent)))
        marks += self._refit_band(
            self.bands.pdp if self.bands else None, bounded=self.scale.units.probability
        )
        span = extremes(effect.pdp, x_axis, self.scale.level)
        caption = f"If every row had the same {effect.label}, the average {self.output} would run {span}."
        return Figure(
            "Average output (PDP)",
            caption + x_axis.note,
            x_axis.plot(self.scale.level_axis(), marks),
            also_shows=self._marked(),
        )

    def _ice(self) -> Figure:
        effect, x_axis = self.effect, self.x_axis
        lines = x_axis.bundle(effect.pdp.x, effect.ice.lines, ONE_ROW, "One row")
        limits, note = _without_outliers(lines, effect.pdp.y, bounded=self.scale.units.probability)
        average = x_axis.curve(effect.pdp, self.style.pen, "Average (PDP)", band=False)
        marks: list[Mark] = [*self._flagged(), lines, average]
        rows = count(len(lines.lines), "sampled row")
        caption = f"For each of {rows}, the {self.output} as only {effect.label} changes."
        if lines.lines:
            low, high = (self.scale.level(pick(effect.ice.lines)) for pick in (np.min, np.max))
            caption += f" It runs from {low} to {high}."
        return Figure(
            "Single rows (ICE)",
            caption + note,
            x_axis.plot(self.scale.level_axis(limits=limits), marks),
            also_shows=self._marked(),
        )

    def _ale(self) -> Figure:
        effect, x_axis, pen = self.effect, self.x_axis, self.style.pen
        special = x_axis.special([point.ale for point in effect.special], pen)
        shading = [*self._thin_data(), *self._flagged()]
        marks: list[Mark] = [*shading, Rule(0), x_axis.curve(effect.ale, pen), *special]
        marks += self._refit_band(self.bands.ale if self.bands else None)
        pairs = zip(effect.ale_shifted.y, effect.ale.y, strict=True)
        offset = next((shifted - y for shifted, y in pairs if shifted is not None and y is not None), 0)
        second = replace(self.scale.level_axis(), label="Added to the average")
        axis = self.scale.change_axis("Difference from the average")
        span = extremes(effect.ale, x_axis, self.scale.change)
        caption = (
            f"Among similar rows, the effect of {effect.label} on the {self.output} runs {span}. "
            "“Added to the average” is not the average prediction at that value."
        )
        return Figure(
            "Local effect (ALE)",
            caption,
            x_axis.plot(axis, marks, shifted=(offset, second)),
            also_shows=self._marked(),
        )

    def _refit_band(self, band: Curve | None, bounded: bool = False) -> list[Mark]:
        """Its two edges, since the shaded band is the one for the sampling of rows."""
        if band is None:
            return []
        pen = Pen(INK, "|" if self.x_axis.sideways else "none", dashes=(1, 1.5), width=0.7)
        edges = [band.low, band.high]
        if bounded:
            edges = [[y and min(max(y, 0), 1) for y in edge] for edge in edges]
        return [self.x_axis.curve(Curve(x=band.x, y=edge), pen, "If trained again") for edge in edges]

    def _centered(self) -> Figure:
        effect, x_axis = self.effect, self.x_axis
        lines = x_axis.bundle(effect.pdp.x, effect.ice.centered(), FAINT if effect.split else ONE_ROW)
        means = [effect.centered_pdp, *(effect.split.curves if effect.split else ())]
        limits, note = _without_outliers(lines, [y for curve in means for y in curve.y])
        average = x_axis.curve(effect.centered_pdp, self.style.pen, band=not effect.split)
        marks: list[Mark] = [Rule(0), lines, average]
        if effect.split:
            pens = (Pen(INK, dashes=(4, 1.5), width=1.1), Pen(INK, dashes=(1, 1.2), width=1.1))
            for curve, label, pen, marker in zip(
                effect.split.curves, effect.split.labels, pens, "<>", strict=True
            ):
                pen = replace(pen, marker=marker, hollow=marker == "<") if x_axis.sideways else pen
                marks.append(x_axis.curve(curve, pen, label, band=False))
        zero = x_axis.say(effect.pdp.x[effect.ice.anchor])
        caption = f"How {effect.label} moves each row’s {self.output}, with every line set to zero {zero}. "
        if self.scale.is_nil(effect.heterogeneity):
            caption += "Every row’s curve has the same shape."
        else:
            caption += (
                f"Rows typically stray {self.scale.amount(effect.heterogeneity)} from the average curve."
            )
        plot = x_axis.plot(self.scale.change_axis("Change", limits), marks)
        return Figure("Centered ICE", caption + note, plot)

    def _derivative(self) -> Figure | None:
        effect, x_axis, slopes = self.effect, self.x_axis, self.effect.derivative
        if slopes is None or len(slopes.mean.x) < 2:
            return None
        lines = x_axis.bundle(slopes.mean.x, slopes.lines, ONE_ROW)
        limits, note = _without_outliers(lines, slopes.mean.y)
        unit = f"{self.scale.change_unit or 'output'} per {'day' if effect.kind == 'date' else 'unit'}"
        axis = replace(
            self.scale.change_axis("", limits), label=with_unit("Rate of change", unit), least_span=0
        )
        steepest, where = max(zip(slopes.mean.y, slopes.mean.x, strict=True), key=lambda p: abs(p[0] or 0))
        if isinstance(where, str) and not any("T" in str(day) for day in effect.pdp.x):
            where = where.partition("T")[0]  # Halfway between two days is a day too.
        average = f"As {effect.label} goes up, the average {self.output}"
        caption = f"{average} does not move."
        if steepest and all(math.isclose(y or 0, steepest, rel_tol=0.01) for y in slopes.mean.y):
            caption = f"{average} {'rises' if steepest > 0 else 'falls'} at the same rate throughout."
        elif steepest:
            caption = f"{average} {'rises' if steepest > 0 else 'falls'} fastest {x_axis.say(where)}."
        marks: list[Mark] = [Rule(0), lines, x_axis.curve(slopes.mean, replace(self.style.pen, width=1.2))]
        return Figure("Derivative ICE", caption + note, x_axis.plot(axis, marks))

    def _importance(self) -> Figure | None:
        curves, x_axis = self.effect.importance_curves, self.x_axis
        if curves is None:
            return None
        lines = x_axis.bundle(curves.mean.x, curves.lines, ONE_ROW, "One row (ICI)")
        limits, note = _without_outliers(lines, curves.mean.y)
        marks: list[Mark] = [Rule(0), lines, x_axis.curve(curves.mean, self.style.pen, "Average (PI)")]
        span = extremes(curves.mean, x_axis, lambda value: number(value, 2))
        caption = (
            f"If every row had the same {self.effect.label}, the model’s error ({self.style.loss}) would "
            f"change. The change runs {span}."
        )
        plot = x_axis.plot(PlotAxis("Change in the error", limits, signed=True), marks)
        return Figure("Where the feature matters for accuracy (PI and ICI)", caption + note, plot)

    def _by_group(self, method: Literal["pdp", "ale"]) -> Figure | None:
        everyone = self._curves_of_one_attribute()
        if not everyone:
            return None
        attribute, x_axis = everyone[0].attribute, self.x_axis
        curves = {c.group: curve for c in everyone if (curve := getattr(c, method))}
        flags = [flag for flag in self.flags if flag.attribute == attribute and flag.group]
        most = max(2, _MOST_DOTS_PER_PLOT // len(self.effect.pdp.x)) if x_axis.sideways else None
        shown = chosen_groups(list(curves), attribute, self.groups, flags, most)
        note = groups_shown(shown, curves)
        if any(row.impact_ratio_weighted for row in self.groups if row.attribute == attribute):
            note += " Each line weights rows by their probability of being in the group."
            if method == "pdp" and any(one.pdp_regression for one in everyone):
                curves = {one.group: _over_both_estimates(one) for one in everyone}
                note += " Its band also spans the regression estimate."
        if not shown:
            return None
        regions = [flag.region for flag in flags if flag.check == _DIVERGENCE_CHECK]
        diverging = [flag.id for flag in flags if flag.check == _DIVERGENCE_CHECK and flag.group in shown]
        marks: list[Mark] = [*self._spans(regions)] if method == "pdp" else [Rule(0)]
        for index, group in enumerate(shown):
            pen, nudge = self.style.group_pen(attribute, group), 0.6 * ((index + 0.5) / len(shown) - 0.5)
            marks.append(x_axis.curve(curves[group], pen, legend_names(shown)[group], nudge=nudge))
        swings = {group: np.ptp([y for y in curves[group].y if y is not None] or [0]) for group in shown}
        most_moved, least_moved = max(shown, key=lambda g: swings[g]), min(shown, key=lambda g: swings[g])
        among = "Among similar rows" if method == "ale" else "On average"
        most_swing = self.scale.amount(swings[most_moved])
        caption = f"{among}, {self.effect.label} moves the {self.output} by up to {most_swing}"
        if len(shown) > 1 and self.scale.amount(swings[least_moved]) == most_swing:
            caption += " in each group"
        else:
            caption += f" for {named(most_moved)}"
            if len(shown) > 1:
                caption += f" and {self.scale.amount(swings[least_moved])} for {named(least_moved)}"
        axis = (
            self.scale.level_axis()
            if method == "pdp"
            else self.scale.change_axis("From the group’s own average")
        )
        if method == "ale" and x_axis.sideways:
            note = f" Each group has its own zero.{note}"
        title = f"{method.upper()} by {self.style.label(attribute)}"
        return Figure(title, f"{caption}.{note}", x_axis.plot(axis, marks), also_shows=diverging)

    def _curves_of_one_attribute(self) -> list[GroupCurves]:
        """The curves of one attribute: the one with the worst flag on this feature, or else the first."""
        attributes = [curves.attribute for curves in self.effect.by_group]
        flags = sorted(self.flags, key=lambda flag: flag.check != _DIVERGENCE_CHECK)
        flagged = [flag.attribute for flag in flags if flag.group and flag.attribute in attributes]
        return [curves for curves in self.effect.by_group if curves.attribute == (flagged or attributes)[0]]

    def _marked(self) -> list[str]:
        return [flag.id for flag in self.flags if flag.check != _DIVERGENCE_CHECK and _region(flag)]

    def _flagged(self) -> list[Span]:
        """A flag about how one group's curve differs is marked on the curves by group, and not here."""
        return self._spans([_region(flag) for flag in self.flags if flag.check != _DIVERGENCE_CHECK])

    def _spans(self, regions: Sequence[Region | None]) -> list[Span]:
        distinct: dict[tuple, Region] = {}
        for region in filter(None, regions):
            distinct.setdefault((region.start, region.end, *region.levels), region)
        most = 1 if self.x_axis.sideways else _MOST_REGIONS  # A legend cannot tell two shadings apart.
        return [span for region in [*distinct.values()][:most] for span in self.x_axis.spans(region)]

    def _thin_data(self) -> list[Span]:
        caveats = (caveat for caveat in self.effect.caveats if caveat.kind == "thin_data")
        regions = (Region(start=caveat.start, end=caveat.end, label="few rows") for caveat in caveats)
        spans = [span for region in regions for span in self.x_axis.spans(region, MUTED)]
        widest = max(spans, key=lambda span: (span.end or 0) - (span.start or 0), default=None)
        return [span if span is widest else replace(span, label="") for span in spans]


def _region(flag: Finding) -> Region | None:
    """On its own attribute's page, a flagged group is a level."""
    is_level = flag.group is not None and flag.feature == flag.attribute
    return flag.region or (Region(levels=[flag.group or ""], label="Flagged") if is_level else None)


def _present(*figures: Figure | None) -> list[Figure]:
    return [figure for figure in figures if figure]


def extremes(curve: Curve, x_axis: FeatureAxis, say: Callable[[float], str]) -> str:
    """ "from 8% at 17 years to 29% at 48 years"."""
    points = [(y, x) for x, y in zip(curve.x, curve.y, strict=True) if y is not None]
    if not points:
        return "nowhere, for want of rows"
    points = [point for point in points if x_axis.shows(point[1])] or points
    (low, low_at), (high, high_at) = (pick(points, key=lambda point: point[0]) for pick in (min, max))
    if say(low) == say(high):
        return f"flat, at {say(low)}"
    return f"from {say(low)} {x_axis.say(low_at)} to {say(high)} {x_axis.say(high_at)}"


def _without_outliers(
    lines: Bundle, mean: Numbers, bounded: bool = False
) -> tuple[tuple[float, float] | None, str]:
    """Limits for the values, and a note, if a few wild lines would flatten all the others."""
    if bounded or not lines.lines:
        return None, ""
    values = np.asarray(lines.lines, float)
    usual = [np.quantile(values.min(axis=1), 0.1), np.quantile(values.max(axis=1), 0.9), *filter(None, mean)]
    low, high = float(min(usual)), float(max(usual))
    if math.isclose(high, low, rel_tol=1e-6) or np.ptp(values) < 3 * (high - low):
        return None, ""
    return (low, high), " A few lines leave the plot."


def _over_both_estimates(curves: GroupCurves) -> Curve:
    """A probable group's weighted PDP, in a band that holds the intervals of both estimators."""
    both = [curves.pdp, curves.pdp_regression or curves.pdp]
    low, high = (np.array([getattr(one, end) for one in both], dtype=float) for end in ("low", "high"))
    return Curve(x=curves.pdp.x, y=curves.pdp.y, low=low.min(axis=0).tolist(), high=high.max(axis=0).tolist())

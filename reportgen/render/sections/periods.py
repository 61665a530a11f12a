"""Ratios, performance and stability, period by period."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.render.figures.groups import chosen_groups, groups_shown
from reportgen.render.figures.labels import legend_names, names_axis
from reportgen.render.figures.plot import Dots, Figure, Line, Mark, Numbers, Plot, PlotAxis, Rule
from reportgen.render.figures.side_by_side import estimator_note
from reportgen.render.figures.style import named
from reportgen.render.figures.theme import THRESHOLD_PEN, Pen, nth_pen
from reportgen.render.sections import ReportSection
from reportgen.result.base import Estimate
from reportgen.result.groups import NOT_ESTIMATED, AttributeSummary, GroupRow
from reportgen.result.slices import NOTABLE_PSI, InputStability, PeriodTable, is_notable
from reportgen.stats import MIN_ROWS
from reportgen.wording import listing, number, ratio_text

_METRICS = ("auc", "gini", "ks", "rmse", "mae", "r2")
_MOST_INPUTS_DRAWN = 3
_MOST_TICKS, _MOST_LEVEL_TICKS = 16, 4
_MOST_PERIOD_COLUMNS = 10


@dataclass
class RatioView:
    summary: AttributeSummary
    rows: dict[str, list[GroupRow | None]]  # by group, then by period

    @cached_property
    def ratios(self) -> dict[str, list[Estimate]]:
        return {
            g: [row.impact_ratio if row else NOT_ESTIMATED for row in rows] for g, rows in self.rows.items()
        }


class PeriodsSection(ReportSection):
    def build(self) -> list[Figure]:
        self.periods = periods = self.result.periods
        if not periods:
            return []
        found = {metric.name: metric for period in periods for metric in period.performance}
        self.metrics = [found[name] for name in _METRICS if name in found]
        self.views = [self._view(summary) for summary in self.result.attributes if len(summary.parts) == 1]
        by_input = zip(*(period.inputs for period in periods), strict=True)
        self.inputs = sorted(by_input, key=lambda shifts: -max(one.psi or 0 for one in shifts))
        self.latest = range(len(periods))[1:][-_MOST_PERIOD_COLUMNS:]
        figures = [*map(self._ratio_figure, self.views), self._psi_figure(), self._performance_figure()]
        return self.with_flag_figures(figures if len(periods) > 1 else [], self.flags)

    def has_content(self) -> bool:
        return bool(self.result.spec.data.period)

    def metric_of(self, period: PeriodTable, name: str) -> Estimate:
        return next((one.estimate for one in period.performance if one.name == name), NOT_ESTIMATED)

    def notable(self, one: PeriodTable | InputStability) -> bool:
        return is_notable(one.psi, one.psi_by_chance)

    def noticed(self) -> list[str]:
        """For page one, if anything has shifted."""
        latest = self.result.periods[-1:]
        shifted = any(self.notable(last) or any(map(self.notable, last.inputs)) for last in latest)
        return [text] if shifted and (text := self.stability()) else []

    def stability(self) -> str:
        """What has shifted by the latest period."""
        first, last = self.periods[0], self.periods[-1]
        if last.psi is None:
            return ""
        since = f"From {first.period} to {last.period}, the {self.result.model.output_name}"
        verb = "has shifted" if self.notable(last) else "shows no notable shift"
        if last.psi >= NOTABLE_PSI and not self.notable(last):
            verb = "may have shifted, but the rows are too few to tell"
        text = f"{since} {verb} (PSI {last.psi:.3f})."
        if moved := [f"{one.label} ({one.psi:.3f})" for one in last.inputs if self.notable(one)]:
            return f"{text} Of the inputs, {listing(moved)} {'have' if moved[1:] else 'has'} shifted."
        steady = last.inputs and all(one.psi is not None and one.psi < NOTABLE_PSI for one in last.inputs)
        return f"{text} No input shows a notable shift." if steady else text

    def _view(self, summary: AttributeSummary) -> RatioView:
        """A period that lacks the reference has no ratios here, since its own are to another group."""
        by_period = [
            {r.group: r for r in one.groups if r.attribute == summary.attribute} for one in self.periods
        ]
        comparable = [
            rows if (r := rows.get(summary.reference or "")) and r.is_reference else {} for rows in by_period
        ]
        groups = [
            r.group for r in self.result.groups if r.attribute == summary.attribute and not r.is_reference
        ]
        large = [{g: row for g, row in rows.items() if (row.n or 0) >= MIN_ROWS} for rows in comparable]
        return RatioView(summary, {group: [rows.get(group) for rows in large] for group in groups})

    def _plot(self, value: PlotAxis, marks: Sequence[Mark]) -> Plot:
        axis, step = (
            names_axis([one.period for one in self.periods], wrap=False),
            math.ceil(len(self.periods) / _MOST_TICKS),
        )
        names = [name if place % step == 0 else "" for place, name in enumerate(axis.names)]
        return Plot(
            replace(axis, names=names, turned=len(names) > _MOST_LEVEL_TICKS), value, marks, height=2.1
        )

    def _line(self, values: Numbers, pen: Pen, label: str = "", band: Sequence[Estimate] = ()) -> list[Mark]:
        """With dots, so that a period between two gaps still shows."""
        at, low, high = range(len(values)), [one.low for one in band], [one.high for one in band]
        return [Line(at, values, pen, low, high, label), Dots(at, values, pen)]

    def _ratio_figure(self, view: RatioView) -> Figure | None:
        name, style = view.summary.attribute, self.style
        flags = [flag for flag in self.flags if flag.attribute == name]
        known = [
            group for group, ratios in view.ratios.items() if any(one.value is not None for one in ratios)
        ]
        if not (groups := chosen_groups(known, name, self.result.groups, flags)):
            return None
        marks: list[Mark] = [Rule(1)]
        if threshold := style.ratio_threshold:
            marks.append(Rule(threshold, THRESHOLD_PEN, f"Threshold, {number(threshold)}"))
        values = {group: [one.value for one in view.ratios[group]] for group in groups}
        for group, label in legend_names(groups).items():
            band = view.ratios[group] if len(groups) <= 2 else ()
            marks += self._line(values[group], style.group_pen(name, group), label, band)
        lowest = min(groups, key=lambda group: min(one for one in values[group] if one is not None))
        caption = f"For {named(lowest)}, the ratio {self._course(values[lowest], style.impact_ratio)}"
        caption += groups_shown(groups, view.ratios) + estimator_note(self.result.spec, [name])
        plot = self._plot(PlotAxis(f"Impact ratio to {view.summary.reference}"), marks)
        ids = [flag.id for flag in flags if flag.group in groups and flag.reference == view.summary.reference]
        return Figure(f"Impact ratio over time, by {view.summary.label}", caption, plot, ids)

    def _course(self, values: Numbers, write: Callable[[float], str]) -> str:
        known = [
            (value, one.period) for value, one in zip(values, self.periods, strict=True) if value is not None
        ]
        ends = dict.fromkeys(f"{write(value)} in {period}" for value, period in (known[0], known[-1]))
        return f"is {listing(list(ends))}."

    def _psi_figure(self) -> Figure | None:
        if all(one.psi is None for one in self.periods):
            return None
        drawn = self.inputs[:_MOST_INPUTS_DRAWN]
        marks: list[Mark] = [Rule(NOTABLE_PSI, THRESHOLD_PEN, f"Notable, {NOTABLE_PSI}")]
        marks += self._line([one.psi for one in self.periods], nth_pen(0), "Output")
        labels = legend_names([shifts[0].label for shifts in drawn])
        for place, shifts in enumerate(drawn, 1):
            marks += self._line([one.psi for one in shifts], nth_pen(place), labels[shifts[0].label])
        caption = self.stability() + " Shows the inputs that moved most." * (len(drawn) < len(self.inputs))
        return Figure(
            "Stability over time",
            caption,
            self._plot(PlotAxis(f"PSI against {self.periods[0].period}"), marks),
        )

    def _performance_figure(self) -> Figure | None:
        estimates = (
            [self.metric_of(one, self.metrics[0].name) for one in self.periods] if self.metrics else []
        )
        if all(one.value is None for one in estimates):
            return None
        label, values = self.metrics[0].label, [one.value for one in estimates]
        course = self._course(
            values, self.style.output.level if self.metrics[0].unit == "output" else ratio_text
        )
        plot = self._plot(PlotAxis(label), self._line(values, nth_pen(0), band=estimates))
        return Figure("Performance over time", f"{label} {course} The band is its 95% interval.", plot)


SECTION = PeriodsSection

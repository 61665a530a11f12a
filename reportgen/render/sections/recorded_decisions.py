"""The recorded decisions by group, beside the model's, and the overrides."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen.render.figures.groups import group_priority, groups_shown
from reportgen.render.figures.plot import Figure, Rule
from reportgen.render.figures.side_by_side import (
    BASELINE_PEN,
    MOST_NAMES,
    EstimateSeries,
    estimator_note,
    rate_axis,
    side_by_side,
)
from reportgen.render.figures.style import named
from reportgen.render.figures.theme import FLAG, Pen
from reportgen.render.sections import ReportSection
from reportgen.result.findings import Finding
from reportgen.result.groups import AttributeSummary, GroupRow
from reportgen.result.slices import Overrides, RecordedDecisions


@dataclass
class RecordedView:
    """One attribute's part of the section."""

    summary: AttributeSummary
    rows: list[GroupRow]
    overrides: list[Overrides]
    sentences: list[str]
    figures: list[Figure] = field(default_factory=list)


class RecordedDecisionsSection(ReportSection):
    def build(self) -> list[Figure]:
        recorded = self.result.recorded_decisions
        self.of_model = {(row.attribute, row.group): row.selection_rate for row in self.result.groups}
        self.views = [self._view(recorded, summary) for summary in recorded.attributes] if recorded else []
        return [figure for view in self.views for figure in view.figures]

    def has_content(self) -> bool:
        return bool(self.views)

    def _view(self, recorded: RecordedDecisions, summary: AttributeSummary) -> RecordedView:
        name = summary.attribute
        view = RecordedView(
            summary,
            [row for row in recorded.groups if row.attribute == name],
            [row for row in recorded.overrides if row.attribute == name],
            [gap.summary for gap in recorded.override_gaps if gap.attribute == name],
        )
        flags = [f for f in self.flags if (f.check, f.attribute) == ("outcome_disparity", name)]
        flagged = {flag.group for flag in flags}
        rated = [row for row in view.rows if row.selection_rate.value is not None]
        kept = sorted(rated, key=lambda row: group_priority(row, flagged))[:MOST_NAMES]
        shown = [row for row in rated if row in kept]
        is_drawn = flags or view.sentences or self.style.draws_all or summary is recorded.attributes[0]
        figures = (
            [self._rates_figure(view, shown, flags), self._overrides_figure(view, shown)]
            if shown and is_drawn
            else []
        )
        view.figures = self.with_flag_figures(figures, flags)
        return view

    def _rates_figure(self, view: RecordedView, rows: Sequence[GroupRow], flags: Sequence[Finding]) -> Figure:
        groups, of_model = (
            [row.group for row in rows],
            [self.of_model[row.attribute, row.group] for row in rows],
        )
        series = [
            EstimateSeries("By the model", BASELINE_PEN, of_model),
            EstimateSeries("As recorded", Pen(self.style.accent, "o"), [row.selection_rate for row in rows]),
        ]
        shown = [flag for flag in flags if flag.group in groups]
        plot = side_by_side(
            groups, series, rate_axis("Share favored"), flagged=[groups.index(f.group or "") for f in shown]
        )
        lowest = min(range(len(rows)), key=lambda place: rows[place].selection_rate.value or 0)
        least = rows[lowest].selection_rate.value
        caption = (
            f"The lowest recorded share of favorable decisions is {least:.1%}, for {named(groups[lowest])}"
        )
        if (rate := of_model[lowest].value) is not None:
            caption += f"; by the model, it is {rate:.1%}"
        title = f"Recorded and model decisions, by {view.summary.label}"
        return Figure(
            title,
            f"{caption}.{groups_shown(rows, view.rows)}{self._note(view)}",
            plot,
            [flag.id for flag in shown],
        )

    def _overrides_figure(self, view: RecordedView, rows: Sequence[GroupRow]) -> Figure | None:
        groups = {row.group for row in rows}
        if not (
            shown := [
                one for one in view.overrides if one.group in groups and one.against_rate.value is not None
            ]
        ):
            return None
        series = [
            EstimateSeries("Against the person", Pen(FLAG, "v"), [one.against_rate for one in shown]),
            EstimateSeries(
                "In their favor", Pen(self.style.accent, "^"), [one.in_favor_rate for one in shown]
            ),
        ]
        names = [one.group or "" for one in shown]
        plot = side_by_side(names, series, rate_axis("Share of the model’s decisions overridden"), [Rule(0)])
        most = max(shown, key=lambda one: one.against_rate.low or 0)
        caption = (
            f"For {named(most.group or '')}, {most.against_rate.value:.1%} of those whom the model favors "
            f"got the unfavorable decision even so.{groups_shown(shown, view.overrides)}"
        )
        return Figure(f"Overrides, by {view.summary.label}", caption + self._note(view), plot)

    def _note(self, view: RecordedView) -> str:
        return estimator_note(self.result.spec, view.summary.parts)


SECTION = RecordedDecisionsSection

"""Groups compared within each segment, and what taking the segments together does."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen.render.figures.groups import chosen_groups, groups_shown
from reportgen.render.figures.labels import shown_of
from reportgen.render.figures.plot import Figure, Mark, PlotAxis, Rule
from reportgen.render.figures.side_by_side import (
    BASELINE_PEN,
    MOST_NAMES,
    EstimateSeries,
    estimator_note,
    rate_axis,
    side_by_side,
)
from reportgen.render.figures.style import named
from reportgen.render.figures.theme import THRESHOLD_PEN, Pen
from reportgen.render.sections import ReportSection
from reportgen.result.findings import Finding
from reportgen.result.groups import NOT_ESTIMATED, AttributeSummary, GroupRow
from reportgen.result.slices import WithinSegments
from reportgen.stats import MIN_ROWS
from reportgen.wording import number


@dataclass
class SegmentView:
    """One attribute's part of the section."""

    summary: AttributeSummary
    within: list[WithinSegments]
    rows: dict[str, list[GroupRow]]  # by segment
    figures: list[Figure] = field(default_factory=list)


class SegmentsSection(ReportSection):
    def build(self) -> list[Figure]:
        result = self.result
        attributes = [one for one in result.attributes if len(one.parts) == 1] if result.segments else []
        self.views = [self._view(summary) for summary in attributes]
        return [figure for view in self.views for figure in view.figures]

    def has_content(self) -> bool:
        return bool(self.result.segments)

    def flags_first(self, line: tuple[str, GroupRow]) -> bool:
        segment, row = line
        return not any(
            (f.segment, f.attribute, f.group) == (segment, row.attribute, row.group) for f in self.flags
        )

    def _view(self, summary: AttributeSummary) -> SegmentView:
        name, result = summary.attribute, self.result
        rows = {one.segment: [row for row in one.groups if row.attribute == name] for one in result.segments}
        view = SegmentView(summary, [one for one in result.within_segments if one.attribute == name], rows)
        flags = [flag for flag in self.flags if flag.attribute == name]
        figures = [self._pooling_figure(view, flags), self._rates_figure(view, flags)]
        is_telling = flags or any(one.pooling for one in view.within)
        is_drawn = is_telling or self.style.draws_all or summary is result.attributes[0]
        view.figures = self.with_flag_figures(figures if is_drawn else [], flags)
        return view

    def _pooling_figure(self, view: SegmentView, flags: Sequence[Finding]) -> Figure | None:
        flagged = {flag.group: flag.id for flag in flags if flag.segment is None}
        known = [one for one in view.within if None not in (one.impact_ratio.value, one.pooled_ratio.value)]
        if not (shown := sorted(known, key=lambda one: one.group not in flagged)[:MOST_NAMES]):
            return None
        series = [
            EstimateSeries("All rows together", BASELINE_PEN, [one.pooled_ratio for one in shown]),
            EstimateSeries(
                "Within segments", Pen(self.style.accent, "o"), [one.impact_ratio for one in shown]
            ),
        ]
        guides: list[Mark] = [Rule(1)]
        if threshold := self.style.ratio_threshold:
            guides.append(Rule(threshold, THRESHOLD_PEN, f"Threshold, {number(threshold)}"))
        marked = [row for row, one in enumerate(shown) if one.group in flagged]
        plot = side_by_side([one.group for one in shown], series, PlotAxis("Impact ratio"), guides, marked)
        most = max(shown, key=lambda one: abs((one.impact_ratio.value or 0) - (one.pooled_ratio.value or 0)))
        pooled, within = (
            self.style.impact_ratio(one.value or 0) for one in (most.pooled_ratio, most.impact_ratio)
        )
        caption = (
            f"For {named(most.group)}, the ratio is {pooled} over all rows and {within} within segments."
        )
        caption += estimator_note(self.result.spec, view.summary.parts)
        ids = [flagged[shown[row].group] for row in marked]
        return Figure("Together and within segments", caption + groups_shown(shown, view.within), plot, ids)

    def _rates_figure(self, view: SegmentView, flags: Sequence[Finding]) -> Figure | None:
        name, in_segments = view.summary.attribute, [flag for flag in flags if flag.segment is not None]
        rated = {
            (segment, row.group): row
            for segment, rows in view.rows.items()
            for row in rows
            if row.selection_rate.value is not None and (row.n or 0) >= MIN_ROWS
        }
        if not rated:
            return None
        flagged, present = {flag.segment for flag in in_segments}, list(dict.fromkeys(s for s, _ in rated))
        segments = [
            s for s in present if s in sorted(present, key=lambda one: one not in flagged)[:MOST_NAMES]
        ]
        everyone = [row.group for row in self.result.groups if row.attribute == name]
        groups = chosen_groups(
            [g for g in everyone if any((s, g) in rated for s in segments)], name, self.result.groups, flags
        )
        rates = {key: row.selection_rate for key, row in rated.items()}
        series = [
            EstimateSeries(
                g, self.style.group_pen(name, g), [rates.get((s, g), NOT_ESTIMATED) for s in segments]
            )
            for g in groups
        ]
        marked = [row for row, segment in enumerate(segments) if segment in flagged]
        plot = side_by_side(segments, series, rate_axis("Share favored"), flagged=marked)
        ratios = {key: row.impact_ratio.value for key, row in rated.items() if not row.is_reference}
        caption = f"Shows groups with {MIN_ROWS} rows or more in a segment."
        if known := [(ratio, *key) for key, ratio in ratios.items() if ratio is not None]:
            ratio, segment, group = min(known)
            lowest = f"{self.style.impact_ratio(ratio)}, for {named(group)} in {named(segment)}"
            caption = f"The lowest ratio of favorable rates is {lowest}. {caption}"
        caption += estimator_note(self.result.spec, view.summary.parts)
        ids = [flag.id for flag in in_segments if flag.segment in segments and flag.group in groups]
        return Figure(
            f"Rates in each segment, by {view.summary.label}",
            caption + shown_of(segments, present, "chosen"),
            plot,
            ids,
        )


SECTION = SegmentsSection

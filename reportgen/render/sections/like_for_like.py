"""Gaps with the controls held equal, and other outcomes at equal output."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby

from reportgen.render.figures.groups import chosen_groups, groups_shown
from reportgen.render.figures.labels import legend_names
from reportgen.render.figures.plot import Figure, Line, Plot, PlotAxis, Rule
from reportgen.render.figures.side_by_side import (
    BASELINE_PEN,
    MOST_NAMES,
    EstimateSeries,
    estimator_note,
    side_by_side,
)
from reportgen.render.figures.style import UnitFormat, named, sentence_case
from reportgen.render.figures.theme import Pen
from reportgen.render.sections import ReportSection
from reportgen.result.controlled import Compared, ControlledGap, OtherOutcome
from reportgen.result.findings import Finding
from reportgen.wording import RATE_POINTS, number


@dataclass
class GapView:
    of: Compared
    title: str
    scale: UnitFormat
    gaps: list[ControlledGap]

    def as_in_flags(self, gap: float) -> str:
        return (self.scale if self.of == "output" else UnitFormat(RATE_POINTS)).change(gap)


@dataclass
class OutcomeView:
    outcome: str
    rows: list[OtherOutcome]
    figures: list[Figure] = field(default_factory=list)


class LikeForLikeSection(ReportSection):
    def build(self) -> list[Figure]:
        result, style = self.result, self.style
        self._findings = {(f.check, f.attribute, f.group, f.question): f for f in result.findings}
        decision = (
            "Favorable side of the median" if result.decision.basis == "median" else "The model’s decision"
        )
        titles = {
            "decision": decision,
            "output": f"The {result.model.output_name}",
            "recorded_decision": "The recorded decision",
        }
        self.gap_views = [
            GapView(
                of,
                titles[of],
                style.scale_of("output" if of == "output" else "share"),
                [g for g in result.controlled if g.of == of],
            )
            for of in dict.fromkeys(gap.of for gap in result.controlled)
        ]
        self.notes = list(dict.fromkeys(note for gap in result.controlled for note in gap.notes))
        flags = [flag for flag in self.index.flags if flag.check == "controlled_disparity"]
        self.gap_figures = self.with_flag_figures([self._gap_figure(view) for view in self.gap_views], flags)
        by_outcome = groupby(result.other_outcomes, lambda row: row.outcome)
        self.outcome_views = [self._outcome_view(outcome, list(rows)) for outcome, rows in by_outcome]
        return [*self.gap_figures, *(figure for view in self.outcome_views for figure in view.figures)]

    def has_content(self) -> bool:
        return bool(self.result.spec.controls or self.result.spec.data.other_outcomes)

    def finding_of(self, row: ControlledGap | OtherOutcome) -> Finding | None:
        if isinstance(row, ControlledGap):
            return self._findings.get(("controlled_disparity", row.attribute, row.group, row.of))
        return self._findings.get(("other_outcome_disparity", row.attribute, row.group, row.outcome))

    def flags_first(self, gap: ControlledGap) -> bool:
        return not self._flag_of(gap)

    def _flag_of(self, row: ControlledGap | OtherOutcome) -> str | None:
        finding = self.finding_of(row)
        return finding.id if finding and finding.status == "flagged" else None

    def _gap_figure(self, view: GapView) -> Figure | None:
        known = [gap for gap in view.gaps if None not in (gap.raw.value, gap.adjusted.value)]
        kept = sorted(known, key=self.flags_first)[:MOST_NAMES]
        if not (shown := [gap for gap in known if gap in kept]):
            return None
        series = [
            EstimateSeries("Raw", BASELINE_PEN, [gap.raw for gap in shown]),
            EstimateSeries("Like for like", Pen(self.style.accent, "o"), [gap.adjusted for gap in shown]),
        ]
        flags = {row: flag for row, gap in enumerate(shown) if (flag := self._flag_of(gap))}
        axis = view.scale.change_axis("Group minus its reference")
        plot = side_by_side([gap.group for gap in shown], series, axis, [Rule(0)], flags)
        widest = max(shown, key=lambda gap: (bool(self._flag_of(gap)), abs(gap.raw.value or 0)))
        raw, adjusted = (view.as_in_flags(one.value or 0) for one in (widest.raw, widest.adjusted))
        caption = (
            f"For {named(widest.group)}, the gap to {named(widest.reference)} is {raw} as it stands, "
            f"and {adjusted} with the controls held equal."
        )
        caption += estimator_note(self.result.spec, {gap.attribute for gap in shown})
        return Figure(
            f"{view.title}, like for like", caption + groups_shown(shown, view.gaps), plot, [*flags.values()]
        )

    def _outcome_view(self, outcome: str, rows: list[OtherOutcome]) -> OutcomeView:
        flags = [f for f in self.flags if f.check == "other_outcome_disparity" and f.question == outcome]
        figures = [
            self._outcome_figure(list(same), flags) for _, same in groupby(rows, lambda row: row.attribute)
        ]
        return OutcomeView(outcome, rows, self.with_flag_figures(figures, flags))

    def _outcome_figure(self, rows: Sequence[OtherOutcome], flags: Sequence[Finding]) -> Figure | None:
        first, style = rows[0], self.style
        all_curves = {first.reference: first.reference_curve} | {row.group: row.curve for row in rows}
        curves = {group: curve for group, curve in all_curves.items() if curve and curve.x}
        groups = chosen_groups(list(curves), first.attribute, self.result.groups, flags)
        if not (
            shown := [row for row in rows if row.group in groups and row.at_equal_output.value is not None]
        ):
            return None
        lines, labels, label = [], legend_names(groups), style.label(first.outcome)
        for group in groups:
            curve, pen = curves[group], style.group_pen(first.attribute, group)
            low, high = (curve.low, curve.high) if len(groups) <= 2 else ([], [])
            lines.append(Line([float(x) for x in curve.x], curve.y, pen, low, high, labels[group]))
        widest = max(shown, key=lambda row: (bool(self._flag_of(row)), abs(row.at_equal_output.value or 0)))
        gap = widest.at_equal_output.value or 0
        caption = (
            f"Where lines lie apart, the same output stands for a different {label}. "
            f"It is {number(abs(gap), 2)} {'higher' if gap > 0 else 'lower'} for {named(widest.group)} "
            f"than for {named(widest.reference)}."
        )
        if first.attribute in self.result.spec.probable_attributes:
            caption += " That is the regression estimate, and the lines are weighted ones."
        plot = Plot(style.output.level_axis(), PlotAxis(f"Mean {label}"), lines)
        title = f"{sentence_case(label)} at equal output, by {style.label(first.attribute)}"
        return Figure(
            title,
            caption + groups_shown(groups, all_curves),
            plot,
            [*filter(None, map(self._flag_of, shown))],
        )


SECTION = LikeForLikeSection

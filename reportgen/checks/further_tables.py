"""The tables beyond the group tables: by segment, like for like, recorded, by period."""

from dataclasses import dataclass

from reportgen.checks.context import CheckContext
from reportgen.checks.controlled_disparity import controlled_gaps, regression_notes
from reportgen.checks.other_outcome_disparity import other_outcomes
from reportgen.groups.periods import period_notes, period_tables
from reportgen.groups.recorded import recorded_decisions
from reportgen.groups.segments import segment_tables, within_segments
from reportgen.groups.stability import value_shares
from reportgen.result.controlled import ControlledGap, OtherOutcome
from reportgen.result.slices import PeriodTable, RecordedDecisions, SegmentTable, ValueShares, WithinSegments


@dataclass(frozen=True)
class FurtherTables:
    segments: list[SegmentTable]
    within_segments: list[WithinSegments]
    controlled: list[ControlledGap]
    other_outcomes: list[OtherOutcome]
    regression_notes: list[str]
    recorded_decisions: RecordedDecisions | None
    periods: list[PeriodTable]
    period_notes: list[str]
    value_shares: list[ValueShares]


def further_tables(context: CheckContext) -> FurtherTables:
    return FurtherTables(
        segments=segment_tables(context),
        within_segments=within_segments(context),
        controlled=controlled_gaps(context),
        other_outcomes=other_outcomes(context),
        regression_notes=list(regression_notes(context)),
        recorded_decisions=recorded_decisions(context),
        periods=period_tables(context),
        period_notes=period_notes(context),
        value_shares=value_shares(context.scored),
    )

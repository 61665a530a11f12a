"""Stored comparisons of like with like."""

from typing import Literal

from reportgen.result.base import Curve, Estimate, Record
from reportgen.result.disclosure import Decisions, Never, Open, Sizes
from reportgen.result.groups import NOT_ESTIMATED

Compared = Literal["decision", "output", "recorded_decision"]


class ControlledGap(Record):
    """A group minus its reference, in the favorable rate or in the output's units."""

    attribute: Open[str]
    group: Open[str]
    reference: Open[str]
    of: Open[Compared]
    raw: Decisions[Estimate] = NOT_ESTIMATED
    """Over every row, as in the group tables."""
    adjusted: Decisions[Estimate] = NOT_ESTIMATED
    """With the controls held equal: the average marginal effect."""
    odds_ratio: Decisions[Estimate] = NOT_ESTIMATED
    """Of the unfavorable decision, group over reference, with the controls held equal."""
    raw_weighted: Decisions[Estimate | None] = None
    """With probabilities, this and the next two are weighted estimates, and those above by regression."""
    adjusted_weighted: Decisions[Estimate | None] = None
    odds_ratio_weighted: Decisions[Estimate | None] = None
    rows_left_out: Never[int | None] = None
    """The group's rows that lack a control."""
    notes: Open[list[str]] = []

    @property
    def table(self) -> str | None:
        return "recorded_decisions" if self.of == "recorded_decision" else None


class OtherOutcome(Record):
    """A group's mean of one of `data.other_outcomes`, minus that of its reference."""

    outcome: Open[str]
    attribute: Open[str]
    group: Open[str]
    reference: Open[str]
    raw: Never[Estimate] = NOT_ESTIMATED
    at_equal_output: Sizes[Estimate] = NOT_ESTIMATED
    at_equal_output_weighted: Sizes[Estimate | None] = None
    """With probabilities. The others are then regression estimates, and the curves are weighted."""
    curve: Never[Curve | None] = None
    """The group's mean outcome, in tenths of everyone's outputs."""
    reference_curve: Never[Curve | None] = None

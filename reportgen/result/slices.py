"""Stored tables by segment and by period, and of the recorded decisions."""

from typing import ClassVar, Literal

from reportgen.result.base import Estimate, Number, Record
from reportgen.result.disclosure import Decisions, Never, Open, Sizes
from reportgen.result.groups import NOT_ESTIMATED, AttributeSummary, GroupRow
from reportgen.result.scope import Metric

NOTABLE_PSI = 0.1  # lenders' usual line between a stable population and one to look into


def is_notable(psi: float | None, by_chance: float | None) -> bool:
    """With few rows, an index can pass the usual line by chance alone."""
    return psi is not None and by_chance is not None and psi >= max(NOTABLE_PSI, by_chance)


class SegmentTable(Record):
    """The group tables of one segment's rows. Each reference is chosen as if they were all the rows."""

    segment: Open[str]
    n: Sizes[int | None]
    selection_rate: Decisions[Estimate] = NOT_ESTIMATED
    attributes: list[AttributeSummary] = []
    groups: list[GroupRow] = []
    performance: list[Metric] = []


class WithinSegments(Record):
    """One group against its reference within each segment, combined by Mantel and Haenszel's method."""

    table: ClassVar[str] = "segments"

    attribute: Open[str]
    group: Open[str]
    reference: Open[str]
    pooled_ratio: Decisions[Estimate] = NOT_ESTIMATED
    """The impact ratio of all rows together, for comparison."""
    impact_ratio: Decisions[Estimate] = NOT_ESTIMATED
    pooled_ratio_weighted: Decisions[Estimate | None] = None
    impact_ratio_weighted: Decisions[Estimate | None] = None
    """With probabilities. The other figures are then regression estimates."""
    odds_ratio: Decisions[Estimate] = NOT_ESTIMATED
    """Of the unfavorable decision, group over reference."""
    p_segments_differ: Decisions[Number] = None
    """Breslow and Day's test of one odds ratio for all segments."""
    pooling: Open[Literal["hides", "invents"] | None] = None
    """What taking all rows together does to a gap."""
    summary: Decisions[str | None] = None


class InputStability(Record):
    """How far the values of an input have moved from those of a baseline."""

    feature: Open[str]
    label: Open[str]
    psi: Sizes[Number] = None
    psi_by_chance: Sizes[Number] = None
    """The index that chance alone exceeds one time in twenty."""


class PeriodTable(Record):
    """One period's rows. Ratios are to the reference of all rows, so that periods can be compared."""

    period: Open[str]
    n: Sizes[int | None]
    selection_rate: Decisions[Estimate] = NOT_ESTIMATED
    mean_output: Decisions[Estimate] = NOT_ESTIMATED
    psi: Decisions[Number] = None
    """The population stability index of the output, against the first period."""
    psi_by_chance: Sizes[Number] = None
    inputs: list[InputStability] = []
    groups: list[GroupRow] = []
    performance: list[Metric] = []


class ValueShares(Record):
    """How the output or an input is distributed, in enough detail for `compare` to work out a PSI."""

    feature: Open[str | None]
    """Null for the output."""
    rows: Open[float]
    """Effective."""
    values: Never[list[float]]
    """Percentiles of the quantities."""
    below: Never[list[float]]
    """For each, the share of the quantities that are less."""
    through: Never[list[float]]
    """For each, the share of the quantities that are less or equal."""
    quantity_share: Never[float]
    """The share of rows that have a quantity."""
    levels: Never[dict[str, float]]
    """The share of rows with each common level, special code or missing value."""


class Overrides(Record):
    """Where the recorded decision is not the model's. A record without an attribute is about everyone."""

    table: ClassVar[str] = "overrides"

    attribute: Open[str | None] = None
    group: Open[str | None] = None
    model_favors: Decisions[int | None] = None
    against: Decisions[int | None] = None
    """Rows that the model favors, and whose recorded decision is unfavorable."""
    against_rate: Decisions[Estimate] = NOT_ESTIMATED
    model_declines: Decisions[int | None] = None
    in_favor: Decisions[int | None] = None
    """Rows that the model does not favor, and whose recorded decision is favorable."""
    in_favor_rate: Decisions[Estimate] = NOT_ESTIMATED
    against_rate_weighted: Decisions[Estimate | None] = None
    in_favor_rate_weighted: Decisions[Estimate | None] = None
    """With probabilities. The other figures are then regression estimates."""


class OverrideGap(Record):
    """A group whose rate of overrides differs from that of the reference by more than chance."""

    table: ClassVar[str] = "overrides"

    attribute: Open[str]
    group: Open[str]
    reference: Open[str]
    direction: Open[Literal["against", "in_favor"]]
    summary: Decisions[str]


class RecordedDecisions(Record):
    """The group tables of what was really decided."""

    table: ClassVar[str] = "recorded_decisions"

    text: Open[str]
    """Which values count as favorable, in a sentence."""
    unknown: Sizes[int | None] = None
    """Rows without a recorded decision."""
    attributes: list[AttributeSummary] = []
    groups: list[GroupRow] = []
    overrides: list[Overrides] = []
    """Everyone first. Empty without a threshold, since the model then makes no decision."""
    override_gaps: list[OverrideGap] = []

"""Stored group tables."""

from reportgen.result.base import Curve, Estimate, Number, Record

NOT_ESTIMATED = Estimate.model_construct(reason="Not estimated.")


class Confusion(Record):
    """Rows by decision and true outcome. Positive means `positive_class`."""

    true_negative: int
    false_positive: int
    false_negative: int
    true_positive: int


class GroupRow(Record):
    attribute: str
    group: str
    n: int | None
    """Null when suppressed."""
    share: Number = None
    effective_n: Number = None
    is_reference: bool = False
    favored: int | None = None
    """Rows with the favorable decision."""
    selection_rate: Estimate = NOT_ESTIMATED
    impact_ratio: Estimate = NOT_ESTIMATED
    p_value: Number = None
    """Of the difference in selection rates, before correction."""
    adjusted_p_value: Number = None
    shortfall: Number = None
    """How many more people would be favored at the reference's rate."""
    mean_output: Estimate = NOT_ESTIMATED
    standardized_difference: Estimate = NOT_ESTIMATED
    ratio_by_threshold: Curve | None = None
    confusion: Confusion | None = None
    false_positive_rate: Estimate = NOT_ESTIMATED
    false_negative_rate: Estimate = NOT_ESTIMATED
    auc: Estimate = NOT_ESTIMATED
    mean_residual: Estimate = NOT_ESTIMATED
    """True outcome minus output. For probabilities, this is the calibration gap."""
    mean_absolute_error: Estimate = NOT_ESTIMATED
    calibration: Curve | None = None
    """The observed rate against the mean output, in bins of the output."""
    note: str | None = None


class AttributeSummary(Record):
    attribute: str
    label: str
    parts: list[str]
    """One column, or the columns of an intersection."""
    is_model_input: bool
    reference: str | None
    reference_reason: str
    unknown: int | None
    """Rows whose group is not known. With the groups' counts, they add up to the rows used."""
    unknown_selection_rate: Estimate = NOT_ESTIMATED
    notes: list[str] = []


class Contribution(Record):
    feature: str
    label: str
    estimate: Estimate


class GapBreakdown(Record):
    """Where the gap in mean output, group minus reference, comes from. The parts add up to the gap."""

    attribute: str
    group: str
    reference: str
    gap: Estimate
    contributions: list[Contribution]
    """Largest first."""
    remainder: float
    """What features do only in combination."""
    group_auc: Estimate = NOT_ESTIMATED
    """How well all other inputs together tell the group from the reference."""


class RuleItem(Record):
    asks: str
    section: str | None
    """The name of the report's section that gives it, or null if the report does not."""
    answer: str


class RuleTable(Record):
    """What a profile's rule asks for, and where the report gives it."""

    profile: str
    name: str
    as_of: str
    basis: str
    """Which text was read, and what was not checked."""
    items: list[RuleItem]
    not_covered: list[str]

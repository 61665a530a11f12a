"""Stored group tables."""

from reportgen.result.base import Curve, Estimate, Number, Record
from reportgen.result.disclosure import Decisions, Errors, Never, Open, Sizes
from reportgen.spec.analysis import Estimator

NOT_ESTIMATED = Estimate.model_construct(reason="Not estimated.")


class Confusion(Record):
    """Rows by decision and true outcome. Positive means `positive_class`."""

    true_negative: Errors[int]
    false_positive: Errors[int]
    false_negative: Errors[int]
    true_positive: Errors[int]


class GroupRow(Record):
    attribute: Open[str]
    group: Open[str]
    n: Sizes[int | None]
    """Null when suppressed. For a probable group, the sum of its probabilities."""
    share: Sizes[Number] = None
    effective_n: Sizes[Number] = None
    is_reference: Open[bool] = False
    favored: Decisions[int | None] = None
    """Rows with the favorable decision."""
    selection_rate: Decisions[Estimate] = NOT_ESTIMATED
    impact_ratio: Decisions[Estimate] = NOT_ESTIMATED
    unfavorable_ratio: Decisions[Estimate] = NOT_ESTIMATED
    """The group's rate of unfavorable decisions over the reference's."""
    outcome_rate: Errors[Estimate] = NOT_ESTIMATED
    """The share whose recorded outcome was favorable, among those who have one."""
    p_value: Decisions[Number] = None
    """Of the difference in selection rates, before correction."""
    adjusted_p_value: Decisions[Number] = None
    shortfall: Decisions[Number] = None
    """How many more people would be favored at the reference's rate."""
    mean_output: Decisions[Estimate] = NOT_ESTIMATED
    standardized_difference: Decisions[Estimate] = NOT_ESTIMATED
    ratio_by_threshold: Never[Curve | None] = None
    confusion: Errors[Confusion | None] = None
    false_positive_rate: Errors[Estimate] = NOT_ESTIMATED
    false_negative_rate: Errors[Estimate] = NOT_ESTIMATED
    auc: Errors[Estimate] = NOT_ESTIMATED
    mean_residual: Errors[Estimate] = NOT_ESTIMATED
    """True outcome minus output. For probabilities, this is the calibration gap."""
    mean_absolute_error: Errors[Estimate] = NOT_ESTIMATED
    calibration: Never[Curve | None] = None
    """The observed rate against the mean output, in bins of the output."""
    note: Open[str | None] = None
    selection_rate_weighted: Decisions[Estimate | None] = None
    """This and the following are the weighted estimates of a probable group. The above are by regression."""
    impact_ratio_weighted: Decisions[Estimate | None] = None
    unfavorable_ratio_weighted: Decisions[Estimate | None] = None
    outcome_rate_weighted: Errors[Estimate | None] = None
    mean_output_weighted: Decisions[Estimate | None] = None
    standardized_difference_weighted: Decisions[Estimate | None] = None
    false_positive_rate_weighted: Errors[Estimate | None] = None
    false_negative_rate_weighted: Errors[Estimate | None] = None
    mean_residual_weighted: Errors[Estimate | None] = None
    mean_absolute_error_weighted: Errors[Estimate | None] = None


class AttributeSummary(Record):
    attribute: Open[str]
    label: Open[str]
    parts: Open[list[str]]
    """One column, or the columns of an intersection."""
    is_model_input: Open[bool]
    reference: Open[str | None]
    reference_reason: Open[str]
    unknown: Sizes[int | None]
    """Rows whose group is not known. With the groups' counts, they add up to the rows used."""
    unknown_selection_rate: Decisions[Estimate] = NOT_ESTIMATED
    notes: Open[list[str]] = []
    estimator: Open[Estimator | None] = None
    """Null unless the groups are known only as probabilities. Then, which estimate decides findings."""


class Contribution(Record):
    feature: Open[str]
    label: Open[str]
    estimate: Decisions[Estimate]
    estimate_weighted: Decisions[Estimate | None] = None
    """For a probable group. `estimate` is then by regression."""


class GapBreakdown(Record):
    """Where the gap in mean output, group minus reference, comes from. The parts add up to the gap."""

    attribute: Open[str]
    group: Open[str]
    reference: Open[str]
    gap: Decisions[Estimate]
    gap_weighted: Decisions[Estimate | None] = None
    """For a probable group. `gap` is then by regression."""
    contributions: list[Contribution]
    """Largest first."""
    remainder: Decisions[float]
    """What features do only in combination."""
    group_auc: Sizes[Estimate] = NOT_ESTIMATED
    """How well all other inputs together tell the group from the reference."""


class RuleItem(Record):
    asks: Open[str]
    section: Open[str | None]
    """The name of the report's section that gives it, or null if the report does not."""
    answer: Open[str]


class RuleTable(Record):
    """What a profile's rule asks for, and where the report gives it."""

    profile: Open[str]
    name: Open[str]
    as_of: Open[str]
    basis: Open[str]
    """Which text was read, and what was not checked."""
    items: list[RuleItem]
    not_covered: Open[list[str]]

"""Stored results of fitting the model again: the search for an alternative, and the luck of the fit."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reportgen.result.base import Curve, Estimate, Number, Record
from reportgen.result.disclosure import Decisions, Errors, Never, Open
from reportgen.result.groups import NOT_ESTIMATED

ALTERNATIVE_FILE = "alternative.joblib"

CandidateKind = Literal[
    "audited", "unchanged", "drop", "simpler", "monotone", "reweigh", "combined", "challenger"
]
Standing = Literal[
    "baseline",
    "chosen",
    "eligible",
    "unconfirmed",
    "costs_too_much",
    "harms_a_group",
    "no_real_gain",
    "reads_attribute",
    "failed",
]


@dataclass(frozen=True)
class ModelFiles:
    """Models to write beside the report, by file name. They are not in result.json, nor compared."""

    contents: dict[str, bytes] = field(default_factory=dict, compare=False, repr=False)


class CandidateRatio(Record):
    attribute: Open[str]
    group: Open[str]
    reference: Open[str]
    selection_rate: Decisions[Number] = None
    impact_ratio: Decisions[Estimate] = NOT_ESTIMATED
    change: Decisions[Estimate] = NOT_ESTIMATED
    """From the audited model's ratio, with a paired interval."""


class Candidate(Record):
    """One model on the audited rows, favoring the same share of them as the audited model does."""

    name: Open[str]
    label: Open[str]
    """The name, with the inputs' labels."""
    kind: Open[CandidateKind]
    dropped: Open[list[str]] = []
    settings: Open[dict[str, Any]] = {}
    """The estimator's parameters that were changed."""
    trained_with: Open[list[str]] = []
    """Sensitive attributes by which its training rows were weighted."""
    standing: Open[Standing]
    reason: Open[str] = ""
    """For its standing, in words."""
    cutoff: Open[Number] = None
    """The `outcome.threshold` that gives the same share. Null when there is one for each segment."""
    performance: Open[Estimate] = NOT_ESTIMATED
    performance_change: Open[Estimate] = NOT_ESTIMATED
    """From the audited model's, with a paired interval."""
    accuracy: Errors[Estimate | None] = None
    """The share of decisions that agree with the true outcome. Null for a regression."""
    groups: list[CandidateRatio] = []

    def ratio_of(self, gap: "GapToClose") -> Estimate:
        found = (one for one in self.groups if (one.attribute, one.group) == (gap.attribute, gap.group))
        return next((one.impact_ratio for one in found), NOT_ESTIMATED)


class GapToClose(Record):
    """A group that the audited model favors less often than its reference, and what would help it."""

    attribute: Open[str]
    group: Open[str]
    reference: Open[str]
    with_chosen: Decisions[str | None] = None
    """What the chosen candidate gains for the group and what it costs, in people."""
    gain: Decisions[str | None] = None
    """The same, without the cost."""
    best_drop: Open[str | None] = None
    """The name of the candidate without one input that narrows this gap most, if any really does."""
    with_best_drop: Decisions[str | None] = None
    """What that candidate gains for the group, and what it costs."""
    with_best: Decisions[str | None] = None
    """The same for the candidate that helps the group most, unless one of those two does as much."""


class GroupSwap(Record):
    """One group under the audited model (before) and the chosen one (after)."""

    attribute: Open[str]
    group: Open[str]
    swapped_in: Never[int | None] = None
    """People whom only the chosen model favors."""
    swapped_out: Never[int | None] = None
    rate_before: Decisions[Number] = None
    rate_after: Decisions[Number] = None
    wrongly_against_before: Errors[Number] = None
    """Of those whose true outcome was favorable, the share not favored."""
    wrongly_against_after: Never[Number] = None
    wrongly_for_before: Errors[Number] = None
    """Of those whose true outcome was unfavorable, the share favored."""
    wrongly_for_after: Never[Number] = None
    mean_error_before: Errors[Number] = None
    """For a regression, the mean absolute error."""
    mean_error_after: Errors[Number] = None


class Alternatives(Record):
    """The search for a less discriminatory model."""

    chosen: Open[str | None] = None
    """A candidate's name."""
    summary: Open[str]
    """What was chosen, or why nothing was."""
    cost: Errors[str | None] = None
    """What the chosen candidate costs, in people and in accuracy."""
    warnings: Open[list[str]] = []
    """What must be weighed before the choice is acted on, such as the use of an attribute in training."""
    method: Open[str]
    notes: Open[list[str]] = []
    metric: Open[Literal["auc", "r2"]]
    fits: Open[int]
    gaps: list[GapToClose] = []
    """The one that affects most people first."""
    audited: Candidate
    candidates: list[Candidate] = []
    """All that was tried, in order."""
    swaps: list[GroupSwap] = []
    challenger_sha256: Open[dict[str, str]] = {}
    """Of each challenger's file, by its name."""


class GroupLuck(Record):
    attribute: Open[str]
    group: Open[str]
    share: Decisions[Estimate] = NOT_ESTIMATED
    """Of the group, those whom at least one refit decides differently."""
    share_of_favored: Decisions[Estimate] = NOT_ESTIMATED
    """The same, among those whom the audited model favors."""


class RefitBands(Record):
    """A feature's stored curves, with `low` and `high` where 95% of refits' curves would lie."""

    feature: Open[str]
    pdp: Open[Curve]
    ale: Open[Curve]


class Stability(Record):
    """What changes when the model is fitted again on resampled rows."""

    refits: Open[int]
    """Those that succeeded."""
    summary: Open[str]
    notes: Open[list[str]] = []
    share: Decisions[Estimate | None] = None
    """Of everyone, those whom at least one refit decides differently."""
    statement: Decisions[str | None] = None
    """`share`, as a sentence."""
    groups: list[GroupLuck] = []
    bands: list[RefitBands] = []

"""What changed between two audits: the types behind comparison.json."""

import datetime
from typing import Literal

from reportgen.result.base import Curve, Estimate, Number, Record
from reportgen.result.effects import Distribution, Kind, SpecialPoint
from reportgen.result.findings import Finding, Status
from reportgen.result.groups import GroupRow
from reportgen.result.scope import DataRecord, DecisionRule, Logo, Metric, ModelRecord, Provenance
from reportgen.result.slices import InputStability
from reportgen.spec.report import ReportSpec

Change = Literal["new", "changed", "unchanged", "lapsed", "cleared"]
"""Of a flag. One that is gone has `cleared` or, unless the same test is now clear, `lapsed`."""
Topic = Literal[
    "order",
    "output",
    "decision",
    "outcome",
    "weights",
    "scale",
    "inputs",
    "features",
    "groups",
    "reference",
    "checks",
]


class Side(Record):
    """One of the two audits."""

    title: str
    result_sha256: str
    """Of its result.json."""
    model_name: str
    model: ModelRecord
    data: DataRecord
    decision: DecisionRule
    provenance: Provenance
    profile: str | None
    scale: Literal["output", "logit"]
    """Of its curves."""
    counts: dict[Status, int]
    gate_passed: bool | None


class Difference(Record):
    """Something that the two audits do not share, and what follows for the comparison."""

    topic: Topic
    text: str


class Point(Record):
    """A line of the summary."""

    topic: str
    text: str


class FlagChange(Record):
    """A finding that is flagged in at least one audit. Charts are left out."""

    id: str
    title: str
    """The check and its subject, in words."""
    change: Change
    text: str
    """What happened, and anything that makes the two findings unlike."""
    old: Finding | None
    new: Finding | None


class Transition(Record):
    """How many findings went from one status to another. Null is a finding that the audit does not have."""

    old: Status | None
    new: Status | None
    findings: int


class GroupChange(Record):
    group: str
    old: GroupRow | None
    new: GroupRow | None
    new_ratio: Estimate
    """The new impact ratio. Where the reference changed, it is restated against the old one if it can be."""
    change: Number = None
    """`new_ratio` minus the old ratio. Null unless the two are alike."""


class AttributeChange(Record):
    attribute: str
    label: str
    is_intersection: bool
    old_reference: str | None
    new_reference: str | None
    """The group that `new_ratio` is against."""
    restated_from: str | None = None
    """The new audit's own reference, if that is another."""
    thresholds: tuple[Number, Number]
    """The lowest acceptable ratio, old and new."""
    groups: list[GroupChange]
    note: str | None = None


class MetricChange(Record):
    old: Metric | None
    new: Metric | None
    change: Number = None
    """New minus old. Null unless the two are alike."""


class Curves(Record):
    """One audit's view of a feature."""

    kind: Kind
    unit: str | None
    pdp: Curve
    ale: Curve
    special: list[SpecialPoint]
    distribution: Distribution
    size: float


class FeatureChange(Record):
    feature: str
    label: str
    old: Curves | None
    new: Curves | None
    overlaid: bool
    """Whether both audits have the feature, on the same scales."""
    distance: Number = None
    """The widest gap between the two ALE curves, over the values that both cover."""
    text: str


class Shift(Record):
    """How far a column's values moved."""

    column: str
    label: str
    is_attribute: bool
    size: float
    """The largest change in the share of rows in one level, or below one value. A lower bound."""
    notable: bool
    text: str


class Comparison(Record):
    """Everything that a comparison shows. Lists come with the largest change first."""

    comparison_version: Literal[1] = 1
    created: datetime.datetime
    """The later of the two audits' dates."""
    old: Side
    new: Side
    same_rows: bool
    headline: str
    points: list[Point]
    differences: list[Difference]
    flags: list[FlagChange]
    errors: list[Finding]
    """The new audit's tests that failed to run."""
    transitions: list[Transition]
    attributes: list[AttributeChange]
    performance: list[MetricChange]
    features: list[FeatureChange]
    shifts: list[Shift]
    output_stability: InputStability | None = None
    """The PSI of the output, against the old audit. Null unless both stored one kind of output's spread."""
    input_stability: list[InputStability] = []
    report: ReportSpec
    """The new audit's look, without what its reviewers wrote."""
    logo: Logo | None = None

    def to_json(self) -> str:
        """The text of comparison.json."""
        return self.model_dump_json(indent=1) + "\n"

    def summary_lines(self) -> list[str]:
        """For a terminal: one line for each point, and for each difference in setup."""
        lines = [self.headline, *(f"{point.topic}: {point.text}" for point in self.points)]
        return lines + [f"Not alike: {difference.text}" for difference in self.differences]

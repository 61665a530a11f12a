"""What an audit stores of its explanations: averages and shares, and nothing about any one person."""

from typing import Literal

from reportgen.result.base import Estimate, Record
from reportgen.result.disclosure import Decisions, Errors, HeadCount, Open
from reportgen.spec.explanations import Baseline, Scale


class ShapleyRange(Record):
    """The Shapley values of the people with low, middle or high values of an input, or of all people."""

    values: Open[Literal["low", "middle", "high", "all"]]
    lower_decile: Open[float]
    median: Open[float]
    upper_decile: Open[float]


class ShapleyImportance(Record):
    feature: Open[str]
    label: Open[str]
    mean_absolute: Open[Estimate]
    ranges: list[ShapleyRange] = []


class SageImportance(Record):
    feature: Open[str]
    label: Open[str]
    estimate: Errors[Estimate]
    """The input's part of the fall in loss from knowing no input to knowing all."""


class ReasonShare(Record):
    """Among a group's unfavorable decisions. Without an attribute, among everyone's."""

    attribute: Open[str | None] = None
    group: Open[str | None] = None
    reason: Open[str]
    """Its code, else the input's name."""
    label: Open[str]
    sensitive: Open[list[str]] = []
    """The sensitive attributes among its inputs."""
    first: Decisions[Estimate]
    """The share for whom it is the top reason."""
    given: Decisions[Estimate]
    """The share for whom it is among the principal reasons."""


class GroupRecourse(Record):
    """Among a group's unfavorable decisions."""

    attribute: Open[str | None] = None
    group: Open[str | None] = None
    searched: Decisions[int | None] = None
    """For how many people a way was sought. Null under `report.min_cell`."""
    share_with_a_way: Decisions[Estimate]
    cost: Decisions[Estimate]
    """The mean length of the shortest way found, in standard deviations of the inputs that change."""


class Explanations(Record):
    scale: Open[Scale]
    baseline: Open[Baseline]
    baseline_value: Open[float]
    """The background's mean output, on `scale`. Where each segment has its own, their average."""
    method: Open[str]
    """How the Shapley values were computed, and against whom, in a few sentences."""
    rows: HeadCount[int | None] = None
    """How many people are behind `shapley`."""
    shapley: list[ShapleyImportance] = []
    """Largest first."""
    sage: list[SageImportance] = []
    sage_loss: Open[str | None] = None
    reasons: list[ReasonShare] = []
    top_reason_changes: Decisions[Estimate | None] = None
    """The share of unfavorable decisions whose top reason differs under the other baseline."""
    recourse: list[GroupRecourse] = []
    changeable: Open[list[str]] = []
    """What the search for ways could change, each with its limits."""
    statements: Decisions[list[str]] = []
    """The main results, one sentence each."""
    warnings: Decisions[list[str]] = []
    """What someone must look at before the reasons are used in notices."""

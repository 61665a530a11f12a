"""Stored findings, and the stories that group them."""

import datetime
from typing import Any, Literal, Self

from pydantic import model_validator

from reportgen.result.base import Curve, Estimate, Number, Record, Value
from reportgen.result.disclosure import Errors, HeadCount, Open, Sizes

Status = Literal["flagged", "clear", "inconclusive", "not_applicable", "error"]
Severity = Literal["high", "medium", "marginal"]
Support = Literal["in_outcomes", "not_in_outcomes", "unknown"]
# How an estimate and its threshold are written: as a difference in output, a share, a ratio or a bare number.
Unit = Literal["output", "share", "ratio", "number"]

SEVERITIES: tuple[Severity, ...] = ("high", "medium", "marginal")
INTERSECTION_SIGN = " × "
_ESCAPES = str.maketrans({"%": "%25", "/": "%2F", "*": "%2A", "+": "%2B"})
_MEDIUM_FROM, _HIGH_FROM = 1.25, 2.0


def severity_of(multiple: float) -> Severity:
    """Of a flag whose effect is this many times its threshold."""
    multiple = round(multiple, 9)
    return "high" if multiple >= _HIGH_FROM else "medium" if multiple >= _MEDIUM_FROM else "marginal"


def finding_id(
    check: str,
    attributes: tuple[str, ...],
    feature: str | None,
    group: str | None,
    question: str | None = None,
    segment: str | None = None,
) -> str:
    """`attributes` has one name, or the parts of an intersection, or none."""

    def part(name: str | None) -> str:
        return "-" if name is None else name.translate(_ESCAPES)

    parts = [part(check), "+".join(map(part, attributes)) or "-", part(feature), part(group)]
    if question is not None:
        parts.append(part(question))
    if segment is not None:
        parts.append(f"segment={part(segment)}")
    return "/".join(parts)


class Region(Record):
    """The part of a feature's axis that a finding is about."""

    start: Open[Value | None] = None
    end: Open[Value | None] = None
    levels: Open[list[str]] = []
    label: Open[str]
    """A few words to print on the plot."""


class Series(Record):
    label: Open[str]
    curve: Open[Curve]
    group: Open[str | None] = None
    """Gives the line that group's color."""
    role: Open[Literal["subject", "reference", "individual"]] = "subject"


class Chart(Record):
    """Curves that show a finding, in the output's own units."""

    kind: Open[Literal["numeric", "categorical", "date"]]
    x_label: Open[str]
    y_label: Open[str]
    series: list[Series]
    measures: Open[Literal["level", "change"]] = "level"
    """Whether the curves are outputs or changes in the output."""

    @model_validator(mode="before")
    @classmethod
    def _with_measures(cls, fields: Any) -> Any:
        """Results and custom checks written for release 0.1 say it only through the label's first word."""
        if isinstance(fields, dict) and str(fields.get("y_label")).startswith(("Effect", "Change")):
            return {"measures": "change"} | fields
        return fields


class Judgement(Record):
    """A disposition from the spec, as it stood on the day of the run."""

    pattern: Open[str]
    decision: Open[Literal["accepted", "to_fix", "disputed"]]
    by: Open[str]
    reason: Open[str]
    expires: Open[datetime.date | None] = None
    expired: Open[bool] = False
    up_to: Open[Severity | float | None] = None
    """The worst severity or estimate that an acceptance covers."""
    exceeded: Open[bool] = False
    """Whether the finding is not shown to be within `up_to`, so that the acceptance does not count."""

    @property
    def accepts(self) -> bool:
        return self.decision == "accepted" and not self.expired and not self.exceeded

    @property
    def is_overdue(self) -> bool:
        """Whether a fix or a dispute has passed its date."""
        return self.expired and self.decision != "accepted"


class Finding(Record):
    id: Open[str] = ""
    """Made from the check, attribute, feature, group, question and segment when not given."""
    check: Open[str] = "custom"
    """A custom check's findings are given the name of its function."""
    status: Open[Status]
    severity: Open[Severity | None] = None
    """Null unless flagged. When not given, it follows from `multiple`, or else is medium."""
    attribute: Open[str | None] = None
    feature: Open[str | None] = None
    group: Open[str | None] = None
    question: Open[str | None] = None
    """Tells apart several findings of one check on the same attribute, feature and group."""
    segment: Open[str | None] = None
    """Set when the finding is about one segment's rows."""
    period: Open[str | None] = None
    """Set when the finding is about one period's rows."""
    table: Open[Literal["segments", "periods", "recorded_decisions"] | None] = None
    """The field of the result that holds its numbers. Null for the model's decisions on all rows."""
    reference: Open[str | None] = None
    """The group that `group` was compared with."""
    measure: Open[str | None] = None
    """What the estimate is, in a few words."""
    unit: Open[Unit] = "number"
    estimate: Sizes[Estimate] = Estimate.model_construct(reason="Not estimated.")
    estimator: Open[Literal["regression", "weighted"] | None] = None
    """For a group known only as a probability, which estimator gave `estimate`."""
    other_estimate: Sizes[Estimate | None] = None
    """What the other estimator gives for the same measure."""
    estimates_disagree: Open[bool] = False
    """Whether it is inconclusive because just one of the two is past the threshold."""
    threshold: Open[Number] = None
    threshold_source: Open[str | None] = None
    multiple: Sizes[Number] = None
    """How many times its threshold the effect is."""
    p_value: Sizes[Number] = None
    """Corrected for all of the check's comparisons."""
    people_affected: HeadCount[int | None] = None
    summary: Open[str]
    """One plain sentence with the numbers."""
    statement: Sizes[str | None] = None
    """A flag's summary without its threshold, for its story. Null where the story quotes the summary."""
    details: Sizes[list[str]] = []
    next_step: Open[str | None] = None
    in_doubt: Open[bool] = False
    """Whether it is inconclusive because nothing could be measured, and not for chance alone."""
    blind_spot: Open[str | None] = None
    """Why an inconclusive check could see nothing here, however many rows it had."""
    untested: Open[str | None] = None
    """A large change on the side that the spec leaves untested, and the key that would test it."""
    recurs: Open[Number] = None
    """Of a flag, with `refit.repeats`: the share of refits that raise it too."""
    refits_checked: Open[int | None] = None
    """The refits that `recurs` is a share of: those on which the check ran without failing."""
    support: Open[Support | None] = None
    """Whether the recorded outcomes bear the pattern out. Null unless it is a flag about the model."""
    support_text: Open[str | None] = None
    """What that means for this flag, in plain words."""
    support_slope: Errors[Estimate | None] = None
    """How much of the pattern the outcomes show: 1 for all of it, and 0 for none."""
    is_noise: Open[bool] = False
    """Whether the pattern is not in the outcomes and moves people at random, unlike a steady penalty."""
    noise_from: Open[str | None] = None
    """With `is_noise`, the sensitive input whose use is noise."""
    region: Sizes[Region | None] = None
    chart: Sizes[Chart | None] = None
    disposition: Judgement | None = None

    @property
    def parts(self) -> list[tuple[str, str]]:
        """Its attribute with its group or, for an intersection, each of them."""
        if self.attribute is None or self.group is None:
            return []
        if INTERSECTION_SIGN not in self.attribute:
            return [(self.attribute, self.group)]
        attributes, groups = (text.split(INTERSECTION_SIGN) for text in (self.attribute, self.group))
        return list(zip(attributes, groups, strict=False))

    @property
    def told(self) -> str:
        """The sentence that a story or a matter's page quotes."""
        return self.statement or self.summary

    @property
    def is_plain(self) -> bool:
        """Whether it is its check's main test, on all rows."""
        return self.question is None and self.table is None

    @property
    def is_about_recorded_decisions(self) -> bool:
        return self.table == "recorded_decisions"

    @property
    def lower_is_worse(self) -> bool:
        """As for an impact ratio. A flag shows it by the side of its threshold that it is on."""
        if self.status == "flagged" and self.estimate.value is not None and self.threshold is not None:
            return self.estimate.value < self.threshold
        return self.unit == "ratio" and (self.threshold or 0) <= 1

    @model_validator(mode="before")
    @classmethod
    def _with_id_and_severity(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        if fields.get("status") == "flagged" and "severity" not in fields:
            fields = fields | {"severity": severity_of(fields.get("multiple") or _MEDIUM_FROM)}
        if fields.get("id"):
            return fields
        attributes = tuple(fields["attribute"].split(INTERSECTION_SIGN)) if fields.get("attribute") else ()
        subject = (fields.get(key) for key in ("feature", "group", "question", "segment"))
        return fields | {"id": finding_id(fields.get("check", "custom"), attributes, *subject)}

    @model_validator(mode="after")
    def _severity_only_when_flagged(self) -> Self:
        if (self.status == "flagged") != (self.severity is not None):
            raise ValueError("a finding has a severity if, and only if, it is flagged")
        return self


class Story(Record):
    """Flags with one cause, told once."""

    headline: Open[str]
    text: Open[str]
    severity: Open[Severity]
    findings: Open[list[str]]
    """Ids, the leading one first. The severity is that of the leading one."""
    causes: Open[list[str]] = []
    """The inputs that widen the gap, largest first."""
    next_step: Open[str | None] = None


class CheckRun(Record):
    check: Open[str]
    title: Open[str]
    asks: Open[str]
    """The check's question, in plain words."""
    state: Open[Literal["ran", "off", "not_applicable", "error"]]
    reason: Open[str | None] = None
    custom: Open[bool] = False


class GateOutcome(Record):
    passed: Open[bool]
    rules: Open[list[str]]
    """Each rule in words."""
    failing: Open[list[str]]
    accepted: Open[list[str]]
    """Findings that would fail the gate but for a current acceptance."""
    untested: Open[list[str]] = []
    """What the gate needed and the audit did not measure, in words. Any of these fails it."""
    notes: Open[list[str]] = []
    """Warnings about rules that cannot be met."""

"""The one rule that turns an estimate into flagged, clear or inconclusive, and into a finding."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from reportgen.data.loads import ESTIMATORS, OneEstimator
from reportgen.groups.comparisons import Contrast, GroupComparison
from reportgen.result.base import Estimate
from reportgen.result.findings import (
    INTERSECTION_SIGN,
    Finding,
    Severity,
    Status,
    Unit,
    finding_id,
    severity_of,
)
from reportgen.stats import ALPHA, holm
from reportgen.wording import OutputUnits, capitalized, ratio_text, unitless

_LEAST_RATIO_MARGIN = 0.01
_ONE_SIDED = "only a gap against the group is tested"


@dataclass(frozen=True)
class Threshold:
    """Harm lies below it for a ratio, and above it for everything else."""

    value: float
    unit: Unit
    text: str
    source: str
    units: OutputUnits | None = None  # how to write a share or an output
    neutral: float = 0  # the value of no effect, unless `unit` is "ratio"
    measure: str = "this measure"  # named where two estimates are held to different thresholds

    def text_of(self, value: float) -> str:
        if self.units is None:
            return (ratio_text if self.unit == "ratio" else unitless)(value, self.value).replace("-", "−")
        return ("−" if value < 0 else "") + self.units.amount(value)

    def harm(self, value: float) -> float:
        """How far `value` lies on the harmful side."""
        return self.value - value if self.unit == "ratio" else value - self.value

    def multiple(self, value: float) -> float:
        if self.unit == "ratio":
            return (1 - value) / max(1 - self.value, _LEAST_RATIO_MARGIN)
        return (value - self.neutral) / (self.value - self.neutral)


@dataclass(frozen=True)
class Measurement:
    """An estimate, not yet judged."""

    estimate: Estimate
    threshold: Threshold
    p_value: float = 1.0  # against no effect, before correction
    test_count: float = 1.0
    doubt: str | None = None  # why no conclusion can be drawn, whatever the numbers
    # For a probable group: whose estimate this is, the other estimator's, and whether that has a say.
    estimator: OneEstimator | None = None
    other: "Measurement | None" = None
    must_agree: bool = False

    @property
    def deciding(self) -> list["Measurement"]:
        return [self, self.other] if self.other and self.must_agree else [self]

    @property
    def is_past(self) -> bool:
        return self.estimate.value is not None and self.threshold.harm(self.estimate.value) > 0

    @property
    def is_wholly_past(self) -> bool:
        ends = self.estimate.low, self.estimate.high
        return all(end is not None and self.threshold.harm(end) > 0 for end in ends)

    @property
    def favors_the_group(self) -> bool:
        """Only a gap can be negative, and one-sided checks turn it so that harm is positive."""
        return (self.estimate.value or 0) < 0


@dataclass(frozen=True)
class Verdict:
    measurement: Measurement
    status: Status
    p_value: float

    @property
    def flagged(self) -> bool:
        return self.status == "flagged"

    @property
    def multiple(self) -> float | None:
        """Of two estimates, a flag is as severe as the milder, and a close call as close as the worse."""
        if self.measurement.estimate.value is None:
            return None
        values = ((one.threshold, one.estimate.value) for one in self.measurement.deciding)
        multiples = [threshold.multiple(value) for threshold, value in values if value is not None]
        return min(multiples) if self.flagged else max(multiples)

    @property
    def _doubt(self) -> str | None:
        return next((one.doubt for one in self.measurement.deciding if one.doubt), None)

    @property
    def _estimates_disagree(self) -> bool:
        known = [one for one in self.measurement.deciding if one.estimate.value is not None]
        return not self._doubt and len({one.is_past for one in known}) > 1

    @property
    def severity(self) -> Severity | None:
        return severity_of(self.multiple or 0) if self.flagged else None

    @property
    def _milder_estimator(self) -> OneEstimator | None:
        """Of a flag: the other estimator, if the one that leads the sentence would make it more severe."""
        own = self.measurement
        by_itself = severity_of(own.threshold.multiple(own.estimate.value or 0))
        return own.other.estimator if own.other and by_itself != self.severity else None

    def finding(self, statement: str, **fields: Any) -> Finding:
        """`statement` is the summary up to its conclusion. People and next steps belong to flags only."""
        measurement, known = self.measurement, self.measurement.estimate.value is not None
        if known and (other := measurement.other):
            statement += f" ({_both_estimates(measurement, other)})"
            is_alike = other.threshold == measurement.threshold
            fields |= {
                "estimator": measurement.estimator,
                "other_estimate": other.estimate if is_alike else None,
            }
        if not self.flagged:
            fields |= {"people_affected": None, "next_step": None}
        elif self.severity != "marginal":  # a marginal flag's story must still say "only just"
            fields["statement"] = f"{capitalized(statement)}."
        return Finding(
            status=self.status,
            severity=self.severity,
            unit=measurement.threshold.unit,
            estimate=measurement.estimate,
            threshold=measurement.threshold.value,
            threshold_source=measurement.threshold.source,
            multiple=self.multiple,
            p_value=self.p_value if known else None,
            in_doubt=bool(self._doubt) or not known,
            estimates_disagree=self._estimates_disagree,
            summary=f"{capitalized(statement)}{self._conclusion()}.",
            **fields,
        )

    def _conclusion(self) -> str:
        threshold = f"the threshold of {self.measurement.threshold.text}"
        past = "under" if self.measurement.threshold.unit == "ratio" else "over"
        if self.severity == "marginal" and (milder := self._milder_estimator):
            return f", {past} {threshold}, though only just by the {milder} estimate"
        if self.flagged:
            return f", {'only just ' if self.severity == 'marginal' else ''}{past} {threshold}"
        if self.status == "clear" and self.measurement.favors_the_group:
            return f"; {_ONE_SIDED}, and that is under {threshold} even allowing for chance"
        if self.status == "clear":
            return f", {'above' if past == 'under' else 'under'} {threshold} even allowing for chance"
        if self._doubt:
            return f"; no conclusion is drawn, because {self._doubt}"
        if self._estimates_disagree:
            if len({one.threshold for one in self.measurement.deciding}) > 1:
                threshold = "its threshold"
            return f"; only one of the two is {past} {threshold}, so the probabilities cannot settle it"
        if self.measurement.estimate.value is None:
            return ", so no conclusion is drawn"
        if self.measurement.is_wholly_past:
            why = "only after allowing for the number of tests"
            if self.measurement.p_value >= ALPHA:
                why = "because a stricter test does not confirm it"
            return f"; its whole interval is {past} {threshold}, and it falls short of a flag {why}"
        if self.measurement.is_past:
            return f"; that is {past} {threshold}, but could be chance"
        if self.measurement.favors_the_group:
            return f"; {_ONE_SIDED}, and the data cannot rule out one over {threshold}"
        return f"; that is not {past} {threshold}, but the data cannot rule it out"


def _both_estimates(own: Measurement, other: Measurement) -> str:
    value, threshold = other.estimate.value, other.threshold
    gives = "none" if value is None else threshold.text_of(value)
    if threshold != own.threshold and value is not None:
        gives += f" for {threshold.measure}, against a threshold of {threshold.text}"
    decides = "" if own.must_agree else ", which decides"
    return f"by the {own.estimator} estimate{decides}; the {other.estimator} estimate is {gives}"


@dataclass(frozen=True)
class Draft:
    """A finding that awaits its verdict, which depends on all of the check's measurements."""

    measurement: Measurement
    write: Callable[[Verdict], Finding]
    second: "Draft | None" = None  # another test of the same thing, which stands if it alone is flagged


def harm_of(gap: Estimate, favorable_sign: int) -> Estimate:
    """A group minus its reference, turned so that a positive value is to the group's cost."""
    if favorable_sign < 0 or gap.value is None or gap.low is None or gap.high is None:
        return gap
    return Estimate(value=-gap.value, low=-gap.high, high=-gap.low)


def judge(measurements: Sequence[Measurement]) -> list[Verdict]:
    """Give it all the measurements that one check makes, so that the correction covers them all."""
    adjusted = holm([one.p_value for one in measurements], sum(one.test_count for one in measurements))
    return [Verdict(one, _status(one, p), p) for one, p in zip(measurements, adjusted, strict=True)]


def decide(drafts: Sequence[Draft | Finding]) -> list[Finding]:
    """Judges the drafts together, and keeps them in order among the findings that need no judging."""
    tests = [test for one in drafts if isinstance(one, Draft) for test in (one, one.second) if test]
    verdicts = iter(judge([test.measurement for test in tests]))

    def finding_of(draft: Draft) -> Finding:
        first = next(verdicts)
        if draft.second and (second := next(verdicts)).flagged and not first.flagged:
            return draft.second.write(second)
        return draft.write(first)

    return [finding_of(one) if isinstance(one, Draft) else one for one in drafts]


def by_both_estimators(contrast: Contrast, draft_of: Callable[[Contrast], Draft]) -> Draft:
    """The contrast's draft. For a probable group, it is measured by each estimator."""
    if (probable := contrast.grouping.probable) is None:
        return draft_of(contrast)
    drafts = {name: draft_of(contrast.by(name)) for name in ESTIMATORS}
    lead, second = ESTIMATORS[::-1] if probable.decided_by == "weighted" else ESTIMATORS
    own, other = drafts[lead].measurement, replace(drafts[second].measurement, estimator=second)
    must_agree = probable.decided_by == "both"
    p_value = max(own.p_value, other.p_value) if must_agree else own.p_value
    both = replace(own, p_value=p_value, estimator=lead, other=other, must_agree=must_agree)
    return replace(drafts[lead], measurement=both)


def also_against_largest(contrast: Contrast, draft_of: Callable[[Contrast], Draft]) -> Draft:
    """The second test adds nothing to the correction, which for a picked reference covers every pair."""
    draft, other = by_both_estimators(contrast, draft_of), contrast.against_largest()
    if other is None:
        return draft
    second = by_both_estimators(other, draft_of)
    return replace(draft, second=replace(second, measurement=replace(second.measurement, test_count=0)))


def _status(measurement: Measurement, p_value: float) -> Status:
    statuses = {_status_alone(one, p_value) for one in measurement.deciding}
    return statuses.pop() if len(statuses) == 1 else "inconclusive"


def _status_alone(measurement: Measurement, p_value: float) -> Status:
    estimate, harm = measurement.estimate, measurement.threshold.harm
    if measurement.doubt or estimate.value is None or estimate.low is None or estimate.high is None:
        return "inconclusive"
    if harm(estimate.value) > 0 and p_value < ALPHA:
        return "flagged"
    return "clear" if max(harm(estimate.low), harm(estimate.high)) <= 0 else "inconclusive"


def identity(
    check: str,
    attributes: tuple[str, ...],
    feature: str | None = None,
    group: str | None = None,
    question: str | None = None,
) -> dict[str, Any]:
    """The fields that say what a finding is about."""
    names = {"feature": feature, "group": group, "question": question}
    attribute = INTERSECTION_SIGN.join(attributes) or None
    return {"id": finding_id(check, attributes, **names), "check": check, "attribute": attribute, **names}


def contrast_identity(check: str, contrast: Contrast, **about: str) -> dict[str, Any]:
    """`about` is the finding's `feature` and `question`, if any, here and below."""
    return identity(check, contrast.grouping.parts, group=contrast.group, **about) | {
        "reference": contrast.reference
    }


def not_applicable(check: str, comparison: GroupComparison, reason: str, **about: str) -> Finding:
    return Finding(
        **identity(check, comparison.grouping.parts, **about), status="not_applicable", summary=reason
    )


def reference_finding(check: str, comparison: GroupComparison, **about: str) -> Finding:
    """The reference gets a finding too, so that ids do not change when the reference does."""
    if not comparison.statistics:
        return not_applicable(check, comparison, comparison.reason, **about)
    reason = "This is the reference group, with which the others are compared."
    if len(comparison.statistics) == 1:
        reason = "This is the only group, so there is none to compare it with."
    return not_applicable(
        check, comparison, reason, group=comparison.grouping.groups[comparison.reference], **about
    )


def reference_draft(
    check: str, comparison: GroupComparison, draft_of: Callable[[Contrast], Draft], **about: str
) -> Draft | Finding:
    """For a one-sided check: a reference picked for its rate may be worst off in other respects.

    So it is tested against the largest other group, and stays not applicable unless that flags it.
    """
    usual = reference_finding(check, comparison, **about)
    if not comparison.picked_by_rate or len(comparison.statistics) < 2:
        return usual
    largest = max(comparison.contrasts(), key=lambda contrast: contrast.statistics[0].rows).code
    draft = by_both_estimators(Contrast(comparison, comparison.reference).against(largest), draft_of)
    measurement = replace(draft.measurement, test_count=1)
    return Draft(measurement, lambda verdict: draft.write(verdict) if verdict.flagged else usual)

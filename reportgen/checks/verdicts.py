"""The one rule that turns an estimate into flagged, clear or inconclusive."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reportgen.result.base import Estimate
from reportgen.result.findings import Finding, Severity, Status, Unit, severity_of

ALPHA = 0.05
_LEAST_RATIO_MARGIN = 0.01
_PAST_THRESHOLD = re.compile(r", (over|under) the threshold of [^;]*\.$")


@dataclass(frozen=True)
class Threshold:
    """A threshold. Harm lies below it for a ratio, and above it for everything else."""

    value: float
    unit: Unit
    text: str
    source: str

    def harm(self, value: float) -> float:
        """How far `value` lies on the harmful side."""
        return self.value - value if self.unit == "ratio" else value - self.value

    def multiple(self, value: float) -> float:
        if self.unit == "ratio":
            return (1 - value) / max(1 - self.value, _LEAST_RATIO_MARGIN)
        return value / self.value


@dataclass(frozen=True)
class Measurement:
    """An estimate, not yet judged."""

    estimate: Estimate
    threshold: Threshold
    p_value: float = 1.0  # against no effect, before correction
    comparisons: float = 1.0
    doubt: str | None = None  # why no conclusion can be drawn, whatever the numbers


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
        value = self.measurement.estimate.value
        return None if value is None else self.measurement.threshold.multiple(value)

    @property
    def severity(self) -> Severity | None:
        return severity_of(self.multiple or 0) if self.flagged else None

    def finding(self, statement: str, **fields: Any) -> Finding:
        """`statement` is the summary up to its conclusion. People and next steps belong to flags only."""
        measurement, known = self.measurement, self.measurement.estimate.value is not None
        if not self.flagged:
            fields |= {"people_affected": None, "next_step": None}
        return Finding(
            status=self.status,
            severity=self.severity,
            unit=measurement.threshold.unit,
            estimate=measurement.estimate,
            threshold=measurement.threshold.value,
            threshold_source=measurement.threshold.source,
            multiple=self.multiple,
            p_value=self.p_value if known else None,
            summary=f"{capitalized(statement)}{self._conclusion()}.",
            **fields,
        )

    def _conclusion(self) -> str:
        threshold = f"the threshold of {self.measurement.threshold.text}"
        past = "under" if self.measurement.threshold.unit == "ratio" else "over"
        if self.flagged:
            return f", {'only just ' if self.severity == 'marginal' else ''}{past} {threshold}"
        if self.status == "clear":
            return f", {'above' if past == 'under' else 'under'} {threshold} even allowing for chance"
        if self.measurement.doubt:
            return f"; no conclusion is drawn, because {self.measurement.doubt}"
        if self.measurement.estimate.value is None:
            return ", so no conclusion is drawn"
        if self.measurement.threshold.harm(self.measurement.estimate.value) > 0:
            return f"; that is {past} {threshold}, but could be chance"
        return f"; that is not {past} {threshold}, but the data cannot rule it out"


# A trial, with what writes its finding once it is judged.
Untried = tuple[Measurement, Callable[[Verdict], Finding]]
Pending = list[Finding | Untried]


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def brief(flag: Finding) -> str:
    """A flag's summary without its threshold. A marginal flag keeps it, to still read as marginal."""
    return _PAST_THRESHOLD.sub(".", flag.summary)


def holm(p_values: Sequence[float], comparisons: float) -> list[float]:
    """Holm's correction. Comparisons beyond those given count as having found nothing."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.asarray(p_values)[order] * (comparisons - np.arange(len(order)))
    )
    return np.minimum(adjusted, 1).tolist()


def judge(measurements: Sequence[Measurement]) -> list[Verdict]:
    """`trials` must be all that one check makes in the audit, so that the correction covers them all."""
    adjusted = holm(
        [measurement.p_value for measurement in measurements],
        sum(measurement.comparisons for measurement in measurements),
    )
    return [
        Verdict(measurement, _status(measurement, p), p)
        for measurement, p in zip(measurements, adjusted, strict=True)
    ]


def decide(pending: Pending) -> list[Finding]:
    """Judge the trials together, and keep them in order among the findings that need no judging."""
    verdicts = iter(judge([item[0] for item in pending if isinstance(item, tuple)]))
    return [item[1](next(verdicts)) if isinstance(item, tuple) else item for item in pending]


def _status(measurement: Measurement, p_value: float) -> Status:
    estimate, harm = measurement.estimate, measurement.threshold.harm
    if measurement.doubt or estimate.value is None or estimate.low is None or estimate.high is None:
        return "inconclusive"
    if harm(estimate.value) > 0 and p_value < ALPHA:
        return "flagged"
    return "clear" if max(harm(estimate.low), harm(estimate.high)) <= 0 else "inconclusive"

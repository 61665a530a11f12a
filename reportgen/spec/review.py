"""The spec's `dispositions` and `gate` sections."""

import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, WrapValidator, model_validator

from reportgen.spec.fields import Choice, Section, Several, Text

Stated = Annotated[Text, Field(min_length=1)]
Severity = Choice[Literal["marginal", "medium", "high"]]


def _severity_or_estimate(value: Any, validate: Any) -> Any:
    try:
        return validate(value)
    except ValidationError:
        cause = f"{value!r} is neither a severity (marginal, medium, high) nor a number, such as 0.75."
        raise ValueError(cause) from None


class DispositionSpec(Section):
    finding: Stated
    """A finding's id. `*` matches anything."""
    decision: Choice[Literal["accepted", "to_fix", "disputed"]]
    """The reviewer's judgement. Only `accepted` lets a finding through the gate."""
    by: Stated
    """Who decided."""
    reason: Stated
    """Why."""
    expires: datetime.date | None = None
    """The last day on which the judgement counts."""
    up_to: Annotated[Severity | float, WrapValidator(_severity_or_estimate)] | None = None
    """The worst that an acceptance covers: a severity, or an estimate such as a ratio of `0.75`."""

    @model_validator(mode="after")
    def _limit_has_a_meaning(self) -> Self:
        if self.up_to is not None and self.decision != "accepted":
            raise ValueError("Only an acceptance can be limited. Remove `up_to`.")
        if isinstance(self.up_to, float) and self.finding.startswith("*"):
            raise ValueError(
                "A number in `up_to` is in one check's units. Name the check in `finding`, as in "
                "`outcome_disparity/*`, or give a severity."
            )
        return self


class GateRule(Section):
    status: Choice[Literal["flagged", "inconclusive", "not_applicable", "error"]] = "flagged"
    """The status that fails the gate. A bare status is short for a rule with only this key."""
    checks: Several[Text] | None = None
    """Only findings of these checks. Default: all."""
    min_severity: Severity | None = None
    """Only flags of this severity or worse."""

    @model_validator(mode="before")
    @classmethod
    def _status_alone(cls, value: Any) -> Any:
        return {"status": value} if isinstance(value, str) else value


class GateSpec(Section):
    fail_on: Several[GateRule] = ()
    """Findings that fail the run unless accepted. With a gate, a finding with status `error` always does."""

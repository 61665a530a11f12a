"""The spec's `dispositions` and `gate` sections."""

import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from reportgen.spec.fields import Choice, Section, Several, Text

Stated = Annotated[Text, Field(min_length=1)]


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


class GateRule(Section):
    status: Choice[Literal["flagged", "inconclusive", "not_applicable", "error"]] = "flagged"
    """The status that fails the gate. A bare status is short for a rule with only this key."""
    checks: Several[Text] | None = None
    """Only findings of these checks. Default: all."""
    min_severity: Choice[Literal["marginal", "medium", "high"]] | None = None
    """Only flags of this severity or worse."""

    @model_validator(mode="before")
    @classmethod
    def _status_alone(cls, value: Any) -> Any:
        return {"status": value} if isinstance(value, str) else value


class GateSpec(Section):
    fail_on: Several[GateRule] = ()
    """Findings that fail the run unless accepted. With a gate, a finding with status `error` always does."""

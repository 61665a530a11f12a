"""The spec's keys that divide the rows other than by group: periods and recorded decisions."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from reportgen.spec.fields import Choice, Section, Several, Text


class PeriodSpec(Section):
    column: Text
    """The column of dates, or of the periods' labels."""
    every: Choice[Literal["month", "quarter", "year"]] | None = None
    """How dates are gathered into periods. Without it, each value of the column is a period."""

    @model_validator(mode="before")
    @classmethod
    def _column_alone(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value


class RecordedDecisionSpec(Section):
    column: Text
    """The column of what was really decided."""
    favorable: Annotated[Several[Text], Field(min_length=1)]
    """Its values that are good for the person. Any other is unfavorable, and a blank is unknown."""

"""The spec's `explanations` section."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from reportgen.spec.fields import (
    Choice,
    Point,
    RowCount,
    Section,
    Several,
    Text,
    names_with_options,
    require_distinct,
)

Baseline = Literal["everyone", "near_cutoff"]
Scale = Literal["output", "logit"]


class ReasonCodeSpec(Section):
    text: Text | None = None
    """The reason as a notice would word it."""
    inputs: Annotated[Several[Text], Field(min_length=1), AfterValidator(require_distinct)]
    """The inputs whose Shapley values add up to this reason."""

    @model_validator(mode="before")
    @classmethod
    def _inputs_alone(cls, value: Any) -> Any:
        return {"inputs": value} if isinstance(value, str | list | tuple) else value


class ChangeableSpec(Section):
    only: Choice[Literal["up", "down"]] | None = None
    """The one direction in which it may move. Default: both."""
    min: Point | None = None
    """The lowest value that it may be changed to. Default: the lowest in the data."""
    max: Point | None = None
    """The highest. Default: the highest in the data."""


class ExplanationsSpec(Section):
    rows: RowCount = 500
    """How many people the audit explains, or `all`."""
    background_rows: RowCount = 1000
    """How many people each person is compared with, or `all`."""
    baseline: Choice[Baseline] = "everyone"
    """Who those are. `near_cutoff` takes people who only just got the favorable decision."""
    scale: Choice[Scale] | None = None
    """The scale of Shapley values. Default: log-odds where the model adds up in them, else the output."""
    reason_codes: dict[Text, ReasonCodeSpec] = Field(default_factory=dict)
    """Your codes, each with its inputs. An input without a code is a reason under its own name."""
    changeable: Annotated[dict[str, ChangeableSpec], BeforeValidator(names_with_options)] = Field(
        default_factory=dict
    )
    """The inputs that a person could change: a list, or a mapping with limits."""

    @model_validator(mode="after")
    def _codes_have_names(self) -> Self:
        if not all(map(str.strip, self.reason_codes)):
            raise ValueError("A reason code is blank. Give it a name.")
        return self

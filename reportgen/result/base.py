"""The shapes that every part of a result shares."""

import math
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


def _finite_or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


# Strict JSON has no NaN, so an undefined number is null.
Number = Annotated[float | None, BeforeValidator(_finite_or_none)]
# A value of a feature: a number, a level's name, or a date in ISO form.
Value = float | str


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True
    )


class Estimate(Record):
    """A number with its 95% interval. A null value comes with the reason."""

    value: Number = None
    low: Number = None
    high: Number = None
    reason: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _null_has_reason(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and _finite_or_none(fields.get("value")) is None:
            return fields | {"reason": fields.get("reason") or "Not defined for these rows."}
        return fields


class Curve(Record):
    """Points with a pointwise 95% band. A null is a place without data; `low` and `high` may be empty."""

    x: list[Value]
    y: list[Number]
    low: list[Number] = []
    high: list[Number] = []

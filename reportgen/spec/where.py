"""The conditions of `data.where`."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from reportgen.spec.fields import Point, Section, Several, Text


class RangeSpec(Section):
    min: Point | None = None
    """The lowest number or the first date to keep."""
    max: Point | None = None
    """The highest number or the last date to keep."""

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give `min`, `max` or both.")
        return self


def _values_or_range(value: Any) -> Any:
    """Choosing here gives one message for a slip, and not one for each form."""
    if isinstance(value, dict):
        return RangeSpec.model_validate(value)
    is_list = isinstance(value, list | tuple)
    items = value if is_list else [value]
    if not items or any(item is None or isinstance(item, dict | list) for item in items):
        raise ValueError("List the values to keep, such as [1, 3], or give a range, such as {min: 1000}.")
    return value if is_list or isinstance(value, RangeSpec) else items


Condition = Annotated[Several[Text] | RangeSpec, BeforeValidator(_values_or_range)]

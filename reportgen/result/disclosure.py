"""How each stored field is treated under `report.min_cell`.

Every field of a result type carries one of these markers, as in `n: Sizes[int | None]`. A field that holds
other records needs none, since their fields carry their own. A field without a marker is withheld.

`Sizes`, `Decisions` and `Errors` are withheld when the counts of that kind are hidden for the record's
`group` or its `reference`. The names `attribute`, `group`, `reference`, `segment` and `period` are taken
from the record, or else from the records around it. A record without an attribute is about everyone.

A withheld field becomes an empty estimate, null or its default. If it can be none of these, its record is
dropped.
"""

from enum import Enum
from typing import Annotated, Any, TypeVar, get_args

from pydantic.fields import FieldInfo

from reportgen.result.base import Curve, Estimate, Record

WHY_SUPPRESSED = "Suppressed, to protect a small count."

_Value = TypeVar("_Value")


class Disclosure(Enum):
    OPEN = "open"
    SIZES = "sizes"
    DECISIONS = "decisions"
    ERRORS = "errors"
    HEAD_COUNT = "head count"
    NEVER = "never"


# Tells no count of people: a name, a setting, a property of the model.
Open = Annotated[_Value, Disclosure.OPEN]
# Would tell how many people the group has.
Sizes = Annotated[_Value, Disclosure.SIZES]
# Would tell how many of them are favored. A mean output does, when the outputs are decisions.
Decisions = Annotated[_Value, Disclosure.DECISIONS]
# Would tell how many of them have each true outcome, or are decided wrongly.
Errors = Annotated[_Value, Disclosure.ERRORS]
# A number of people that no table adds up to. It is withheld like `Sizes`, and also when it is itself small.
HeadCount = Annotated[_Value, Disclosure.HEAD_COUNT]
# Rests on counts too fine to guard, so it is always withheld.
Never = Annotated[_Value, Disclosure.NEVER]


def marker_of(field: FieldInfo) -> Disclosure | None:
    return next((item for item in field.metadata if isinstance(item, Disclosure)), None)


def records_in(annotation: Any) -> list[type[Record]]:
    """The record types that a field can hold. An estimate or a curve counts as a value, not as a record."""
    if isinstance(annotation, type) and not get_args(annotation) and issubclass(annotation, Record):
        return [] if annotation in (Estimate, Curve) else [annotation]
    return [kind for part in get_args(annotation) for kind in records_in(part)]

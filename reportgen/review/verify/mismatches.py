"""Every place where two results differ, down to single values."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 1e-6, 1e-9
_LONGEST_VALUE = 70
# A record in a list is known by the first of these sets of fields that it has.
_NAMING_FIELDS = (
    *[("id",), ("check",), ("pattern",), ("segment",), ("period",), ("attribute", "group")],
    *[("feature",), ("attribute",), ("features",), ("name",), ("findings",), ("label",)],
)

# Given a stored record and one of its fields, whether to leave that field out.
Skips = Callable[[BaseModel, str], bool]


@dataclass(frozen=True)
class Mismatch:
    place: str
    """Such as `groups[sex, F].selection_rate.value`."""
    field: str
    """The innermost field, with its type: `Estimate.value`."""
    stored: Any
    fresh: Any

    def __str__(self) -> str:
        return f"{self.place}: stored {_short(self.stored)}, now {_short(self.fresh)}"


def _short(value: Any) -> str:
    if isinstance(value, BaseModel):
        return getattr(value, "status", "present")
    return json.dumps(to_jsonable_python(value), ensure_ascii=False)[:_LONGEST_VALUE]


def mismatches(stored: Any, fresh: Any, skips: Skips, place: str = "", field: str = "") -> Iterator[Mismatch]:
    if stored == fresh:
        return
    if isinstance(stored, BaseModel) and type(stored) is type(fresh):
        for name in type(stored).model_fields:
            if not skips(stored, name):
                inner = f"{place}.{name}".lstrip("."), f"{type(stored).__name__}.{name}"
                yield from mismatches(getattr(stored, name), getattr(fresh, name), skips, *inner)
    elif isinstance(stored, Mapping) and isinstance(fresh, Mapping):
        for name in {**stored, **fresh}:
            yield from mismatches(stored.get(name), fresh.get(name), skips, f"{place}.{name}", field)
    elif isinstance(stored, list | tuple) and isinstance(fresh, list | tuple):
        then, now = _by_name(stored), _by_name(fresh)
        for name in then | now:
            yield from mismatches(then.get(name), now.get(name), skips, f"{place}[{name}]", field)
        orders = [name for name in then if name in now], [name for name in now if name in then]
        if orders[0] != orders[1]:
            yield Mismatch(f"{place} (order)", field, *orders)
        if len(stored) != len(fresh) and all(value is None for value in _surplus(then, now)):
            yield Mismatch(f"{place} (length)", field, len(stored), len(fresh))
    elif not _is_close(stored, fresh):
        yield Mismatch(place, field, stored, fresh)


def _surplus(then: dict[str, Any], now: dict[str, Any]) -> list[Any]:
    return [value for name, value in (then | now).items() if name not in then or name not in now]


def _is_close(stored: Any, fresh: Any) -> bool:
    are_numbers = isinstance(stored, float) and isinstance(fresh, float)
    return are_numbers and math.isclose(stored, fresh, rel_tol=RELATIVE_TOLERANCE, abs_tol=ABSOLUTE_TOLERANCE)


def _by_name(items: Sequence[Any]) -> dict[str, Any]:
    """Records are paired by what they are about, so that a difference is named and one gap shifts nothing."""
    named: dict[str, Any] = {}
    for index, item in enumerate(items):
        name = _name(item) or str(index)
        named[f"{name}, {index}" if name in named else name] = item
    return named


def _name(item: Any) -> str:
    known = type(item).model_fields if isinstance(item, BaseModel) else {}
    fields = next((names for names in _NAMING_FIELDS if all(name in known for name in names)), ())
    values = [getattr(item, name) for name in fields]
    return ", ".join(", ".join(map(str, v)) if isinstance(v, list | tuple) else str(v) for v in values)

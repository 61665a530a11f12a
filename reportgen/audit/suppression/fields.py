"""Walks a result, and withholds each field as its marker in `result.disclosure` says."""

from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic.fields import FieldInfo

from reportgen.audit.suppression.cells import EVERYONE, Cell, WithheldCells
from reportgen.result.base import Estimate, Record
from reportgen.result.disclosure import WHY_SUPPRESSED, Disclosure, marker_of, records_in

SUPPRESSED = Estimate(reason=WHY_SUPPRESSED)
_NAMES = ("attribute", "group", "reference", "segment", "period", "table")

_Record = TypeVar("_Record", bound=Record)
Names = Mapping[str, str | None]


class _CannotBeBlank(Exception):
    """A field must be withheld and has no empty value, so its whole record must go."""


def _names_of(record: Record, around: Names) -> Names:
    return {**around, **{name: getattr(record, name) for name in _NAMES if hasattr(record, name)}}


def cells_of(record: Record, around: Names | None = None) -> list[Cell]:
    """The table cells that the record's numbers come from."""
    names = _names_of(record, around or {})
    part = next(
        ((kind, value) for kind in ("segment", "period", "table") if (value := names.get(kind))), None
    )
    attribute = names.get("attribute")
    if attribute is None:
        return [EVERYONE._replace(part=part)]
    if "group" not in names:  # a record about the attribute as a whole counts its unknown rows
        return [Cell(attribute, None, part)]
    groups = [group for group in (names["group"], names.get("reference")) if group is not None]
    return [Cell(attribute, group, part) for group in groups] or [EVERYONE._replace(part=part)]


def numbered_fields(kind: type[Record]) -> list[tuple[str, FieldInfo]]:
    """Those that are withheld in some case."""
    markers = ((name, field, marker_of(field)) for name, field in kind.model_fields.items())
    return [(name, field) for name, field, marker in markers if marker not in (None, Disclosure.OPEN)]


class FieldCensor:
    def __init__(self, withheld: WithheldCells, min_cell: int) -> None:
        self._withheld, self._min_cell = withheld, min_cell
        self.unmarked: set[str] = set()  # fields that were withheld for want of a marker

    def apply(self, record: _Record, around: Names | None = None) -> _Record:
        names, cells = _names_of(record, around or {}), cells_of(record, around)
        changes = {}
        for name, field in type(record).model_fields.items():
            value, marker = getattr(record, name), marker_of(field)
            holds_records = bool(records_in(field.annotation))
            if value is None:
                continue
            if marker is None and not holds_records:
                self.unmarked.add(f"{type(record).__name__}.{name}")
                changes[name] = _blank(field, value)
            elif marker is not None and self._is_withheld(marker, value, cells):
                changes[name] = _blank(field, value)
            elif holds_records:
                try:
                    changes[name] = self._inside(value, names)
                except _CannotBeBlank:
                    changes[name] = _blank(field, value)
        return record.model_copy(update=changes)

    def _is_withheld(self, marker: Disclosure, value: Any, cells: list[Cell]) -> bool:
        if marker is Disclosure.HEAD_COUNT:
            return 0 < abs(value) < self._min_cell or self._withheld.hides(Disclosure.SIZES, cells)
        return marker is Disclosure.NEVER or self._withheld.hides(marker, cells)

    def _inside(self, value: Any, names: Names) -> Any:
        if isinstance(value, Record):
            return self.apply(value, names)
        if isinstance(value, dict):
            return {key: self._inside(item, names) for key, item in value.items()}
        if isinstance(value, tuple):
            return tuple(self._inside(item, names) for item in value)
        if not isinstance(value, list):
            return value
        kept = []
        for item in value:
            try:
                kept.append(self._inside(item, names))
            except _CannotBeBlank:
                continue
        return kept


def _blank(field: FieldInfo, value: Any) -> Any:
    if isinstance(value, Estimate):
        return SUPPRESSED
    if type(None) in get_args(field.annotation):
        return None
    if field.is_required():
        raise _CannotBeBlank
    return field.get_default(call_default_factory=True, validated_data={})
